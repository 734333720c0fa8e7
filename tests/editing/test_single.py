import numpy as np
import pytest
from PIL import Image
from samples import ASTRONAUT, FACE, HEAD, boxes, inside, is_hidden, portrait

import keeneye
from keeneye.errors import MediaError, SettingError


@pytest.mark.parametrize("turns", range(4))
def test_the_whole_head_is_hidden_whichever_way_up(astronaut, turns):
    given = np.rot90(astronaut, turns)
    covered = np.rot90(keeneye.redact(given, method="solid"), -turns)
    assert (inside(covered, HEAD) == 0).mean() > 0.97
    assert not inside(covered, FACE).any()
    assert (keeneye.redact(given, threshold=0.9) == given).mean() > 0.75
    assert np.array_equal(astronaut, portrait())


@pytest.mark.parametrize(("method", "cells"), [("blur", 3), ("pixelate", 4)])
@pytest.mark.parametrize("size", [12, 90, 700])
def test_only_a_few_colours_remain_at_any_size(method, cells, size):
    noise = np.random.default_rng(0).integers(256, size=(3 * size, 3 * size), dtype=np.uint8)
    box = (size, size, 2 * size, 2 * size)
    face = inside(keeneye.redact(noise, boxes(box), method=method), box).astype(float)
    assert face.std() < 0.15 * noise.std()
    # Beyond the cells' own colours there is only rounding.
    strengths = np.linalg.svd(face, compute_uv=False)
    assert np.sqrt((strengths[cells:] ** 2).sum() / face.size) < 0.5


@pytest.mark.parametrize("shape", ["box", "ellipse"])
@pytest.mark.parametrize("margin", [0, 0.4])
def test_any_box_is_covered_to_its_corners(shape, margin):
    random = np.random.default_rng(1)
    for _ in range(40):
        corner = random.integers(-10, 60, 2)
        box = [*corner, *(corner + random.integers(11, 50, 2))]
        white = np.full((64, 64), 255, np.uint8)
        covered = keeneye.redact(white, boxes(box), method="solid", shape=shape, margin=margin)
        assert not inside(covered, box).any()


def test_an_image_comes_back_for_a_path_without_metadata():
    copy = keeneye.redact(ASTRONAUT)
    assert isinstance(copy, Image.Image) and not copy.info
    assert is_hidden(portrait(), copy, FACE)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"margin": 0}, (60, 40)),
        ({"margin": 0.5}, (120, 80)),
        ({"margin": 0, "aspect": 2}, (60, 120)),
        ({"size": 32}, (32, 32)),
        ({"size": 50, "aspect": 0.8}, (50, 40)),
        ({"size": (30, 20)}, (20, 30)),
    ],
)
def test_crop_sizes(astronaut, options, shape):
    (crop,) = keeneye.crop(astronaut, boxes([100, 100, 140, 160]), **options)
    assert crop.shape == (*shape, 3)


@pytest.mark.parametrize(
    ("padding", "mode"), [("edge", "edge"), ("mirror", "symmetric"), ("black", "constant")]
)
def test_padding_agrees_with_numpy(astronaut, padding, mode):
    (crop,) = keeneye.crop(astronaut, boxes([0, 472, 40, 512]), margin=0.5, padding=padding)
    assert np.array_equal(crop, np.pad(astronaut[452:, :60], ((0, 20), (20, 0), (0, 0)), mode))


def test_largest_is_by_area_and_not_by_rank(astronaut):
    (crop,) = keeneye.crop(astronaut, boxes([0, 0, 9, 9], FACE), largest=True, margin=0)
    assert np.array_equal(crop, inside(astronaut, FACE))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_aligning_levels_the_eyes(dtype):
    picture = np.zeros((200, 200), dtype)
    picture[83:87, 78:82], picture[113:117, 118:122] = 100, 200
    found = boxes([50, 50, 150, 150], landmarks=[[80, 85], [120, 115]])
    (crop,) = keeneye.crop(picture, found, align=True, margin=0)
    assert crop.dtype == dtype
    assert crop[49:51, [24, 25, 74, 75]].mean(axis=0) == pytest.approx(
        [100, 100, 200, 200], rel=0.1
    )


@pytest.mark.parametrize(
    "options",
    [{"margin": -1}, {"size": 0}, {"size": (9, 9), "aspect": 1}, {"aspect": 0}, {"align": True}],
)
def test_wrong_crop_settings(astronaut, options):
    with pytest.raises(SettingError):
        keeneye.crop(astronaut, boxes(FACE), **options)


def test_drawing_keeps_depth_and_touches_only_its_marks():
    grey = np.full((100, 100), 1234, np.uint16)
    drawn = keeneye.draw(grey, boxes([20, 30, 80, 90], landmarks=[[50, 60]]))
    assert drawn.dtype == np.uint16
    marked = (drawn != 1234).any(axis=2)
    assert marked[30, 20:80].all() and marked[30:90, 80].all() and marked[60, 50]
    assert not marked[35:55, 25:75].any() and not marked[92:].any()


@pytest.mark.parametrize("edit", [keeneye.crop, keeneye.redact])
def test_a_detector_s_error_names_the_file(here, edit):
    portrait(128).convert("L").save("grey.png")
    with pytest.raises(MediaError, match=r"^grey\.png: is grey"):
        edit("grey.png", model="face-skin")
