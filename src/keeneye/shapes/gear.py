"""The verdict on a blob's teeth."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from keeneye.shapes.ellipse import Ellipse, Numbers, Places

SMALL = "it is too small to show teeth"
SMOOTH = "its edge has no teeth that can be made out"
CUT_OFF = "the picture's border cuts it off"
IRREGULAR = "its outline is not a wheel of evenly spaced teeth"
DOUBLED = "a shadow or its own thickness blurs where its teeth are"
HIDDEN = "too many of its teeth are hidden or misshapen"


@dataclass(frozen=True)
class Tooth:
    x: float
    y: float
    """Where its tip is, or should be."""
    state: Literal["whole", "broken", "missing", "misshapen", "unclear"]


@dataclass(frozen=True)
class Gear:
    teeth: tuple[Tooth, ...] = ()
    """Every place for a tooth, clockwise. Empty if they could not be counted."""
    reason: str | None = None
    """Why they could not."""
    tips: Ellipse | None = field(default=None, repr=False)

    @property
    def count(self) -> int | None:
        """The number of teeth that the gear was made with, so missing ones too."""
        return len(self.teeth) or None

    @property
    def defects(self) -> int | None:
        """How many are missing or damaged; None if none is seen to be, but some are unclear."""
        states = [tooth.state for tooth in self.teeth]
        found = sum(state not in ("whole", "unclear") for state in states)
        return found if found or (states and "unclear" not in states) else None


def any_opposite(angles: Numbers) -> bool:
    """Whether two of these flaws lie across the wheel from each other.

    A thick gear at a slant shows half of each face, joined by two sides where its rhythm fails.
    Counting across those would add teeth that it does not have.
    """
    ways = np.exp(1j * angles)
    return bool((np.abs(ways[:, None] + ways) < 0.7).any())


def two_sided(values: Numbers, ways: Places) -> float:
    """The amplitude at which values, found in these directions, rise and fall twice a turn."""
    return float(2 * abs((values - values.mean()) @ ways**2) / len(values))


def overhang(points: Places, size: tuple[int, int]) -> Numbers:
    """How far each point lies outside a picture of this width and height; negative inside."""
    x, y = points.real, points.imag
    return np.max([-x, -y, x - size[0], y - size[1]], axis=0)
