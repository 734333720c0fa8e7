"""Matching and classifying networkx graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from keeneye.extras import require

require("learn", "Matching graphs", "networkx", "numba")

from keeneye.graphs.association import association_graph  # noqa: E402
from keeneye.graphs.checks import GraphError  # noqa: E402
from keeneye.graphs.cliques import maximum_clique  # noqa: E402
from keeneye.graphs.clock import TimeLimitError  # noqa: E402
from keeneye.graphs.common_subgraph import largest_common_subgraph  # noqa: E402
from keeneye.graphs.matching import (  # noqa: E402
    find_isomorphism,
    find_subgraph,
    is_isomorphic,
    is_subgraph,
    isomorphisms,
    locate,
    subgraph_matches,
)
from keeneye.graphs.results import Clique, CommonSubgraph, Places  # noqa: E402

if TYPE_CHECKING:
    from keeneye.graphs.classifier import GraphClassifier, Nearest

__all__ = [
    "Clique",
    "CommonSubgraph",
    "GraphClassifier",
    "GraphError",
    "Nearest",
    "Places",
    "TimeLimitError",
    "association_graph",
    "find_isomorphism",
    "find_subgraph",
    "is_isomorphic",
    "is_subgraph",
    "isomorphisms",
    "largest_common_subgraph",
    "locate",
    "maximum_clique",
    "subgraph_matches",
]


def __getattr__(name: str) -> Any:
    """The classifier needs scikit-learn, whose import takes longer than most searches."""
    if name in ("GraphClassifier", "Nearest"):
        return getattr(import_module("keeneye.graphs.classifier"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
