"""What every function here asks of the graphs that it is given."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import networkx as nx

from keeneye.errors import KeeneyeError

Graph: TypeAlias = "nx.Graph[Any]"
NodeMapping: TypeAlias = dict[Hashable, Hashable]


class GraphError(KeeneyeError, ValueError):
    """A graph cannot be used: it is of the wrong kind, too large, or lacks a value."""


def check_graphs(graphs: Iterable[Graph]) -> bool:
    """Whether the graphs are directed, on which they must agree."""
    directed = set()
    for graph in graphs:
        if not isinstance(graph, nx.Graph):
            raise GraphError(f"expected a networkx Graph or DiGraph, not {type(graph).__name__}")
        if graph.is_multigraph():
            raise GraphError(
                "a multigraph cannot be matched: merge its parallel edges, for example with "
                "networkx.Graph(graph), and keep their number as an edge value"
            )
        directed.add(graph.is_directed())
    if len(directed) > 1:
        raise GraphError(
            "a directed graph cannot be compared with an undirected one: "
            "convert one with to_directed() or to_undirected()"
        )
    return True in directed


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphError(f"{count:,} {what} are too many: the limit is {limit:,}")
