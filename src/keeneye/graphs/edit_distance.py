"""An upper bound on the graph edit distance, and the nearest exemplar of each class under it.

Deleting one graph and inserting the other costs their `sizes`. A node mapping saves part of that:
what the paired nodes and edges would have cost, less the distance between their values. The
kernels look for the mapping that saves most.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import compiled

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


class Parts(NamedTuple):
    """The nodes, or the arcs, of many graphs, end to end. An edge is an arc from each end."""

    starts: Indices
    """Where each graph's parts begin."""
    values: Floats
    """A row a value, a column a part."""
    mismatch: Floats
    """For a row of category codes, the squared cost of differing; 0 for a row of numbers."""


class Packed(NamedTuple):
    nodes: Parts
    arcs: Parts
    surroundings: Parts
    """A number a node that sums up the edges around it, to break ties."""
    tails: Indices
    heads: Indices
    sizes: NDArray[np.float64]


@compiled
def _savings(ours: Parts, g: int, theirs: Parts, h: int, cost: float, share: float) -> Floats:
    """For each pair of parts, `share` of what substituting saves over deleting and inserting."""
    first, start = ours.starts[g], theirs.starts[h]
    n, m = ours.starts[g + 1] - first, theirs.starts[h + 1] - start
    table = np.empty((n, m), np.float32)
    whole, part, zero = np.float32(2 * cost), np.float32(share), np.float32(0)
    for i in range(n):
        for j in range(m):
            table[i, j] = zero
        for row in range(len(ours.mismatch)):
            value, mismatch = ours.values[row, first + i], ours.mismatch[row]
            others = theirs.values[row, start:]
            if mismatch > 0:
                for j in range(m):
                    table[i, j] += mismatch if others[j] != value else zero
            else:
                for j in range(m):
                    table[i, j] += (others[j] - value) * (others[j] - value)
        for j in range(m):
            table[i, j] = part * (whole - np.sqrt(table[i, j]))
    return table


@compiled
def _assign(gains: Floats, image: Indices) -> float:
    """The Hungarian method: the most that a one-to-one `image` of rows in columns can gain."""
    n, m = gains.shape
    width = max(n, m)
    reals, whole = np.empty((3, width + 1), np.float64), np.empty((3, width + 1), np.int64)
    row_price, price, slack = reals[0], reals[1], reals[2]
    owner, before, seen = whole[0], whole[1], whole[2]
    for j in range(width + 1):
        row_price[j], price[j], owner[j], seen[j] = 0, 0, -1, -1
    for row in range(n):
        column, owner[width], image[row] = width, row, -1
        for j in range(width):
            slack[j] = 1e300
        while owner[column] >= 0:
            seen[column], i, step, closest = row, owner[column], 1e300, 0
            for j in range(width):
                if seen[j] != row:
                    reduced = -row_price[i] - price[j]
                    if j < m and gains[i, j] > 0:
                        reduced -= gains[i, j]
                    if reduced < slack[j]:
                        slack[j], before[j] = reduced, column
                    if slack[j] < step:
                        step, closest = slack[j], j
            for j in range(width + 1):
                if seen[j] == row:
                    row_price[owner[j]] += step
                    price[j] -= step
                else:
                    slack[j] -= step
            column = closest
        while column != width:
            owner[column] = owner[before[column]]
            column = before[column]
    total = 0.0
    for j in range(m):
        if owner[j] >= 0 and gains[owner[j], j] > 0:
            image[owner[j]] = j
            total += gains[owner[j], j]
    return total


