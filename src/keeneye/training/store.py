"""Decoded training pictures, with their halvings, in a buffer of fixed size."""

import math
import time
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.detection.boxes import centres_and_sides, sizes
from keeneye.detection.finder import Pixels
from keeneye.errors import MediaError
from keeneye.labels.dataset import LabelledPicture
from keeneye.media.pictures import open_picture

Indices = NDArray[np.intp]

_LEVELS = 7
_DETAIL = 56  # a picture is halved for as long as its smallest object keeps this size


class Objects:
    """Every picture's boxes as flat arrays; picture `p` owns rows `first[p]` to `first[p + 1]`."""

    def __init__(self, pictures: Sequence[LabelledPicture]) -> None:
        self.counts = np.array([len(picture.xyxy) for picture in pictures])
        self.first = np.concatenate([[0], self.counts.cumsum()])
        self.picture = np.arange(len(pictures)).repeat(self.counts)
        self.centres, self.sides = centres_and_sides(np.concatenate([p.xyxy for p in pictures]))
        self.sizes = sizes(self.sides)
        self.class_id = np.concatenate([picture.class_id for picture in pictures])
        self.ignored = np.concatenate([p.ignored for p in pictures]) | (self.sizes < 1)
        self.keypoints = np.concatenate([picture.keypoints for picture in pictures])

    def of(self, pictures: Indices) -> tuple[Indices, Indices]:
        """For each box of these pictures: its picture's place in the list, and its own row."""
        counts = self.counts[pictures]
        starts = self.first[pictures] - (counts.cumsum() - counts)
        owner = np.arange(len(pictures)).repeat(counts)
        return owner, starts[owner] + np.arange(len(owner))


class PictureStore:
    """Holds as many pictures as fit in `capacity` bytes; loading more replaces the oldest."""

    def __init__(
        self, pictures: Sequence[LabelledPicture], capacity: int, rng: np.random.Generator
    ) -> None:
        self.pictures = pictures
        self.objects = objects = Objects(pictures)
        self.frames = np.array([(p.width, p.height) for p in pictures], np.float32)
        real = ~objects.ignored
        smallest = np.full(len(pictures), np.inf)
        np.minimum.at(smallest, objects.picture[real], objects.sizes[real])
        self.is_background = objects.counts == 0
        smallest[np.isinf(smallest)] = np.percentile(objects.sizes[real], 25)
        area = self.frames.prod(axis=1, dtype=np.float64)
        # With its halvings a picture takes four bytes a pixel; none may crowd out the rest.
        halvings = np.maximum(
            np.floor(np.log2(smallest / _DETAIL)), np.ceil(np.log2(32 * area / capacity) / 2)
        )
        self.reduction = 1 << np.maximum(halvings, 0).astype(np.intp)
        self.buffer = np.empty(capacity, np.uint8)  # pages cost nothing until they are written
        self.levels = np.zeros((len(pictures), _LEVELS, 3), np.int64)
        """Offset in the buffer, width and height of each level of each picture."""
        self.resident = np.zeros(len(pictures), bool)
        self._ends = np.zeros(len(pictures), np.int64)
        self._free = 0
        self.seen = np.zeros(len(pictures), bool)
        self.unreadable: dict[int, MediaError] = {}
        self._labelled = np.isin(np.arange(len(pictures)), objects.picture[real])
        order = rng.permutation(len(pictures))
        self._waiting = {
            kind: deque(order[self._labelled[order] == kind]) for kind in (False, True)
        }

    def load(self, deadline: float, share: float = 1.0) -> None:
        """Decode pictures until all are held, time is up, or `share` of the buffer is renewed.

        However short the time, a picture with objects is held afterwards.
        """
        room, turn = share * len(self.buffer), 0
        while any(self._waiting.values()):
            usable = (self.resident & self._labelled).any()
            if usable and (room <= 0 or time.monotonic() > deadline):
                return
            # Backgrounds may far outnumber the labelled pictures, and must not keep them waiting.
            turn += 1
            queue = self._waiting[turn % 4 > 0] or self._waiting[True] or self._waiting[False]
            index = queue.popleft()
            try:
                room -= self._add(index)
            except MediaError as error:
                self.unreadable[index] = error
            if not (self._waiting[True] or (self.resident & self._labelled).any()):
                raise next(iter(self.unreadable.values()))

    def pixels(self, index: int) -> Pixels:
        """A resident picture, smaller than its file by `reduction[index]`."""
        offset, width, height = self.levels[index, 0]
        return self.buffer[offset : offset + 3 * width * height].reshape(height, width, 3)

    def level_for(
        self, pictures: Indices, steps: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The level to read when samples lie `steps` pixels of the file apart, and its scale."""
        octave = np.log2(np.maximum(steps / self.reduction[pictures], 1))
        level = np.minimum(octave.astype(np.intp), _LEVELS - 1)
        return self.levels[pictures, level], 1 / (self.reduction[pictures] << level)

    def _add(self, index: int) -> int:
        picture, reduction = self.pictures[index], int(self.reduction[index])
        image = Image.fromarray(open_picture(picture.path).rgb(reduction))
        decoded = 1 << round(math.log2(max(picture.width, picture.height) / max(image.size)))
        images = [image.reduce(reduction // decoded) if reduction > decoded else image]
        while len(images) < _LEVELS:
            images.append(images[-1].reduce(2))
        data = np.frombuffer(b"".join(level.tobytes() for level in images), np.uint8)
        start = self._free if self._free + len(data) <= len(self.buffer) else 0
        self._free = end = start + len(data)
        for old in np.flatnonzero(
            self.resident & (self._ends > start) & (self.levels[:, 0, 0] < end)
        ):
            self.resident[old] = False
            self._waiting[bool(self._labelled[old])].append(old)
        self.buffer[start:end] = data
        for level, image in enumerate(images):
            self.levels[index, level] = start, *image.size
            start += 3 * image.width * image.height
        self._ends[index], self.resident[index], self.seen[index] = end, True, True
        return len(data)
