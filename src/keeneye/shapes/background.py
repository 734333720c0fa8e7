"""What a picture would look like without its objects.

Light changes gradually and objects have edges. So the background is a smooth surface, fitted to
the edgeless region that holds most of the border, and to whatever else then lies close to it.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_DEGREE = 6
_STIFFNESS = 2e-7
_MOST_SEEDS = 4


def fit_background(planes: Floats) -> tuple[Floats, Mask]:
    """The surface under a small picture (channels first), and where it is in plain view."""
    _, height, width = planes.shape
    say = _say(height, width)
    across = np.abs(np.diff(planes, axis=2, append=planes[:, :, -1:])).max(axis=0)
    down = np.abs(np.diff(planes, axis=1, append=planes[:, -1:])).max(axis=0)
    step = np.maximum(across, down)
    grain = quantile(step[say > 0], 0.4)
    regions, _ = ndimage.label(step <= 3 + 2.2 * grain)
    votes = np.bincount(regions.ravel(), say.ravel())
    votes[0] = 0
    fits: list[tuple[float, Floats, Mask]] = []
    for seed in np.argsort(-votes)[:_MOST_SEEDS]:
        region = regions == seed
        if fits and (votes[seed] == 0 or any(seen[region].mean() > 0.5 for *_, seen in fits)):
            continue
        surface, seen = _grow(planes, region)
        fits.append((float(say[seen].sum()), surface, seen))
        if fits[-1][0] > 0.5:
            break
    return max(fits, key=lambda fit: fit[0])[1:]


def quantile(values: NDArray[np.floating], share: float) -> float:
    """Without interpolation, at a tenth of the cost of NumPy's on a short array."""
    index = int(share * (values.size - 1))
    return float(np.partition(values, index, axis=None)[index])


def _grow(planes: Floats, seen: Mask) -> tuple[Floats, Mask]:
    basis, penalty = _basis(*seen.shape)
    values = planes.reshape(len(planes), -1)
    for _ in range(4):
        known = basis * seen.ravel()
        weights = np.linalg.solve(known @ basis.T + penalty, known @ values.T)
        surface = (weights.T.astype(np.float32) @ basis).reshape(planes.shape)
        error = np.abs(planes - surface).max(axis=0)
        before, seen = seen, error <= 4 + 3 * quantile(error[seen], 0.5)
        if np.count_nonzero(before != seen) < 0.02 * np.count_nonzero(seen):
            break
    return surface, seen


@lru_cache(maxsize=16)
def _say(height: int, width: int) -> Floats:
    """Each cell's vote on what is background. A closely cropped object seldom fills a corner."""
    say = np.ones((height, width), np.float32)
    say[1:-1, 1:-1] = 0
    say *= 0.6 / say.sum()
    np.add.at(say, ([0, 0, -1, -1], [0, -1, 0, -1]), 0.1)
    return say


@lru_cache(maxsize=16)
def _basis(height: int, width: int) -> tuple[Floats, NDArray[np.float64]]:
    """Products of Legendre polynomials, and a penalty that keeps unseen parts flat."""
    rows, columns = (_legendre(side) for side in (height, width))
    down, across = np.nonzero(np.add.outer(*[np.arange(_DEGREE + 1)] * 2) <= _DEGREE)
    basis = (rows[down, :, None] * columns[across, None, :]).reshape(len(down), -1)
    penalty = np.diag(_STIFFNESS * height * width * (down + across) ** 4.0)
    return basis.astype(np.float32), penalty


def _legendre(length: int) -> NDArray[np.floating]:
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, length), _DEGREE).T
