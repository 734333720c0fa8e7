"""Figures that show what a method does, and the report of a training run."""

from typing import TYPE_CHECKING, Any

from keeneye.extras import require
from keeneye.lazy import lazy_names

if TYPE_CHECKING:
    from keeneye.plots.decisions import confusion_matrix as confusion_matrix
    from keeneye.plots.decisions import decision_regions as decision_regions
    from keeneye.plots.matches import graph_match as graph_match
    from keeneye.plots.matches import located_parts as located_parts
    from keeneye.plots.memories import hopfield_recall as hopfield_recall
    from keeneye.plots.memories import u_matrix as u_matrix
    from keeneye.plots.networks import connection_diagram as connection_diagram
    from keeneye.plots.networks import error_surface as error_surface
    from keeneye.plots.networks import live_diagram as live_diagram
    from keeneye.plots.networks import loss_curves as loss_curves
    from keeneye.plots.networks import output_plane as output_plane
    from keeneye.plots.networks import weight_images as weight_images
    from keeneye.plots.syntax import automaton as automaton
    from keeneye.plots.syntax import parse_tree as parse_tree

_load, __dir__, __all__ = lazy_names(
    __name__,
    {
        "plots.decisions": ["confusion_matrix", "decision_regions"],
        "plots.matches": ["graph_match", "located_parts"],
        "plots.memories": ["hopfield_recall", "u_matrix"],
        "plots.networks": [
            "connection_diagram",
            "error_surface",
            "live_diagram",
            "loss_curves",
            "output_plane",
            "weight_images",
        ],
        "plots.syntax": ["automaton", "parse_tree"],
    },
)


def __getattr__(name: str) -> Any:
    if name in __all__:  # the training report needs none of these
        require("learn", "Plotting", "matplotlib", "networkx", "sklearn")
    return _load(name)
