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
    across, down = (np.abs(np.diff(planes, axis=axis)).max(axis=0) for axis in (2, 1))
    grain = max(
        quantile(np.append(across[[0, -1]], 0), 0.4), quantile(np.append(down[:, [0, -1]], 0), 0.4)
    )
    gentle = 3 + 2.5 * grain + 0.025 * planes.max(axis=0)
    # Cells lie on the even places of this grid, and the links between them on the odd ones.
    links = np.zeros((2 * height - 1, 2 * width - 1), bool)
    links[::2, ::2] = True
    links[::2, 1::2], links[1::2, ::2] = across <= gentle[:, 1:], down <= gentle[1:]
    regions = ndimage.label(links)[0][::2, ::2]
    votes = np.bincount(regions.ravel(), say.ravel())
    fits: list[tuple[float, Floats, Mask, Mask]] = []
    for seed in np.argsort(-votes)[:_MOST_SEEDS]:
        region = regions == seed
        if votes[seed] == 0 or any(seen[region].mean() > 0.5 for _, _, seen, _ in fits):
            continue
        surface, seen = _grow(planes, region)
        fits.append((float(say[seen].sum()), surface, seen, region))
        if fits[-1][0] > 0.5:
            break
    _, surface, seen, region = max(fits, key=lambda fit: fit[0])
    # Spots and streaks of light defy the polynomial. They are followed, unless the region has
    # edges within it, which means that it has leaked into an object.
    inner_edges = np.count_nonzero(
        region[:, 1:] & region[:, :-1] & (across > 2.5 * gentle[:, 1:])
    ) + np.count_nonzero(region[1:] & region[:-1] & (down > 2.5 * gentle[1:]))
    errors = planes - surface
    if inner_edges < 3 and (region & (np.abs(errors).max(axis=0) > 5 + 2 * grain)).sum() > 4:
        seen = region | (seen & (np.abs(errors).max(axis=0) < gentle))
        surface = _fit(planes, seen)
        surface += _spread(planes - surface, seen)
    return surface, seen


def _spread(values: Floats, known: Mask) -> Floats:
    """Smoothed where they are known, and fading away from there."""
    given = np.concatenate([values * known, known[None]])
    near, far = (ndimage.gaussian_filter(given, sigma, axes=(1, 2)) for sigma in (0.8, 3))
    blend = near + 0.02 * far
    return blend[:-1] / (blend[-1] + 1e-4)


def quantile(values: NDArray[np.floating], share: float) -> float:
    """Without interpolation, at a tenth of the cost of NumPy's on a short array."""
    index = int(share * (values.size - 1))
    return float(np.partition(values, index, axis=None)[index])


def _fit(planes: Floats, seen: Mask) -> Floats:
    basis, penalty = _basis(*seen.shape)
    known = basis * seen.ravel()
    # Row by row, or BLAS wakes threads whose spinning slows the other workers severalfold.
    by_row = len(basis), *seen.shape
    normal = known.reshape(by_row).transpose(1, 0, 2) @ basis.reshape(by_row).transpose(1, 2, 0)
    sums = known @ planes.reshape(len(planes), -1).T
    weights = np.linalg.solve(normal.sum(axis=0) + penalty, sums)
    return (weights.T.astype(np.float32) @ basis).reshape(planes.shape)


def _grow(planes: Floats, seen: Mask) -> tuple[Floats, Mask]:
    for _ in range(4):
        surface = _fit(planes, seen)
        error = np.abs(planes - surface).max(axis=0)
        before, seen = seen, error <= 4 + 3 * quantile(error[seen], 0.4)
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
