"""The finder of `face-skin`: face-shaped regions of skin that hold two eyes and a mouth."""

import math
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from keeneye.archive import load_archive
from keeneye.color import features
from keeneye.color.filters import dilate
from keeneye.color.model import SHIPPED, SkinModel
from keeneye.color.network import Network, chances
from keeneye.color.pictures import GREY, is_grey
from keeneye.color.skin import FIXED_METHODS, check_method, skin_probability
from keeneye.color.spaces import rgb_to_ycbcr
from keeneye.detection.boxes import Floats, centres_and_sides, corners, iou
from keeneye.detection.finder import Candidate, Finder, Pixels, Traits, candidates_of
from keeneye.errors import MediaError

_WIDTH, _HEIGHT = 8, 10  # of a face, in cells of the skin map
_MARGIN = 2  # cells around a face, whose skin counts against it
_STEP = 2 ** (1 / 3)  # between the sizes searched
_LEAST_CONTRAST = 0.06  # how much more skin a region must have than its surroundings
_PROMISING = -4.5  # the logit that a region's shape needs
_SMALLEST = 16  # pixels; below this there are no eyes to see
_VOTING, _SAME_FACE = -2.0, 0.3  # a logit; an IoU
_FAINT = 24  # grey levels
_AT_ONCE = 32  # regions, whose maps then stay in the cache
# Where a face is sampled, if its eyes are at (0, 0) and (1, 0) and its mouth at (0.5, 1).
_PROBES = np.array(
    [
        *[(0, 0), (1, 0), (0.5, 1)],
        *[(0.5, 0), (0, 0.45), (1, 0.45), (0.5, 0.4), (0.5, 1.35)],
        *[(0, -0.6), (0.5, -0.5), (1, -0.6), (0, 1), (1, 1)],
    ],
    np.float32,
)


class Judges(NamedTuple):
    """The networks that score a region by its shape, and then by its eyes and mouth."""

    shape: Network
    triangle: Network


class SkinFinder(Finder):
    """Finds upright faces in colour pictures. Pass it to `Detector`.

    Args:
        method: how skin is told: any method of `keeneye.color.skin_mask` but "adaptive".
        eyes_and_mouth: keep only regions that show them. Without, there are no landmarks.
        model: your own skin model, in place of the shipped one.
    """

    name = "face-skin"

    def __init__(
        self,
        method: str = "network",
        *,
        eyes_and_mouth: bool = True,
        model: SkinModel | None = None,
    ) -> None:
        check_method(method, model, FIXED_METHODS)
        self._method, self._model, self._checks = method, model, eyes_and_mouth
        self.settings = Traits(
            class_names=("face",),
            landmark_names=("eye_left", "eye_right", "mouth") if eyes_and_mouth else (),
            min_size=30,
            overlap=0.25,
            nesting=0.6,
            calibration=(1.0, 0.0, 0.0),
            threshold=0.7 if eyes_and_mouth else 0.55,
        )

    def reduction(self, min_size: float) -> int:
        return 1 << max(0, math.floor(math.log2(min_size / 48)))

    def find(self, rgb: Pixels, min_size: float) -> list[Candidate]:
        if is_grey(rgb):
            if _has_shading(rgb[..., 1]):
                raise MediaError(GREY)
            return []
        judges = _shipped_judges()
        skin = skin_probability(rgb, self._method, model=self._model)
        boxes, logits = promising_regions(skin, min_size, judges.shape)
        if not self._checks:
            return candidates_of(boxes, logits)
        boxes, points, clues = look_closer(rgb, boxes, logits)
        logits = judges.triangle.logits(clues)
        _agree(boxes, points, logits)
        return candidates_of(boxes, logits, points)


def _has_shading(grey: Pixels) -> bool:
    """Whether some patch is mostly of middle shades, as any face is.

    The end of a fade and a title card are not, so they do not stop a colour video.
    """
    middle = (grey > int(grey.min()) + _FAINT) & (grey < int(grey.max()) - _FAINT)
    patches = Image.fromarray(middle * np.uint8(255)).reduce(_SMALLEST)
    return bool(np.max(np.asarray(patches)) > 0.6 * 255)


