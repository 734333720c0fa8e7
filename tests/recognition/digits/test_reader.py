import numpy as np
import pytest
from digit_samples import written
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits

from keeneye.detection.boxes import iou
from keeneye.errors import SettingError
from keeneye.recognition.digits import Reading, read_digits


@pytest.mark.parametrize("size", [10, 13, 20, 33, 70, 400])
@pytest.mark.parametrize("margin", [0, 3, 300])
def test_any_size_and_margin(size, margin):
    assert read_digits(written("0012345678900", size, margin)).text == "0012345678900"


@pytest.mark.parametrize("digit", "0123456789")
def test_a_digit_by_itself(digit):
    assert read_digits(written(digit)).text == digit


def test_a_disc_is_no_zero():
    disc = Image.new("L", (64, 64), 255)
    ImageDraw.Draw(disc).ellipse((6, 0, 57, 63), fill=0)
    assert read_digits(disc).text == ""


def test_light_tilt_polarity_and_noise_change_nothing():
    rng = np.random.default_rng(0)
    for _ in range(20):
        text = "".join(map(str, rng.integers(10, size=rng.integers(2, 12))))
        sheet = written(text, int(rng.integers(20, 70)), 40)
        sheet = sheet.rotate(rng.uniform(-12, 12), Image.Resampling.BICUBIC, True, fillcolor=255)
        ink, paper = rng.permutation([70, 200])
        grey = np.interp(sheet, (0, 255), (ink, paper)) * np.linspace(0.4, 1, sheet.width)
        grey += rng.normal(0, 3, grey.shape)
        assert read_digits(grey.astype(np.uint8)).text == text


def test_boxes_are_where_the_digits_were_drawn():
    sheet, font = Image.new("L", (500, 200), 255), ImageFont.load_default(60)
    boxes = []
    for place, digit in enumerate("40728"):
        mask = Image.new("L", sheet.size)
        ImageDraw.Draw(mask).text((130 + 38 * place, 70), digit, 255, font)
        sheet.paste(0, mask=mask)
        boxes.append(mask.getbbox())
    reading = read_digits(sheet)
    assert reading.text == "40728" and not reading.doubtful.any()
    assert iou(reading.xyxy, np.array(boxes)).diagonal().min() > 0.7


@pytest.mark.parametrize("tilt", [-12, -6, 0, 6, 10])
def test_rows_and_groups_come_in_reading_order(tilt):
    gap = " " * 30
    sheet = written(f"123{gap}456{gap}70\n0089{gap}21\n5{gap}364")
    sheet = sheet.rotate(tilt, Image.Resampling.BICUBIC, True, fillcolor=255)
    assert read_digits(sheet).text == "123 456 70\n0089 21\n5 364"


def test_a_page_of_close_rows():
    numbers = np.random.default_rng(0).integers(10**8, size=45)
    text = "\n".join(map(str, numbers))
    assert read_digits(written(text, 22)).text == text


def test_lines_of_different_size_and_polarity():
    sheet = Image.new("L", (600, 400), 255)
    sheet.paste(written("2718", 120), (20, 20))
    sheet.paste(written("31415", 24, ink=255, paper=0), (60, 250))
    assert read_digits(sheet).text == "2718\n31415"


@pytest.mark.parametrize("number", ["1,234.56", "-7.25", "2026-01-04", "09:45", "3/12", "12 345"])
def test_signs_are_kept_apart_from_the_digits(number):
    reading = read_digits(written(number))
    assert (reading.written, reading.text) == (number, "".join(filter(str.isdigit, number)))


def test_a_leading_point_is_not_dropped_without_a_mark():
    assert read_digits(written(".50")).marked == ".5?0"
    assert read_digits(written("Total .75")).marked == "7?5"


def test_words_are_passed_over():
    assert read_digits(written("Room 204 is on the second floor")).text == "204"
    assert read_digits(written("Invoice No. 20931", 24)).written == "20931"


def test_nothing_is_invented(astronaut):
    rng = np.random.default_rng(0)
    ruled = np.full((200, 300), 255, np.uint8)
    ruled[::25] = ruled[:, ::25] = 90
    empty = [
        astronaut,
        ruled,
        written("Signed in good order"),
        np.zeros((1, 1), np.uint8),
        np.full((3, 900), 255, np.uint8),
        np.tile(np.arange(256, dtype=np.uint8), (200, 1)),
        rng.integers(256, size=(200, 300), dtype=np.uint8),
        rng.integers(200, 204, size=(200, 300), dtype=np.uint8),
    ]
    readings = [read_digits(picture) for picture in empty]
    assert [reading.text for reading in readings] == [""] * len(empty)
    assert readings[0].xyxy.shape == (0, 4) and readings[0].numbers == []


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_that_shows_only_in_the_alpha_channel(ink):
    sheet = Image.new("LA", written("905").size, ink)
    sheet.putalpha(written("905", ink=255, paper=0))
    assert read_digits(sheet).text == "905"


def test_faint_deep_and_coloured_ink():
    assert read_digits(written("862", ink=225, paper=245)).text == "862"
    assert read_digits(np.asarray(written("862")).astype(np.uint16) * 257).text == "862"
    # These two colours are equally bright.
    assert read_digits(written("862", ink=(255, 0, 0), paper=(0, 130, 0), mode="RGB")).text == "862"


@pytest.mark.parametrize("margin", [0, 12])
def test_handwriting_of_people_it_never_saw(margin):
    """scikit-learn ships the test half of optdigits, at a coarse 8 x 8."""
    digits = load_digits()
    right = 0
    for pixels, label in zip(digits.images[:100], digits.target, strict=False):
        glyph = Image.fromarray((pixels * 15).astype(np.uint8)).resize((24, 32))
        right += read_digits(np.pad(glyph, margin)).text == str(label)
    assert right >= 75


def test_pages_are_not_dropped_silently(tmp_path):
    written("1").save(tmp_path / "two.tif", save_all=True, append_images=[written("2")])
    with pytest.raises(SettingError, match=r"two\.tif: has several pages"):
        read_digits(tmp_path / "two.tif")


def test_a_reading_splits_with_its_boxes():
    boxes = np.arange(20, dtype=np.float32).reshape(5, 4)
    confidence = np.array([1, 0.5, 0.95, 0.6, 0.99], np.float32)
    reading = Reading("07 1\n93", boxes, confidence, ("", ".", "-", "", ""))
    assert (reading.digits, reading.written) == ("07193", "0.7 -1\n93")
    assert reading.marked == "0.7? -1\n9?3"
    assert [number.marked for number in reading.numbers] == ["0.7?", "-1", "9?3"]
    assert [line.xyxy[:, 0].tolist() for line in reading.lines] == [[0, 4, 8], [12, 16]]
    assert reading.to_detections().labels == ["0", "3", "1", "9", "7"]
