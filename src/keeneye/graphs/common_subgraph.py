"""The largest common induced subgraph, also called double subgraph isomorphism."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from keeneye.graphs import association, bits
from keeneye.graphs.arrays import Indices, Pair, Side
from keeneye.graphs.checks import Graph, check_size
from keeneye.graphs.clique_search import larger_clique
from keeneye.graphs.clock import TIME_LIMIT, Clock
from keeneye.graphs.matching import search
from keeneye.graphs.results import CommonSubgraph
from keeneye.graphs.splitting import split
from keeneye.graphs.values import Values

MAX_SMALLER = 1_000
_FEW_PAIRINGS = 2_500
_HEAD_START = 0.1


def largest_common_subgraph(
    g: Graph, h: Graph, *, values: Values = None, time_limit: float | None = TIME_LIMIT
) -> CommonSubgraph:
    """Pair as many nodes of `g` with nodes of `h` as keeps edges, non-edges and values.

    The subgraph need not be connected. After `time_limit` seconds the largest so far is returned,
    with `proven` false. `values` is as for `subgraph_matches`.
    """
    clock = Clock(time_limit)
    pair = Pair.of(g, h, values)
    if swapped := len(g) > len(h):
        pair = replace(pair, g=pair.h, h=pair.g)
    check_size(len(pair.g), MAX_SMALLER, "nodes in the smaller graph")
    check_size(len(pair.h), association.MAX_NODES, "nodes in the larger graph")
    if not len(pair.g):
        return CommonSubgraph((), True)
    pair = replace(pair, g=_hardest_first(pair.g, pair.h), h=_hardest_first(pair.h, pair.g))
    # Tolerances do not sort nodes into classes; and values on edges thin the association graph.
    tolerant = pair.node_tolerances.any() or pair.arc_tolerances.any()
    valued = pair.h.arc_values.any() and association.pairable(pair, True).sum() <= _FEW_PAIRINGS
    image = np.full(len(pair.g), -1)
    proven = (_by_clique if tolerant or valued else _by_splitting)(pair, image, clock)
    clock.warn_unless(proven)
    found = {v: u for u, v in pair.named(image).items()} if swapped else pair.named(image)
    return CommonSubgraph(((node, found[node]) for node in g if node in found), proven)


def _hardest_first(side: Side, other: Side) -> Side:
    dense = 2 * len(other.keys) > len(other) ** 2
    return side.reordered(np.argsort(side.degrees if dense else -side.degrees, kind="stable"))


def _by_splitting(pair: Pair, image: Indices, clock: Clock) -> bool:
    """Splitting is slow to see that one graph lies whole in the other, so that is asked besides."""
    whole: Iterator[Indices | None] = search(pair, True, clock)
    for turn, _ in enumerate(split(pair, image, clock)):
        if clock.elapsed > _HEAD_START and turn % 2 and (found := next(whole, None)) is not None:
            image[:] = found
            return True
        if clock.expired:
            return False
    return True


def _by_clique(pair: Pair, image: Indices, clock: Clock) -> bool:
    ours, theirs = association.pairings(pair)
    if not len(ours):
        return True
    image[ours[0]] = theirs[0]
    joined = np.empty((len(ours), bits.word_count(len(ours))), np.int64)
    for index, row in enumerate(association.compatible(pair, ours, theirs)):
        joined[index] = bits.from_mask(row)
        if clock.expired:
            return False
    clique, proven = larger_clique(joined, 1, min(len(image), len(ours)), clock)
    if len(clique):
        image[:] = -1
        image[ours[clique]] = theirs[clique]
    return proven
