"""Training samples, and which of them are merged, held out or reported as outliers."""

import math
from typing import NamedTuple

import numpy as np

from keeneye.errors import SettingError
from keeneye.neural.backpropagation import Array
from keeneye.neural.network import Network

_FEW = 128  # this many samples are put in order, and repeats among them merged
_OUTLYING = 5  # times the mean error


class Samples(NamedTuple):
    inputs: Array
    targets: Array
    weights: Array

    def take(self, rows: Array) -> "Samples":
        return Samples(self.inputs[rows], self.targets[rows], self.weights[rows])

    def guessing_cost(self, network: Network) -> float:
        """The cost of answering every sample with the mean target."""
        mean = np.average(self.targets, axis=0, weights=self.weights)
        return float(np.average(network.errors(mean, self.targets), weights=self.weights))


def counted(given: Samples, merge: bool) -> tuple[Samples, Array]:
    """The samples that have weight, and where each given one went (-1 for the others).

    Merging makes a whole-number weight the very same as that many repeats.
    """
    counts = given.weights > 0
    data = given if counts.all() else given.take(counts)
    places = np.where(counts, np.cumsum(counts) - 1, -1)
    if merge and len(data.inputs) <= _FEW:
        table = np.column_stack([data.inputs, data.targets])
        _, first, merged = np.unique(table, return_index=True, return_inverse=True, axis=0)
        places = np.where(counts, merged[places], -1)
        data = data.take(first)._replace(weights=np.bincount(merged, data.weights))
    return data, places


def hold_out(groups: Array, fraction: float, random: np.random.Generator) -> Array:
    """True for that fraction of each group, but never for all of one."""
    held = np.zeros(len(groups), bool)
    for group in np.unique(groups):
        rows = random.permutation(np.flatnonzero(groups == group))
        held[rows[: min(math.ceil(fraction * len(rows)), len(rows) - 1)]] = True
    if not held.any():
        raise SettingError("early_stopping needs more than 1 sample a class, to hold out")
    return held


def outlying(errors: Array, data: Samples, groups: Array, network: Network) -> Array:
    """True for the samples whose errors stand out."""
    mean = np.average(errors, weights=data.weights)
    high = errors > max(_OUTLYING * mean, data.guessing_cost(network))
    # A class that is mostly wrong is hard or rare, not mislabelled.
    return high & (2 * np.bincount(groups, high) < np.bincount(groups))[groups]
