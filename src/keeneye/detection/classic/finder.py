"""The finder of `face-classic`: a small network that judges grey windows, and its saved form."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from keeneye.archive import load_archive, save_archive
from keeneye.detection.boxes import Floats
from keeneye.detection.classic.kernels import VIEW
from keeneye.detection.classic.scan import MIN_SIZE, Network, grey_of, merged, pyramid
from keeneye.detection.finder import Candidate, Finder, Pixels, Traits, candidates_of
from keeneye.detection.model_file import SHIPPED
from keeneye.errors import ModelError

SHIPPED_FILE = SHIPPED / "face-classic.npz"
WINDOWS = (20, 30, 40)
MOST_UNITS = 1000
_KIND = "classic-face-detector"
_ARRAYS = (
    *("screen_hidden", "screen_output", "judge_hidden", "judge_output"),
    *("mean_face", "calibration"),
)
_SMALLEST = 16  # pixels; below this there are no eyes to see


class ClassicModel(NamedTuple):
    """All that training gives."""

    screen: Network
    judge: Network
    mean_face: Floats
    """The mean of the faces as the judge saw them, (window, window)."""
    calibration: Floats
    """The weights of a merged box's two measures of evidence, and of 1, in its logit."""
    training: dict[str, Any]

    def polarities(self) -> Floats:
        """How each hidden unit's weights correlate with the mean face: below 0, as its negative."""
        return np.corrcoef(self.mean_face.ravel(), self.judge.hidden[:, :-1], dtype=np.float32)[
            0, 1:
        ]

    def save(self, path: Path) -> None:
        arrays = [*self.screen, *self.judge, self.mean_face, self.calibration]
        save_archive(path, _KIND, self.training, dict(zip(_ARRAYS, arrays, strict=True)))

    @classmethod
    def load(cls, path: Path) -> Self:
        training, saved = load_archive(path, _KIND)
        arrays = [saved.get(name, np.empty(0)) for name in _ARRAYS]
        screening, judging, window = (len(np.atleast_1d(arrays[index])) for index in (0, 2, 4))
        shapes = [(screening, VIEW**2 + 1), (screening + 1,), (judging, window**2 + 1)]
        shapes += [(judging + 1,), (window, window), (3,)]
        # The kernels check no index, so nothing of another shape may reach them.
        if not (
            [each.shape for each in arrays] == shapes
            and all(each.dtype == np.float32 and (np.abs(each) < 1e6).all() for each in arrays)
            and window in WINDOWS
            and 0 < min(screening, judging) <= max(screening, judging) <= MOST_UNITS
            and isinstance(training, dict)
        ):
            raise ModelError(f"{path}: is damaged: its arrays do not make a {_KIND}")
        a, b, c, d, mean_face, calibration = map(np.ascontiguousarray, arrays)
        return cls(Network(a, b), Network(c, d), mean_face, calibration, training)


class ClassicFinder(Finder):
    """Finds upright faces that look at the camera. Pass it to `Detector`.

    Args:
        model: the file of a model of your own, in place of the shipped one.
    """

    settings = Traits(
        class_names=("face",),
        landmark_names=(),
        min_size=MIN_SIZE,
        overlap=0.25,
        nesting=0.6,
        calibration=(1.0, 0.0, 0.0),
    )

    def __init__(self, model: str | os.PathLike[str] | ClassicModel | None = None) -> None:
        self.name = os.fspath(model) if isinstance(model, str | os.PathLike) else "face-classic"
        if not isinstance(model, ClassicModel):
            model = ClassicModel.load(SHIPPED_FILE if model is None else Path(model))
        self.model = model
        self._networks = model.screen.padded(), model.judge.both_ways()

    @property
    def training(self) -> dict[str, Any]:
        return self.model.training

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(Path(path))

    def reduction(self, min_size: float) -> int:
        return 1 << max(0, math.floor(math.log2(min_size / len(self.model.mean_face))))

    def find(self, rgb: Pixels, min_size: float) -> list[Candidate]:
        boxes, evidence = self.evidence(grey_of(rgb), min_size)
        weights = self.model.calibration
        return candidates_of(boxes, evidence @ weights[:-1] + weights[-1])

    def evidence(self, grey: Image.Image, min_size: float) -> tuple[Floats, Floats]:
        """The merged boxes, and what `calibration` weighs for each."""
        levels = pyramid(grey, max(min_size, _SMALLEST), len(self.model.mean_face))
        hits = [level.hits(*self._networks) for level in levels]
        return merged(np.concatenate([np.empty((0, 5), np.float32), *hits]))
