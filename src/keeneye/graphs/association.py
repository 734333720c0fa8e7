"""The association graph: a node for each pairing, an edge between two that can hold together."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from keeneye.graphs.arrays import Indices, Pair, Side
from keeneye.graphs.checks import Graph, check_size
from keeneye.graphs.values import Values, agreement

MAX_NODES = 5_000
MAX_PAIRINGS = 20_000
MAX_EDGES = 5_000_000


def association_graph(g: Graph, h: Graph, *, values: Values = None) -> Graph:
    """Nodes are the compatible pairs (node of `g`, node of `h`), and cliques are the matches."""
    pair = Pair.of(g, h, values)
    ours, theirs = pairings(pair)
    names = [(pair.g.nodes[u], pair.h.nodes[v]) for u, v in zip(ours, theirs, strict=True)]
    later, count = [], 0
    for index, row in enumerate(compatible(pair, ours, theirs)):
        later.append(index + np.flatnonzero(row[index:]))
        count += len(later[-1])
        check_size(count, MAX_EDGES, "or more edges in an association graph")
    graph: Graph = nx.Graph()
    graph.add_nodes_from(names)
    graph.add_edges_from((names[i], names[j]) for i, row in enumerate(later) for j in row.tolist())
    return graph


def pairings(pair: Pair) -> tuple[Indices, Indices]:
    check_size(max(len(pair.g), len(pair.h)), MAX_NODES, "nodes")
    ours, theirs = np.nonzero(pairable(pair, induced=True))
    check_size(len(ours), MAX_PAIRINGS, "compatible pairs of nodes")
    return ours, theirs


def pairable(pair: Pair, induced: bool) -> NDArray[np.bool_]:
    """Which nodes agree in their values and their self-loops."""
    g, h = pair.g, pair.h
    allowed = agreement(g.node_values, h.node_values, pair.node_tolerances)
    looped, their_looped = g.loops >= 0, h.loops >= 0
    allowed &= (np.equal if induced else np.less_equal)(looped[:, None], their_looped)
    loop_values = g.arc_values[g.loops[looped]], h.arc_values[h.loops[their_looped]]
    allowed[np.ix_(looped, their_looped)] &= agreement(*loop_values, pair.arc_tolerances)
    return allowed


def compatible(pair: Pair, ours: Indices, theirs: Indices) -> Iterator[NDArray[np.bool_]]:
    """For each pairing, those that can hold with it."""
    g, h = pair.g, pair.h
    for u, v in zip(ours.tolist(), theirs.tolist(), strict=True):
        here, there = (x.arc_values[x.starts[i] : x.starts[i + 1]] for x, i in ((g, u), (h, v)))
        alike = np.zeros((len(here) + 1, len(there) + 1), bool)  # the last is "no edge"
        alike[:-1, :-1], alike[-1, -1] = agreement(here, there, pair.arc_tolerances), True
        row, our_arcs, their_arcs = (ours != u) & (theirs != v), _arcs_at(g, u), _arcs_at(h, v)
        for way in range(1 + pair.directed):
            row &= alike[our_arcs[way::2][ours], their_arcs[way::2][theirs]]
        yield row


def _arcs_at(side: Side, node: int) -> Indices:
    """For each key, which of the node's arcs has it, or -1."""
    keys, arcs = side.keys[side.starts[node] : side.starts[node + 1]], np.full(2 * len(side), -1)
    arcs[keys] = np.arange(len(keys))
    return arcs
