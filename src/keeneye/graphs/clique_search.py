"""The largest clique in a bit matrix: branch and bound, with a greedy colouring as the bound."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import check_allowance, compiled, expect, tiered
from keeneye.graphs import bits
from keeneye.graphs.arrays import Indices
from keeneye.graphs.bits import Words, lowest_bit
from keeneye.graphs.clock import FINISHED, PAUSED, Clock

_SLICES_BEFORE_WANDERING = 60


def larger_clique(joined: Words, beat: int, most: int, clock: Clock) -> tuple[Indices, bool]:
    """The largest clique, or nothing if it has no more than `beat` nodes; and whether proven.

    No clique may exceed `most` nodes. The search is quickest with well-joined nodes first.
    """
    expect(1e-6 * most**3)  # about what random graphs take, up to a second
    size, width = joined.shape
    best, state = np.empty(most + 1, np.int64), np.array([0, beat])
    candidates, levels = np.empty((most + 4, width), np.int64), np.full((most + 2, 3), -1)
    candidates[0], levels[0, 0] = bits.from_mask(np.ones(size, bool)), 0
    stack = np.empty(((most + 1) * size, 2), np.int16)
    wandering, proven = _wandering(joined, best, state, clock), True
    for turn, _ in enumerate(clock.slices(_branch, joined, candidates, stack, levels, best, state)):
        if turn >= _SLICES_BEFORE_WANDERING and turn % 8 == 0:
            next(wandering)
        if clock.expired:
            proven = False
            break
    return best[: state[1] if state[1] > beat else 0], proven


@tiered
def _branch(
    steps: int,
    joined: Words,
    candidates: Words,
    stack: NDArray[np.int16],
    levels: Indices,
    best: Indices,
    state: Indices,
) -> int:
    """A row of `levels` holds a range of `stack` (nodes, with their colours) and the node chosen.

    The last two rows of `candidates` are scratch. `state` is the depth and the best size.
    """
    width, depth = np.uint64(joined.shape[1]), state[0]
    uncoloured, free = len(candidates) - 1, len(candidates) - 2
    while steps > 0:
        if levels[depth, 1] < 0:
            top, colour, left = levels[depth, 0], 0, 1
            useless = state[1] - depth
            for k in range(width):
                candidates[uncoloured, k] = candidates[depth, k]
            while left:
                check_allowance()
                colour, left = colour + 1, 0
                for k in range(width):
                    candidates[free, k] = candidates[uncoloured, k]
                for k in range(width):
                    word, rest = candidates[free, k], candidates[uncoloured, k]
                    while word:
                        v = np.uint64(64 * np.int64(k) + lowest_bit(word))
                        rest ^= word & -word
                        word &= (word - 1) & ~joined[v, k]
                        for later in range(k + np.uint64(1), width):
                            candidates[free, later] &= ~joined[v, later]
                        if colour > useless:
                            stack[top, 0], stack[top, 1] = v, colour
                            top += 1
                        steps -= 2 + (joined.shape[1] >> 2)
                    candidates[uncoloured, k] = rest
                    left |= rest
            levels[depth, 1] = top
        top = levels[depth, 1] - 1
        if top < levels[depth, 0] or depth + stack[top, 1] <= state[1]:
            if depth == 0:
                return FINISHED
            depth -= 1
            continue
        chosen, left = np.int64(stack[top, 0]), 0
        levels[depth, 1], levels[depth, 2] = top, chosen
        candidates[depth, chosen >> 6] ^= 1 << (chosen & 63)
        for k in range(width):
            candidates[depth + 1, k] = candidates[depth, k] & joined[chosen, k]
            left |= candidates[depth + 1, k]
        if left:
            depth += 1
            levels[depth, 0], levels[depth, 1] = top, -1
        elif depth >= state[1]:
            state[1] = depth + 1
            for level in range(depth + 1):
                best[level] = levels[level, 2]
    state[0] = depth
    return PAUSED


def _wandering(joined: Words, best: Indices, state: Indices, clock: Clock) -> Iterator[int]:
    nodes, walk = np.zeros((3, len(joined)), np.int64), np.array([0, 0, 1])
    yield from clock.slices(_wander, joined, *nodes, walk, best, state)


@compiled
def _wander(
    steps: int,
    joined: Words,
    inside: Indices,
    strangers: Indices,
    banned_until: Indices,
    walk: Indices,
    best: Indices,
    state: Indices,
) -> int:
    """Tabu search. A large clique found early prunes the proof, or stands in for it.

    Each move takes in a node with the fewest `strangers` in the clique, and drops those.
    """
    size = len(joined)
    move, members, random = walk[0], walk[1], walk[2]
    while steps > 0:
        move, random = move + 1, random * 6364136223846793005 + 1442695040888963407
        v = chosen = (random >> 33 & 0xFFFFFFF) % size
        fewest = size if move % 200 else 0
        for _ in range(size):
            v = v + 1 if v + 1 < size else 0
            if strangers[v] < fewest and not inside[v] and banned_until[v] < move:
                chosen, fewest = v, strangers[v]
        steps -= 2 * size
        for v in range(0 if inside[chosen] else size):
            if v == chosen or (inside[v] and not joined[chosen, v >> 6] >> (v & 63) & 1):
                change = 1 - 2 * inside[v]
                inside[v], members = inside[v] + change, members + change
                banned_until[v], steps = move + 5 + (random >> 20 & 7), steps - size
                for w in range(size):
                    strangers[w] += change * (~joined[v, w >> 6] >> (w & 63) & 1)
        if members > state[1]:
            state[1] = 0
            for v in range(size):
                if inside[v]:
                    best[state[1]] = v
                    state[1] += 1
    walk[0], walk[1], walk[2] = move, members, random
    return PAUSED
