"""One object, and its measurements. Each is computed when first asked for."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from skimage import measure

from keeneye.shapes.background import Mask
from keeneye.shapes.gear import Gear
from keeneye.shapes.outline_teeth import count_on_outline
from keeneye.shapes.regions import Points, label_gaps, trace
from keeneye.shapes.scene import Scene

__all__ = ["MEASUREMENTS", "Blob", "Points"]

MEASUREMENTS = (
    *("area", "perimeter", "holes", "x", "y", "width", "height", "length", "breadth", "angle"),
    *("circularity", "elongation", "eccentricity", "solidity", "teeth", "defects"),
)


class Blob:
    """A connected set of pixels. Points are (x, y) in the picture, from its top left corner."""

    def __init__(
        self,
        mask: Mask,
        origin: tuple[int, int] = (0, 0),
        scene: Scene | None = None,
        least_hole: float = 1,
    ) -> None:
        """`mask` lies at `origin` in `scene`. Holes of an area under `least_hole` are filled."""
        self._raw = np.asarray(mask, bool)
        self._least_hole = least_hole
        self._scene = scene
        self.height, self.width = self._raw.shape
        self.box = (*origin, origin[0] + self.width, origin[1] + self.height)

    def __repr__(self) -> str:
        return f"Blob(area={self.area}, box={self.box}, holes={self.holes})"

    @cached_property
    def _masks(self) -> tuple[Mask, Mask, int]:
        labels = label_gaps(self._raw)
        filled = labels != 1
        inside = filled & ~self._raw
        owners = labels[inside]
        if not len(owners):
            return self._raw, self._raw, 0
        areas = np.bincount(owners)
        is_hole = areas >= max(1, self._least_hole)
        # A glint comes near the background's colour; a hole shows it, unless it is wide and shaded.
        if self._scene and (is_hole & (doubtful := areas < 0.01 * filled.size)).any():
            chosen = doubtful[owners]
            rows, columns = np.divmod(np.flatnonzero(inside)[chosen], self.width)
            clear = self._scene.looks_like_background(rows + self.box[1], columns + self.box[0])
            is_hole &= ~doubtful | (np.bincount(owners[chosen], clear, len(areas)) > 0.15 * areas)
        mask = filled.copy()
        mask[inside] = ~is_hole[owners]
        return mask, filled, int(is_hole.sum())

    @property
    def mask(self) -> Mask:
        """The blob's pixels within its box."""
        return self._masks[0]

    @property
    def filled(self) -> Mask:
        """The mask without its holes."""
        return self._masks[1]

    @property
    def holes(self) -> int:
        return self._masks[2]

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def outline(self) -> Points:
        """The outer edge, clockwise on screen, about a point a pixel. The first is not repeated."""
        return trace(self.filled) + self.box[:2]

    @cached_property
    def perimeter(self) -> float:
        """The outline's length, with the pixels' staircase smoothed away."""
        points = self.outline @ [1, 1j]
        chords = np.concatenate([points[4:], points[:4]]) - points
        return float(np.abs(chords).sum() / 4) if len(points) > 16 else len(points) * 0.8

    @cached_property
    def _raw_moments(self) -> Points:
        middle = (self.width / 2 - 0.5, self.height / 2 - 0.5)
        return measure.moments_central(self.mask.T, middle, order=3)

    @property
    def x(self) -> float:
        return self.box[0] + self.width / 2 + float(self._raw_moments[1, 0]) / self.area

    @property
    def y(self) -> float:
        return self.box[1] + self.height / 2 + float(self._raw_moments[0, 1]) / self.area

    @property
    def centre(self) -> tuple[float, float]:
        return self.x, self.y

    @cached_property
    def moments(self) -> Points:
        """Central moments: `moments[p, q]` sums x to the power p times y to the power q."""
        centre = (self.x - self.box[0] - 0.5, self.y - self.box[1] - 0.5)
        return measure.moments_central(self.mask.T, centre, order=3)

    @cached_property
    def hu_moments(self) -> Points:
        return measure.moments_hu(measure.moments_normalized(self.moments, 3))

    @cached_property
    def _ellipse(self) -> tuple[float, float, float]:
        xx, xy, yy = (float(self.moments[p, 2 - p]) / self.area for p in (2, 1, 0))
        # A pixel is a square, whose own variance is a twelfth.
        mean, spread = (xx + yy) / 2 + 1 / 12, math.hypot((xx - yy) / 2, xy)
        angle = math.degrees(math.atan2(2 * xy, xx - yy) / 2)
        return 4 * math.sqrt(mean + spread), 4 * math.sqrt(mean - spread), angle

    @property
    def length(self) -> float:
        """The long axis of the ellipse that has the same moments."""
        return self._ellipse[0]

    @property
    def breadth(self) -> float:
        return self._ellipse[1]

    @property
    def angle(self) -> float:
        """Degrees from the x axis to the long axis, clockwise on screen, from -90 to 90."""
        return self._ellipse[2]

    @property
    def elongation(self) -> float:
        return self.length / self.breadth

    @property
    def eccentricity(self) -> float:
        return math.sqrt(1 - self.elongation**-2)

    @property
    def circularity(self) -> float:
        """1 for a disc or a washer, and less for any other outline."""
        return min(1.0, 4 * math.pi * int(np.count_nonzero(self.filled)) / self.perimeter**2)

    @cached_property
    def solidity(self) -> float:
        """The share of its convex hull that the blob covers."""
        from scipy.spatial import ConvexHull

        return min(1.0, self.area / float(ConvexHull(self.outline).volume))

    @cached_property
    def gear(self) -> Gear:
        """Each tooth with its place and state, or the reason why they cannot be counted."""
        if self._scene:
            return count_on_outline(self.outline @ [1, 1j], self._scene.size)
        return count_on_outline(self.outline @ [1, 1j], (2 * self.box[2], 2 * self.box[3]))

    @property
    def teeth(self) -> int | None:
        return self.gear.count

    @property
    def defects(self) -> int | None:
        return self.gear.defects

    @property
    def measurements(self) -> Mapping[str, float | None]:
        """Each of `MEASUREMENTS` by name. Teeth are counted only if they are looked up."""
        return _Measurements(self)


class _Measurements(Mapping[str, float | None]):
    def __init__(self, blob: Blob) -> None:
        self._blob = blob

    def __getitem__(self, name: str) -> Any:
        if name not in MEASUREMENTS:
            raise KeyError(name)
        return getattr(self._blob, name)

    def __contains__(self, name: object) -> bool:
        return name in MEASUREMENTS

    def __iter__(self) -> Iterator[str]:
        return iter(MEASUREMENTS)

    def __len__(self) -> int:
        return len(MEASUREMENTS)
