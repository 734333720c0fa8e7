"""Find faces and your own objects in pictures, on an ordinary CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keeneye.batch.cropping import crop_files
    from keeneye.batch.detecting import detect_files
    from keeneye.batch.inputs import Failure
    from keeneye.batch.redacting import redact_files
    from keeneye.detection.detections import Detections
    from keeneye.detection.detector import Detector
    from keeneye.detection.evaluation import evaluate
    from keeneye.detection.query import detect
    from keeneye.editing.single import crop, draw, redact
    from keeneye.errors import KeeneyeError
    from keeneye.training.api import train

# Names load on first use, so that each job imports only the libraries that it needs.
_HOMES = {
    "Detections": "detection.detections",
    "Detector": "detection.detector",
    "Failure": "batch.inputs",
    "KeeneyeError": "errors",
    "detect": "detection.query",
    "evaluate": "detection.evaluation",
    "train": "training.api",
    "crop": "editing.single",
    "draw": "editing.single",
    "redact": "editing.single",
    "crop_files": "batch.cropping",
    "detect_files": "batch.detecting",
    "redact_files": "batch.redacting",
}
__all__ = [
    "Detections",
    "Detector",
    "Failure",
    "KeeneyeError",
    "crop",
    "crop_files",
    "detect",
    "detect_files",
    "draw",
    "evaluate",
    "redact",
    "redact_files",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'keeneye' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"keeneye.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
