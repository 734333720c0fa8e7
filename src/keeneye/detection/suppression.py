"""Keeping one box for each object."""

import math
from collections.abc import Sequence

Square = tuple[int, int]

_SAME_BOX = 0.7  # above this IoU even boxes of different classes are one object
_BOXES_A_SQUARE = 12


def suppress(
    boxes: Sequence[Sequence[float]],
    overlap: float,
    nesting: float = 1.0,
    classes: Sequence[int] | None = None,
    sure: float = math.inf,
) -> list[int]:
    """Of boxes given best first, the rows of those that no better surviving box repeats.

    One box repeats another of its class if their IoU is above `overlap`, or if they share more
    than `nesting` of the smaller one and the better is among the first `sure` boxes.
    """
    kept: list[int] = []
    sure = sure if nesting < 1 else 0
    # Survivors are filed under the squares that they touch: a crowd costs far less than all pairs.
    squares = _squares(boxes) if len(boxes) >= 4 * _BOXES_A_SQUARE else None
    filed: dict[Square, list[int]] = {}
    for row, (x1, y1, x2, y2) in enumerate(boxes):
        mine = (x2 - x1) * (y2 - y1)
        near = [other for own in squares[row] for other in filed.get(own, ())] if squares else kept
        for other in near:
            left, top, right, bottom = boxes[other]
            if left >= x2 or right <= x1 or top >= y2 or bottom <= y1:
                continue
            shared = (min(x2, right) - max(x1, left)) * (min(y2, bottom) - max(y1, top))
            theirs = (right - left) * (bottom - top)
            union = mine + theirs - shared
            if classes and classes[row] != classes[other]:
                if shared > _SAME_BOX * union:
                    break
            elif shared > overlap * union or (
                other < sure and shared > nesting * min(mine, theirs)
            ):
                break
        else:
            kept.append(row)
            for square in squares[row] if squares else ():
                filed.setdefault(square, []).append(row)
    return kept


def _squares(boxes: Sequence[Sequence[float]]) -> list[list[Square]]:
    """For each box, the squares that it touches in a grid laid over them all."""
    across = math.isqrt(len(boxes) // _BOXES_A_SQUARE)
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
