"""Finding the lines of writing in a picture, at every size."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.recognition.digits import networks
from keeneye.recognition.digits.inputs import (
    CELL_HEIGHT,
    CELL_WIDTH,
    FAINTEST,
    FINDER_HEIGHTS,
    FINDER_MIDDLE,
    Grey,
)

_LEAST_LOGIT = -0.5
_BORDER = 9
"""A cell of paper around the picture, and the pixel by which the first filters overhang."""
_WIDEST_GAP = 2.5
"""Pieces further apart than this many heights are read separately."""
_BAND, _SLAB = 32, 512
_FINDER_REACH = 32
"""A cell depends on no pixel further above or below it than this."""


@dataclass(slots=True)
class Line:
    """A straight line of writing, kept as weighted sums over the cells that voted for it."""

    left: float
    right: float
    sums: NDArray[np.float64]
    certainty: float
    x: float = 0
    y: float = 0
    height: float = 0
    slope: float = 0
    light_ink: float = 0
    """The chance that it is light on dark."""

    def __post_init__(self) -> None:
        weight, *totals = self.sums.tolist()
        self.x, self.y, xx, xy, size, slope, self.light_ink = (total / weight for total in totals)
        self.height = math.exp(size)
        # The cells' own guess at the slope counts for much only in a short line.
        trust = self.height**2
        self.slope = (xy - self.x * self.y + trust * slope) / (xx - self.x**2 + trust)

    def y_at(self, x: float) -> float:
        return self.y + self.slope * (x - self.x)

    def absorb(self, other: "Line") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.certainty = max(self.certainty, other.certainty)
        self.sums = self.sums + other.sums
        self.__post_init__()


def pyramid(grey: Image.Image) -> list[Image.Image]:
    """The picture at full contrast, then halved again and again."""
    darkest, lightest = np.array(grey.getextrema())
    if lightest - darkest < 200:
        gain = 255 / max(lightest - darkest, 2 * FAINTEST)
        grey = grey.point(((np.arange(256) - darkest) * gain).clip(0, 255).astype(int).tolist())
    levels = [grey]
    while min(levels[-1].size) >= 2.4 * FINDER_HEIGHTS[0]:
        levels.append(levels[-1].reduce(2))
    return levels


def find_lines(levels: list[Image.Image]) -> list[Line]:
    pieces = [piece for octave, level in enumerate(levels) for piece in _pieces(level, 2**octave)]
    lines: list[Line] = []
    # A piece is compared only with the lines that pass through its own bands of the picture.
    by_band: dict[int, dict[int, Line]] = defaultdict(dict)
    for piece in sorted(pieces, key=lambda piece: piece.left):
        within_reach = {
            key: line
            for band in _bands(piece)
            for key, line in by_band[band].items()
            if piece.left - line.right < _WIDEST_GAP * line.height
        }
        nearest = min(within_reach.values(), key=lambda line: _misfit(line, piece), default=None)
        if nearest and _misfit(nearest, piece) < 1:
            nearest.absorb(piece)
        else:
            lines.append(nearest := piece)
        for band in _bands(nearest):
            by_band[band][id(nearest)] = nearest
    return lines


def lone_glyph(levels: list[Image.Image]) -> list[Line]:
    """All the ink as one line, if it has a glyph's shape and lies on plain paper."""
    octave = max(0, len(levels) - 3)
    grey = np.asarray(levels[octave], np.int16)
    paper = np.median(grey[np.ix_((0, -1), (0, -1))])
    ink = abs(grey - paper) > 100
    rows, columns = ink.nonzero()
    if not len(rows) or np.median(abs(grey - paper)[~ink]) > FAINTEST:
        return []
    top, bottom = rows.min() << octave, (rows.max() + 1) << octave
    left, right = columns.min() << octave, (columns.max() + 1) << octave
    if bottom - top < max(FINDER_HEIGHTS[0], (right - left) / 1.5):
        return []
    x, y = (left + right) / 2, (top + bottom) / 2
    votes = np.array([1, x, y, x * x, x * y, math.log(bottom - top), 0, paper < 128])
    # The finder does not vouch for it, so the reader must be all the surer.
    return [Line(float(left), float(right), votes, certainty=0.65)]


