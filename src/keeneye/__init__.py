"""Find faces and your own objects in pictures, on an ordinary CPU."""

from typing import TYPE_CHECKING

from keeneye.lazy import lazy_names

if TYPE_CHECKING:
    from keeneye.batch.cropping import crop_files as crop_files
    from keeneye.batch.detecting import detect_files as detect_files
    from keeneye.batch.inputs import Failure as Failure
    from keeneye.batch.redacting import redact_files as redact_files
    from keeneye.detection.detections import Detections as Detections
    from keeneye.detection.detector import Detector as Detector
    from keeneye.detection.evaluation import evaluate as evaluate
    from keeneye.detection.query import detect as detect
    from keeneye.editing.single import crop as crop
    from keeneye.editing.single import draw as draw
    from keeneye.editing.single import redact as redact
    from keeneye.errors import KeeneyeError as KeeneyeError
    from keeneye.training.api import train as train

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "batch.cropping": ["crop_files"],
        "batch.detecting": ["detect_files"],
        "batch.inputs": ["Failure"],
        "batch.redacting": ["redact_files"],
        "detection.detections": ["Detections"],
        "detection.detector": ["Detector"],
        "detection.evaluation": ["evaluate"],
        "detection.query": ["detect"],
        "editing.single": ["crop", "draw", "redact"],
        "errors": ["KeeneyeError"],
        "training.api": ["train"],
    },
    ["classify", "color", "grammars", "graphs", "neural", "plots", "recognition", "shapes"],
)
