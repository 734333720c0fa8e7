"""Gaussian densities from means and covariances, singular ones included.

Nothing here depends on the units of a feature.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from keeneye.errors import SettingError

Floats = NDArray[np.float64]

_SINGULAR = 1e-11  # the least share of a feature's variance that the others must leave unexplained
_AUTO_SHRINKAGE = 0.4
_POOLED_WEIGHT = 2  # in samples


class Densities:
    """Log likelihoods over the features in `kept`. A class that is not `seen` has none."""

    def __init__(
        self,
        means: Floats,
        whiteners: list[Floats],
        kept: NDArray[np.intp],
        seen: NDArray[np.bool_],
        shrinkage: float,
    ) -> None:
        self.shrinkage = shrinkage
        self._means, self._whiteners, self._kept = means[:, kept], whiteners, kept
        self._offsets = np.where(seen, 0.0, -np.inf)
        if len(whiteners) == 1:
            centre = self._means[seen].mean(0)
            white = (self._means - centre) @ whiteners[0].T * seen[:, None]
            self._weights = np.zeros_like(means)
            self._weights[:, kept] = white @ whiteners[0]
            self._offsets -= (white**2).sum(1) / 2 + self._weights[:, kept] @ centre
        else:
            self._offsets += [np.log(whitener.diagonal()).sum() for whitener in whiteners]

    def log_likelihoods(self, samples: Floats) -> Floats:
        """Of shape (classes, samples), up to a term that the classes share."""
        if len(self._whiteners) == 1:
            scores = self._weights @ samples.T
        else:
            scores = np.empty((len(self._means), len(samples)))
            step = max(256, 32_768 // len(self._kept))  # what stays in the cache
            for start in range(0, len(samples), step):
                block = np.ascontiguousarray(samples[start : start + step].T[self._kept])
                for mean, whitener, row in zip(self._means, self._whiteners, scores, strict=True):
                    gaps = (block - mean[:, None]).T
                    white = blas.dtrmm(1.0, whitener, gaps, 1, 1, 1, overwrite_b=True).T
                    np.einsum("ij,ij->j", white, white, out=row[start : start + step])
            scores *= -0.5
        scores += self._offsets[:, None]
        return scores


def whitening(covariance: Floats) -> Floats | None:
    """The inverse of the lower Cholesky factor, or None for a singular covariance."""
    if not covariance.size:
        return covariance
    factor, failed = lapack.dpotrf(covariance.T, lower=True)
    if failed:
        return None
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    inflation = np.einsum("ij,ij->j", inverse, inverse) * covariance.diagonal()
    return inverse if inflation.max() < 1 / _SINGULAR else None


def estimate_densities(
    classes: NDArray[Any],
    counts: NDArray[np.intp],
    means: Floats,
    covariances: Floats,
    ranges: Floats,
    shrinkage: float | str,
) -> Densities:
    """`covariances` holds one matrix for each class, or one for all. Known ones have no counts."""
    features = means.shape[1]
    kept, seen = np.arange(features), (counts > 0) | (not counts.any())
    if not counts.any():
        return Densities(means, _whiten_all(covariances, kept), kept, seen, 0.0)

    freedom = np.maximum(counts - 1, 0)
    if len(covariances) == 1:
        freedom = freedom.sum(keepdims=True)
    pooled = np.tensordot(freedom / max(freedom.sum(), 1), covariances, 1)
    gaps = means[seen] - means[seen][0]
    gaps -= gaps.mean(0)
    total = pooled + gaps.T @ gaps / len(gaps)
    kept = np.flatnonzero(ranges)
    if (tiny := kept[ranges[kept] < 1e-140]).size:
        raise SettingError(f"column {tiny[0]} of X is so small that it underflows: scale it up")
    if not len(kept):
        return Densities(means, [np.empty((0, 0))], kept, seen, 0.0)
    if len(covariances) > 1 and not seen.all():
        covariances = np.where(seen[:, None, None], covariances, pooled)

    # Barely enough samples give a covariance that can be inverted, but is mostly noise.
    scarce = len(kept) > 4 and freedom[freedom > 0].min(initial=counts.sum()) < 3 * len(kept)
    if shrinkage == 0 or (shrinkage == "auto" and not scarce):
        whiteners = _whiten_all(covariances, kept)
        independent = kept
        if len(whiteners) < len(covariances) and freedom.sum() > len(kept):
            # A feature that follows from the others in every class tells nothing new.
            independent = kept[_independent(_part(total, kept))]
            if len(independent) < len(kept):
                whiteners = _whiten_all(covariances, independent)
        if len(whiteners) == len(covariances):
            return Densities(means, whiteners, independent, seen, 0.0)
    amount = _AUTO_SHRINKAGE if isinstance(shrinkage, str) else shrinkage
    if amount:
        # Every feature gets the same share of its range. By its own variance, a feature that is
        # seldom anything but zero, such as a pixel at the edge, would count for far too much.
        share = np.mean(pooled.diagonal()[kept] / ranges[kept] ** 2)
        variances = share * ranges**2 + 0.02 * total.diagonal()
        whiteners = _whiten_all(_shrunk(covariances, freedom, pooled, variances, amount), kept)
    if len(whiteners) < len(covariances):
        index = len(whiteners)
        owner = f"class {classes.tolist()[index]!r}" if len(covariances) > 1 else "the classes"
        count = counts[index] if len(covariances) > 1 else counts.sum()
        raise SettingError(
            f"the covariance of {owner} is singular ({count} samples, {features} features): there "
            "are too few samples, or within a class a feature is constant or follows from others. "
            'Use shrinkage="auto"'
        )
    return Densities(means, whiteners, kept, seen, amount)


def _part(matrix: Floats, kept: NDArray[np.intp]) -> Floats:
    return matrix if len(kept) == len(matrix) else matrix[kept][:, kept]


def _whiten_all(covariances: Floats, kept: NDArray[np.intp]) -> list[Floats]:
    """Stops short at the first singular covariance."""
    whiteners = []
    for covariance in covariances:
        if (whitener := whitening(_part(covariance, kept))) is None:
            break
        whiteners.append(whitener)
    return whiteners


def _independent(covariance: Floats) -> NDArray[np.intp]:
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / deviations / deviations[:, None]
    _, pivots, rank, _ = lapack.dpstrf(correlation, tol=_SINGULAR)
    return np.sort(pivots[:rank] - 1)


def _shrunk(
    covariances: Floats, freedom: NDArray[np.intp], pooled: Floats, variances: Floats, amount: float
) -> Floats:
    """A small class leans on the pooled covariance, and all lean on diagonal `variances`."""
    own = (freedom / (freedom + _POOLED_WEIGHT))[:, None, None]
    shrunk = covariances * ((1 - amount) * own)
    shrunk += pooled * ((1 - amount) * (1 - own))
    diagonal = np.arange(len(pooled))
    shrunk[:, diagonal, diagonal] += amount * variances
    return shrunk