@compiled
def _most_saved(
    nodes: Floats,
    arcs: Floats,
    ties: Floats,
    tails: Indices,
    heads: Indices,
    their_tails: Indices,
    their_heads: Indices,
    size: float,
    needed: float,
    best: Indices,
) -> float:
    """Write a good mapping to `best` and return its saving; or -1 if none can save `needed`."""
    (n, m), (arc_count, their_count) = nodes.shape, arcs.shape
    # A pair of nodes cannot save more than if each of their arcs met its best partner.
    hope, gains = np.empty((n, m), np.float32), np.empty((n, m), np.float32)
    partners = np.empty((n, their_count), np.float32)
    for i in range(n):
        for j in range(m):
            hope[i, j] = gains[i, j] = nodes[i, j]
        for q in range(their_count):
            partners[i, q] = 0
    for p in range(arc_count):
        i, most = tails[p], np.float32(0)
        for q in range(their_count):
            partners[i, q] = arcs[p, q] if arcs[p, q] > partners[i, q] else partners[i, q]
        for q in range(their_count):
            most = arcs[p, q] if arcs[p, q] > most else most
            if q + 1 == their_count or their_tails[q + 1] != their_tails[q]:
                hope[i, their_tails[q]] += most
                most = np.float32(0)
    bound: Any = 0.0
    for i in range(n):
        most = np.float32(0)
        for q in range(their_count):
            gains[i, their_tails[q]] += partners[i, q]
        for j in range(m):
            hope[i, j] = gains[i, j] if gains[i, j] < hope[i, j] else hope[i, j]
            most = hope[i, j] if hope[i, j] > most else most
        bound += most
    if bound < needed:
        return -1.0
    image, taken = np.empty(n, np.int64), np.empty(m, np.int64)
    bound = _assign(hope, image)
    if bound < needed:
        return -1.0

    # Try that assignment, a mapping grown pair by pair along the edges, and each one reassigned.
    # While the distance may be under half of that found, grow again from another first pair.
    saved = -1.0
    for attempt in range(4 + 2 * m):
        if attempt >= 4 and bound - saved <= size - bound:
            break
        grow = attempt > 0 and attempt % 2 == 0
        if attempt % 2:
            _assign(gains, image)
        for i in range(n):
            for j in range(m):
                gains[i, j] = nodes[i, j]
            if grow:
                image[i] = -1
        for j in range(m):
            taken[j] = 0
        total = 0.0
        for turn in range(n):
            u, v = turn, image[turn]
            if grow:
                u, v, most = 0, -1, np.float32(0)
                for i in range(n):
                    for j in range(m if image[i] < 0 else 0):
                        promise = gains[i, j] + hope[i, j] * np.float32(0.25) + ties[i, j]
                        if taken[j] == 0 and promise > most:
                            u, v, most = i, j, promise
                if v < 0:
                    break
                if attempt >= 4 and turn == 0:
                    v = attempt // 2 - 2
                image[u], taken[v] = v, 1
            if v >= 0:
                total += gains[u, v]
                for p in range(arc_count):
                    for q in range(their_count if tails[p] == u else 0):
                        if their_tails[q] == v and arcs[p, q] > 0:
                            if heads[p] != u and their_heads[q] != v:
                                gains[heads[p], their_heads[q]] += 2 * arcs[p, q]
                            elif heads[p] == u and their_heads[q] == v:
                                total += arcs[p, q]
        if total > saved:
            saved = total
            for i in range(n):
                best[i] = image[i]
        if saved >= bound - 1e-5:
            break
    return saved


@compiled
def nearest_of_each_class(
    queries: Packed,
    g: int,
    exemplars: Packed,
    classes: Indices,
    order: Indices,
    node_cost: float,
    edge_cost: float,
    distances: NDArray[np.float64],
    nearest: Indices,
    images: Indices,
) -> None:
    """Lower `distances`, which has an entry a class, with the exemplars in `order`."""
    image = np.empty(images.shape[1], np.int64)
    first, last = queries.arcs.starts[g], queries.arcs.starts[g + 1]
    for h in order:
        group, size = classes[h], queries.sizes[g] + exemplars.sizes[h] + 1e-300
        if abs(queries.sizes[g] - exemplars.sizes[h]) >= distances[group] * size:
            continue
        start, end = exemplars.arcs.starts[h], exemplars.arcs.starts[h + 1]
        saved = _most_saved(
            _savings(queries.nodes, g, exemplars.nodes, h, node_cost, 1.0),
            _savings(queries.arcs, g, exemplars.arcs, h, edge_cost, 0.5),
            _savings(queries.surroundings, g, exemplars.surroundings, h, 0.0, edge_cost / 50),
            queries.tails[first:last],
            queries.heads[first:last],
            exemplars.tails[start:end],
            exemplars.heads[start:end],
            size,
            (1 - distances[group]) * size,
            image,
        )
        distance = 1 - (saved + 1e-300) / size
        if saved >= 0 and distance < distances[group]:
            distances[group], nearest[group] = distance if distance > 1e-6 else 0.0, h
            for i in range(len(image)):
                images[group, i] = image[i]
