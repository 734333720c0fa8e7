"""`face-classic`: a small network that judges grey windows. See docs/face-classic.md."""

from typing import TYPE_CHECKING

from keeneye.lazy import lazy_names

if TYPE_CHECKING:
    from keeneye.detection.classic.finder import ClassicFinder as ClassicFinder
    from keeneye.detection.classic.training import Plan as Plan
    from keeneye.detection.classic.training import train_classic as train_classic

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "detection.classic.finder": ["ClassicFinder"],
        "detection.classic.training": ["Plan", "train_classic"],
    },
)
