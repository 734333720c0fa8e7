"""What to look for, in a form that is cheap to send to a worker."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from keeneye.cpus import available_cpus
from keeneye.detection.cautious import CautiousDetector
from keeneye.detection.detections import Detections
from keeneye.detection.detector import Detector
from keeneye.detection.model_file import CLASSICAL, ModelFile, is_classical, locate
from keeneye.media.pictures import Picture, PictureSource


@dataclass(frozen=True)
class Query:
    """The arguments of a `Detector`. A `cautious` one is for redaction."""

    model: str | os.PathLike[str] = "face"
    threshold: float | None = None
    min_size: float | str | None = None
    quarter_turns: bool = False
    cautious: bool = False
    _version: tuple[int, int] | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        path = Path(self.model)
        if self.model not in CLASSICAL and locate(self.model) == path and path.is_file():
            # Workers have another working folder, and may hold an earlier model of that name.
            status = path.stat()
            object.__setattr__(self, "model", path.absolute())
            object.__setattr__(self, "_version", (status.st_mtime_ns, status.st_size))

    def detector(self, threads: int | None = None) -> Detector:
        """The detector, loaded once in each process. Wrong settings or a bad model raise here."""
        return _load(self, threads or available_cpus())


def detect(
    image: PictureSource | Picture,
    model: str | os.PathLike[str] = "face",
    *,
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = False,
) -> Detections:
    """Find faces, or another model's objects, in one picture. See `Detector` for the arguments."""
    return Query(model, threshold, min_size, quarter_turns).detector()(image)


@lru_cache(maxsize=4)
def _model_file(model: str | Path, _version: object) -> ModelFile:
    return ModelFile.open(model)


@lru_cache(maxsize=8)
def _load(query: Query, threads: int) -> Detector:
    name = query.model if isinstance(query.model, str) else Path(query.model)
    model = name if is_classical(name) else _model_file(name, query._version)
    kind = CautiousDetector if query.cautious else Detector
    return kind(model, query.threshold, query.min_size, threads, query.quarter_turns)
