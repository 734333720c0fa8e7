"""How much to hold a network back from learning its samples by heart, judged from the samples."""

from typing import NamedTuple

import numpy as np

from keeneye.neural.backpropagation import Array

_JUDGED = 256  # samples
_SATURATING = 0.05  # sigmoid and tanh units need large weights to bend at all
_FEW = 30  # with fewer samples than this, noise cannot be told from detail
_WIDE = 32  # features
_CLUSTERED = 0.4
_ALTERNATING = 1.5


class Restraint(NamedTuple):
    alpha: float = 0.0
    noise: float = 0.0


def judge(
    inputs: Array, targets: Array, weights: int, saturating: bool, classes: bool
) -> Restraint:
    """The less that nearest neighbours and a linear fit explain, the more weights are penalised.

    Wide samples whose neighbours share their class, as pictures do, are also blended with others.
    That would blur a boundary that runs through a crowd, so other data is left alone.
    """
    count, width = inputs.shape
    if count < _FEW:
        return Restraint()
    rows = np.random.default_rng(0).permutation(count)[:_JUDGED]
    by_neighbour, by_line = _unexplained(inputs[rows].astype(float), targets[rows].astype(float))
    if by_neighbour > _ALTERNATING:  # far worse than chance is a pattern, such as parity
        return Restraint()
    freedom = min(1, weights / targets.size) * (_SATURATING if saturating else 1)
    alpha = 3 * min(by_neighbour, by_line, 1) * freedom / (count + _FEW)
    blended = classes and width >= _WIDE and by_neighbour < _CLUSTERED
    return Restraint(alpha, 0.5 * count ** (-1 / width) if blended else 0.0)


def _unexplained(inputs: Array, targets: Array) -> tuple[float, float]:
    """The share of the targets' variance that each method misses, leaving one sample out."""
    targets = targets - targets.mean(axis=0)
    variance = np.square(targets).sum()
    if variance < 1e-12:
        return np.inf, np.inf
    products = inputs @ inputs.T
    distances = products.diagonal() - 2 * products
    np.fill_diagonal(distances, np.inf)
    by_neighbour = np.square(targets - targets[distances.argmin(axis=1)]).sum() / 2
    ridge = 0.1 + 1e-9 * products.trace()
    inverse = np.linalg.inv(products + 1 + ridge * np.eye(len(inputs)))
    by_line = np.square(inverse @ targets / inverse.diagonal()[:, None]).sum()
    return float(by_neighbour / variance), float(by_line / variance)
