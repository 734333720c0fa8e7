"""Reading all the lines of a picture, so that each stroke of ink counts once."""

from typing import TypeAlias

import numpy as np
from PIL import Image

from keeneye.detection.boxes import areas, intersections
from keeneye.recognition.digits.lines import Line
from keeneye.recognition.digits.strips import Digits, Manner, read_line

Found: TypeAlias = list[tuple[Line, Digits]]

_LEAST_EVIDENCE = 0.6


def read_lines(levels: list[Image.Image], lines: list[Line], manner: Manner) -> Found:
    found = []
    for line in lines:
        is_unclear = 0.1 < line.light_ink < 0.9
        for light_ink in (False, True) if is_unclear else (line.light_ink > 0.5,):
            digits = read_line(levels, line, light_ink, manner)
            if len(digits.values) and digits.confidence.max() * line.certainty > _LEAST_EVIDENCE:
                found.append((line, digits))
    return _without_repeats(found)


def _without_repeats(found: Found) -> Found:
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
