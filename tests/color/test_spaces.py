import numpy as np
import pytest
from skimage.color import rgb2ycbcr

from keeneye.color import rgb_to_rg, rgb_to_ycbcr
from keeneye.errors import MediaError


def test_ycbcr_is_that_of_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    np.testing.assert_allclose(rgb_to_ycbcr(rgb), rgb2ycbcr(rgb), atol=1e-4)


def test_ycbcr_has_studio_range():
    black, white, blue, yellow = rgb_to_ycbcr([[0] * 3, [255] * 3, [0, 0, 255], [255, 255, 0]])
    np.testing.assert_allclose([*black, *white], [16, 128, 128, 235, 128, 128], atol=1e-4)
    np.testing.assert_allclose([blue[1], yellow[1]], [240, 16], atol=1e-4)


def test_rg_of_worked_colours():
    found = rgb_to_rg(np.array([[200, 120, 80], [255, 255, 255], [0, 0, 0]], np.uint8))
    np.testing.assert_allclose(found, [[0.5, 0.3], [1 / 3, 1 / 3], [1 / 3, 1 / 3]], atol=1e-6)


@pytest.mark.parametrize("convert", [rgb_to_rg, rgb_to_ycbcr])
@pytest.mark.parametrize("bad", [[0.5, 0.2, 0.1], [300, 0, 0], [-1, 0, 0], [1, 2, 3, 4], 7])
def test_what_is_not_eight_bit_rgb_is_refused(convert, bad):
    with pytest.raises(MediaError, match="the array has"):
        convert(bad)
