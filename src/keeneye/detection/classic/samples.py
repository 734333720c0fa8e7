"""What the classic detector learns from: views of faces, and of everything else.

A view is a window with one more cell all round, in grey bytes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from keeneye.detection.boxes import Floats, areas, centres_and_sides, intersections
from keeneye.detection.classic.kernels import VIEW, Indices
from keeneye.detection.classic.scan import (
    CELLS,
    MIN_SIZE,
    SIZES_AN_OCTAVE,
    Level,
    Network,
    face_boxes,
    grey_of,
    pyramid,
)
from keeneye.detection.finder import Pixels
from keeneye.labels.dataset import LabelledPicture
from keeneye.media.pictures import open_picture

ROOM = 1.5
"""A portrait's side, in windows."""
# As shares of a box's height: from the eyes to the mouth, and from its centre to between them.
_EYES_TO_MOUTH, _BELOW_CENTRE = 0.37, 0.05
_TRUST = 0.7  # in the landmarks, against the box
_PROFILE, _TILTED = 0.22, np.radians(30)  # the eyes' distance, by the box's width; their slope
_PORTRAIT = 72  # pixels
_FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.HAMMING)  # the pyramid's, soft and sharp
_APART = 0.2  # the IoU with a face below which a window shows something else


class Scene(NamedTuple):
    grey: Image.Image
    labels: LabelledPicture

    @classmethod
    def read(cls, labels: LabelledPicture) -> Self:
        return cls(grey_of(open_picture(labels.path).rgb()), labels)

    def portraits(self) -> Iterator[Image.Image]:
        """Each face that is large, upright and frontal enough, centred, with room around it."""
        pixels = np.asarray(self.grey)
        for x, y, size in face_squares(self.labels).tolist():
            yield portrait(pixels, x, y, size)

    def others(self, level: Level, places: Indices) -> Indices:
        """Those of the places that show no labelled face, nor an ignored region."""
        boxes, labels = face_boxes(level.squares(places)), self.labels
        shared, own = intersections(boxes, labels.xyxy), areas(boxes)[:, None]
        whole = np.where(labels.ignored, own, own + areas(labels.xyxy) - shared)
        return places[(shared <= _APART * whole).all(axis=1)]


def face_squares(labels: LabelledPicture) -> Floats:
    """Rows of the centre and size of each usable face's window. Five landmarks align it."""
    centres, sides = centres_and_sides(labels.xyxy)
    squares = np.column_stack([centres, np.maximum(sides[:, 1], sides[:, 0])])
    usable = ~labels.ignored & (squares[:, 2] >= MIN_SIZE)
    if labels.keypoints.shape[1] == 5:
        points = labels.keypoints
        eyes, mouth = points[:, :2].mean(axis=1), points[:, 3:].mean(axis=1)
        across, down = (points[:, 1] - points[:, 0]).T
        size = np.linalg.norm(mouth - eyes, axis=1) / _EYES_TO_MOUTH
        implied = np.column_stack([(eyes + mouth) / 2 - size[:, None] * (0, _BELOW_CENTRE), size])
        marked = np.isfinite(implied).all(axis=1)
        squares[marked] += _TRUST * (implied - squares)[marked]
        facing = (across > _PROFILE * sides[:, 0]) & (np.abs(np.arctan2(down, across)) < _TILTED)
        # Where some faces have landmarks, those that have none are too blurred or hidden for them.
        usable &= facing | ~marked.any()
    return squares[usable]


def portrait(grey: Pixels, x: float, y: float, size: float) -> Image.Image:
    """The window with this centre and size, and its surroundings. Edges are drawn out."""
    half = ROOM * size / 2
    left, top, extent = int(x - half) - 1, int(y - half) - 1, int(2 * half) + 4
    rows, columns = np.arange(top, top + extent), np.arange(left, left + extent)
    pixels = grey.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    box = (x - half - left, y - half - top, x + half - left, y + half - top)
    return Image.fromarray(pixels).resize((_PORTRAIT, _PORTRAIT), Image.Resampling.BICUBIC, box)


def face_views(
    portraits: Sequence[Image.Image], count: int, window: int, random: np.random.Generator
) -> Pixels:
    """The portraits in turn, each time as far off in place and size as the scan may be."""
    side = window * VIEW // CELLS
    views = np.empty((count, side, side), np.uint8)
    halves = VIEW / CELLS / 2 * 2 ** (random.uniform(-0.5, 0.5, (count, 1)) / SIZES_AN_OCTAVE)
    shifts = random.uniform(-0.5, 0.5, (count, 2)) / CELLS
    boxes = 0.5 + np.hstack([shifts - halves, shifts + halves]) / ROOM
    for index, box in enumerate(boxes):
        face, smoothing = portraits[index % len(portraits)], _FILTERS[index // len(portraits) % 2]
        views[index] = np.asarray(face.resize((side, side), smoothing, tuple(box * face.width)))
    mirrored = random.random(count) < 0.5
    views[mirrored] = views[mirrored, :, ::-1]
    return views


def other_views(
    scenes: Sequence[Scene],
    count: int,
    window: int,
    random: np.random.Generator,
    screen: Network | None = None,
    judge: Network | None = None,
) -> Pixels:
    """At most `count` views without a face: any, or false alarms of the given networks."""
    cell, side = window // CELLS, window * VIEW // CELLS
    views = [np.empty((0, side, side), np.uint8)]
    quota = -(-count // len(scenes))
    for scene in scenes:
        found = [views[0]]
        # Sizes start anywhere within a step, so a scene that comes round again shows new windows.
        for level in pyramid(scene.grey, MIN_SIZE * random.uniform(1, 1.2), window):
            every = sliding_window_view(level.pixels, (side, side))
            width = level.pixels.shape[1]
            if screen is None:
                share = level.pixels.size / (scene.grey.width * scene.grey.height)
                y, x = random.integers(every.shape[:2], size=(random.poisson(quota * share), 2)).T
                places = (y + cell) * width + x + cell
            else:
                places = level.screened(screen)[0]
            if judge is not None:
                places = places[level.judged(judge, places) > -1]
            places = scene.others(level, random.permutation(places)[: 4 * quota])
            found.append(every[np.divmod(places - cell * width - cell, width)])
        views.append(_some(np.concatenate(found), 3 * quota, random))
    return _some(np.concatenate(views), count, random)


def _some(views: Pixels, count: int, random: np.random.Generator) -> Pixels:
    return views[random.permutation(len(views))[:count]]
