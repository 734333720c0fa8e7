"""The verifier's lessons: windows around shaken labels and around the scanner's mistakes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, centres_and_sides
from keeneye.detection.finder import Pixels
from keeneye.detection.geometry import window_sides
from keeneye.detection.model_file import Settings
from keeneye.training.mining import Mistakes
from keeneye.training.painter import Choice, Painter, Reals, Views
from keeneye.training.store import Indices

_LABEL_SHARE = 0.45
_CROWDED = 0.1


class Crops(NamedTuple):
    """Crops on an object come first; the targets have one row for each of those."""

    pixels: Pixels
    boxes: Floats
    """Centre and logarithm of the sides, in the verifier's units."""
    class_id: NDArray[np.int64]
    keypoints: Floats
    """NaN where unknown."""
    mistake: Indices
    """For every crop: its row in the mistakes, or -1."""
    changed: NDArray[np.bool_]
    """For every crop: whether it is mirrored, with nothing to say that this is harmless."""
    surely_background: NDArray[np.bool_]
    """For every crop: whether it comes from a picture that holds no object at all."""


class CropSampler:
    def __init__(self, painter: Painter, mistakes: Mistakes, settings: Settings) -> None:
        self._painter, self._mistakes, self._settings = painter, mistakes, settings
        self._weights = mistakes.weights(painter.store)
        objects = painter.store.objects
        self.has_examples = np.isin(range(len(settings.class_names)), objects.class_id)
        self._noted = 0
        self._reweigh()

    def note(self, crops: Crops, errors: Floats) -> None:
        """Remember how wrong the verifier was, so that hard mistakes come up more often."""
        mined = crops.mistake >= 0
        mined[: len(crops.boxes)] = False  # the objects that stay hard are mostly hopeless ones
        difficulty = self._mistakes.difficulty
        difficulty[crops.mistake[mined]] = (difficulty[crops.mistake[mined]] + errors[mined]) / 2
        self._noted += len(errors)
        if self._noted > len(difficulty) / 20:
            self._reweigh()

    def _reweigh(self) -> None:
        self._hard = Choice(self._weights * (np.minimum(self._mistakes.difficulty, 0.4) + 0.012))
        self._noted = 0

    def draw(self, count: int) -> Crops:
        painter, rng, settings = self._painter, self._painter.rng, self._settings
        pictures, centres, sides, rows, mistake = self._proposals(count)
        windows = np.column_stack(window_sides(sides[:, 0], sides[:, 1], settings))
        extents = self._extents(pictures, windows)
        matrix = painter.turns(count) * (windows / extents[:, None])[:, None]
        anchors = extents[:, None] * np.full(2, 0.5)
        views = Views(pictures, centres, matrix, anchors)
        # A black strip along one side stands for the border of a picture.
        visible = np.tile([0.0, 0.0, 1.0, 1.0], (count, 1))
        cut = np.flatnonzero(painter.mishap(0.08, count))
        side, depth = rng.integers(0, 4, len(cut)), rng.uniform(0.15, 0.45, len(cut))
        visible[cut, side] = np.where(side < 2, depth, 1 - depth)
        areas = visible * extents[:, None]
        canvases = np.zeros((count, *[int(extents.max())] * 2, 3), np.uint8)
        painter.paint(canvases, np.arange(count), areas, views, extents / settings.context)
        units = 2 * anchors / settings.context
        hide = np.flatnonzero(painter.mishap(0.18, count) & (extents > 40))
        painter.occlude(canvases, hide, anchors[hide], units[hide])
        hide = np.flatnonzero(painter.mishap(_CROWDED, count) & (extents > 40))
        painter.crowd(
            canvases, hide, anchors[hide], (units * sides / windows * settings.context)[hide]
        )
        on_object = np.flatnonzero(rows >= 0)
        return Crops(
            painter.develop(canvases, extents, settings.crop_size),
            *self._targets(rows[on_object], views.take(on_object), areas[on_object]),
            mistake,
            (views.determinant() < 0) & (painter.augmentation.mirrored_keypoints is None),
            painter.store.is_background[pictures],
        )

    def _proposals(self, count: int) -> tuple[Indices, Reals, Reals, Indices, Indices]:
        """Picture, centre, sides, object and mistake of each crop, those on an object first."""
        painter, rng, objects = self._painter, self._painter.rng, self._painter.store.objects
        rows = painter.objects.draw(rng, count)
        pictures, sides = objects.picture[rows], objects.sides[rows].astype(float)
        centres = objects.centres[rows].astype(float)
        mistake = np.full(count, -1)
        labelled = round(_LABEL_SHARE * count)
        shake = np.where(painter.chance(0.25, count), 0.15, 0.07)[:, None]
        if self._hard:
            mistake[labelled:] = drawn = self._hard.draw(rng, count - labelled)
            pictures[labelled:] = self._mistakes.picture[drawn]
            rows[labelled:] = self._mistakes.object[drawn]
            centres[labelled:], sides[labelled:] = centres_and_sides(self._mistakes.xyxy[drawn])
            shake[labelled:] = 0.05
        centres += sides * shake * rng.standard_normal((count, 2))
        sides *= np.exp(shake * (rng.normal(0, 1.2, (count, 1)) + rng.normal(0, 0.7, (count, 2))))
        order = np.argsort(rows < 0, kind="stable")
        return pictures[order], centres[order], sides[order], rows[order], mistake[order]

    def _extents(self, pictures: Indices, windows: Reals) -> NDArray[np.int64]:
        """How many pixels of a pyramid level each window pretends to span."""
        painter, count, size = self._painter, len(pictures), self._settings.crop_size
        native = np.sqrt(windows.prod(axis=1)) / painter.store.reduction[pictures]
        most = np.minimum(1.15 * native, 2 * size)
        least = np.minimum(0.85 * most, np.where(painter.mishap(0.16, count), size / 2.5, size))
        return np.maximum(painter.log_uniform(least, most, count), 8).round().astype(np.int64)

    def _targets(
        self, rows: Indices, views: Views, areas: Reals
    ) -> tuple[Floats, NDArray[np.int64], Floats]:
        objects = self._painter.store.objects
        units = 2 * views.anchor / self._settings.context
        centres = views.locate(objects.centres[rows, None])[:, 0]
        half = views.measure(objects.sides[rows]) / 2
        # A box ends at a picture's border, but not at the window's.
        is_border = np.abs(areas - np.hstack([0 * views.anchor, 2 * views.anchor])) > 0.5
        limits = np.where(is_border, areas, [-np.inf, -np.inf, np.inf, np.inf])
        low = np.maximum(centres - half, limits[:, :2])
        high = np.minimum(centres + half, limits[:, 2:])
        middle = ((low + high) / 2 - views.anchor) / units
        boxes = np.hstack([middle, np.log(np.maximum((high - low) / units, 0.1))])
        points = (views.locate(objects.keypoints[rows]) - views.anchor[:, None]) / units[:, None]
        mirrored = views.determinant() < 0
        order = self._painter.augmentation.mirrored_keypoints
        points[mirrored] = np.nan if order is None else points[mirrored][:, order]
        return boxes.astype(np.float32), objects.class_id[rows], points.astype(np.float32)
