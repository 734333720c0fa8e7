"""From a picture to its digits."""

from dataclasses import replace

from PIL import Image

from keeneye.media.page import Page
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.recognition.digits.gathering import Found, read_lines
from keeneye.recognition.digits.grey import only_page, to_grey
from keeneye.recognition.digits.layout import arrange
from keeneye.recognition.digits.lines import Line, find_lines, lone_glyph, pyramid
from keeneye.recognition.digits.reading import Reading
from keeneye.recognition.digits.strips import Manner
from keeneye.recognition.digits.turns import overrules, trust, turn_chances, turned, turned_back


def read_digits(picture: PictureSource) -> Reading:
    """Read the digits in a path, bytes, a PIL image or an array. Other writing is passed over."""
    return read_page(only_page(open_picture(picture)))


def read_page(page: Page) -> Reading:
    levels = pyramid(to_grey(page))
    lines = find_lines(levels)
    found = _read(levels, lines)
    chances = turn_chances(levels, lines, found)
    if turns := int(chances.argmax()):
        upright = turned(levels, turns)
        rival = _read(upright, find_lines(upright))
        if overrules(rival, turns, found):
            levels, found = upright, rival
        else:
            turns = 0
    reading = arrange(found, *levels[0].size)
    xyxy = turned_back(reading.xyxy, turns, *levels[0].size)
    return replace(reading, xyxy=xyxy, confidence=reading.confidence * trust(chances, turns, found))


def _read(levels: list[Image.Image], lines: list[Line]) -> Found:
    # With no neighbours to go by, the finder takes many a bold digit for a mere shape.
    found = read_lines(levels, lines, Manner.THOROUGH)
    return found or read_lines(levels, lone_glyph(levels), Manner.THOROUGH)
