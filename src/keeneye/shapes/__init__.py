"""Objects on a plain background: their measurements, their teeth and their shape."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from keeneye.extras import require

require("learn", "measuring shapes", "networkx", "scipy", "skimage")

if TYPE_CHECKING:
    from keeneye.shapes.adjacency import region_graph
    from keeneye.shapes.blob import MEASUREMENTS, Blob
    from keeneye.shapes.features import feature_vector
    from keeneye.shapes.finding import find_blobs
    from keeneye.shapes.gear import Gear, Tooth
    from keeneye.shapes.parts import part_graph
    from keeneye.shapes.primitives import outline_string

# Names load on first use, so that measuring does not wait for the graph libraries.
_HOMES = {
    "MEASUREMENTS": "blob",
    "Blob": "blob",
    "Gear": "gear",
    "Tooth": "gear",
    "feature_vector": "features",
    "find_blobs": "finding",
    "outline_string": "primitives",
    "part_graph": "parts",
    "region_graph": "adjacency",
}
__all__ = [
    "MEASUREMENTS",
    "Blob",
    "Gear",
    "Tooth",
    "feature_vector",
    "find_blobs",
    "outline_string",
    "part_graph",
    "region_graph",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
