"""The first look: the scanner's maps over a pyramid, and the peaks in them."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from keeneye.detection import geometry
from keeneye.detection.finder import Box, Pixels
from keeneye.detection.geometry import ALIGNMENT, CELL, MAP_STEPS, MAP_ZERO, STEM
from keeneye.detection.model_file import ModelFile, Stage
from keeneye.detection.pyramid import Pyramid, Window, round_up

T = TypeVar("T")
R = TypeVar("R")

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels."""
Peak = tuple[float, Window]

BAND = 1 << 20
"""Pixels scanned in one call, which bounds the networks' memory."""
_HEADS = {Stage.FINE: geometry.FINE, Stage.COARSE: geometry.COARSE}
_MARGINS = {Stage.FINE: 32, Stage.COARSE: 80}  # how far each head sees beyond a cell
_LOGIT_STEP, _BOX_STEP = MAP_STEPS[:2].tolist()
_SHIFTS = [round((byte - MAP_ZERO) * _BOX_STEP) for byte in range(256)]
_STRETCHES = [math.exp((byte - MAP_ZERO) * _BOX_STEP) for byte in range(256)]
_AROUND_A_HINT = 32


class Proposal(NamedTuple):
    logit: float
    window: Window

    @property
    def size(self) -> float:
        return math.sqrt(self.window[2] * self.window[3])

    @property
    def box(self) -> Box:
        x, y, width, height = self.window
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def logit_of(chance: float) -> float:
    return -math.log(1 / chance - 1)


def scan_coarse(model: ModelFile, pyramid: Pyramid, lowest: float, threads: int) -> list[Proposal]:
    """The peaks of logit `lowest` or more in all the halvings."""
    height, width, _ = pyramid.packed.shape
    peaks = _scan(model, Stage.COARSE, pyramid.packed, (0, 0, width, height), lowest, threads)
    return [Proposal(logit, real) for logit, window in peaks if (real := pyramid.unpack(*window))]


def scan_fine(
    model: ModelFile, rgb: Pixels, hints: list[Proposal] | None, lowest: float, threads: int
) -> list[Proposal]:
    """The peaks in the full-size picture: near the hints, or everywhere."""
    height, width, _ = rgb.shape
    areas = [(0, 0, width, height)] if hints is None else _around(hints, width, height)
    return [
        Proposal(*peak)
        for area in areas
        for peak in _scan(model, Stage.FINE, rgb, area, lowest, threads)
    ]


def in_threads(work: Callable[[T], list[R]], parts: Sequence[T], threads: int) -> list[R]:
    """The lists that `work` gives for the parts, joined in order."""
    if threads == 1 or len(parts) < 2:
        return [item for part in parts for item in work(part)]
    from concurrent.futures import ThreadPoolExecutor  # not needed for a small picture

    # The threads end with the call, so a fork never inherits a pool without its workers.
    with ThreadPoolExecutor(min(threads, len(parts))) as pool:
        return [item for items in pool.map(work, parts) for item in items]


def _around(hints: list[Proposal], width: int, height: int) -> list[Area]:
    """Rectangles that hold the hints: split wherever a row or a column of the picture is free."""
    spots = [(int(hint.window[0]), int(hint.window[1])) for hint in hints]
    areas = []
    for strip in _groups(spots, axis=1):
        for group in _groups(strip, axis=0):
            xs, ys = zip(*group, strict=True)
            left, top = (max(0, min(each) - _AROUND_A_HINT) // CELL * CELL for each in (xs, ys))
            right, bottom = max(xs) + _AROUND_A_HINT, max(ys) + _AROUND_A_HINT
            areas.append((left, top, min(right, width), min(bottom, height)))
    return areas


def _groups(spots: list[tuple[int, int]], axis: int) -> list[list[tuple[int, int]]]:
    groups: list[list[tuple[int, int]]] = []
    for spot in sorted(spots, key=lambda spot: spot[axis]):
        if not groups or spot[axis] - groups[-1][-1][axis] > 3 * _AROUND_A_HINT:
            groups.append([])
        groups[-1].append(spot)
    return groups


def _scan(
    model: ModelFile, stage: Stage, canvas: Pixels, area: Area, lowest: float, threads: int
) -> list[Peak]:
    left, top, right, bottom = area
    if left >= right or top >= bottom:
        return []
    margin = _MARGINS[stage]
    rows = max(8 * margin, BAND // (right - left) // ALIGNMENT * ALIGNMENT)
    if bottom - top <= rows:
        return _scan_band(model, stage, canvas, lowest, (area, range(top, bottom)))
    bands = [
        (
            (left, max(top, own - margin), right, min(bottom, own + rows + margin)),
            range(own, own + rows),
        )
        for own in range(top, bottom, rows)
    ]
    return in_threads(partial(_scan_band, model, stage, canvas, lowest), bands, threads)


def _scan_band(
    model: ModelFile, stage: Stage, canvas: Pixels, lowest: float, band: tuple[Area, range]
) -> list[Peak]:
    """The peaks in an area's own rows of pixels; its other rows are only context."""
    (left, top, right, bottom), own = band
    pixels = canvas[top:bottom, left:right]
    height, width = round_up(bottom - top, STEM), round_up(right - left, STEM)
    if pixels.shape != (height, width, 3):
        padded = np.zeros((height, width, 3), np.uint8)
        padded[: bottom - top, : right - left] = pixels
        pixels = padded
    cells = model.run(stage, pixels.reshape(1, height, -1, 3 * STEM))
    codes, typical, found = cells.tobytes(), _HEADS[stage].typical, []
    columns = round_up(width, ALIGNMENT if stage is Stage.COARSE else CELL) // CELL
    for index in _peaks(codes, columns, lowest):
        row, column = divmod(index, columns)
        if top + row * CELL in own:
            score, x, y, wide, high = codes[5 * index : 5 * index + 5]
            window = (
                left + (column + 0.5 + (x - MAP_ZERO) * _BOX_STEP) * CELL,
                top + (row + 0.5 + (y - MAP_ZERO) * _BOX_STEP) * CELL,
                typical * _STRETCHES[wide],
                typical * _STRETCHES[high],
            )
            found.append(((score - MAP_ZERO) * _LOGIT_STEP, window))
    return found


def _peaks(codes: bytes, columns: int, lowest: float) -> list[int]:
    """The place of each likely cell, unless its box is centred in a likelier one.

    To drop every cell beside a likelier one would lose neighbours in a crowd.
    """
    scores, found = codes[::5], []
    likely, index = scores.translate(_at_least(lowest)), -1
    while (index := likely.find(1, index + 1)) >= 0:
        across = _SHIFTS[codes[5 * index + 1]]
        centre = index + across + columns * _SHIFTS[codes[5 * index + 2]]
        beaten = 0 <= centre < len(scores) and scores[centre] > scores[index]
        if not (beaten and 0 <= index % columns + across < columns):
            found.append(index)
    return found


@lru_cache
def _at_least(logit: float) -> bytes:
    """For each byte, whether it codes this logit or more."""
    return bytes((byte - MAP_ZERO) * _LOGIT_STEP >= logit for byte in range(256))
