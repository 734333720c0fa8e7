"""Describe, then decide: learning classes from examples, recognising objects, reading digits."""

from typing import TYPE_CHECKING

from keeneye.lazy import lazy_names

if TYPE_CHECKING:
    from keeneye.batch.digit_reading import read_digit_files as read_digit_files
    from keeneye.batch.learning import learn as learn
    from keeneye.batch.recognizing import recognize as recognize
    from keeneye.recognition.digits.glyphs import classify_glyph as classify_glyph
    from keeneye.recognition.digits.glyphs import classify_glyphs as classify_glyphs
    from keeneye.recognition.digits.glyphs import glyph_bitmap as glyph_bitmap
    from keeneye.recognition.digits.reader import read_digits as read_digits
    from keeneye.recognition.digits.reading import Reading as Reading
    from keeneye.recognition.recognizer import Recognition as Recognition
    from keeneye.recognition.recognizer import Recognizer as Recognizer
    from keeneye.recognition.rules import Rules as Rules

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "batch.digit_reading": ["read_digit_files"],
        "batch.learning": ["learn"],
        "batch.recognizing": ["recognize"],
        "recognition.digits.glyphs": ["classify_glyph", "classify_glyphs", "glyph_bitmap"],
        "recognition.digits.reader": ["read_digits"],
        "recognition.digits.reading": ["Reading"],
        "recognition.recognizer": ["Recognition", "Recognizer"],
        "recognition.rules": ["Rules"],
    },
)
