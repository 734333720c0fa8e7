"""Describe, then decide: learning classes from examples, recognising objects, reading digits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keeneye.batch.digit_reading import read_digit_files
    from keeneye.batch.learning import learn
    from keeneye.batch.recognizing import recognize
    from keeneye.recognition.digits.reader import read_digits
    from keeneye.recognition.digits.reading import Reading
    from keeneye.recognition.recognizer import Recognition, Recognizer
    from keeneye.recognition.rules import Rules

# Names load on first use, so that each job imports only the libraries that it needs.
_HOMES = {
    "Reading": "recognition.digits.reading",
    "Recognition": "recognition.recognizer",
    "Recognizer": "recognition.recognizer",
    "Rules": "recognition.rules",
    "learn": "batch.learning",
    "read_digit_files": "batch.digit_reading",
    "read_digits": "recognition.digits.reader",
    "recognize": "batch.recognizing",
}
__all__ = [
    "Reading",
    "Recognition",
    "Recognizer",
    "Rules",
    "learn",
    "read_digit_files",
    "read_digits",
    "recognize",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'keeneye.recognition' has no attribute {name!r}")
    return getattr(import_module(f"keeneye.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
