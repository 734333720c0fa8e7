"""The one type that every label format is read into."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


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


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled pictures. One without boxes is a background."""

    pictures: tuple[LabelledPicture, ...]
    class_names: tuple[str, ...]
    keypoint_names: tuple[str, ...] = ()
