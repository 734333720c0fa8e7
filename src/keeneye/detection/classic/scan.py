"""The classic detector's search: a pyramid, a screen and a judge of its windows, and merging."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.detection.boxes import Floats, corners
from keeneye.detection.classic.kernels import (
    CALM,
    VIEW,
    Indices,
    claim_hits,
    equalise_windows,
    judge_windows,
    screen_views,
)
from keeneye.detection.finder import Pixels

CELLS = 10
"""A window's side, in cells."""
MIN_SIZE = 24
"""The height of the smallest face that is learnt from, and looked for by default."""
SIZES_AN_OCTAVE = 4
FACE_SHAPE = np.array([0.84, 1.08], np.float32)
"""A box's sides by its window's: the medians for faces of over 40 pixels in held-out scenes."""
_MARGIN = 3  # cells around a level, for faces at the picture's edge
_BAND = 1 << 20  # pixels turned grey at a time
_AT_ONCE = 256  # windows, which then stay in the cache
_FAINT = 1e-6  # the least that a hit weighs
_WORTH_A_LOOK = -2.0  # the judge's logit at which the windows in between are tried too


class Network(NamedTuple):
    """A layer of rectified units, and a logit. Each unit's row and `output` end with a bias."""

    hidden: Floats
    output: Floats

    def logits(self, samples: Floats) -> Floats:
        """The number of units must divide by four, as after `padded`."""
        found = np.empty(len(samples), np.float32)
        judge_windows(samples, self.hidden, self.output, found)
        return found

    def padded(self) -> "Network":
        idle = -len(self.hidden) % 4
        return Network(np.pad(self.hidden, ((idle, 0), (0, 0))), np.pad(self.output, (idle, 0)))

    def both_ways(self) -> "Network":
        """The network that averages this one's logits for a window and its mirror image."""
        count, side = len(self.hidden), round(self.hidden.shape[1] ** 0.5)
        mirrored = self.hidden.copy()
        mirrored[:, :-1] = mirrored[:, :-1].reshape(count, side, side)[..., ::-1].reshape(count, -1)
        votes = self.output[:-1] / 2
        return Network(
            np.vstack([self.hidden, mirrored]), np.hstack([votes, votes, self.output[-1:]])
        ).padded()


