import numpy as np
import pytest
from digit_samples import written

from keeneye.errors import MediaError, SettingError
from keeneye.recognition.digits import classify_glyph, classify_glyphs, glyph_bitmap


@pytest.mark.parametrize("style", [{}, {"size": 200, "margin": 0}, {"ink": 220, "paper": 30}])
def test_pictures_of_all_ten_digits(style):
    bitmaps = [glyph_bitmap(written(digit, **style)) for digit in "0123456789"]
    assert "".join(guess.digit for guess in classify_glyphs(bitmaps)) == "0123456789"


def test_a_bitmap_typed_by_hand():
    bitmap = np.zeros((10, 10), int)
    bitmap[0, 1:9] = 1
    bitmap[np.arange(1, 10), [8, 7, 7, 6, 5, 5, 4, 4, 3]] = 1
    digit, confidence = classify_glyph(bitmap.tolist())
    assert digit == "7" and 0.9 < confidence <= 1


def test_a_bitmap_is_centred_in_proportion_and_free_of_specks():
    picture = np.full((200, 300), 240, np.uint8)
    picture[20:120, 30:50] = picture[100:120, 30:90] = picture[180:183, 280:283] = 10
    expected = np.zeros((10, 10), bool)
    expected[:, 2:4] = expected[8:, 2:8] = True
    assert np.array_equal(glyph_bitmap(picture), expected)


@pytest.mark.parametrize(
    ("bitmap", "cause"),
    [
        (np.eye(8), r"not \(8, 8\)"),
        (255 * np.eye(10), "zeros and ones"),
        (np.zeros((10, 10)), "no glyph"),
    ],
)
def test_what_is_no_bitmap_is_refused(bitmap, cause):
    with pytest.raises(SettingError, match=cause):
        classify_glyph(bitmap)


def test_a_blank_picture_is_refused():
    with pytest.raises(MediaError, match="blank"):
        glyph_bitmap(np.full((20, 20), 255, np.uint8))


def test_uneven_rows_are_refused_and_an_empty_list_is_not():
    with pytest.raises(SettingError, match="uneven rows"):
        classify_glyph([[1, 0], [1]])
    assert classify_glyphs([]) == []