def regions(skin: Floats, min_size: float) -> Iterator[tuple[Floats, Floats]]:
    """Size by size, the boxes with more skin in them than around them, and the layout of that skin.

    Unlike connected components, these survive a face that touches a neck, a hand or a wooden door.
    """
    height, width = skin.shape
    source = Image.fromarray((skin * 255).astype(np.uint8))
    cell = max(min_size, _SMALLEST) / _HEIGHT
    while (width / cell > 0.8 * _WIDTH) and (height / cell > 0.8 * _HEIGHT):
        if source.width > 4 * width / cell:
            source = source.resize(
                ((source.width + 1) // 2, (source.height + 1) // 2), Image.Resampling.BOX
            )
        size = (round(width / cell), round(height / cell))
        shares = np.asarray(source.resize(size, Image.Resampling.BILINEAR)) / np.float32(255)
        # The margin may lie beyond the picture, and so may a cell of the face.
        shares = np.pad(shares, _MARGIN + 1)
        whole = _sums(shares, _HEIGHT + 2 * _MARGIN, _WIDTH + 2 * _MARGIN)
        face = _sums(shares[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], _HEIGHT, _WIDTH)
        neck = _sums(shares[_MARGIN + _HEIGHT :, _MARGIN:-_MARGIN], _MARGIN, _WIDTH)
        around = whole - face - neck
        contrast = np.asarray((face - 0.8 * around) / (_WIDTH * _HEIGHT), np.float32)
        y, x = ((contrast > _LEAST_CONTRAST) & (contrast == dilate(contrast, 1))).nonzero()
        boxes = np.column_stack([x, y, x + _WIDTH, y + _HEIGHT]) - 1
        boxes = boxes * np.tile(np.divide((width, height), size), 2)
        window = (_HEIGHT + 2 * _MARGIN - 1, _WIDTH + 2 * _MARGIN - 1)
        layouts = sliding_window_view(_sums(shares, 2, 2), window)[y, x, ::2, ::2]
        yield (
            boxes.clip(0, (width, height) * 2).astype(np.float32),
            layouts.reshape(len(y), math.prod(layouts.shape[1:])),
        )
        cell *= _STEP


def promising_regions(skin: Floats, min_size: float, judge: Network) -> tuple[Floats, Floats]:
    """The regions shaped enough like a face, and their logits."""
    kept = [np.empty((0, 5), np.float32)]
    for boxes, layouts in regions(skin, min_size):
        logits = judge.logits(layouts)
        kept.append(np.column_stack([boxes, logits])[logits > _PROMISING])
    found = np.concatenate(kept)
    return found[:, :4], found[:, 4]


def look_closer(rgb: Pixels, boxes: Floats, logits: Floats) -> tuple[Floats, Floats, Floats]:
    """Each box moved towards its eyes and mouth, their places, and the clues for judging them."""
    image, shares, clues = Image.fromarray(rgb), [], []
    for part in np.array_split(boxes, len(boxes) // _AT_ONCE + 1):
        crops = features.face_crops(image, part)
        found = features.triangles(crops)
        shares.append(found.points)
        parts = (found.strengths.reshape(-1, 6), np.abs(found.oddities), found.points.mean(axis=1))
        clues.append(np.hstack([*parts, _probed(crops, found.points)]))
    points = np.concatenate(shares)
    centres, sides = centres_and_sides(boxes)
    centres += sides * (points - features.USUAL).mean(axis=1) * 0.7
    return (
        corners(centres, sides),
        features.in_picture(points, boxes),
        np.column_stack([logits, np.concatenate(clues)]),
    )


def _agree(boxes: Floats, points: Floats, logits: Floats) -> None:
    """Move each likely box, and its points, to the mean of those on the same face.

    Neighbouring sizes score almost alike, and the best may have taken the nose for the mouth.
    """
    voters = np.flatnonzero(logits > _VOTING)
    all_boxes, all_points, votes = boxes[voters], points[voters], chances(logits[voters])
    for rows in np.array_split(voters, len(voters) // _AT_ONCE + 1):
        shares = (iou(boxes[rows], all_boxes) > _SAME_FACE) * votes
        shares /= shares.sum(axis=1, keepdims=True)
        boxes[rows], points[rows] = shares @ all_boxes, np.tensordot(shares, all_points, 1)


def _probed(crops: Pixels, points: Floats) -> Floats:
    """How light and how red the features and the skin between them are, against each other."""
    left, right, mouth = np.moveaxis(points[:, :, None], 1, 0)
    places = left + _PROBES[:, :1] * (right - left) + _PROBES[:, 1:] * (mouth - (left + right) / 2)
    size = np.array(crops.shape[2:0:-1])
    x, y = np.moveaxis((places * size).clip(1, size - 2).astype(np.intp), 2, 0)
    faces = np.arange(len(crops))[:, None]
    nearby = [crops[faces, y + down, x + across] for across, down in ((-1, 0), (1, 0), (0, 0))]
    luma, _, red = np.moveaxis(rgb_to_ycbcr(nearby).mean(axis=0), 2, 0)
    planes = np.stack([np.log(luma), red / 16], axis=1)
    contrasts = planes - planes.mean(axis=2, keepdims=True)
    spread = contrasts.std(axis=2, keepdims=True) + 0.03
    return np.concatenate([contrasts / spread, np.log(spread)], axis=2).reshape(
        -1, 2 * len(_PROBES) + 2
    )


def _sums(values: Floats, height: int, width: int) -> Floats:
    """Over every window of that size."""
    rows = reduce(np.add, (values[y : len(values) - height + 1 + y] for y in range(height)))
    return reduce(np.add, (rows[:, x : rows.shape[1] - width + 1 + x] for x in range(width)))


@cache
def _shipped_judges() -> Judges:
    _, arrays = load_archive(SHIPPED / "face-skin.npz", "network")
    return Judges(*(Network.from_arrays(arrays, name) for name in Judges._fields))
