import numpy as np
import pytest
from digit_samples import written
from PIL import Image, ImageOps

from keeneye.detection.boxes import iou
from keeneye.recognition.digits import read_digits


def mask_of(box, size):
    mask = Image.new("L", size)
    mask.paste(255, tuple(box.round().astype(int).tolist()))
    return mask


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_picture_is_read_with_boxes_where_its_digits_lie(angle):
    sheet = ImageOps.expand(written("2,734.51\n407286"), (70, 5, 0, 31), 255)
    masks = [mask_of(box, sheet.size) for box in read_digits(sheet).xyxy]
    boxes = [mask.rotate(angle, expand=True).getbbox() for mask in masks]
    reading = read_digits(sheet.rotate(angle, expand=True))
    assert reading.marked == "2,734.51\n407286"
    assert iou(reading.xyxy, np.array(boxes)).diagonal().min() > 0.85


def test_turned_numbers_are_right_or_marked_unless_they_read_both_ways():
    rng, right = np.random.default_rng(0), 0
    for angle in (90, 180, 270) * 8:
        text = "".join(map(str, rng.integers(10, size=7)))
        reading = read_digits(written(text, int(rng.integers(20, 60))).rotate(angle, expand=True))
        right += reading.text == text
        reads_both_ways = angle == 180 and sum(map(text.count, "0689")) >= 5
        assert reading.text == text or reading.doubtful.any() or reads_both_ways
    assert right >= 20


def test_a_short_turned_number_is_doubtful():
    assert read_digits(written("2734").rotate(90, expand=True)).marked == "2?7?3?4?"


def test_a_number_that_reads_both_ways_is_taken_as_it_stands():
    assert read_digits(written("6089")).marked == "6089"


def test_on_its_side_it_is_doubtful():
    assert read_digits(written("6889").rotate(90, expand=True)).doubtful.any()


@pytest.mark.parametrize("words", ["HELLO", "SHELL HOLES", "LEGIBLE\nBELLE\nSLEEVE"])
def test_words_are_not_overturned_into_digits(words):
    assert read_digits(written(words)).text == ""
