import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance
from samples import FACE, portrait

from keeneye import Detector
from keeneye.color.pictures import is_grey
from keeneye.color.skin import FIXED_METHODS
from keeneye.detection.boxes import iou
from keeneye.detection.skin_finder import SkinFinder
from keeneye.errors import MediaError, SettingError


@pytest.mark.parametrize("side", [256, 512, 1024])
def test_the_portrait_has_one_face(side):
    found = Detector("face-skin")(portrait(side))
    assert len(found) == 1
    assert iou(found.xyxy * 512 / side, np.float32([FACE]))[0, 0] > 0.5
    expected = [(204, 101), (247, 103), (224, 146)]
    np.testing.assert_allclose(found.landmarks[0] * 512 / side, expected, atol=9)


@pytest.mark.parametrize("method", FIXED_METHODS)
def test_the_check_rejects_skin_without_eyes_and_mouth(method):
    image = Image.new("RGB", (300, 200), (60, 90, 140))
    ImageDraw.Draw(image).ellipse((40, 50, 110, 140), (215, 160, 130))
    ImageDraw.Draw(image).rounded_rectangle((190, 30, 240, 190), 25, (150, 100, 75))
    noisy = (np.asarray(image) + np.random.default_rng(0).normal(0, 2, (200, 300, 3))).astype("u1")
    unchecked = Detector(SkinFinder(method, eyes_and_mouth=False))(noisy)
    assert iou(unchecked.xyxy, np.float32([(40, 50, 110, 140)])).max() > 0.5
    assert unchecked.landmarks.shape[1] == 0
    assert not Detector(SkinFinder(method))(noisy)


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_grey_picture_gets_a_message(mode, tmp_path):
    portrait().convert("L").convert(mode).save(tmp_path / "old.jpg")
    with pytest.raises(MediaError, match=r"old\.jpg: is grey, and colour is needed"):
        Detector("face-skin")(tmp_path / "old.jpg")


@pytest.mark.parametrize("shape", [(1, 1), (3, 400), (27, 21), (200, 200)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (215, 160, 130)])
def test_a_blank_picture_has_no_face(shape, colour):
    assert not Detector("face-skin")(np.full((*shape, 3), colour, np.uint8))


def test_a_configured_finder_travels_to_other_processes(astronaut):
    detector = Detector(SkinFinder("gated"), min_size=60)
    found = pickle.loads(pickle.dumps(detector))(astronaut)
    assert len(found) == 1
    np.testing.assert_array_equal(found.xyxy, detector(astronaut).xyxy)


def test_adaptive_needs_the_faces_that_are_sought():
    with pytest.raises(SettingError, match="not 'adaptive'"):
        SkinFinder("adaptive")


def test_no_frame_of_a_fade_or_of_titles_is_called_grey():
    muted = np.asarray(ImageEnhance.Color(portrait(128)).enhance(0.3))
    frames = [
        (to + (muted - to) / 1.3**step).astype("u1") for to in (0.0, 255.0) for step in range(20)
    ]
    for size in (9, 20, 70):
        card = Image.new("RGB", (320, 240))
        ImageDraw.Draw(card).text((10, 10), "THE END\nwith many thanks\n" * 4, font_size=size)
        frames.append(np.asarray(card))
    assert sum(map(is_grey, frames)) > 8
    detector = Detector("face-skin")
    assert not any(detector(frame) for frame in frames if is_grey(frame))


def test_a_small_or_dim_grey_face_still_gets_the_message():
    lone = Image.new("L", (640, 480))
    lone.paste(portrait().crop(FACE).resize((30, 36)), (200, 200))
    for grey in (lone, portrait().convert("L").point(lambda level: level // 4)):
        with pytest.raises(MediaError, match="colour is needed"):
            Detector("face-skin")(grey)
