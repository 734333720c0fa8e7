"""A shape as a vector of numbers.

Histograms round the outline survive a bent limb or a covered part; magnitudes of harmonics tell
symmetries and counts of teeth. Neither depends on where the outline starts or how it is turned.
Square roots even out the variance of both.
"""

import numpy as np
from numpy.typing import NDArray

from keeneye.shapes.silhouette import (
    POINTS,
    SMALLEST_HOLE,
    Shape,
    shifted,
    signed_area,
    silhouette,
)
from keeneye.shapes.tracing import Curve

Floats = NDArray[np.float32]

_SPANS = np.array([3, 6, 12, 24, 48])[:, None]
_BEHIND, _AHEAD = ((np.arange(POINTS) + sign * _SPANS) % POINTS for sign in (-1, 1))
_PAIRED = 64
_FIRST, _SECOND = np.triu_indices(_PAIRED, 1)
_UPPER = np.triu_indices(4)
_RINGS = np.arange(6)[:, None]
_RING_WIDTH = 0.3


def feature_vector(shape: Shape) -> Floats:
    """Numbers that do not change with position, size or rotation, on one scale."""
    outline, holes = silhouette(shape)
    heights, radii = arch_heights(outline), np.abs(outline)
    bends, reach = votes(heights, -0.8, 0.8, 5), votes(radii, 0.2, 1.7, 5)
    spectra = np.fft.rfft(np.vstack([heights, radii])) / POINTS
    blocks = [
        _root(bends[:3] @ bends[2:].transpose(0, 2, 1) / POINTS),
        _root(bends[1::2] @ reach.T / POINTS),
        *(2 * _root(histogram) for histogram in _pairs(outline)),
        0.5 * _root(np.abs(spectra[:-1, :8])),
        0.7 * _root(np.abs(spectra[-1, 1:65])),
        0.5 * _root(np.abs(_rings(outline) + _rings(holes))),
        3 * _handedness(heights, radii),
        1.6 * _holes(holes),
    ]
    return np.concatenate([block.ravel() for block in blocks], dtype=np.float32)


def _root(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Not so steep at zero that the noise of an empty bin would count."""
    return np.sqrt(values + 0.001)


def votes(values: NDArray[np.floating], low: float, high: float, bins: int) -> Floats:
    """Each value shared between its two nearest bins, which take the last axis but one."""
    place = ((values - low) * ((bins - 1) / (high - low))).astype(np.float32)
    place = np.minimum(np.maximum(place, 0), bins - 1)
    return np.maximum(1 - np.abs(place[..., None, :] - np.arange(bins, dtype="f4")[:, None]), 0)


def direction(steps: NDArray[np.complexfloating]) -> NDArray[np.complexfloating]:
    return steps * (1 / (np.abs(steps) + 1e-9))


def arch_heights(outline: Curve) -> NDArray[np.float64]:
    """How far each point stands out from the chords round it: 1 on a spike, -1 in a slit."""
    behind, ahead = outline[_BEHIND], outline[_AHEAD]
    step = np.abs(shifted(outline, 1) - outline).mean()
    return ((behind - outline) * direction(ahead - behind).conj()).imag / (step * _SPANS)


def _pairs(outline: Curve) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Pairs of points by their distance, and by how their edges face each other or are turned."""
    stride = POINTS // _PAIRED
    points = outline[::stride].astype(np.complex64)
    tangents = direction(outline[_AHEAD[0, ::stride]] - outline[_BEHIND[0, ::stride]])
    along = tangents.astype(np.complex64).conj()
    first, second, chords = along[_FIRST], along[_SECOND], points[_SECOND] - points[_FIRST]
    distances, chords = votes(np.abs(chords), 0.1, 2.8, 7) / len(chords), direction(chords)
    ours, theirs = votes(np.stack([(chords * first).imag, -(chords * second).imag]), -1, 1, 4)
    facing = (distances @ (ours[:, None] * theirs).reshape(16, -1).T).reshape(7, 4, 4)
    turns = votes(np.abs(np.angle(first * second.conj())), 0, np.pi, 7)
    return (facing + facing.transpose(0, 2, 1))[:, *_UPPER] / 2, distances @ turns.T


def _rings(curves: Curve) -> Curve:
    """The angular harmonics of what the curves enclose, ring by ring (Green's theorem)."""
    ahead = shifted(curves, 1)
    middles, swept = (curves + ahead).ravel() / 2, np.angle(ahead * curves.conj()).ravel()
    covered = np.minimum(np.maximum(np.abs(middles) / _RING_WIDTH - _RINGS, 0), 1)
    return (covered * swept / (2 * np.pi)) @ np.vander(direction(middles), 9, increasing=True)


def _handedness(heights: NDArray[np.float64], radii: NDArray[np.float64]) -> NDArray[np.float64]:
    """The only features that a mirror changes: it reverses their signs."""
    rises = radii[_AHEAD] - radii[_BEHIND]
    return np.append(heights * rises, heights[:-1] * heights[1:] * rises[1:], axis=0).mean(axis=1)


def _holes(holes: Curve) -> NDArray[np.float64]:
    """How many there are, how large and how far out, and how oval, triangular or square."""
    if not len(holes):
        return np.zeros(13)
    radii = np.sqrt(np.abs(signed_area(holes)) / np.pi)
    # A speck counts for less, so that nothing jumps when it is just too small to be seen.
    weights = np.clip(radii / SMALLEST_HOLE - 1, 0, 1)
    harmonics = np.abs(np.fft.fft(holes)) / holes.shape[1]
    places = votes(harmonics[:, 0], 0, 1.5, 4) @ weights
    sizes = votes(np.log(radii + 1e-9), np.log(0.07), np.log(0.7), 4) @ weights
    forms = radii @ (harmonics[:, 1:4] / harmonics[:, -1:]) / (radii.sum() + 0.1)
    counts = 0.25 * np.log1p([weights.sum(), *places, *sizes])
    return np.concatenate([counts, [np.hypot.reduce(radii) / 2], forms * [0.5, 1, 1.5]])
