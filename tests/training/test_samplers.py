"""Whatever the augmentation does, the targets must stay on the object."""

import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from keeneye.detection.geometry import CELL, COARSE
from keeneye.labels import Dataset, LabelledPicture
from keeneye.training.crops import CropSampler
from keeneye.training.mining import Mistakes
from keeneye.training.painter import Painter
from keeneye.training.plan import plan_augmentation, plan_settings
from keeneye.training.store import PictureStore
from keeneye.training.tiles import TileSampler


@pytest.fixture
def ellipse(tmp_path, monkeypatch):
    """Settings and a painter for a white ellipse, whose left and right ends are keypoints."""
    image = Image.new("RGB", (900, 700))
    ImageDraw.Draw(image).ellipse((300, 200, 499, 459), "white")
    image.save(tmp_path / "ellipse.png")
    box, ends = np.float32([[300, 200, 500, 460]]), np.float32([[[300, 330], [500, 330]]])
    picture = LabelledPicture(
        tmp_path / "ellipse.png", 900, 700, box, np.zeros(1, int), np.zeros(1, bool), ends
    )
    dataset, rng = Dataset((picture,), ("egg",), ("left", "right")), np.random.default_rng(0)
    store = PictureStore(dataset.pictures, 1 << 26, rng)
    store.load(math.inf)
    monkeypatch.setattr(Painter, "cover", lambda *_, **__: None)
    monkeypatch.setattr("keeneye.training.crops._CROWDED", 0)
    return plan_settings(dataset), Painter(store, plan_augmentation(dataset, store.objects), rng)


def bright_box(pixels):
    rows, columns = np.nonzero(pixels[..., 1] > (int(pixels.max()) + int(pixels.min())) / 2)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_crop_targets_lie_on_the_object(ellipse):
    settings, painter = ellipse
    crops = CropSampler(painter, Mistakes.join(), settings).draw(100)
    unit = settings.crop_size / settings.context
    centres, half = 24 + crops.boxes[:, :2] * unit, np.exp(crops.boxes[:, 2:]) * unit / 2
    expected = np.hstack([centres - half, centres + half]).clip(0, 48)
    errors = np.abs([bright_box(pixels) for pixels in crops.pixels] - expected).max(axis=1)
    assert np.percentile(errors, 85) < 1.5
    # Mirrored or not, the left keypoint is on the left, and the two straddle the middle.
    assert (crops.keypoints[:, 0, 0] < crops.keypoints[:, 1, 0]).all()
    assert np.median(np.abs(crops.keypoints.mean(axis=1) - crops.boxes[:, :2])) < 1e-4


def test_tile_targets_lie_on_the_object(ellipse):
    tiles = TileSampler(ellipse[1], Mistakes.join()).draw(60)
    tile, row, column = np.unravel_index(tiles.coarse.cells, (60, 16, 16))
    centres = (np.array([column, row]).T + 0.5 + tiles.coarse.boxes[:, :2]) * CELL
    half = np.exp(tiles.coarse.boxes[:, 2:]) * COARSE.typical / 2
    boxes = np.hstack([centres - half, centres + half]).round().astype(int)
    filled = [
        (tiles.pixels[index, top:bottom, left:right, 1] > 110).mean()
        for index, (left, top, right, bottom) in zip(tile, boxes, strict=True)
    ]
    assert len(set(tile)) > 45
    assert np.median(filled) == pytest.approx(math.pi / 4, abs=0.04)
    assert tiles.coarse.counts[tiles.coarse.cells].all()


def test_mistakes_count_more_where_no_object_is_and_less_if_tiny(ellipse):
    store = ellipse[1].store
    boxes = np.float32([[0, 0, 40, 40], [0, 0, 8, 8]])
    mistakes = Mistakes(np.zeros(2, int), boxes, np.full(2, -1), np.zeros(2, np.float32))
    assert mistakes.weights(store).tolist() == [1, 1 / 8]
    store.is_background[0] = True
    assert mistakes.weights(store).tolist() == [3, 3 / 8]
    store.resident[0] = False
    assert not mistakes.weights(store).any()
