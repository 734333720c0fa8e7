"""The scanner's lessons: square tiles made of two views, with a target for every cell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, centres_and_sides, corners, intersections, sizes
from keeneye.detection.finder import Pixels
from keeneye.detection.geometry import CELL, COARSE, FINE, Head
from keeneye.training.mining import Mistakes
from keeneye.training.painter import Choice, Painter, Reals, Views
from keeneye.training.store import Indices

TILE = 128
_CELLS = TILE // CELL
_MIDDLES = (np.arange(_CELLS) + 0.5) * CELL


class CellTargets(NamedTuple):
    """What one head should say."""

    counts: NDArray[np.bool_]
    """For every cell of every tile, flat: false where any answer will do."""
    cells: Indices
    """The cells that should report an object."""
    boxes: Floats
    """Their boxes, coded as the head codes them."""


class Tiles(NamedTuple):
    pixels: Pixels
    fine: CellTargets
    coarse: CellTargets


class _Boxes(NamedTuple):
    tile: Indices
    centres: Reals
    sides: Reals
    ignored: NDArray[np.bool_]

    def behind(self, tile: Indices, areas: Reals) -> "_Boxes":
        """The same, ignoring those that these rectangles all but hide."""
        hidden = intersections(corners(self.centres, self.sides), areas)  # type: ignore[arg-type]
        hidden = (hidden * (self.tile[:, None] == tile)).max(axis=1, initial=0)
        return self._replace(ignored=self.ignored | (hidden > 0.7 * self.sides.prod(axis=1)))


class TileSampler:
    def __init__(self, painter: Painter, mistakes: Mistakes) -> None:
        self._painter, self._mistakes = painter, mistakes
        # What the verifier is sure of is often an object that nobody labelled.
        wrong = (mistakes.object < 0) & (mistakes.difficulty < 0.8)
        self._false_alarms = Choice(wrong * mistakes.weights(painter.store))

    def draw(self, count: int) -> Tiles:
        painter, rng = self._painter, self._painter.rng
        tile, areas = self._layout(count)
        pieces = len(tile)
        room = areas[:, 2:] - areas[:, :2]
        pictures, centres, sides = self._subjects(pieces)
        size = sizes(sides).astype(float)
        # Enlarging adds no detail, so a small object mostly stays small.
        detail = size / painter.store.reduction[pictures] * rng.uniform(1.1, 2, pieces)
        largest = np.minimum(detail, 1.1 * size * (room / sides).min(axis=1))
        largest = largest.clip(8, COARSE.largest)
        steps = size / painter.log_uniform(np.maximum(6, largest / 8), largest, pieces)
        slack = np.maximum(room - 0.5 * sides / steps[:, None], 0)
        anchors = areas[:, :2] + room / 2 + slack * rng.uniform(-0.5, 0.5, (pieces, 2))
        views = Views(pictures, centres, painter.turns(pieces) * steps[:, None, None], anchors)
        canvases = np.zeros((count, TILE, TILE, 3), np.uint8)
        painter.paint(canvases, tile, areas, views, size / steps)
        sides = sides / steps[:, None]
        hide = painter.mishap(0.12, pieces) & (size / steps > 20)
        painter.occlude(canvases, tile[hide], anchors[hide], sides[hide])
        boxes = self._boxes(views, tile, areas)
        hide = painter.mishap(0.15, pieces) & (size / steps > 12) & (size / steps < 50)
        newcomers, ovals = painter.crowd(canvases, tile[hide], anchors[hide], sides[hide])
        in_front = self._boxes(newcomers, tile[hide], ovals.clip(0, TILE))
        behind = boxes.behind(tile[hide], ovals)
        boxes = _Boxes._make(map(np.concatenate, zip(behind, in_front, strict=True)))
        return Tiles(
            painter.develop(canvases, np.full(count, TILE), TILE),
            _assign(count, FINE, *boxes),
            _assign(count, COARSE, *boxes),
        )

    def _layout(self, count: int) -> tuple[Indices, Reals]:
        """The tile and rectangle of each piece. Black margins stand for a picture's border."""
        painter, rng = self._painter, self._painter.rng
        whole = np.tile([0.0, 0.0, TILE, TILE], (count, 1))
        halved = np.flatnonzero(painter.chance(0.75, count))
        other, axis = whole[halved], rng.integers(0, 2, len(halved))
        cut = rng.integers(TILE // 3, TILE - TILE // 3, len(halved))
        whole[halved, 2 + axis] = other[np.arange(len(halved)), axis] = cut
        areas = np.concatenate([whole, other])
        margins = rng.integers(0, 12, areas.shape) * (rng.random(areas.shape) < 0.15)
        return np.concatenate([np.arange(count), halved]), areas + margins * [1, 1, -1, -1]

    def _subjects(self, count: int) -> tuple[Indices, Reals, Floats]:
        """What each piece is built around: an object, a false alarm or a random spot."""
        painter, objects = self._painter, self._painter.store.objects
        rows = painter.objects.draw(painter.rng, count)
        pictures, sides = objects.picture[rows], objects.sides[rows]
        centres = objects.centres[rows].astype(float)
        kind = painter.rng.random(count)
        spots = np.flatnonzero(kind < 0.25)
        pictures[spots] = painter.pictures.draw(painter.rng, len(spots))
        centres[spots] = painter.random_spots(pictures[spots])
        if self._false_alarms:
            alarms = np.flatnonzero(kind < 0.18)
            rows = self._false_alarms.draw(painter.rng, len(alarms))
            pictures[alarms] = self._mistakes.picture[rows]
            centres[alarms], sides[alarms] = centres_and_sides(self._mistakes.xyxy[rows])
        return pictures, centres, sides

    def _boxes(self, views: Views, tile: Indices, areas: Reals) -> _Boxes:
        """Each box that shows in a piece."""
        objects = self._painter.store.objects
        piece, rows = objects.of(views.picture)
        reach = TILE * np.abs(views.matrix).sum(axis=2)[piece] + objects.sides[rows]
        near = (np.abs(objects.centres[rows] - views.centre[piece]) < reach).all(axis=1)
        piece, rows = piece[near], rows[near]
        seen_by = views.take(piece)
        centres = seen_by.locate(objects.centres[rows, None])[:, 0]
        sides = seen_by.measure(objects.sides[rows])
        low = np.maximum(centres - sides / 2, areas[piece, :2])
        high = np.minimum(centres + sides / 2, areas[piece, 2:])
        shows = (high > low + 1).all(axis=1)
        ignored = objects.ignored[rows] | ((high - low).prod(axis=1) < 0.4 * sides.prod(axis=1))
        return _Boxes(
            tile[piece][shows], ((low + high) / 2)[shows], (high - low)[shows], ignored[shows]
        )


def _assign(
    count: int, head: Head, tile: Indices, centres: Reals, sides: Reals, ignored: NDArray[np.bool_]
) -> CellTargets:
    size = np.sqrt(sides.prod(axis=1))
    taught = ~ignored & (size >= head.smallest) & (size <= head.largest)
    distance = np.abs(_MIDDLES - centres[:, :, None])  # box, axis, cell

    def within(radius: Reals, wanted: NDArray[np.bool_]) -> tuple[Indices, Indices]:
        near = (distance <= radius[:, :, None]) & wanted[:, None, None]
        box, row, column = np.nonzero(near[:, 1, :, None] & near[:, 0, None, :])
        return box, (tile[box] * _CELLS + row) * _CELLS + column

    counts = np.ones(count * _CELLS * _CELLS, bool)
    # An object far too large for this head is background to it, or its parts would be proposed.
    doubtful = ignored | (~taught & (size <= 1.4 * head.largest))
    counts[within(np.maximum(sides / 2, CELL / 2), doubtful)[1]] = False
    box, cells = within((sides / 4).clip(0.75 * CELL, 1.5 * CELL), taught)
    offsets = centres[box] - _MIDDLES[np.array([cells, cells // _CELLS]).T % _CELLS]
    nearest_first = np.argsort(np.linalg.norm(offsets, axis=1))
    cells, first = np.unique(cells[nearest_first], return_index=True)
    chosen = nearest_first[first]
    counts[cells] = True
    coded = np.hstack([offsets[chosen] / CELL, np.log(sides[box[chosen]] / head.typical)])
    return CellTargets(counts, cells, coded.astype(np.float32))
