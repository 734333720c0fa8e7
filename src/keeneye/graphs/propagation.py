"""Matching for hard cases: each pattern node keeps a bitset of the targets still open to it.

Besides edges, a match must keep "joined by at least 1, 2 or 3 paths of two edges". Each such
relation is a layer, and filters by degree, by the neighbours' degrees, and after every choice.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np

from keeneye.compiling import check_allowance, tiered
from keeneye.graphs import bits
from keeneye.graphs.arrays import Indices, Pair, Side, starts_of
from keeneye.graphs.association import pairable
from keeneye.graphs.backtracking import Search, rows_agree
from keeneye.graphs.bits import Words, bit_count, lowest_bit
from keeneye.graphs.clock import FINISHED, FOUND, PAUSED, Clock
from keeneye.graphs.values import Rows

_MAX_TARGET = 10_000
_MAX_BYTES = 1 << 28


def fits(pair: Pair) -> bool:
    stack = 8 * len(pair.g) ** 2 * bits.word_count(len(pair.h))
    return len(pair.h) <= _MAX_TARGET and stack <= _MAX_BYTES


def _layers(side: Side, directed: bool) -> Generator[None, None, Words]:
    size, heads, proper = len(side), side.keys >> 1, side.keys >> 1 != side.tails
    ways = [proper & (side.keys & 1 == way) for way in range(1 + directed)]
    edges = [bits.from_pairs(side.tails[way], heads[way], size) for way in ways]
    layers = np.zeros((len(edges) + 3, *edges[0].shape), np.int64)
    layers[:-3], joined, (one, two, three) = edges, edges[0] | edges[-1], layers[-3:]
    tails, heads = np.divmod(np.unique((side.tails * size + heads)[proper]), size)
    starts = starts_of(tails, size)
    degrees = np.diff(starts)
    for turn in range(degrees.max()):
        rows = np.flatnonzero(degrees > turn)
        reached = joined[heads[starts[rows] + turn]]
        three[rows] |= two[rows] & reached
        two[rows] |= one[rows] & reached
        one[rows] |= reached
        yield None
    layers &= ~bits.from_pairs(np.arange(size), np.arange(size), size)
    return layers


def _domains(pair: Pair, ours: Words, theirs: Words, induced: bool) -> Generator[None, None, Words]:
    allowed = pairable(pair, induced)
    for our_layer, their_layer in zip(ours, theirs, strict=True):
        degrees, their_degrees = bits.sizes(our_layer), bits.sizes(their_layer)
        for least in np.unique(degrees):
            need = bits.sizes(our_layer & bits.from_mask(degrees >= least))
            have = bits.sizes(their_layer & bits.from_mask(their_degrees >= least))
            allowed &= need[:, None] <= have
            yield None
        allowed &= degrees[:, None] <= their_degrees
        if not allowed.any(axis=1).all():
            break
    return bits.from_mask(allowed)


def propagate(pair: Pair, induced: bool, clock: Clock) -> Search:
    original = np.argsort(-pair.h.degrees, kind="stable")  # the busiest targets are tried first
    g, h = pair.g, pair.h.reordered(original)
    pair = replace(pair, h=h)
    ours = yield from _layers(g, pair.directed)
    theirs = yield from _layers(h, pair.directed)
    first = yield from _domains(pair, ours, theirs, induced)
    size, width = first.shape
    related = np.zeros((size, size), np.uint8)
    for layer, words in enumerate(ours):
        related |= bits.to_mask(words, size) << layer
    image, valued = np.empty((2, size), np.int64), g.arc_values.any() or h.arc_values.any()
    order = np.lexsort((-g.degrees, bits.sizes(first)))

    def run(seed: int) -> Iterator[int]:
        domains, waiting = np.empty((size, size, width), np.int64), np.empty((size, size), np.int64)
        domains[0], waiting[0] = first, order
        return clock.slices(
            _narrow,
            *(related, theirs, (1 + pair.directed) * induced, domains, waiting, g.degrees),
            *(image[min(seed, 1)], g.starts * valued, g.keys, g.arc_values),
            *(h.starts, h.keys, h.arc_values, pair.arc_tolerances),
            *(np.empty(size, np.int64), np.empty((2, width), np.int64), np.array([0, seed])),
        )

    # One bad early choice can hide every match for long. So until the first is found, short runs
    # in random orders take turns with the complete one.
    runs = (islice(chain(run(seed), [FINISHED]), seed & -seed) for seed in count(1))
    probes, probing = chain.from_iterable(runs), True
    for status in run(0):
        yield original[image[0]] if status == FOUND else None
        probing &= status != FOUND
        if probing and next(probes) == FOUND:
            probing = False
            yield original[image[1]]


@tiered
def _narrow(
    steps: int,
    related: Words,
    layers: Words,
    induced_layers: int,
    domains: Words,
    waiting: Indices,
    degrees: Indices,
    image: Indices,
    starts: Indices,
    keys: Indices,
    arcs: Rows,
    their_starts: Indices,
    their_keys: Indices,
    their_arcs: Rows,
    tolerances: Rows,
    ranks: Indices,
    scratch: Words,
    state: Indices,
) -> int:
    """`waiting[depth, depth:]` lists the unmatched nodes, fewest candidates first.

    `state` is the depth and a random number; 0 takes the candidates in order.
    """
    size, width = len(image), domains.shape[2]
    while steps > 0:
        check_allowance()
        depth = state[0]
        u, v, below = waiting[depth, depth], -1, depth + 1
        steps -= width
        state[1] *= 6364136223846793005
        skip = 0
        for k in range(width if state[1] else 0):
            skip += bit_count(domains[depth, u, k])
        skip = skip * (state[1] >> 48 & 0xFFFF) ** 2 >> 32
        for k in range(width):
            word = domains[depth, u, k]
            while word and skip >= 0:
                v, word, skip = 64 * k + lowest_bit(word), word & (word - 1), skip - 1
        if v < 0:
            if depth == 0:
                return FINISHED
            state[0] = depth - 1
            continue
        image[u] = v
        domains[depth, u, v >> 6] ^= 1 << (v & 63)
        if below == size:
            return FOUND

        found = 1
        for place in range(below, size):
            w, found = waiting[depth, place], 0
            steps -= 8 + 2 * width
            for k in range(width):
                domains[below, w, k] = domains[depth, w, k]
            domains[below, w, v >> 6] &= ~(1 << (v & 63))
            for layer in range(len(layers)):
                flip = (related[u, w] >> layer & 1) - 1
                if flip == 0 or layer < induced_layers:
                    for k in range(width):
                        domains[below, w, k] &= layers[layer, v, k] ^ flip
            for arc in range(starts[u], starts[u + 1]):
                if keys[arc] >> 1 == w:
                    for other in range(their_starts[v], their_starts[v + 1]):
                        x, steps = their_keys[other] >> 1, steps - 4
                        alike = rows_agree(arcs, arc, their_arcs, other, tolerances)
                        if not alike and (keys[arc] ^ their_keys[other]) & 1 == 0:
                            domains[below, w, x >> 6] &= ~(1 << (x & 63))
            for k in range(width):
                found += bit_count(domains[below, w, k])
            if found == 0:
                break
            at, ranks[w] = place, (found << 32) - degrees[w]
            while at > below and ranks[waiting[below, at - 1]] > ranks[w]:
                waiting[below, at] = waiting[below, at - 1]
                at -= 1
            waiting[below, at] = w
        if found == 0:
            continue

        # If some nodes have only as many candidates as there are of them, no other gets those.
        for k in range(width):
            scratch[0, k] = scratch[1, k] = 0
        for place in range(below, size):
            w, left, found = waiting[below, place], 0, 0
            for k in range(width):
                domains[below, w, k] &= ~scratch[1, k]
                left |= domains[below, w, k]
                scratch[0, k] |= domains[below, w, k]
                found += bit_count(scratch[0, k])
            if left == 0 or found < place - depth:
                break
            if found == place - depth:
                for k in range(width):
                    scratch[1, k] = scratch[0, k]
        else:
            state[0] = below
    return PAUSED
