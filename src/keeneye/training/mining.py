"""The scanner's own mistakes on the training pictures, kept for both networks to learn from."""

import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from keeneye.detection.boxes import Floats, areas, corners, intersections, iou
from keeneye.detection.finder import boxes_of
from keeneye.detection.scan_verify import ScanVerify
from keeneye.training.painter import BACKGROUND_EMPHASIS, Reals, clarity
from keeneye.training.store import Indices, PictureStore

MATCH = 0.3
"""From this IoU up, a proposal is a poor box on an object and no longer background."""
_KEPT = 400_000
_RANDOM = 2
_MISSED = 0.2  # the difficulty of an object that was not found; some are hopeless
_MOST_IN_A_PICTURE = 100


class Mistakes(NamedTuple):
    """Proposals on background, loose ones on an object, and missed objects, as parallel arrays."""

    picture: Indices
    xyxy: Floats
    object: Indices
    """The row in the store's objects, or -1 for background."""
    difficulty: Floats
    """How wrong the verifier last was about it, from 0 to 1."""

    def weights(self, store: PictureStore) -> Reals:
        """How often to show each, whatever its difficulty."""
        emphasis = np.where(store.is_background[self.picture], BACKGROUND_EMPHASIS, 1)
        return store.resident[self.picture] * emphasis * clarity(np.sqrt(areas(self.xyxy)))

    @classmethod
    def join(cls, parts: Iterable["Mistakes"] = ()) -> "Mistakes":
        """The newest of these, up to a fixed number."""
        rows, values = np.empty(0, np.intp), np.empty(0, np.float32)
        none = cls(rows, values.reshape(0, 4), rows, values)
        return cls(*(np.concatenate(field)[-_KEPT:] for field in zip(none, *parts, strict=True)))


def mine(
    finder: ScanVerify, store: PictureStore, count: int, deadline: float, rng: np.random.Generator
) -> Mistakes:
    """Run the finder on up to `count` stored pictures, each at a random scale."""
    order = rng.permutation(np.flatnonzero(store.resident))
    found = []
    for index in np.tile(order, 4)[:count]:
        found.append(_mine_picture(finder, store, index, rng))
        if time.monotonic() > deadline:
            break
    return Mistakes.join(found)


def _mine_picture(
    finder: ScanVerify, store: PictureStore, index: int, rng: np.random.Generator
) -> Mistakes:
    zoom = rng.uniform(0.7, 1.4)
    picture, image = store.pictures[index], Image.fromarray(store.pixels(index))
    image = image.resize([max(1, round(side * zoom)) for side in image.size], Image.Resampling.BOX)
    factors = np.array([picture.width / image.width, picture.height / image.height] * 2, np.float32)
    # Specks would swamp the larger mistakes, so most pictures are searched without them.
    min_size = max(
        12.0 if rng.random() < 0.3 else 28.0,
        finder.model.settings.min_size / store.reduction[index],
    )
    found = finder.find(np.asarray(image), min_size)[: len(picture.xyxy) + _MOST_IN_A_PICTURE]
    proposals = np.array([each.proposal for each in found], np.float32).reshape(-1, 4) * factors
    chance = np.array([each.confidence((0, 1, 0)) for each in found], np.float32)
    sure = boxes_of(found)[chance > 0.7] * factors
    # Random boxes teach what background is even where the scanner makes no mistakes.
    sides = rng.choice(store.objects.sides, _RANDOM) * rng.lognormal(0, 0.3, (_RANDOM, 1))
    spots = store.frames[index] * rng.uniform(0.15, 0.85, (_RANDOM, 2))
    strays = corners(spots, sides.clip(4, store.frames[index] + 4)).astype(np.float32)
    boxes = np.concatenate([proposals, strays])
    chance = np.pad(chance, (0, _RANDOM))
    # A column of zeros stands for the background, so that a picture may have no boxes.
    labels = picture.xyxy[~picture.ignored]
    overlap = np.pad(iou(boxes, labels), ((0, 0), (0, 1)))
    best = overlap.max(axis=1)
    real = np.append(store.objects.first[index] + np.flatnonzero(~picture.ignored), -1)
    # A far too large or small proposal that the verifier puts right is no background either.
    refined = np.concatenate([boxes_of(found) * factors, strays])
    reached = np.pad(iou(refined, labels), ((0, 0), (0, 1))).max(axis=1) >= MATCH + 0.1
    on_object = best >= np.where(reached, MATCH / 2, MATCH)
    target = np.where(on_object, real[overlap.argmax(axis=1)], -1)
    unsure = intersections(boxes, picture.xyxy[picture.ignored]).sum(axis=1) > 0.3 * areas(boxes)
    keep = (best < 0.55) & ~unsure
    difficulty = np.where(target < 0, chance, np.float32(0.03))
    wrong = Mistakes(np.full(keep.sum(), index), boxes[keep], target[keep], difficulty[keep])
    missed = iou(labels, sure).max(axis=1, initial=0) < 0.5
    missed &= np.sqrt(areas(labels)) >= min_size * factors[0]
    pictures, difficulty = np.full(missed.sum(), index), np.full(missed.sum(), _MISSED, np.float32)
    return Mistakes.join([wrong, Mistakes(pictures, labels[missed], real[:-1][missed], difficulty)])
