"""The detector that users hold: input, threshold, suppression and clipping around a finder."""

import math
import os
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keeneye.cpus import available_cpus
from keeneye.detection.candidates import as_detections, search, select
from keeneye.detection.detections import Detections
from keeneye.detection.finders import Model, open_finder
from keeneye.errors import SettingError
from keeneye.media.pictures import Picture, PictureSource, open_picture

_FARTHEST = 1e9
_SIZE_TOLERANCE = 0.85  # an object of just `min_size` must survive a box drawn a little tight


class Detector:
    """Finds a model's objects in pictures. Share it between threads and processes freely.

    Args:
        model: a shipped model's name such as "face", a trained model's path, or a finder.
        threshold: the lowest confidence reported; by default the one chosen in training.
        min_size: the longer side of the smallest object to look for, in pixels or as a
            percentage of the picture's shorter side, such as "3%". Larger is faster.
        threads: the most threads for one picture; by default all that the CPU quota allows.
        quarter_turns: also search the picture turned on either side and upside down.
    """

    def __init__(
        self,
        model: Model = "face",
        threshold: float | None = None,
        min_size: float | str | None = None,
        threads: int | None = None,
        quarter_turns: bool = False,
    ) -> None:
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise SettingError(f"threshold must be a number from 0 to 1, not {threshold!r}")
        if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
            raise SettingError(f"threads must be a whole number, 1 or more, not {threads!r}")
        self._min_size = None if min_size is None else _parse_size(min_size)
        self._finder = open_finder(model, threads or available_cpus())
        self._selection = self._finder.settings
        self.model = self._finder.name
        self.threshold = self._selection.threshold if threshold is None else float(threshold)
        self.quarter_turns = quarter_turns

    @property
    def class_names(self) -> tuple[str, ...]:
        return self._finder.settings.class_names

    @property
    def landmark_names(self) -> tuple[str, ...]:
        return self._finder.settings.landmark_names

    @property
    def training(self) -> dict[str, Any]:
        """How the model was trained and what it scored on held-out pictures."""
        return self._finder.training

    def __repr__(self) -> str:
        return f"Detector({self.model!r}, threshold={self.threshold:g})"

    def __call__(self, image: PictureSource | Picture) -> Detections:
        """Detect in a path, a file's bytes, a PIL image or an RGB array."""
        picture = open_picture(image)
        width, height = picture.width, picture.height
        settings = self._finder.settings
        if self._min_size is None:
            min_size, cutoff = max(settings.min_size, settings.min_share * min(width, height)), 0.0
        else:
            pixels, share = self._min_size
            # A percentage is there to buy speed: on a small picture it must not cost any.
            min_size = pixels or max(share * min(width, height), settings.min_size)
            cutoff = _SIZE_TOLERANCE * (pixels or share * min(width, height))
        found = search(self._finder, picture, min_size, self.quarter_turns)
        found = select(found, self._selection, (width, height), self.threshold, cutoff)
        return as_detections(found, settings, (width, height))

    def verify(self, image: PictureSource | Picture, xyxy: ArrayLike) -> Detections:
        """Rescore and refine the given boxes without a scan: one row each, in their order."""
        boxes = np.asarray(xyxy, np.float32)
        if boxes.size and (boxes.shape[-1:] != (4,) or not (np.abs(boxes) < _FARTHEST).all()):
            raise SettingError("boxes must be rows of four numbers of pixels: x1, y1, x2, y2")
        picture = open_picture(image)
        found = self._finder.verify(picture.rgb(), boxes.reshape(-1, 4))
        return as_detections(found, self._finder.settings, (picture.width, picture.height))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as it was trained; this detector's own arguments are not part of it."""
        self._finder.save(path)


def _parse_size(size: float | str) -> tuple[float, float]:
    """Pixels and a share of the shorter side, one of which is 0."""
    text = str(size).strip().lower()
    try:
        number = float(text.removesuffix("%").removesuffix("px"))
    except ValueError:
        number = math.nan
    if text.endswith("%") and 0 < number <= 100:
        return 0.0, number / 100
    if not text.endswith("%") and 1 <= number < math.inf:
        return number, 0.0
    raise SettingError(f'min_size must be pixels (1 or more) or a percentage like "3%": {size!r}')
