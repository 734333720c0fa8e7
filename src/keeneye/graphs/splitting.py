"""The largest common induced subgraph by McSplit (McCreesh, Prosser and Trimble), on bitsets.

Unmatched nodes of both graphs fall into classes by how they are joined to the matched ones. Only
nodes of one class can pair, so the smaller halves of the classes add up to a bound.
"""

from collections.abc import Iterator

import numpy as np

from keeneye.compiling import check_allowance, tiered
from keeneye.graphs import bits
from keeneye.graphs.arrays import Indices, Pair, Side
from keeneye.graphs.bits import Words, bit_count, lowest_bit
from keeneye.graphs.clock import FINISHED, PAUSED, Clock

_START, _END, _BOUND, _CLASS, _OURS, _THEIRS = range(6)


def split(pair: Pair, image: Indices, clock: Clock) -> Iterator[int]:
    """Keep the best mapping so far in `image`. Values must be exact, and `pair.g` the smaller."""
    g, h = pair.g, pair.h
    planes = int(max(side.arc_values.max(initial=0) for side in (g, h)) + 1).bit_length()
    (ours, our_kinds), (theirs, their_kinds) = (_layers(x, planes, pair.directed) for x in (g, h))
    shared = np.intersect1d(our_kinds, their_kinds)[:, None]
    halves = [bits.from_mask(kinds == shared) for kinds in (our_kinds, their_kinds)]
    counts = np.column_stack([bits.sizes(half) for half in halves])
    first = np.hstack([counts, *halves])
    classes = np.empty((len(g) * (len(g) + 5) // 2 + 2, first.shape[1]), np.int64)
    classes[: len(first)] = first
    levels = np.full((len(g) + 1, 6), -1)
    levels[0, :3] = 0, len(first), counts.min(axis=1).sum()
    untried = np.empty((len(g) + 1, theirs.shape[2]), np.int64)
    twins, state = (_twins(ours), _twins(theirs)), np.zeros(2, np.int64)
    return clock.slices(_branch, ours, theirs, *twins, classes, levels, untried, image, state)


def _layers(side: Side, planes: int, directed: bool) -> tuple[Words, Indices]:
    """A bit matrix for each direction and each bit of the edges' codes; and the nodes' kinds."""
    codes, heads, layers = side.arc_values[:, 0].astype(np.int64) + 1, side.keys >> 1, []
    for way in range(1 + directed):
        for plane in range(planes):
            arcs = (side.keys & 1 == way) & (codes >> plane & 1 == 1) & (heads != side.tails)
            layers.append(bits.from_pairs(side.tails[arcs], heads[arcs], len(side)))
    loops = np.append(codes, 0)[side.loops]
    return np.array(layers), side.node_values[:, 0].astype(np.int64) << planes | loops


def _twins(layers: Words) -> Words:
    """For each node, those with the same neighbours. Trying one of them is trying all."""
    size = layers.shape[1]
    twins = itself = bits.from_pairs(np.arange(size), np.arange(size), size)
    for neighbours in (layers, layers | itself):
        seen: dict[bytes, int] = {}
        group = [seen.setdefault(neighbours[:, v].tobytes(), v) for v in range(size)]
        twins = twins | bits.from_pairs(np.array(group), np.arange(size), size)[group]
    return twins


@tiered
def _branch(
    steps: int,
    ours: Words,
    theirs: Words,
    our_twins: Words,
    their_twins: Words,
    classes: Words,
    levels: Indices,
    untried: Words,
    image: Indices,
    state: Indices,
) -> int:
    """A row of `classes` holds the sizes of a class's two halves, then the halves."""
    left, right = np.uint64(ours.shape[2]), np.uint64(theirs.shape[2])
    two = np.uint64(2)
    middle = two + left
    while steps > 0:
        check_allowance()
        depth = state[0]
        start, end = levels[depth, _START], levels[depth, _END]
        steps -= 8
        if depth + levels[depth, _BOUND] <= state[1]:
            if depth == 0:
                return FINISHED
            state[0] -= 1
            continue
        fresh = levels[depth, _CLASS] < 0
        if fresh:
            least = 1 << 30
            for other in range(start, end):
                size = max(classes[other, 0], classes[other, 1])
                if size < least and classes[other, 0]:
                    levels[depth, _CLASS], least = other, size
        c = levels[depth, _CLASS]
        if fresh:  # branch on the first node of the smallest class
            for k in range(left):
                first = classes[c, two + k]
                if first:
                    levels[depth, _OURS] = 64 * np.int64(k) + lowest_bit(first)
                    classes[c, two + k] = first & (first - 1)
                    break
            classes[c, 0] -= 1
            for k in range(right):
                untried[depth, k] = classes[c, middle + k]
        v, w = levels[depth, _OURS], -1
        for k in range(right):
            if untried[depth, k]:
                w = 64 * int(np.int64(k)) + lowest_bit(untried[depth, k])
                break
        if w < 0:  # leave the node unmatched, and so its twins too
            before, size = min(classes[c, 0] + 1, classes[c, 1]), 0
            for k in range(left):
                classes[c, two + k] &= ~our_twins[v, k]
                size += bit_count(classes[c, two + k])
            classes[c, 0], levels[depth, _CLASS] = size, -1
            levels[depth, _BOUND] += min(size, classes[c, 1]) - before
            continue
        for k in range(right):
            untried[depth, k] &= ~their_twins[w, k]
        levels[depth, _THEIRS] = w
        if depth == state[1]:
            state[1] += 1
            for u in range(len(image)):
                image[u] = -1
            for level in range(depth + 1):
                image[levels[level, _OURS]] = levels[level, _THEIRS]

        classes[c, 2 + ours.shape[2] + (w >> 6)] ^= 1 << (w & 63)
        classes[c, 1] -= 1
        source, stop, top, bound = start, end, end, 0
        for layer in range(len(ours)):
            if layer:  # split again, from a copy at the far end
                source, stop = len(classes) - (top - end), len(classes)
                for row in range(top - end):
                    for column in range(classes.shape[1]):
                        classes[source + row, column] = classes[end + row, column]
            top, bound = end, 0
            steps -= (stop - source) * classes.shape[1]
            for row in range(np.uint64(source), np.uint64(stop)):
                a = b = 0
                for k in range(left):
                    a += bit_count(classes[row, two + k] & ours[layer, v, k])
                for k in range(right):
                    b += bit_count(classes[row, middle + k] & theirs[layer, w, k])
                for flip in range(0, -2, -1):
                    if a and b:
                        classes[top, 0], classes[top, 1] = a, b
                        for k in range(left):
                            word = classes[row, two + k]
                            classes[top, two + k] = word & (ours[layer, v, k] ^ flip)
                        for k in range(right):
                            word = classes[row, middle + k]
                            classes[top, middle + k] = word & (theirs[layer, w, k] ^ flip)
                        top, bound = top + 1, bound + min(a, b)
                    a, b = classes[row, 0] - a, classes[row, 1] - b
        classes[c, 2 + ours.shape[2] + (w >> 6)] ^= 1 << (w & 63)
        classes[c, 1] += 1
        if depth + 1 + bound > state[1]:
            state[0] = below = depth + 1
            levels[below, _START], levels[below, _END] = end, top
            levels[below, _BOUND], levels[below, _CLASS] = bound, -1
    return PAUSED
