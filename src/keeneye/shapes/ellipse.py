"""A circle seen at a slant. Points are complex numbers, x + iy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.complex128]
Numbers = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Ellipse:
    """The image of the unit circle under `z -> centre + radius * z + squash * conj(z)`."""

    centre: complex
    radius: float
    squash: complex = 0

    @property
    def minor(self) -> float:
        return self.radius - abs(self.squash)

    @property
    def major(self) -> float:
        return self.radius + abs(self.squash)

    def to_picture(self, points: Any) -> Places:
        return self.centre + self.radius * points + self.squash * np.conj(points)

    def to_circle(self, points: Any) -> Places:
        offsets = points - self.centre
        return (self.radius * offsets - self.squash * np.conj(offsets)) / (self.major * self.minor)

    def scaled(self, factor: float) -> "Ellipse":
        """About its centre."""
        return Ellipse(self.centre, self.radius * factor, self.squash * factor)

    def resembles(self, other: "Ellipse", tolerance: float) -> bool:
        differences = self.centre - other.centre, self.radius - other.radius
        return max(map(abs, (*differences, self.squash - other.squash))) < tolerance * self.radius


def fit_ellipse(points: Places, least_spread: float = 0.004) -> Ellipse | None:
    """The ellipse through most of the points, unless there is none or it is a sliver."""
    if len(points) < 6:
        return None
    middle = points.mean()
    size = np.abs(points - middle).mean() or 1.0
    unit = (points - middle) / size
    terms = np.stack([np.ones(len(unit)), unit.real, unit.imag, (unit**2).real, (unit**2).imag])
    level, x, y, along, across = robust_fit(terms, np.abs(unit) ** 2, 2 * least_spread)
    form = np.array([[1 - along, -across], [-across, 1 + along]])
    if np.hypot(along, across) > 0.85:
        return None
    centre = np.linalg.solve(form, [x / 2, y / 2])
    if (level := level + centre @ form @ centre) <= 0:
        return None
    values, axes = np.linalg.eigh(form / level)
    major, minor = size / np.sqrt(values)
    squash = (major - minor) / 2 * complex(*axes[:, 0]) ** 2
    return Ellipse(complex(middle + size * complex(*centre)), float(major + minor) / 2, squash)


def robust_fit(terms: Numbers, values: Numbers, least_spread: float) -> Numbers:
    """The weights of the rows of `terms` that give `values`, but for outliers (Tukey's loss)."""
    trust = np.ones(len(values))
    ridge = 1e-9 * np.eye(len(terms))
    for strict in (False, False, False, True, True, True):
        trusted = terms * trust
        weights = np.linalg.solve(trusted @ terms.T + ridge, trusted @ values)
        errors = np.abs(values - weights @ terms)
        spread = max(least_spread, np.sort(errors)[len(errors) // 2])
        if strict:
            trust = np.maximum(0, 1 - (errors / (5 * spread)) ** 2) ** 2
        else:
            trust = 1 / (1 + (errors / (1.5 * spread)) ** 2)
    return weights