def _bands(line: Line) -> range:
    top, bottom = sorted((line.y_at(line.left), line.y_at(line.right)))
    return range(int((top - line.height) // _BAND), int((bottom + line.height) // _BAND) + 1)


def _misfit(line: Line, piece: Line) -> float:
    """Under 1 if the piece continues the line, or is the same writing seen at another scale."""
    joint = (piece.left + min(line.right, piece.right)) / 2
    step = abs(line.y_at(joint) - piece.y_at(joint)) / max(line.height, piece.height)
    if step > 1:
        return step
    growth = abs(math.log(line.height / piece.height))
    return max(step / 0.5, growth / 0.55, abs(line.light_ink - piece.light_ink) / 0.8)


def _pieces(level: Image.Image, scale: int) -> Iterator[Line]:
    """Unbroken runs of cells in the middle of writing, in pixels of the whole picture."""
    cells = _cells(np.asarray(_framed(level)))
    logits = cells[..., 0]
    is_peak = logits > _LEAST_LOGIT
    if not is_peak.any():
        return
    is_peak[1:] &= logits[1:] > logits[:-1]
    is_peak[:-1] &= logits[:-1] >= logits[1:]
    rows, columns = is_peak.nonzero()
    logit, below, size, slope, light_ink = cells[rows, columns].T
    x = scale * ((columns + 0.5) * CELL_WIDTH + 1 - _BORDER)
    y = scale * ((rows + 0.5 + below) * CELL_HEIGHT + 1 - _BORDER)
    size = size / 2 + math.log(scale * FINDER_MIDDLE)

    # Each peak points at one in the column to its left, and in the end at the first of its run.
    first = np.arange(len(x))
    peak_at = np.full((len(logits) + 4, logits.shape[1] + 1), -1, np.int32)
    peak_at[rows + 2, columns + 1] = first
    for shift in (0, 4, 1, 3, 2):
        before = peak_at[rows + shift, columns]
        first = np.where((before >= 0) & (abs(y[before] - y) < 0.4 * np.exp(size)), before, first)
    for _ in range(logits.shape[1].bit_length()):
        first = first[first]

    order = first.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(first[order], prepend=-1))
    weight = networks.chance(logit)
    votes = np.array(
        [np.ones(len(x)), x, y, x * x, x * y, size, slope / 3, networks.chance(light_ink)]
    )
    yield from map(
        Line,
        (np.minimum.reduceat(x[order], starts) - scale * CELL_WIDTH / 2).tolist(),
        (np.maximum.reduceat(x[order], starts) + scale * CELL_WIDTH / 2).tolist(),
        np.add.reduceat((votes * weight * scale).T[order], starts),
        np.maximum.reduceat(weight[order], starts).tolist(),
    )


def _cells(framed: Grey) -> NDArray[np.float32]:
    """The finder's answers, a slab at a time, so that its working memory stays small."""
    slabs = []
    for top in range(0, len(framed) - 2, _SLAB):
        start = max(0, top - _FINDER_REACH)
        cells = networks.run("finder", framed[None, start : top + _SLAB + _FINDER_REACH + 2])[0]
        slabs.append(cells[(top - start) // CELL_HEIGHT :][: _SLAB // CELL_HEIGHT])
    return np.concatenate(slabs)


def _framed(level: Image.Image) -> Image.Image:
    """In a frame of its own paper, filled up to whole cells."""
    width, height = level.size
    sides = ((0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height))
    edge = sorted(b"".join(level.crop(side).tobytes() for side in sides))
    size = (width + -width % CELL_WIDTH + 2 * _BORDER, height + -height % CELL_WIDTH + 2 * _BORDER)
    framed = Image.new("L", size, edge[len(edge) // 2])
    framed.paste(level, (_BORDER, _BORDER))
    return framed
