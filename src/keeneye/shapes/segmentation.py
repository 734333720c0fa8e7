"""Which pixels belong to objects.

Everything is decided on a grid of samples. The full picture is only compared with two bounds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from keeneye.shapes.background import Floats, Mask, fit_background, quantile

Bytes = NDArray[np.uint8]

_SAMPLES = 11_000
_LEAST_CONTRAST = 10
_LEVELS = np.array([1, 0.8, 0.62, 0.47, 0.35, 0.25], np.float32)


class Bounds(NamedTuple):
    """The background's colour in each cell of a grid, and how far from it an object begins."""

    colour: Floats
    margin: Floats
    step: int
    smoothing: int

    def outside(self, pixels: Bytes) -> Mask:
        low, high = self.colour - self.margin, self.colour + self.margin
        return _outside(_smooth(pixels, self.smoothing), low, high, self.step)

    def deviation(self, pixels: Bytes, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Floats:
        """Of some pixels from the background, in margins."""
        down, across = rows // self.step, columns // self.step
        distance = np.abs(pixels[rows, columns].T - self.colour[:, down, across]).max(axis=0)
        return distance / self.margin[down, across] / self.smoothing


def background_bounds(pixels: Bytes) -> Bounds:
    """For height x width x channels of grey or RGB."""
    step = max(1, round(math.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLES)))
    samples = _sample(pixels, step)
    coarse, seen = fit_background(_halve(samples))
    background, seen = (_double(cells, samples.shape[1:]) for cells in (coarse, seen))
    light = background.mean(axis=0) + 40
    # Where there is half the light, an object stands out half as much.
    gain = np.maximum(light / light.mean(), 0.2)
    contrast = np.abs(samples - background).max(axis=0) / gain
    noise = quantile(contrast[seen], 0.8) if seen.any() else 0
    smoothing = 1 if noise < 6 else 3 if noise < 20 else 5
    if smoothing > 1:
        samples = _sample(_smooth(pixels, smoothing), step)
        contrast = np.abs(samples - background).max(axis=0) / gain
        noise = quantile(contrast[seen], 0.8)
    margin = gain * _thresholds(contrast, max(_LEAST_CONTRAST, 2.6 * noise))
    return Bounds(background, margin, step, smoothing)


def _sample(pixels: Bytes, step: int) -> Floats:
    """One pixel of each cell, channels first. The last row and column lie on the border."""
    rows, columns = (
        np.linspace(0, side - 1, -(-side // step)).round().astype(int) for side in pixels.shape[:2]
    )
    return pixels[rows].take(columns, axis=1).transpose(2, 0, 1).astype(np.float32, order="C")


def _halve(planes: Floats) -> Floats:
    for axis in (1, 2):
        second = np.minimum(np.arange(1, planes.shape[axis] + 1, 2), planes.shape[axis] - 1)
        planes = planes.take(np.arange(0, planes.shape[axis], 2), axis) + planes.take(second, axis)
    return planes / 4


def _double(cells: NDArray[np.generic], shape: tuple[int, ...]) -> NDArray[np.generic]:
    return cells.repeat(2, axis=-1).repeat(2, axis=-2)[..., : shape[0], : shape[1]]


def _smooth(pixels: Bytes, size: int) -> Bytes:
    if size == 1:
        return pixels
    height, width, _ = pixels.shape
    padded = np.pad(pixels, [(size // 2,) * 2] * 2 + [(0, 0)], "edge").astype(np.uint16)
    columns = sum(padded[shift : shift + height] for shift in range(size))
    total = sum(columns[:, shift : shift + width] for shift in range(size))
    return ((total + size**2 // 2) // size**2).astype(np.uint8)


def _thresholds(contrast: Floats, floor: float) -> Floats:
    """A threshold for each cell: that of the object there, so a faint one survives a bold one.

    It is half the object's contrast, or less if that gives a crisper outline. A patch with no
    crisp outline at all is light or shade.
    """
    patches, count = ndimage.label(contrast > floor, np.ones((3, 3)))
    owners, values = patches[patches > 0], contrast[patches > 0]
    half = np.zeros(count + 1)
    for _ in range(3):
        above = values > half[owners]
        half = np.bincount(owners, values * above, count + 1) / 2
        half /= np.maximum(1, np.bincount(owners, above, count + 1))
    levels = np.maximum(np.outer(_LEVELS, half), floor)

    first = np.concatenate([contrast[:-1].ravel(), contrast[:, :-1].ravel()])
    second = np.concatenate([contrast[1:].ravel(), contrast[:, 1:].ravel()])
    owners = np.concatenate(
        [
            np.maximum(patches[:-1], patches[1:]).ravel(),
            np.maximum(patches[:, :-1], patches[:, 1:]).ravel(),
        ]
    )
    low, high = np.minimum(first, second), np.maximum(first, second)
    rim = (owners > 0) & (low < levels[0][owners])
    low, high, owners = low[rim], high[rim], owners[rim]
    crispness, jumps = np.zeros((2, *levels.shape))
    for row, level in enumerate(levels[:, owners]):
        cut = (low <= level) & (level < high)
        length = np.maximum(1, np.bincount(owners, cut, count + 1))
        is_crisp = cut & (high - low > 0.5 * half[owners])
        crispness[row] = np.bincount(owners, is_crisp, count + 1) / length - 0.025 * row
        jumps[row] = np.bincount(owners, (high - low) * cut, count + 1) / length
    best = crispness.argmax(axis=0), np.arange(count + 1)
    chosen = levels[best]
    is_object = (jumps[best] > np.maximum(0.3 * half, floor)) & (half > 0.7 * floor)
    usual = chosen[is_object].max(initial=1.5 * floor)
    is_object &= half > 0.2 * usual
    chosen = np.where(is_object, chosen, np.maximum(usual, 4 * half))
    chosen[0] = 0
    near = ndimage.maximum_filter(np.where(is_object, chosen, 0)[patches], 5)
    return np.where(near > 0, near, np.maximum(chosen[patches], usual)).astype(np.float32)


def _outside(pixels: Bytes, low: Floats, high: Floats, step: int) -> Mask:
    """Where any channel leaves its cell's bounds."""
    height, width, channels = pixels.shape
    low, high = np.ceil(low.clip(0, 255)), np.floor(high.clip(0, 255))
    start, span = (
        bound.astype(np.uint8)
        .transpose(1, 2, 0)
        .repeat(step, 1)[:, :width]
        .reshape(len(low[0]), -1)
        for bound in (low, np.maximum(high - low, 0))
    )
    rows = pixels.reshape(height, -1)
    mask = np.empty((height, width), bool)
    band = step * max(1, 2**18 // (step * rows.shape[1]))  # A band stays in the cache.
    for top in range(0, height, band):
        cells = np.arange(top, min(top + band, height)) // step
        # Values below the start wrap round, so one comparison checks both bounds.
        out = (rows[top : top + band] - start[cells] > span[cells]).ravel()
        if channels == 3:
            out = (out[:-2] | out[1:-1] | out[2:])[::3]
        mask[top : top + band] = out.reshape(-1, width)
    return mask
