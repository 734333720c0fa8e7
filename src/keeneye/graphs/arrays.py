"""networkx graphs as the arrays that the searches read, in memory that grows with the edges."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.graphs.checks import Graph, NodeMapping, check_graphs
from keeneye.graphs.values import Rows, Values, as_rows, choose_values

Indices = NDArray[np.int64]


def arcs_of(graph: Graph) -> tuple[list[Hashable], Indices, Indices]:
    """The nodes, and the tail and head of each arc, by tail. An undirected edge is two arcs."""
    nodes, neighbours = [], []
    for node, around in graph.adjacency():
        nodes.append(node)
        neighbours.append(around)
    index = dict(zip(nodes, range(len(nodes)), strict=True))
    degrees = np.fromiter(map(len, neighbours), np.int64, len(nodes))
    others = map(index.__getitem__, chain.from_iterable(neighbours))
    heads = np.fromiter(others, np.int64, int(degrees.sum()))
    return nodes, np.repeat(np.arange(len(nodes)), degrees), heads


def starts_of(tails: Indices, size: int) -> Indices:
    return np.searchsorted(tails, np.arange(size + 1))


@dataclass(frozen=True, slots=True)
class Side:
    """One graph. Each edge is listed at both its ends, sorted by tail and then by key."""

    nodes: list[Hashable]
    node_values: Rows
    starts: Indices
    tails: Indices
    keys: Indices
    """Twice the node at the other end, plus 1 if the edge points from there to here."""
    arc_values: Rows

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def degrees(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    @property
    def loops(self) -> Indices:
        """Each node's arc to itself, or -1."""
        arcs, loops = np.flatnonzero(self.keys == 2 * self.tails), np.full(len(self), -1)
        loops[self.tails[arcs]] = arcs
        return loops

    def reordered(self, order: Indices) -> "Side":
        rank = np.argsort(order)
        tails, keys = rank[self.tails], 2 * rank[self.keys >> 1] + (self.keys & 1)
        nodes = [self.nodes[index] for index in order.tolist()]
        return _sorted(nodes, self.node_values[order], tails, keys, self.arc_values)


@dataclass(frozen=True, slots=True)
class Pair:
    """Two graphs whose values are coded alike."""

    g: Side
    h: Side
    node_tolerances: Rows
    arc_tolerances: Rows
    directed: bool

    @classmethod
    def of(cls, g: Graph, h: Graph, values: Values) -> Self:
        directed = check_graphs((g, h))
        arcs = [arcs_of(graph) for graph in (g, h)]
        nodes = [_node_attributes(x, order) for x, (order, _, _) in zip((g, h), arcs, strict=True)]
        edges = [[data for _, to in graph.adjacency() for data in to.values()] for graph in (g, h)]
        for_nodes, for_edges = choose_values(g, h, values, nodes, edges)
        node_rows, node_tolerances = as_rows(nodes[0] + nodes[1], for_nodes)
        arc_rows, arc_tolerances = as_rows(edges[0] + edges[1], for_edges)
        n, m = len(nodes[0]), len(edges[0])
        ours = _side(*arcs[0], node_rows[:n], arc_rows[:m], directed)
        theirs = _side(*arcs[1], node_rows[n:], arc_rows[m:], directed)
        return cls(ours, theirs, node_tolerances, arc_tolerances, directed)

    def named(self, image: Indices) -> NodeMapping:
        """`image` holds an index into `h` for each node of `g`, or -1."""
        pairs = zip(self.g.nodes, image.tolist(), strict=True)
        return {node: self.h.nodes[index] for node, index in pairs if index >= 0}


def _node_attributes(graph: Graph, order: list[Hashable]) -> list[Mapping[Any, Any]]:
    return list(map(dict(graph.nodes(data=True)).__getitem__, order))


def _side(
    nodes: list[Hashable], tails: Indices, heads: Indices, rows: Rows, arcs: Rows, directed: bool
) -> Side:
    keys = 2 * heads
    if directed:
        keys, tails = np.concatenate([keys, 2 * tails + 1]), np.concatenate([tails, heads])
        arcs = np.concatenate([arcs, arcs])
    return _sorted(nodes, rows, tails, keys, arcs)


def _sorted(nodes: list[Hashable], rows: Rows, tails: Indices, keys: Indices, arcs: Rows) -> Side:
    order = np.argsort(tails * (2 * len(nodes)) + keys, kind="stable")
    tails = tails[order]
    return Side(nodes, rows, starts_of(tails, len(nodes)), tails, keys[order], arcs.take(order, 0))
