"""From a picture to its digits."""

import numpy as np
from PIL import Image

from keeneye.detection.boxes import areas, intersections
from keeneye.media.page import Page
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.recognition.digits.grey import only_page, to_grey
from keeneye.recognition.digits.layout import arrange
from keeneye.recognition.digits.lines import Line, find_lines, lone_glyph, pyramid
from keeneye.recognition.digits.reading import Reading
from keeneye.recognition.digits.strips import Digits, read_line

_LEAST_EVIDENCE = 0.6


def read_digits(picture: PictureSource) -> Reading:
    """Read the digits in a path, bytes, a PIL image or an array. Other writing is passed over."""
    return read_page(only_page(open_picture(picture)))


def read_page(page: Page) -> Reading:
    levels = pyramid(to_grey(page))
    # With no neighbours to go by, the finder takes many a bold digit for a mere shape.
    found = _read_lines(levels, find_lines(levels)) or _read_lines(levels, lone_glyph(levels))
    return arrange(_without_repeats(found), page.width, page.height)


def _read_lines(levels: list[Image.Image], lines: list[Line]) -> list[tuple[Line, Digits]]:
    found = []
    for line in lines:
        is_unclear = 0.1 < line.light_ink < 0.9
        for light_ink in (False, True) if is_unclear else (line.light_ink > 0.5,):
            digits = read_line(levels, line, light_ink)
            if len(digits.values) and digits.confidence.max() * line.certainty > _LEAST_EVIDENCE:
                found.append((line, digits))
    return found


def _without_repeats(found: list[tuple[Line, Digits]]) -> list[tuple[Line, Digits]]:
    """Where lines claim the same ink, the one that explains more of it wins."""
    found.sort(key=lambda pair: -pair[1].confidence.sum() * pair[0].height)
    kept, taken = [], np.empty((0, 4), np.float32)
    for line, digits in found:
        boxes = digits.boxes.astype(np.float32)
        near = taken[(taken[:, 3] > boxes[:, 1].min()) & (taken[:, 1] < boxes[:, 3].max())]
        smaller = np.minimum(areas(boxes)[:, None], areas(near))
        free = ~(intersections(boxes, near) > 0.4 * smaller).any(axis=1)
        if free.any():
            kept.append((line, Digits._make(each[free] for each in digits)))
            taken = np.concatenate([taken, boxes[free]])
    return kept
