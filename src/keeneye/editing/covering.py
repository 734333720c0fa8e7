"""Replacing regions of a picture so that nothing of their detail remains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from keeneye.detection.boxes import Floats
from keeneye.detection.cautious import crown_directions
from keeneye.detection.detections import Detections
from keeneye.detection.tracking import sizes
from keeneye.errors import SettingError
from keeneye.media.page import Plane
from keeneye.media.pixels import Pixels

Method = Literal["blur", "pixelate", "solid"]
Shape = Literal["box", "ellipse"]
METHODS = ("blur", "pixelate", "solid")
SHAPES = ("box", "ellipse")
DEFAULT_MARGIN = 0.4

# A true blur can be undone in part. Ours paints from a few mean colours and keeps nothing else.
_CELLS = {"blur": 3, "pixelate": 4}
_SAMPLES_A_CELL = 12
_CROWN = 0.12  # There is more head above a face's box than below it.
# Products this small stay in the cache, and BLAS does not wake its spinning threads for them.
_STRIP_PRODUCTS = 2**18


@dataclass(frozen=True)
class Cover:
    """How to hide an object. `margin` is added on each side, as a share of the object's size."""

    method: Method = "blur"
    shape: Shape = "box"
    margin: float = DEFAULT_MARGIN

    def __post_init__(self) -> None:
        for value, known in ((self.method, METHODS), (self.shape, SHAPES)):
            if value not in known:
                raise SettingError(f"{value!r} is not one of {', '.join(known)}")
        if not 0 <= self.margin <= 10:
            raise SettingError(f"margin must be from 0 to 10, not {self.margin!r}")

    def regions(self, found: Detections) -> Floats:
        """The box to cover for each object: for a face, the head, whichever way up it is."""
        size = sizes(found.xyxy)[:, None]
        crown = crown_directions(found)
        # A reviewer may have renamed a face, or added one without landmarks.
        named = np.array([label.strip().casefold() == "face" for label in found.labels], bool)
        is_face = (named | crown.any(axis=1))[:, None]
        growth = self.margin * np.where(is_face, size, found.xyxy[:, 2:] - found.xyxy[:, :2])
        regions = found.xyxy + np.hstack([-growth, growth])
        regions += np.tile(crown * size * min(_CROWN, 0.3 * self.margin), 2)
        return regions.astype(np.float32)

    def apply(self, planes: Sequence[Plane], regions: Floats) -> None:
        """Cover the regions, which are in pixels of the first plane and may overhang it."""
        if self.shape == "ellipse":
            # The ellipse must hold the corners of the object's own box.
            scale = max(1.15, 1.45 / (1 + 2 * self.margin))
            growth = (scale - 1) / 2 * (regions[:, 2:] - regions[:, :2])
            regions = regions + np.hstack([-growth, growth])
        # Large ones first, so that a small region's finer cells never sample a large face.
        regions = regions[np.argsort(-sizes(regions))]
        height, width = planes[0].samples.shape[:2]
        for plane in planes:
            rows, columns = plane.samples.shape[:2]
            for region in (regions * ([columns / width, rows / height] * 2)).tolist():
                self._cover(plane, *region)

    def _cover(self, plane: Plane, left: float, top: float, right: float, bottom: float) -> None:
        x, y = max(0, math.floor(left)), max(0, math.floor(top))
        patch = plane.samples[y : max(0, math.ceil(bottom)), x : max(0, math.ceil(right))]
        if not patch.size or (plane.is_alpha and not _holds_detail(patch)):
            return
        height, width, channels = patch.shape
        if self.method == "solid":
            means = np.array(plane.black, np.float32).reshape(1, 1, channels)
        else:
            cell = max(right - left, bottom - top, 12) / _CELLS[self.method]
            means = _cell_means(patch, max(1, round(height / cell)), max(1, round(width / cell)))
        smooth = self.method == "blur"
        lines = (_spread(width, means.shape[1], smooth) @ means).reshape(len(means), -1)
        if patch.dtype.kind != "f":
            lines += 0.5
        down = _spread(height, len(means), smooth)
        rows = max(1, _STRIP_PRODUCTS // lines.size)
        for start in range(0, height, rows):
            strip = patch[start : start + rows]
            paint = (down[start : start + rows] @ lines).reshape(strip.shape)
            if self.shape == "box":
                strip[:] = paint
                continue
            across = (np.arange(x, x + width) + 0.5 - (left + right) / 2) / (right - left + 1)
            along = (np.arange(len(strip)) + y + start + 0.5 - (top + bottom) / 2) / (
                bottom - top + 1
            )
            inside = across**2 + along[:, None] ** 2 <= 0.25
            np.copyto(strip, paint, casting="unsafe", where=inside[..., None])


def _cell_means(patch: Pixels, rows: int, columns: int) -> Floats:
    down = _sample_points(patch.shape[0], rows)
    across = _sample_points(patch.shape[1], columns)
    samples = patch[down].take(across, axis=1).astype(np.float32)
    if patch.dtype.kind == "f":
        samples = np.nan_to_num(samples)
    bands = samples.reshape(rows, _SAMPLES_A_CELL, -1).sum(axis=1)
    means: Floats = bands.reshape(rows, columns, _SAMPLES_A_CELL, -1).sum(axis=2)
    means /= _SAMPLES_A_CELL**2
    return means


def _sample_points(length: int, cells: int) -> Pixels:
    count = cells * _SAMPLES_A_CELL
    return np.arange(1, 2 * count, 2) * length // (2 * count)


@lru_cache(maxsize=512)
def _spread(length: int, cells: int, smooth: bool) -> Floats:
    """How much of each cell (columns) goes into each pixel (rows)."""
    offsets = (np.arange(length)[:, None] + 0.5) * cells / length - 0.5 - np.arange(cells)
    weights = np.exp(-2 * offsets**2) if smooth else (offsets >= -0.5) & (offsets < 0.5)
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares


def _holds_detail(alpha: Pixels) -> bool:
    """Whether an alpha channel could itself be a picture, unlike a cut-out, a hole or a fade.

    Along any line those rise and fall at most once.
    """
    step = max(1, min(alpha.shape[:2]) // 256)
    values = alpha[::step, ::step, 0].astype(np.float32)
    travel = max(np.abs(np.diff(values, axis=axis)).sum(axis=axis).max() for axis in (0, 1))
    return bool(travel > 2.01 * np.ptp(values))
