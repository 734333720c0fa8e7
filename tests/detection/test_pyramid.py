import numpy as np
import pytest

from keeneye.detection import pyramid
from keeneye.detection.model_file import ModelFile
from keeneye.detection.pyramid import Glance, Pyramid, halve

MODEL = ModelFile.open("face")


def noise(height, width):
    return np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize(("height", "width"), [(2, 2), (33, 17), (64, 48), (301, 1000)])
def test_halving_takes_block_means(height, width, monkeypatch):
    monkeypatch.setattr(pyramid, "_HALVING_BAND", 20_000)
    source, half = noise(height, width), np.empty((height // 2, width // 2, 3), np.uint8)
    halve(MODEL, source, half)
    blocks = source[: height // 2 * 2, : width // 2 * 2].reshape(height // 2, 2, -1, 2, 3)
    assert np.abs(half - blocks.mean(axis=(1, 3))).max() <= 0.5


def crop(rgb, *window):
    out = np.zeros((48, 48, 3), np.uint8)
    return out, Pyramid(MODEL, rgb).crop(window, out.reshape(48, -1))


@pytest.mark.parametrize(("x", "y"), [(40, 30), (0, 0), (90, 70), (5, 60), (-30, 9), (50, 99)])
def test_a_crop_at_scale_one_is_a_slice_with_black_outside(x, y):
    rgb = noise(70, 90)
    pixels, window = crop(rgb, x + 0.3, y - 0.3, 48.2, 47.8)
    padded = np.pad(rgb, ((124, 124), (124, 124), (0, 0)))
    assert np.array_equal(pixels, padded[100 + y : 148 + y, 100 + x : 148 + x])
    assert window == (x, y, 48, 48)


def test_a_large_crop_is_averaged_not_aliased():
    rgb = noise(384, 384)
    pixels, _ = crop(rgb, 192, 192, 384, 384)
    assert np.abs(pixels - rgb.reshape(48, 8, 48, 8, 3).mean(axis=(1, 3))).max() <= 1.5


def test_a_spot_on_every_packed_level_leads_back_to_its_place():
    rgb = np.zeros((700, 900, 3), np.uint8)
    rgb[320:336, 480:496] = 255
    levels = Pyramid(MODEL, rgb)
    spots = np.argwhere(levels.packed[..., 0] == 255) + 0.5
    windows = np.array([levels.unpack(x, y, 1, 1) for y, x in spots])
    assert set(windows[:, 2]) == {2, 4, 8, 16}
    assert np.abs(windows[:, :2] - [488, 328]).max() < 8


@pytest.mark.parametrize("seed", range(40))
def test_any_crop_takes_the_nearest_pixels_with_black_outside(seed):
    rng, rgb = np.random.default_rng(seed), noise(70, 90)
    out, window = (
        np.zeros((48, 48, 3), np.uint8),
        (*rng.uniform(-20, 110, 2), *rng.uniform(1, 200, 2)),
    )
    x, y, width, height = Glance(rgb, 2).crop(window, out.reshape(48, -1))
    assert (x, y, width, height) == pytest.approx(window, abs=0.5)
    rows, columns = (
        int(middle - side / 2) + 200 + (2 * np.arange(48) + 1) * side // 96
        for middle, side in ((y, height), (x, width))
    )
    assert np.array_equal(out, np.pad(rgb, ((200, 200), (200, 200), (0, 0)))[rows][:, columns])


@pytest.mark.parametrize("stride", [1, 2, 3, 8])
def test_a_spot_in_a_glance_and_in_its_thumbnail_leads_back_to_its_place(stride):
    rgb = np.zeros((700, 901, 3), np.uint8)
    rgb[336:392, 504:560] = 255
    glance = Glance(rgb, stride)
    spots = np.argwhere(glance.packed[..., 0] == 255) + 0.5
    windows = np.array([glance.unpack(x, y, 20, 20) for y, x in spots])
    assert set(windows[:, 2]) == {20 * stride, 140 * stride}
    assert np.abs(windows[:, :2] - [532, 364]).max() <= 28


def test_the_thumbnail_answers_only_for_objects_too_large_for_the_glance():
    glance = Glance(noise(300, 400), 3)
    assert glance.unpack(20, 5, 8, 8) == (60, 15, 24, 24)
    assert glance.unpack(145, 5, 8, 8) is None
