import numpy as np
import pytest
from samples import FACE, inside
from scipy import ndimage
from skimage.color import rgb2ycbcr

import keeneye
from keeneye.color import eye_map, eyes_and_mouth, mouth_map
from keeneye.color.filters import dilate
from keeneye.errors import MediaError


def stretched(values):
    return (values - values.min()) / np.ptp(values) * 255


@pytest.mark.parametrize("reach", [1, 2, 5, 11])
def test_dilation_is_that_of_scipy(reach):
    maps = np.random.default_rng(reach).random((2, 9, 30), np.float32)
    expected = ndimage.maximum_filter(maps, 2 * reach + 1, axes=(1, 2))
    np.testing.assert_array_equal(dilate(maps, reach), expected)


def test_the_maps_follow_their_formulas(astronaut):
    face, size = inside(astronaut, FACE), 7
    y, cb, cr = np.moveaxis(rgb2ycbcr(face), 2, 0)
    chroma = (stretched(cb**2) + stretched((255 - cr) ** 2) + stretched(cb / cr)) / 3
    luma = ndimage.grey_dilation(y, size) / (ndimage.grey_erosion(y, size) + 1)
    square, ratio = stretched(cr**2), stretched(cr / cb)
    mouth = square * (square - 0.95 * square.mean() / ratio.mean() * ratio) ** 2
    for found, raw in ((eye_map, stretched(chroma) * stretched(luma)), (mouth_map, mouth)):
        expected = stretched(ndimage.grey_closing(raw, size)) / 255
        np.testing.assert_allclose(found(face), expected, atol=1e-3)


@pytest.mark.parametrize("shift", [(0, 0), (9, 6), (-9, -6)])
def test_the_points_are_the_detectors_wherever_the_box_lies(astronaut, shift):
    found = keeneye.detect(astronaut)
    marks = found.landmarks[0]
    (points,) = eyes_and_mouth(astronaut, found.xyxy + shift * 2)
    errors = np.linalg.norm(points - [marks[0], marks[1], marks[3:].mean(axis=0)], axis=1)
    assert (errors / np.linalg.norm(marks[0] - marks[1]) < (0.15, 0.15, 0.35)).all()


def test_no_face_a_cut_face_and_a_blank_face(astronaut):
    assert eyes_and_mouth(astronaut, []).shape == (0, 3, 2)
    cut = eyes_and_mouth(astronaut, [(-30, 480, 40, 600), (5, 5, 5.5, 5.5)])
    assert ((cut >= 0) & (cut <= 512)).all()
    assert not eye_map(np.full((1, 1, 3), (200, 150, 120), np.uint8)).any()


def test_grey_faces_are_refused(astronaut):
    grey = astronaut[..., [1, 1, 1]]
    for call in (eye_map, mouth_map, lambda rgb: eyes_and_mouth(rgb, [FACE])):
        with pytest.raises(MediaError, match="colour is needed"):
            call(grey)
