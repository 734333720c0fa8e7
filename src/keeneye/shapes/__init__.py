"""Objects on a plain background: their measurements, their teeth and their shape."""

from keeneye.extras import require

require("learn", "measuring shapes", "scipy", "skimage")

from keeneye.shapes.blob import Blob  # noqa: E402
from keeneye.shapes.finding import find_blobs  # noqa: E402

__all__ = ["Blob", "find_blobs"]
