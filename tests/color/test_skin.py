import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from samples import ASTRONAUT, FACE
from skimage.color import rgb2ycbcr

from keeneye.color import compensate_lighting, rgb_to_ycbcr, skin_mask, skin_probability
from keeneye.color.model import shipped_model
from keeneye.color.skin import FIXED_METHODS
from keeneye.errors import MediaError, SettingError

CHEEK, SUIT, WALL = np.s_[115:130, 192:208], np.s_[300:340, 60:100], np.s_[20:60, 440:480]
COLOURS = np.random.default_rng(0).integers(0, 256, (200_003, 3), np.uint8)


def test_the_box_is_exact():
    _, cb, cr = rgb2ycbcr(COLOURS).T
    expected = (cb > 76) & (cb < 126) & (cr > 132) & (cr < 173)
    np.testing.assert_array_equal(skin_mask(COLOURS, "ycbcr"), expected)


def test_the_table_holds_what_the_network_says_of_each_cell():
    hidden, output = shipped_model().network
    logits = np.tanh(rgb_to_ycbcr(COLOURS // 4 * 4 + 2) @ hidden[:3] + hidden[3]) @ output[:-1]
    expected = 1 / (1 + np.exp(-logits - output[-1]))
    expected[COLOURS.max(axis=1) < 4] = 0
    np.testing.assert_allclose(skin_probability(COLOURS), expected, atol=1e-3)


@pytest.mark.parametrize(("method", "part"), [("gated", "network"), ("combined", "rg")])
def test_a_boxed_method_is_its_part_within_the_box(method, part):
    expected = skin_mask(COLOURS, part) & skin_mask(COLOURS, "ycbcr")
    np.testing.assert_array_equal(skin_mask(COLOURS, method), expected)


@pytest.mark.parametrize("method", FIXED_METHODS)
def test_the_mask_is_where_the_probability_passes_a_half(method):
    mask, probability = skin_mask(COLOURS, method), skin_probability(COLOURS, method)
    assert mask.dtype == bool
    assert 0 <= probability.min() < probability.max() <= 1
    np.testing.assert_array_equal(mask, probability > 0.5)


@pytest.mark.parametrize("method", FIXED_METHODS)
def test_light_and_dark_skin_is_skin_and_plain_colours_are_not(method):
    skin = [(232, 184, 160), (198, 140, 110), (140, 92, 70), (92, 60, 46)]
    rest = [(0, 0, 0), (128, 128, 128), (255, 255, 255), (255, 0, 0), (40, 160, 60), (30, 60, 200)]
    assert skin_mask(np.uint8(skin + rest), method).tolist() == [True] * 4 + [False] * 6


def test_any_layout_in_memory_gives_the_same_mask(astronaut):
    whole = skin_mask(astronaut)
    astronaut.flags.writeable = False
    for view in (np.s_[::-1, ::3], np.s_[:1, :1], np.s_[:0], np.s_[120], np.s_[120, 200]):
        np.testing.assert_array_equal(skin_mask(astronaut[view]), whole[view])
    np.testing.assert_array_equal(skin_mask(np.asfortranarray(astronaut)), whole)
    for source in (ASTRONAUT, ASTRONAUT.read_bytes(), astronaut.astype(np.uint16) * 257):
        np.testing.assert_array_equal(skin_mask(source), whole)


def test_transparent_pixels_are_not_skin(astronaut):
    alpha = np.full((512, 512), 255, np.uint8)
    alpha[CHEEK] = 0
    expected = skin_mask(astronaut) & (alpha > 0)
    np.testing.assert_array_equal(skin_mask(np.dstack([astronaut, alpha])), expected)


@pytest.mark.parametrize("gains", [(1, 1, 1), (0.6, 0.8, 1), (0.4, 0.3, 0.2)])
def test_adaptive_follows_the_light(astronaut, gains):
    lit = (astronaut * gains).astype(np.uint8)
    mask = skin_mask(lit, "adaptive", faces=[FACE])
    assert mask[CHEEK].mean() > 0.8
    assert mask[SUIT].mean() < 0.05
    assert mask[WALL].mean() < 0.05
    np.testing.assert_array_equal(mask, skin_probability(lit, "adaptive", faces=[FACE]) > 0.5)


def test_adaptive_without_a_face_in_colour_is_the_network(astronaut):
    astronaut[:100, :100] = astronaut[:100, :100, :1]
    for faces in ([], [(0, 0, 100, 100)]):
        found = skin_mask(astronaut, "adaptive", faces=faces)
        np.testing.assert_array_equal(found, skin_mask(astronaut))


def test_compensation_undoes_a_cast(astronaut):
    cold = (astronaut * (0.7, 0.85, 1)).astype(np.uint8)
    assert skin_mask(cold)[CHEEK].mean() < 0.1
    assert skin_mask(cold, compensate=True)[CHEEK].mean() > 0.8
    assert compensate_lighting(np.uint8([[239, 199, 159], [120, 100, 80]])).tolist() == [
        [199, 199, 199],
        [100, 100, 100],
    ]


def test_a_grey_picture_is_refused(astronaut, tmp_path):
    grey = Image.fromarray(astronaut).convert("L")
    grey.convert("RGB").save(tmp_path / "old.jpg")
    for source in (grey, np.asarray(grey), tmp_path / "old.jpg"):
        with pytest.raises(MediaError, match="colour is needed"):
            skin_mask(source)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "hsv"}, "one of network"),
        ({"method": "adaptive"}, "go together"),
        ({"faces": [FACE]}, "go together"),
        ({"model": "mine.npz"}, "SkinModel.load"),
        ({"method": "ycbcr", "model": shipped_model()}, "takes no skin model"),
        ({"method": "adaptive", "faces": [(181, 66, 90, 108)]}, "x1 < x2"),
        ({"method": "adaptive", "faces": [(1, 2, 3)]}, "four numbers"),
        ({"method": "adaptive", "faces": [(600, 0, 700, 90)]}, "outside the 512x512"),
    ],
)
def test_wrong_arguments_are_named(astronaut, arguments, message):
    with pytest.raises(SettingError, match=message):
        skin_mask(astronaut, **arguments)


def test_fractions_are_refused(astronaut):
    with pytest.raises(MediaError, match="uint8"):
        skin_mask(astronaut / 255)


def test_no_heavy_library_is_imported():
    code = f"""import sys, keeneye.color as c
for method in {FIXED_METHODS}: c.skin_mask({str(ASTRONAUT)!r}, method)
c.skin_mask({str(ASTRONAUT)!r}, "adaptive", faces=[{FACE}])
c.eyes_and_mouth({str(ASTRONAUT)!r}, [{FACE}])
heavy = "sklearn", "skimage", "scipy", "numba", "onnxruntime", "keeneye.detection"
print([name for name in heavy if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
