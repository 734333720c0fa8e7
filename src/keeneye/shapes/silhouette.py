"""A blob with its position and size taken out: what the three descriptions are made from."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import SettingError
from keeneye.shapes.blob import Blob
from keeneye.shapes.tracing import Curve, trace

DESCRIPTOR_VERSION = 1
"""Saved models name it. A change to any description needs a new version, beside the old code."""

POINTS = 256
SMALLEST_HOLE = 0.03
_HOLE_POINTS = 32
_MOST_HOLES = 256
_FINE_POINTS = 1024
_SMOOTHING = 0.02


class Silhouette(NamedTuple):
    """Points are x + iy from the centroid, in units of the outline's root-mean-square radius."""

    outline: Curve
    """Evenly spaced, clockwise on screen, from the point that is farthest from the centroid."""
    holes: Curve
    """A row of points for each, anticlockwise, the largest hole first."""

    @property
    def clear_holes(self) -> Curve:
        """Those that are too large to be specks."""
        return self.holes[-signed_area(self.holes) > np.pi * (1.5 * SMALLEST_HOLE) ** 2]

    def distorted(self, random: np.random.Generator, amount: float) -> "Silhouette":
        """A copy that is stretched and bent by about `amount` of its size, and slightly rough."""
        stretch, *bends = amount * random.normal(size=(4, 2)) @ [0.5, 0.5j]
        roughness = amount * random.normal(size=(POINTS, 2)) @ [0.25, 0.25j]

        def warp(z: Curve) -> Curve:
            return z + stretch * z.conj() + np.dot(bends, [z * z, z * z.conj(), z.conj() ** 2]) / 3

        holes = warp(self.holes.ravel()).reshape(self.holes.shape)
        return _normalise(warp(self.outline) + roughness, list(holes), blur=amount / 2)


Shape: TypeAlias = Blob | NDArray[np.bool_] | Silhouette


def silhouette(shape: Shape) -> Silhouette:
    """Of a blob, or of the largest connected part of a boolean mask."""
    if isinstance(shape, Silhouette):
        return shape
    mask = shape.mask if isinstance(shape, Blob) else shape
    if not (isinstance(mask, np.ndarray) and mask.dtype == bool and mask.ndim == 2):
        raise SettingError("a shape is a Blob or a 2-D boolean mask; find_blobs takes pictures")
    if not mask.any():
        raise SettingError("the mask is empty: there is no shape to describe")
    points, starts = trace(mask)
    following = np.arange(1, len(points) + 1)
    following[starts[1:] - 1] = starts[:-1]
    areas = np.add.reduceat((points.conj() * points[following]).imag, starts[:-1]) / 2
    order = np.argsort(areas, kind="stable")
    outer = points[starts[order[-1]] : starts[order[-1] + 1]]
    least = np.pi * SMALLEST_HOLE**2 * outer.var()
    holes = [points[starts[i] : starts[i + 1]] for i in order[:_MOST_HOLES] if areas[i] < -least]
    if np.count_nonzero(areas > 0) > 1:
        holes = [hole for hole in holes if _encloses(outer, hole[0])]
    return _normalise(outer, holes, blur=1.0)


def signed_area(curves: Curve) -> NDArray[np.float64]:
    return (curves.conj() * shifted(curves, 1)).imag.sum(axis=-1) / 2


def shifted(curves: Curve, steps: int) -> Curve:
    """The points that lie `steps` further along."""
    return np.concatenate([curves[..., steps:], curves[..., :steps]], axis=-1)


def smoothed(curve: Curve, steps: float) -> Curve:
    """Under a Gaussian that is `steps` points wide."""
    gain = np.exp(-2 * (np.pi * steps * np.fft.fftfreq(len(curve))) ** 2)
    return np.fft.ifft(np.fft.fft(curve) * gain)


def peaks(values: NDArray[np.float64], apart: int) -> NDArray[np.intp]:
    """Where a cyclic series is highest within `apart` steps, the highest first."""
    window = (np.arange(len(values))[:, None] + np.arange(-apart, apart + 1)) % len(values)
    found = np.flatnonzero(values >= values[window].max(axis=1))
    return found[np.argsort(-values[found], kind="stable")]


def _encloses(curve: Curve, point: complex) -> bool:
    return bool(abs(np.angle(shifted(curve - point, 1) / (curve - point)).sum()) > np.pi)


def _normalise(outer: Curve, holes: list[Curve], blur: float) -> Silhouette:
    """Smoothing by at least `blur` takes out the pixels' staircase, which would tell the angle."""
    fine, length = _evenly(outer, _FINE_POINTS)
    radius = fine.std()
    width = max(min(blur, radius / 4), _SMOOTHING * radius)
    fine = smoothed(fine, width * _FINE_POINTS / length)
    ahead = shifted(fine, 1)
    sectors = (fine.conj() * ahead).imag
    centre = (sectors @ (fine + ahead)) / (3 * sectors.sum())
    fine -= centre
    outline, _ = _evenly(shifted(fine, int(np.abs(fine).argmax())), POINTS)
    unit = np.sqrt(np.vdot(outline, outline).real / POINTS)
    rows = np.array([_evenly(hole, _HOLE_POINTS)[0] for hole in holes], complex)
    return Silhouette(outline / unit, (rows.reshape(-1, _HOLE_POINTS) - centre) / unit)


def _evenly(curve: Curve, count: int) -> tuple[Curve, float]:
    """`count` evenly spaced points of a closed curve, and its length."""
    closed = np.append(curve, curve[0])
    along = np.append(0, np.abs(closed[1:] - curve).cumsum())
    return np.interp(np.arange(count) * (along[-1] / count), along, closed), float(along[-1])