class Level(NamedTuple):
    """The picture at the scale where faces of one size fill a window, with a margin around it.

    A place is the index, in the flattened `pixels`, of a window's top left corner.
    """

    pixels: Pixels
    window: int
    size: float
    """Of those faces, in the picture's own pixels."""

    def screened(self, screen: Network) -> tuple[Indices, Floats]:
        """The places, a cell apart, that the screen gives a positive logit; and those logits."""
        cell = self.window // CELLS
        cells = np.asarray(Image.fromarray(self.pixels).reduce(cell), np.float32)
        height, width = cells.shape
        logits = np.empty((height - VIEW - 1) * width, np.float32)
        screen_views(cells.ravel(), width, screen.hidden, screen.output, logits)
        passed = np.flatnonzero(logits > 0)
        passed = passed[passed % width < width - VIEW - 1]
        y, x = np.divmod(passed, width)
        return ((y + 1) * self.pixels.shape[1] + x + 1) * cell, logits[passed]

    def judged(self, judge: Network, places: Indices) -> Floats:
        logits = np.empty(len(places), np.float32)
        for start in range(0, len(places), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            logits[rows] = judge.logits(equalised(self.pixels, places[rows], self.window))
        return logits

    def hits(self, screen: Network, judge: Network) -> Floats:
        """Rows of a window's centre, its size, and the two networks' logits."""
        places, first = self.screened(screen)
        second = self.judged(judge, places)
        kept = second > _WORTH_A_LOOK
        steps = np.arange(self.window // CELLS)
        places = places[kept, None] + (steps[:, None] * self.pixels.shape[1] + steps).ravel()
        between = self.judged(judge, places[:, 1:].ravel()).reshape(-1, places.shape[1] - 1)
        second = np.column_stack([second[kept], between]).ravel()
        first = first[kept].repeat(places.shape[1])
        return np.column_stack([self.squares(places.ravel()), first, second])

    def squares(self, places: Indices) -> Floats:
        """Rows of a window's centre and its size, in the picture's own pixels."""
        found = np.full((len(places), 3), self.size, np.float32)
        found[:, 1], found[:, 0] = np.divmod(places, self.pixels.shape[1])
        found[:, :2] = (found[:, :2] / self.window + (0.5 - _MARGIN / CELLS)) * self.size
        return found


def grey_of(rgb: Pixels) -> Image.Image:
    height, width = rgb.shape[:2]
    grey, rows = Image.new("L", (width, height)), _BAND // width + 1
    for top in range(0, height, rows):
        grey.paste(Image.fromarray(rgb[top : top + rows]).convert("L"), (0, top))
    return grey


def pyramid(grey: Image.Image, min_size: float, window: int) -> Iterator[Level]:
    """Levels for faces from `min_size` to those that overflow the picture, one at a time."""
    for step in range(SIZES_AN_OCTAVE):
        size = min_size * 2 ** ((step + 0.5) / SIZES_AN_OCTAVE)
        if min(grey.size) < 0.7 * size:
            return
        scale = size / window
        width, height = (int(side / scale) for side in grey.size)
        box = (0, 0, min(width * scale, grey.width), min(height * scale, grey.height))
        level = grey.resize((width, height), Image.Resampling.BILINEAR, box)
        while min(level.size) >= 0.8 * window:
            yield Level(np.pad(np.asarray(level), _MARGIN * window // CELLS, "edge"), window, size)
            level, size = level.reduce(2), 2 * size


def equalised(pixels: Pixels, places: Indices, window: int) -> Floats:
    """What the judge is given: windows without their lighting plane, histograms equalised."""
    samples = np.empty((len(places), window * window), np.float32)
    equalise_windows(pixels.ravel(), pixels.shape[-1], places, samples)
    return samples


def equalised_views(views: Pixels) -> Floats:
    """The same for the window in the middle of each view."""
    count, side, _ = views.shape
    cell = side // VIEW
    return equalised(views, (np.arange(count) * side + cell) * side + cell, CELLS * cell)


def standardised(views: Pixels) -> Floats:
    """What the screen is given, for training it: `screen_views` does the same as it scans."""
    cell = views.shape[1] // VIEW
    cells = Image.fromarray(views.reshape(-1, VIEW * cell)).reduce(cell)
    samples = np.asarray(cells, np.float32).reshape(len(views), VIEW * VIEW)
    samples -= samples.mean(axis=1, keepdims=True)
    samples /= np.sqrt(np.einsum("ij,ij->i", samples, samples)[:, None] / VIEW**2 + CALM)
    return samples


def merged(hits: Floats) -> tuple[Floats, Floats]:
    """A box for each heap of hits, and two measures of the evidence for it.

    They are the logarithm of the judge's summed strengths, and the screen's mean logit.
    """
    hits = hits[np.argsort(hits[:, 1], kind="stable")]
    strengths = np.logaddexp(0, hits[:, 4]) + _FAINT
    owners = np.full(len(hits), -1)
    claim_hits(hits, np.argsort(-hits[:, 3] - hits[:, 4], kind="stable"), owners)
    heap = np.unique(owners, return_inverse=True)[1]
    total = np.bincount(heap, strengths)
    means = np.column_stack([np.bincount(heap, strengths * each) / total for each in hits.T[:4]])
    return face_boxes(means), np.column_stack([np.log(total), means[:, 3]]).astype(np.float32)


def face_boxes(squares: NDArray[Any]) -> Floats:
    return corners(squares[:, :2], squares[:, 2:3] * FACE_SHAPE).astype(np.float32)
