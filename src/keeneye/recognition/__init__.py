"""Describe, then decide: learning classes from examples, and recognising new objects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keeneye.batch.learning import learn
    from keeneye.batch.recognizing import recognize
    from keeneye.recognition.recognizer import Recognition, Recognizer
    from keeneye.recognition.rules import Rules

# Names load on first use, so that each job imports only the libraries that it needs.
_HOMES = {
    "Recognition": "recognition.recognizer",
    "Recognizer": "recognition.recognizer",
    "Rules": "recognition.rules",
    "learn": "batch.learning",
    "recognize": "batch.recognizing",
}
__all__ = ["Recognition", "Recognizer", "Rules", "learn", "recognize"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'keeneye.recognition' has no attribute {name!r}")
    return getattr(import_module(f"keeneye.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
