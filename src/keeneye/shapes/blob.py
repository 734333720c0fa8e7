"""One object, and its measurements. Each is computed when first asked for."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import measure

from keeneye.shapes.background import Mask
from keeneye.shapes.ellipse import Places
from keeneye.shapes.gear import Gear
from keeneye.shapes.outline_teeth import count_on_outline
from keeneye.shapes.regions import label_gaps, without_holes
from keeneye.shapes.scene import Scene
from keeneye.shapes.tracing import trace

Points = NDArray[np.float64]

_WIDE_HOLE = 0.01  # of the box
_MOST_POINTS = 500
_ROUNDED = ("perimeter", "length", "breadth", "angle")
_ORDERS = ((2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3))
_POWERS = np.arange(4)
_BINOMIALS = np.array([[math.comb(n, k) for k in _POWERS] for n in _POWERS])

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
    def _edges(self) -> tuple[Places, Points]:
        """The outer edge, and the area within each edge, that one first."""
        points, starts = trace(self._raw)
        following = np.append(points[1:], 0)
        following[starts[1:] - 1] = points[starts[:-1]]
        areas = np.abs(np.add.reduceat((points.conj() * following).imag, starts[:-1])) / 2
        return points[: starts[1]] + complex(*self.box[:2]), areas + 0.5

    @cached_property
    def _holed(self) -> tuple[Mask, int]:
        enclosed, wide = self._edges[1][1:], _WIDE_HOLE * self._raw.size
        if (enclosed >= max(self._least_hole, wide)).all():
            return self._raw, len(enclosed)
        labels = label_gaps(self._raw)
        inside = np.flatnonzero(labels > 1)
        owners = labels.flat[inside]
        areas = np.bincount(owners)
        is_hole = areas >= max(1, self._least_hole)
        if self._scene:
            # A glint comes near the background's colour. A hole shows it, unless wide and shaded.
            doubtful = (is_hole & (areas < wide))[owners]
            rows, columns = np.divmod(inside[doubtful], self.width)
            clear = self._scene.looks_like_background(rows + self.box[1], columns + self.box[0])
            is_clear = np.bincount(owners[doubtful], clear, len(areas)) > 0.25 * areas
            is_hole &= is_clear | (areas >= wide)
        mask = self._raw.copy()
        mask.flat[inside[~is_hole[owners]]] = True
        return mask, int(is_hole.sum())

    @property
    def mask(self) -> Mask:
        """The blob's pixels within its box."""
        return self._holed[0]

    @cached_property
    def filled(self) -> Mask:
        """The mask without its holes."""
        return without_holes(self._raw)

    @property
    def holes(self) -> int:
        return self._holed[1]

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def outline(self) -> Points:
        """The outer edge, clockwise on screen, about a point a pixel. The first is not repeated."""
        return self._edges[0].view(np.float64).reshape(-1, 2)

    @cached_property
    def perimeter(self) -> float:
        """The outline's length, with the pixels' staircase smoothed away."""
        points = self._edges[0]
        chords = np.concatenate([points[4:], points[:4]]) - points
        return float(np.abs(chords).sum() / 4) if len(points) > 16 else len(points) * 0.8

    @cached_property
    def _raw_moments(self) -> Points:
        """About the middle of the box."""
        return measure.moments_central(self.mask, (self.height / 2 - 0.5, self.width / 2 - 0.5)).T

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
        steps = np.abs(_POWERS[:, None] - _POWERS)
        across, down = (
            _BINOMIALS * (-first / self.area) ** steps
            for first in (self._raw_moments[1, 0], self._raw_moments[0, 1])
        )
        return across @ self._raw_moments @ down.T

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
        return min(1.0, 4 * math.pi * float(self._edges[1][0]) / self.perimeter**2)

    @cached_property
    def solidity(self) -> float:
        """The share of its convex hull that the blob covers."""
        from scipy.spatial import ConvexHull

        return min(1.0, self.area / float(ConvexHull(self.outline).volume))

    @cached_property
    def gear(self) -> Gear:
        """Each tooth with its place and state, or the reason why they cannot be counted."""
        size = self._scene.size if self._scene else (2 * self.box[2], 2 * self.box[3])
        return count_on_outline(self._edges[0], size)

    @property
    def teeth(self) -> int | None:
        return self.gear.count

    @property
    def defects(self) -> int | None:
        return self.gear.defects

    def to_record(self, teeth: bool = False) -> dict[str, Any]:
        """As `keeneye measure` prints it. A long outline is thinned."""
        record: dict[str, Any] = {"area": self.area, "holes": self.holes}
        record |= {name: round(getattr(self, name), 2) for name in _ROUNDED}
        step = -(-len(self.outline) // _MOST_POINTS)
        record |= {
            "circularity": round(self.circularity, 4),
            "centre": [round(self.x, 2), round(self.y, 2)],
            "box": list(self.box),
            "moments": {f"mu{p}{q}": round(float(self.moments[p, q]), 2) for p, q in _ORDERS},
            "hu_moments": self.hu_moments.tolist(),
            "outline": self.outline[::step].tolist(),
            "teeth": self.teeth if teeth else None,
        }
        if not teeth:
            return record
        flaws = [
            {"state": tooth.state, "tip": [round(tooth.x, 1), round(tooth.y, 1)]}
            for tooth in self.gear.teeth
            if tooth.state != "whole"
        ]
        return record | {"defects": self.defects, "flaws": flaws, "reason": self.gear.reason}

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
