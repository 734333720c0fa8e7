"""Lists of graphs as flat arrays, with their values on one scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.graphs.checks import Graph, GraphError, check_size
from keeneye.graphs.edit_distance import Packed, Parts

MAX_NODES = 200
MAX_EDGES = 2_000
_NEVER = 1e12
_REACH = 5

Coding = dict[str, dict[str, Any]]
"""For each value's name: its `weight`, and its `categories` or the `mean` of its numbers."""
Table = dict[str, NDArray[Any]]
"""Graphs as they are saved: counts and coded values of nodes and of edges, and the edges' ends."""


def _items(graph: Graph, part: str) -> list[tuple[Any, ...]]:
    return list(graph.nodes(data=True) if part == "node" else graph.edges(data=True))


def _column(items: Sequence[list[tuple[Any, ...]]], part: str, name: str) -> list[Any]:
    try:
        return [item[-1][name] for group in items for item in group]
    except KeyError:
        index, item = next((i, x) for i, xs in enumerate(items) for x in xs if name not in x[-1])
        which = item[0] if part == "node" else item[:2]
        raise GraphError(
            f"graph {index}: {part} {which!r} has no {name!r}; give it one, or name the values "
            "to compare with `weights`"
        ) from None


def _numbers(column: list[Any], part: str, name: str, size: int = -1) -> NDArray[np.float64]:
    try:
        numbers = np.array(column, float).reshape(len(column), size)
    except (TypeError, ValueError):
        amount = "equally many" if size < 0 else size
        raise GraphError(f"{name!r} must be {amount} numbers on every {part}") from None
    if not np.isfinite(numbers).all():
        raise GraphError(f"a {part}'s {name!r} is missing, NaN or infinite")
    return numbers


def learn_coding(graphs: Sequence[Graph], part: str, weights: Mapping[str, float] | None) -> Coding:
    """Scale each value by its spread. A vector has one scale, and so keeps its geometry."""
    items = [_items(graph, part) for graph in graphs]
    coding: Coding = {}
    for name in dict.fromkeys(name for group in items for item in group for name in item[-1]):
        weight = 1.0 if weights is None else float(weights.get(name, 0))
        if not weight:
            continue
        if not isinstance(name, str):
            raise GraphError(f"the name of a {part} value must be a string, not {name!r}")
        column = _column(items, part, name)
        if any(isinstance(value, str) for value in column):
            coding[name] = {"weight": weight, "categories": sorted(set(map(str, column)))}
        else:
            numbers = _numbers(column, part, name)
            spread = np.sqrt(numbers.var(axis=0).sum()) if np.ptp(numbers, axis=0).any() else 1
            coding[name] = {"weight": float(weight / spread), "mean": numbers.mean(0).tolist()}
    return coding


def _encode(items: Sequence[list[tuple[Any, ...]]], part: str, coding: Coding) -> Table:
    counts = np.array([len(group) for group in items], np.int64)
    rows = [np.empty((0, counts.sum()))]
    for name, code in coding.items():
        column = _column(items, part, name)
        if "categories" in code:
            known = {category: index for index, category in enumerate(code["categories"])}
            rows.append(np.array([[known.get(str(value), -1) for value in column]]))
        else:
            numbers = _numbers(column, part, name, len(code["mean"]))
            rows.append(((numbers - code["mean"]) * code["weight"]).T.clip(-_NEVER, _NEVER))
    return {f"{part}_counts": counts, f"{part}_values": np.concatenate(rows).astype(np.float32)}


def tabulate(graphs: Sequence[Graph], codings: Mapping[str, Coding]) -> Table:
    nodes, edges = ([_items(graph, part) for graph in graphs] for part in ("node", "edge"))
    ends = []
    for number, (graph, items) in enumerate(zip(graphs, edges, strict=True)):
        check_size(len(graph), MAX_NODES, f"nodes in graph {number}")
        check_size(len(items), MAX_EDGES, f"edges in graph {number}")
        index = {node: i for i, node in enumerate(graph)}
        ends += [(index[u], index[v]) for u, v, _ in items]
    return {
        **_encode(nodes, "node", codings["node"]),
        **_encode(edges, "edge", codings["edge"]),
        "ends": np.array(ends, np.int64).reshape(-1, 2),
    }


def _parts(table: Table, part: str, coding: Coding) -> Parts:
    counts, values = table[f"{part}_counts"].astype(np.int64), table[f"{part}_values"]
    mismatch: list[float] = []
    for code in coding.values():
        mismatch += [(2 * code["weight"]) ** 2] if "categories" in code else [0] * len(code["mean"])
    sound = ((counts >= 0) & (counts <= MAX_EDGES)).all() and np.isfinite(values).all()
    if not sound or values.shape != (len(mismatch), counts.sum()):
        raise GraphError(f"the {part} values do not fit the graphs")
    starts = np.r_[0, counts.cumsum()]
    return Parts(starts, np.ascontiguousarray(values, np.float32), np.array(mismatch, np.float32))


def pack(
    table: Table, codings: Mapping[str, Coding], directed: bool, node_cost: float, edge_cost: float
) -> Packed:
    """Checks everything that the kernels index by, for a table may come from a file."""
    nodes, edges = (_parts(table, part, codings[part]) for part in ("node", "edge"))
    node_counts, edge_counts = np.diff(nodes.starts), np.diff(edges.starts)
    owner = np.repeat(np.arange(len(node_counts)), edge_counts)
    tail, head = table["ends"].astype(np.int64).reshape(len(owner), 2).T
    tails, heads, owners = np.r_[tail, head], np.r_[head, tail], np.r_[owner, owner]
    if len(node_counts) != len(edge_counts) or ((tails < 0) | (tails >= node_counts[owners])).any():
        raise GraphError("the edges do not fit the graphs")
    order = np.lexsort((tails, owners))
    # An arc meets only its like: outgoing or incoming, and loop or not.
    kinds = np.r_[np.where(tail == head, 2, 0), np.where(tail == head, 3, int(directed))]
    values = np.ascontiguousarray(np.vstack([np.tile(edges.values, 2), kinds])[:, order], "f4")
    arcs = Parts(2 * edges.starts, values, np.append(edges.mismatch, np.float32(_NEVER)))
    sizes = float(node_cost) * node_counts + float(edge_cost) * edge_counts
    here, there = tails + nodes.starts[owners], heads + nodes.starts[owners]
    walks = np.ones(nodes.starts[-1])
    for _ in range(_REACH):
        walks = np.sqrt(walks + np.bincount(here, walks[there] ** 1.5 * (1 + kinds), len(walks)))
    around = Parts(nodes.starts, np.log(walks[None]).astype(np.float32), np.zeros(1, np.float32))
    return Packed(nodes, arcs, around, tails[order], heads[order], sizes)
