"""The maximum clique of a graph of any size."""

from collections.abc import Iterator

import numpy as np

from keeneye.compiling import check_allowance, tiered
from keeneye.graphs import bits
from keeneye.graphs.arrays import Indices, arcs_of, starts_of
from keeneye.graphs.checks import Graph, GraphError, check_graphs
from keeneye.graphs.clique_search import larger_clique
from keeneye.graphs.clock import FINISHED, TIME_LIMIT, Clock
from keeneye.graphs.results import Clique

_WHOLE = 4096
_PIECE = 1024


def maximum_clique(g: Graph, *, time_limit: float | None = TIME_LIMIT) -> Clique:
    """A largest set of nodes that are all joined, or the largest found in `time_limit` seconds.

    Its `proven` says which. Self-loops and values play no part.
    """
    clock = Clock(time_limit)
    if check_graphs([g]):
        raise GraphError(
            "a clique needs an undirected graph: use g.to_undirected(), "
            "with reciprocal=True if edges must run both ways"
        )
    nodes, tails, heads = arcs_of(g)
    if not nodes:
        return Clique([], True)
    size, proper = len(nodes), tails != heads
    if not proper.all():
        tails, heads = tails[proper], heads[proper]
    order, earlier = _smallest_last(starts_of(tails, size), heads, clock)
    rank = np.argsort(order)
    best, proven = np.arange(np.count_nonzero(earlier == np.arange(size))), True
    most = int(earlier.max()) + 1
    pieces = _pieces(rank[tails], rank[heads], earlier, len(best)) if len(best) < most else ()
    for members, joined in pieces:
        found, proven = larger_clique(joined, len(best), min(most, len(members)), clock)
        best = members[found] if len(found) else best
        if len(best) == most:
            proven = True
            break
        if not proven or (size > _WHOLE and clock.expired):
            proven = False
            break
    clock.warn_unless(proven)
    return Clique((nodes[index] for index in np.sort(order[best]).tolist()), proven)


def _pieces(
    tails: Indices, heads: Indices, earlier: Indices, beat: int
) -> Iterator[tuple[Indices, bits.Words]]:
    """Subgraphs, one of which holds each clique of over `beat` nodes.

    A clique lies among its last node and that node's earlier neighbours, who are few in a sparse
    graph. So no bit matrix need be large.
    """
    size = len(earlier)
    if size <= _WHOLE:
        yield np.arange(size), bits.from_pairs(tails, heads, size)
        return
    tails, heads = np.divmod(np.sort((tails * size + heads)[heads < tails]), size)
    starts, local = starts_of(tails, size), np.full(size, -1)

    def arcs_from(nodes: Indices) -> Indices:
        counts = earlier[nodes]
        return np.repeat(starts[nodes] + counts - counts.cumsum(), counts) + np.arange(counts.sum())

    roots = np.flatnonzero(earlier >= beat)
    for group in np.split(roots, 1 + np.flatnonzero(np.diff(earlier[roots].cumsum() // _PIECE))):
        members = np.union1d(group, heads[arcs_from(group)])
        local[members] = np.arange(len(members))
        arcs = arcs_from(members)
        arcs = arcs[local[heads[arcs]] >= 0]
        ends = np.array([local[tails[arcs]], local[heads[arcs]]])
        local[members] = -1
        yield members, bits.from_pairs(ends.ravel(), ends[::-1].ravel(), len(members))


def _smallest_last(starts: Indices, heads: Indices, clock: Clock) -> tuple[Indices, Indices]:
    """An order in which each node has few earlier neighbours, and how many those are."""
    degrees = np.diff(starts)
    order = np.argsort(degrees, kind="stable")
    bins = np.searchsorted(degrees[order], np.arange(degrees.max() + 1))
    list(clock.slices(_peel, starts, heads, degrees, order, np.argsort(order), bins))
    return order[::-1], degrees[order[::-1]]


@tiered
def _peel(
    steps: int,
    starts: Indices,
    heads: Indices,
    degrees: Indices,
    order: Indices,
    places: Indices,
    bins: Indices,
) -> int:
    """Remove a node of least degree, over and over. `order` stays sorted; `bins` indexes it."""
    for turn in range(len(order) if steps else 0):
        check_allowance()
        for arc in range(starts[order[turn]], starts[order[turn] + 1]):
            v = heads[arc]
            if places[v] > turn:
                front = bins[degrees[v]] if bins[degrees[v]] > turn else turn + 1
                order[places[v]], places[order[front]] = order[front], places[v]
                order[front], places[v], bins[degrees[v]] = v, front, front + 1
                degrees[v] -= 1
    return FINISHED
