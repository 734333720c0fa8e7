"""Matching by growing a mapping along the edges, in a fixed order: quick, and small in memory."""

import heapq
from collections.abc import Iterator

import numpy as np

from keeneye.compiling import check_allowance, tiered
from keeneye.graphs.arrays import Indices, Pair, Side
from keeneye.graphs.clock import FINISHED, FOUND, PAUSED, Clock
from keeneye.graphs.values import Rows

Search = Iterator[Indices | None]
"""Gives the image of each match, and None every few milliseconds. It ends when there is no more."""
_BEGIN, _STOP, _WAY, _AT, _LEFT = range(5)


@tiered
def rows_agree(ours: Rows, i: int, theirs: Rows, j: int, tolerances: Rows) -> bool:
    agree = True
    for column in range(len(tolerances)):
        agree &= abs(ours[i, column] - theirs[j, column]) <= tolerances[column]
    return agree


def matching_order(pattern: Side, rarity: Indices) -> Indices:
    """Next comes the node with most edges to those before it; then the rarest, then the busiest."""
    size = len(pattern)
    if (rarity == 1).all():
        return np.arange(size)
    preferred = np.lexsort((-pattern.degrees, rarity))
    rank = np.argsort(preferred)
    starts, heads = pattern.starts.tolist(), rank[pattern.keys >> 1].tolist()
    node_at, heap = preferred.tolist(), list(range(size))
    order: list[int] = []
    priority: list[int | None] = list(range(size))
    while len(order) < size:
        place = heapq.heappop(heap) % size
        if priority[place] is not None:
            node, priority[place] = node_at[place], None
            order.append(node)
            for other in heads[starts[node] : starts[node + 1]]:
                if (old := priority[other]) is not None:
                    priority[other] = old - size
                    heapq.heappush(heap, old - size)
    return np.array(order, np.int64)


def backtrack(pair: Pair, induced: bool, colours: tuple[Indices, Indices], clock: Clock) -> Search:
    """Only nodes of equal `colours` are paired."""
    g, h = pair.g, pair.h
    by_colour = np.argsort(colours[1], kind="stable")
    first = np.searchsorted(colours[1][by_colour], colours[0])
    last = np.searchsorted(colours[1][by_colour], colours[0], side="right")
    if (first == last).any():
        return
    order = matching_order(g, last - first)
    image, used, depth = np.full(len(g), -1), np.zeros(len(h), np.int64), np.zeros(1, np.int64)
    for status in clock.slices(
        _extend,
        *(g.starts, g.keys, g.node_values, g.arc_values, colours[0]),
        *(h.starts, h.keys, h.node_values, h.arc_values, colours[1]),
        *(pair.node_tolerances, pair.arc_tolerances, induced, int(pair.directed)),
        *(order, by_colour, first, last, image, used, np.full((len(g), 5), -1), depth),
        np.zeros(len(h) + len(h.keys) + 1, np.int64),
    ):
        yield image if status == FOUND else None


@tiered
def _extend(
    steps: int,
    starts: Indices,
    keys: Indices,
    nodes: Rows,
    arcs: Rows,
    colours: Indices,
    their_starts: Indices,
    their_keys: Indices,
    their_nodes: Rows,
    their_arcs: Rows,
    their_colours: Indices,
    node_tolerances: Rows,
    arc_tolerances: Rows,
    induced: bool,
    directed: int,
    order: Indices,
    by_colour: Indices,
    first: Indices,
    last: Indices,
    image: Indices,
    used: Indices,
    cursors: Indices,
    state: Indices,
    resume: Indices,
) -> int:
    """Candidates are a range of arcs that point one way, or else (way 2) a range of `by_colour`.

    A scan goes round from where the last one of its range stopped, so that a hub's many leaves do
    not each pass over all those already used.
    """
    while steps > 0:
        check_allowance()
        depth = state[0]
        u = order[depth]
        if image[u] >= 0:
            used[image[u]], image[u] = 0, -1
        if cursors[depth, _LEFT] < 0:
            at, end, way = first[u], last[u], 2
            for arc in range(starts[u], starts[u + 1]):
                v = image[keys[arc] >> 1]
                if v >= 0 and their_starts[v + 1] - their_starts[v] < end - at:
                    at, end, way = their_starts[v], their_starts[v + 1], (keys[arc] & 1) ^ directed
            cursors[depth, _BEGIN], cursors[depth, _STOP], cursors[depth, _WAY] = at, end, way
            cursors[depth, _LEFT] = end - at
            cursors[depth, _AT] = at + resume[at if way == 2 else len(used) + at]
        steps -= 4
        cursors[depth, _LEFT] -= 1
        if cursors[depth, _LEFT] < 0:
            if depth == 0:
                return FINISHED
            state[0] = depth - 1
            continue
        at, begin, way = cursors[depth, _AT], cursors[depth, _BEGIN], cursors[depth, _WAY]
        at = at if at < cursors[depth, _STOP] else begin
        cursors[depth, _AT] = at + 1
        resume[begin if way == 2 else len(used) + begin] = at + 1 - begin
        if way != 2 and their_keys[at] & 1 != way:
            continue
        v, degree = by_colour[at] if way == 2 else their_keys[at] >> 1, starts[u + 1] - starts[u]
        begin, end = their_starts[v], their_starts[v + 1]
        if used[v] or colours[u] != their_colours[v] or end - begin < degree:
            continue
        if not rows_agree(nodes, u, their_nodes, v, node_tolerances):
            continue
        image[u], used[v], kept = v, 1, 0
        steps -= 4 * degree
        for arc in range(starts[u], starts[u + 1]):
            if image[keys[arc] >> 1] >= 0:
                wanted, low, high = 2 * image[keys[arc] >> 1] + (keys[arc] & 1), begin, end
                while high - low > 1:
                    middle = (low + high) >> 1
                    low, high = (middle, high) if their_keys[middle] <= wanted else (low, middle)
                if their_keys[low] != wanted or not rows_agree(
                    arcs, arc, their_arcs, low, arc_tolerances
                ):
                    kept = -1
                    break
                kept += 1
        if kept < 0:
            continue
        joined, steps = 0, steps - (end - begin)
        for arc in range(begin, end):
            joined += used[their_keys[arc] >> 1]
        if (induced and joined != kept) or end - begin - joined < degree - kept:
            continue
        if depth + 1 == len(order):
            return FOUND
        state[0] = depth + 1
    return PAUSED
