"""Reading digits: find the lines of writing, straighten each into a strip, and read it."""

from keeneye.recognition.digits.glyphs import Guess, classify_glyph, classify_glyphs, glyph_bitmap
from keeneye.recognition.digits.reader import read_digits
from keeneye.recognition.digits.reading import Reading

__all__ = ["Guess", "Reading", "classify_glyph", "classify_glyphs", "glyph_bitmap", "read_digits"]
