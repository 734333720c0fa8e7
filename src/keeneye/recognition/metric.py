"""A learnt distance, in which the ways that examples of one class differ count for little."""

from typing import NamedTuple

import numpy as np

from keeneye.recognition.samples import Floats, Indices

_MOST_DAMPED = 128
_MOST_LEADING = 64
_FARTHEST = 1e12


class Metric(NamedTuple):
    """Whitening by the covariance within classes, shrunk towards a sphere if examples are few."""

    centre: Floats
    scale: Floats
    damped: Floats
    """A row for each direction in which classes vary; its squared length is the share removed."""
    leading: Floats
    """A row for each principal axis of what remains: these tell the classes apart."""

    @classmethod
    def learn(cls, vectors: Floats, classes: Indices, standardise: bool) -> "Metric":
        """`standardise` is for features that have units of their own."""
        from keeneye.neural.scaling import tamed  # Slow to import, and not needed to recognise.

        (count, width), sizes = vectors.shape, np.bincount(classes)
        vectors = tamed(vectors) if standardise else vectors
        centre, scale = vectors.mean(axis=0), np.ones(vectors.shape[1])
        if standardise:
            varies = np.ptp(vectors, axis=0) > 0
            scale = np.where(varies, vectors.std(axis=0), np.maximum(np.abs(centre), 1))
        points = (vectors - centre) / scale
        grouped = points[np.argsort(classes, kind="stable")]
        means = np.add.reduceat(grouped, sizes.cumsum() - sizes) / sizes[:, None]
        freedom = max(count - len(sizes), 1)
        residuals = (points - means[classes]) / np.sqrt(freedom)
        variances, axes = _principal(residuals, _MOST_DAMPED)
        usual = max(np.vdot(residuals, residuals), 1e-4 * points.var(axis=0).sum(), 1e-12) / width
        sphere = usual * min(3, 0.2 + 2 * width / freedom)
        removed = 1 - np.sqrt(sphere / (sphere + variances))
        damped = axes * np.sqrt(removed)[:, None]
        metric = cls(centre, scale * np.sqrt(sphere), damped, np.eye(width))
        if width <= _MOST_LEADING:
            return metric
        wanted = max(len(sizes) + 3, min(_MOST_LEADING, count // 10))
        return metric._replace(leading=_principal(metric.place(vectors), wanted)[1])

    def place(self, vectors: Floats) -> Floats:
        """Points whose Euclidean distance is the learnt one."""
        points = ((vectors - self.centre) / self.scale).clip(-_FARTHEST, _FARTHEST)
        return points - (points @ self.damped.T) @ self.damped


def _principal(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """The largest sums of squares and their axes, by way of the smaller Gram matrix."""
    is_wide = len(rows) < rows.shape[1]
    values, axes = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    kept = np.flatnonzero(values > 1e-9 * values[-1])[::-1][:most]
    values, axes = values[kept], axes[:, kept].T
    return values, axes @ rows / np.sqrt(values)[:, None] if is_wide else axes
