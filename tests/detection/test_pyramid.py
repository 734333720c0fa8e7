import numpy as np
import pytest

from keeneye.detection import pyramid
from keeneye.detection.model_file import ModelFile
from keeneye.detection.pyramid import Pyramid, halve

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


def test_a_crop_at_scale_one_is_a_slice_with_black_outside():
    rgb = noise(70, 90)
    centres = np.array([[40, 30], [0, 0], [90, 70], [-500, 9000]], np.float32)
    crops = Pyramid(MODEL, rgb).crops(centres, np.full((4, 2), 48, np.float32), 48)
    padded = np.pad(rgb, ((24, 24), (24, 24), (0, 0)))
    for (x, y), crop in zip(centres[:3].astype(int), crops, strict=False):
        assert np.array_equal(crop, padded[y : y + 48, x : x + 48])
    assert not crops[3].any()


def test_a_large_crop_is_averaged_not_aliased():
    rgb = noise(384, 384)
    crop = Pyramid(MODEL, rgb).crops(np.full((1, 2), 192, "f"), np.full((1, 2), 384, "f"), 48)[0]
    assert np.abs(crop - rgb.reshape(48, 8, 48, 8, 3).mean(axis=(1, 3))).max() <= 1.5


def test_a_spot_on_every_packed_level_leads_back_to_its_place():
    rgb = np.zeros((700, 900, 3), np.uint8)
    rgb[320:336, 480:496] = 255
    levels = Pyramid(MODEL, rgb)
    spots = np.argwhere(levels.packed[..., 0] == 255)[:, ::-1].astype(np.float32) + 0.5
    centres, sides = levels.unpack(spots, np.ones_like(spots))
    assert set(sides[:, 0]) == {2, 4, 8, 16}
    assert np.abs(centres - [488, 328]).max() < 8
