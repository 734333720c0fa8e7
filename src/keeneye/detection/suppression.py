"""Keeping one box for each object."""

import math
from collections import defaultdict
from collections.abc import Sequence

Square = tuple[int, int]

_SAME_BOX = 0.7  # above this IoU even boxes of different classes are one object
_BOXES_A_SQUARE = 12


def suppress(
    boxes: Sequence[Sequence[float]],
    overlap: float,
    nesting: float = 1.0,
    classes: Sequence[int] | None = None,
) -> list[int]:
    """Of boxes given best first, the rows of those that no better surviving box repeats.

    One box repeats another of its class if their IoU is above `overlap`, or if they share more
    than `nesting` of the smaller one.
    """
    kept: list[int] = []
    # Survivors are filed under the squares that they touch: a crowd costs far less than all pairs.
    filed: dict[Square, list[int]] = defaultdict(list)

    def repeats(row: int, others: list[int]) -> bool:
        x1, y1, x2, y2 = boxes[row]
        for other in others:
            left, top, right, bottom = boxes[other]
            if left >= x2 or right <= x1 or top >= y2 or bottom <= y1:
                continue
            shared = (min(x2, right) - max(x1, left)) * (min(y2, bottom) - max(y1, top))
            mine, theirs = (x2 - x1) * (y2 - y1), (right - left) * (bottom - top)
            union = mine + theirs - shared
            if classes and classes[row] != classes[other]:
                if shared > _SAME_BOX * union:
                    return True
            elif shared > overlap * union or (nesting < 1 and shared > nesting * min(mine, theirs)):
                return True
        return False

    for row, squares in enumerate(_squares(boxes)):
        if not any(repeats(row, filed[square]) for square in squares):
            kept.append(row)
            for square in squares:
                filed[square].append(row)
    return kept


def _squares(boxes: Sequence[Sequence[float]]) -> list[list[Square]]:
    """For each box, the squares that it touches in a grid laid over them all."""
    across = math.isqrt(len(boxes) // _BOXES_A_SQUARE)
    if across < 2:
        return [[(0, 0)]] * len(boxes)
    left, top, right, bottom = zip(*boxes, strict=True)
    side = (max(max(right) - min(left), max(bottom) - min(top)) + 1) / across
    return [
        [
            (column, row)
            for column in range(int(x1 // side), int(x2 // side) + 1)
            for row in range(int(y1 // side), int(y2 // side) + 1)
        ]
        for x1, y1, x2, y2 in boxes
    ]
