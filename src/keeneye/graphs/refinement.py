"""Colour refinement: an isomorphism can only pair nodes whose surroundings look the same.

Colours are hashes. Two that collide only make the filter weaker, as backtracking checks each match.
"""

import numpy as np

from keeneye.graphs.arrays import Indices, Pair
from keeneye.graphs.backtracking import Search, backtrack
from keeneye.graphs.clock import Clock

Colours = tuple[Indices, Indices]
_ROUNDS = 40
_DEEPEST = 12


def _mix(x: Indices) -> Indices:
    x = (x ^ (x >> 31) ^ 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    return (x ^ (x >> 29)) * 0x14057B7EF767814F


def refine(pair: Pair, colours: Colours, clock: Clock) -> Colours | None:
    """Split the colours by those of the neighbours. None shows that there is no isomorphism."""
    sides, refined, count = (pair.g, pair.h), list(colours), 0
    kinds = [_mix(2 * side.arc_values[:, 0].astype(np.int64) + (side.keys & 1)) for side in sides]
    for _ in range(_ROUNDS):
        for index, side in enumerate(sides):
            sums = np.zeros(len(side.keys) + 1, np.int64)
            np.cumsum(_mix(refined[index][side.keys >> 1] + kinds[index]), out=sums[1:])
            refined[index] = _mix(refined[index] + np.diff(sums[side.starts]))
        ordered = np.sort(refined[0])
        if (ordered != np.sort(refined[1])).any():
            return None
        before, count = count, 1 + int(np.count_nonzero(np.diff(ordered)))
        if count in (before, len(ordered)) or clock.expired:
            break
    return refined[0], refined[1]


def individualise(pair: Pair, colours: Colours, clock: Clock, depth: int = 1) -> Search:
    """For regular graphs: pair one node with each candidate in turn, and refine from there."""
    kinds, counts = np.unique(colours[0], return_counts=True)
    if counts.max() == 1 or depth > _DEEPEST:
        yield from backtrack(pair, True, colours, clock)
        return
    colour = kinds[counts.argmax()]
    ours = colours[0].copy()
    ours[np.argmax(ours == colour)] += depth
    for candidate in np.flatnonzero(colours[1] == colour):
        theirs = colours[1].copy()
        theirs[candidate] += depth
        refined = refine(pair, (ours, theirs), clock)
        yield None
        if refined:
            yield from individualise(pair, refined, clock, depth + 1)
