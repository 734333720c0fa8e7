"""Objects on a plain background: their measurements, their teeth and their shape."""

from typing import TYPE_CHECKING

from keeneye.extras import require
from keeneye.lazy import lazy_names

require("learn", "Measuring shapes", "networkx", "scipy", "skimage")

if TYPE_CHECKING:
    from keeneye.shapes.adjacency import region_graph as region_graph
    from keeneye.shapes.blob import MEASUREMENTS as MEASUREMENTS
    from keeneye.shapes.blob import Blob as Blob
    from keeneye.shapes.features import feature_vector as feature_vector
    from keeneye.shapes.finding import find_blobs as find_blobs
    from keeneye.shapes.gear import Gear as Gear
    from keeneye.shapes.gear import Tooth as Tooth
    from keeneye.shapes.parts import part_graph as part_graph
    from keeneye.shapes.primitives import outline_string as outline_string

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "shapes.adjacency": ["region_graph"],
        "shapes.blob": ["MEASUREMENTS", "Blob"],
        "shapes.features": ["feature_vector"],
        "shapes.finding": ["find_blobs"],
        "shapes.gear": ["Gear", "Tooth"],
        "shapes.parts": ["part_graph"],
        "shapes.primitives": ["outline_string"],
    },
)
