"""Answers that may be the best so far rather than the best: plain containers with `proven`."""

from collections.abc import Hashable, Iterable
from typing import Any

from keeneye.graphs.checks import NodeMapping


class _Answer:
    proven: bool

    def __init__(self, items: Iterable[Any] = (), proven: bool = False) -> None:
        super().__init__(items)  # type: ignore[call-arg]
        self.proven = proven

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()}, proven={self.proven})"


class Clique(_Answer, list[Hashable]):
    """Nodes that are all joined. If `proven`, there is no larger such set."""


class CommonSubgraph(_Answer, NodeMapping):
    """Nodes of one graph, each with its partner in the other. If `proven`, no more can pair."""


class Places(_Answer, list[NodeMapping]):
    """Mappings from a model's nodes to a scene's. If `proven`, no place is missing."""
