"""The one type that every label format is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import LabelError


@dataclass(frozen=True, eq=False)
class LabelledPicture:
    """A picture's objects as parallel arrays, in pixels of the upright picture."""

    path: Path
    width: int
    height: int
    xyxy: NDArray[np.float32]
    """Shape (n, 4)."""
    class_id: NDArray[np.int64]
    """Shape (n,): indices into the dataset's `class_names`."""
    ignored: NDArray[np.bool_]
    """Shape (n,): true for a region that is neither object nor background."""
    keypoints: NDArray[np.float32]
    """Shape (n, k, 2), NaN where a keypoint is not labelled."""


@dataclass(frozen=True)
class Problem:
    """A fault in the labels, or something that their user should know."""

    file: Path
    place: str
    """Such as "line 12"; empty for the file as a whole."""
    message: str

    def __str__(self) -> str:
        return f"{self.file}{', ' if self.place else ''}{self.place}: {self.message}"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled pictures. One without boxes is a background."""

    pictures: tuple[LabelledPicture, ...]
    class_names: tuple[str, ...]
    keypoint_names: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    """What was mended or left out while reading."""
    origin: str = ""
    """The format and the files that were read, for people."""

    def with_classes(self, names: Sequence[str]) -> Self:
        """Number the classes as in `names`, dropping the boxes of any other class."""
        if tuple(names) == self.class_names:
            return self
        numbers = {name: index for index, name in enumerate(names)}
        renumber = np.array([numbers.get(name, -1) for name in self.class_names], np.int64)
        pictures = []
        for picture in self.pictures:
            class_id = renumber[picture.class_id]
            kept = class_id >= 0
            pictures.append(
                replace(
                    picture,
                    xyxy=picture.xyxy[kept],
                    class_id=class_id[kept],
                    ignored=picture.ignored[kept],
                    keypoints=picture.keypoints[kept],
                )
            )
        return replace(self, pictures=tuple(pictures), class_names=tuple(names))

    def with_keypoints(self, names: Sequence[str]) -> Self:
        """Order the keypoints as in `names`; one that is not labelled here is NaN."""
        if tuple(names) == self.keypoint_names:
            return self
        targets = [index for index, name in enumerate(names) if name in self.keypoint_names]
        sources = [self.keypoint_names.index(names[index]) for index in targets]
        pictures = []
        for picture in self.pictures:
            keypoints = np.full((len(picture.xyxy), len(names), 2), np.nan, np.float32)
            keypoints[:, targets] = picture.keypoints[:, sources]
            pictures.append(replace(picture, keypoints=keypoints))
        return replace(self, pictures=tuple(pictures), keypoint_names=tuple(names))


def merge(datasets: Iterable[Dataset]) -> Dataset:
    """Join datasets. Classes and keypoints are joined by name, in order of first appearance.

    A picture that is in several gets the boxes of all: else each copy would teach the other's
    objects as background.
    """
    parts = list(datasets)
    if not parts:
        raise LabelError("there are no datasets to merge")
    classes = tuple(dict.fromkeys(name for part in parts for name in part.class_names))
    keypoints = tuple(dict.fromkeys(name for part in parts for name in part.keypoint_names))
    aligned = [part.with_classes(classes).with_keypoints(keypoints) for part in parts]
    pictures: dict[Path, LabelledPicture] = {}
    for picture in (picture for part in aligned for picture in part.pictures):
        earlier = pictures.get(picture.path)
        pictures[picture.path] = _joined(earlier, picture) if earlier else picture
    return Dataset(
        tuple(pictures.values()),
        classes,
        keypoints,
        tuple(problem for part in parts for problem in part.problems),
        "; ".join(part.origin for part in parts if part.origin),
    )


def _joined(first: LabelledPicture, second: LabelledPicture) -> LabelledPicture:
    both: dict[str, Any] = {
        name: np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("xyxy", "class_id", "ignored", "keypoints")
    }
    keys = np.column_stack([both["xyxy"].round(1), both["class_id"], both["ignored"]])
    rows = np.sort(np.unique(keys, axis=0, return_index=True)[1])
    return replace(first, **{name: values[rows] for name, values in both.items()})
