"""Which pixels belong to objects.

Everything is decided on a grid of samples. The full picture is only compared with two bounds.
"""

import math
from functools import lru_cache, reduce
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
    height, width, _ = pixels.shape
    step = max(1, round(math.sqrt(height * width / _SAMPLES)), max(height, width) // 1000)
    samples = _sample(pixels, step)
    coarse, seen = fit_background(_sample(pixels, 2 * step, min(step, 3)))
    background, view = _enlarge(coarse, samples.shape[1:]), _enlarge(seen[None], samples.shape[1:])
    light = background.mean(axis=0) + 40
    # Where there is half the light, an object stands out half as much.
    gain = np.maximum(light / light.mean(), 0.2)
    distance = np.abs(samples - background).max(axis=0)
    # Between cells of background there may still be objects, so only the quieter ones count.
    quiet = view[0] >= min(0.99, view.max())
    noise = quantile(distance[quiet], 0.5)
    smoothing = 1 if noise < 3.5 else 3 if noise < 12 else 5
    if smoothing > 1:
        distance = np.abs(_sample(pixels, step, smoothing) - background).max(axis=0)
        noise = quantile(distance[quiet], 0.5)
    floor = max(_LEAST_CONTRAST, 5 * noise)
    contrast = distance / np.where(distance > floor, gain, np.maximum(gain, 1))
    margin = np.maximum(floor, gain * _thresholds(contrast, floor))
    return Bounds(background, margin, step, smoothing)


def _sample(pixels: Bytes, step: int, patch: int = 1) -> Floats:
    """The mean of a patch in each cell, channels first. The outermost lie on the border."""
    rows, columns = (
        (
            np.linspace(0, side - 1, -(-side // step)).round()
            + np.arange(patch)[:, None]
            - patch // 2
        )
        .clip(0, side - 1)
        .astype(int)
        for side in pixels.shape[:2]
    )
    patches = pixels[rows].take(columns, axis=2).sum(axis=0, dtype=np.uint16).sum(axis=1)
    return patches.transpose(2, 0, 1).astype(np.float32, order="C") / patch**2


def _enlarge(planes: Floats | Mask, shape: tuple[int, ...]) -> Floats:
    down, across = map(_interpolation, planes.shape[1:], shape)
    return down @ planes.astype(np.float32) @ across.T


@lru_cache(maxsize=16)
def _interpolation(before: int, after: int) -> Floats:
    distances = np.abs(np.linspace(0, before - 1, after)[:, None] - np.arange(before))
    return np.maximum(0, 1 - distances).astype(np.float32)


def _smooth(pixels: Bytes, size: int) -> Bytes:
    if size == 1:
        return pixels
    height, width, _ = pixels.shape
    padded = np.pad(pixels, [(size // 2,) * 2] * 2 + [(0, 0)], "edge").astype(np.uint16)
    columns = reduce(np.add, (padded[shift : shift + height] for shift in range(size)))
    total = reduce(np.add, (columns[:, shift : shift + width] for shift in range(size)))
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
        is_crisp = cut & (high - low > 0.5 * level)
        crispness[row] = np.bincount(owners, is_crisp, count + 1) / length
        jumps[row] = np.bincount(owners, (high - low) * cut, count + 1) / length
    best = (crispness > crispness.max(axis=0) - 0.07).argmax(axis=0), np.arange(count + 1)
    chosen = levels[best]
    is_object = (jumps[best] > np.maximum(0.3 * half, 0.8 * floor)) & (half > 0.62 * floor)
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
