"""Kohonen's self-organising map."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from keeneye.compiling import compiled
from keeneye.errors import SettingError
from keeneye.estimators import Saveable, all_or_nothing, check_number, check_samples, check_seed
from keeneye.estimators.nearest import Floats, NearestSearch, Singles, read_only

_STEPS_PER_UNIT = 100
_FINAL_RATE = 0.1  # of the first
_SWEPT = 4  # features in one sweep over the units
_LARGEST = 1e14  # sums of squares of this still fit in single precision
_LIFT = 1.0  # or a weight could creep towards zero, and processors crawl on subnormal numbers
_STEPS_AT_ONCE = 4096  # between chances to interrupt


class KohonenMap(Saveable, TransformerMixin, BaseEstimator, saved_as="kohonen-map"):
    """A `grid` (rows, columns) of prototypes in which neighbours come to resemble each other.

    At each step one sample pulls on its nearest prototype and, by a Gaussian, on those around it in
    the grid. Over `n_steps` (100 a unit by default) the Gaussian's radius shrinks from half the
    grid to `final_radius`, and the `rate` falls to a tenth.
    """

    _axes = {"prototypes_": "rows columns features"}  # noqa: RUF012

    def __init__(
        self,
        grid: tuple[int, int] = (10, 10),
        *,
        n_steps: int | None = None,
        rate: float = 0.5,
        final_radius: float = 0.4,
        random_state: Any = 0,
    ) -> None:
        self.grid = grid
        self.n_steps = n_steps
        self.rate = rate
        self.final_radius = final_radius
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        samples = check_samples(self, X, reset=True)
        random = self._begin(samples)
        return self._train(samples, _shuffled(len(samples), self._planned_steps(), random))

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """One step for each sample, in order. Past `n_steps`, the radius and rate stay final."""
        first = not hasattr(self, "prototypes_")
        samples = check_samples(self, X, reset=first)
        if first:
            self._begin(samples)
        return self._train(samples, [np.arange(len(samples))])

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The number of each sample's nearest unit, counting row by row."""
        return self._nearest(X, 1)[1][:, 0]

    def transform(self, X: ArrayLike) -> Floats:
        """The row and column of each sample's nearest unit."""
        units = self.predict(X)
        return np.stack(np.divmod(units, self.prototypes_.shape[1]), 1).astype(np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array(["row", "column"], object)

    def quantization_error(self, X: ArrayLike) -> float:
        """The mean distance from a sample to its nearest prototype."""
        return float(self._nearest(X, 1)[0].mean())

    def topographic_error(self, X: ArrayLike) -> float:
        """The share of samples whose two nearest units do not touch, even at a corner."""
        units = self._nearest(X, 2)[1]
        places = np.array(np.divmod(units, self.prototypes_.shape[1]))
        return float((np.abs(np.diff(places)).max(0) > 1).mean())

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Minus the quantisation error, so that a grid search can maximise it."""
        return -self.quantization_error(X)

    def u_matrix(self) -> Floats:
        """Each prototype's mean distance to those above, below and beside it."""
        check_is_fitted(self)
        totals, counts = np.zeros((2, *self.prototypes_.shape[:2]))
        for axis, sides in enumerate([np.s_[1:, :-1], (np.s_[:, 1:], np.s_[:, :-1])]):
            gaps = np.linalg.norm(np.diff(self.prototypes_, axis=axis), axis=2)
            for side in sides:
                totals[side] += gaps
                counts[side] += 1
        return totals / counts

    def _nearest(self, X: ArrayLike, count: int) -> tuple[Floats, NDArray[np.intp]]:
        samples = check_samples(self, X)
        return self._search.nearest(samples, count)

    def _begin(self, samples: Floats) -> np.random.RandomState:
        if not isinstance(self.grid, tuple | list) or len(self.grid) != 2:
            raise SettingError(f"grid must be (rows, columns), not {self.grid!r}")
        for side in self.grid:
            check_number("each side of grid", side, 1, whole=True)
        check_number("the number of units in grid", math.prod(self.grid), 2, 1_000_000)
        random = check_seed(self.random_state)
        self.prototypes_ = samples[random.randint(len(samples), size=self.grid)]
        self.n_steps_ = 0
        return random

    def _planned_steps(self) -> int:
        if self.n_steps is None:
            return _STEPS_PER_UNIT * math.prod(self.prototypes_.shape[:2])
        check_number("n_steps", self.n_steps, 1, whole=True)
        return self.n_steps

    def _train(self, samples: Floats, orders: Iterable[NDArray[np.intp]]) -> Self:
        check_number("rate", self.rate, 0, 1, above=True)
        check_number("final_radius", self.final_radius, 0, above=True)
        rows, columns, features = self.prototypes_.shape
        first_radius = max(rows / 2, columns / 2, self.final_radius)
        flat, units = self.prototypes_.reshape(-1, features), rows * columns
        # Single precision is twice as fast. Measured from the middle of the map, and in a unit that
        # suits the largest value, it is precise enough whatever the offset and size of the samples.
        largest = max(samples.max(), -samples.min(), np.abs(flat).max(), 1e-280)
        scale = _LARGEST / largest
        some = np.sort(flat[:: units // 16 + 1], axis=0)
        centre = some[len(some) // 2]
        weights = np.zeros((features + -features % _SWEPT, units), np.float32)
        weights[:features] = ((flat - centre) * scale + _LIFT).T
        for chosen in _in_parts(orders):
            steps = self.n_steps_ + np.arange(1, len(chosen) + 1)
            progress = np.minimum(steps / self._planned_steps(), 1)
            # The radius falls fast at first: order comes early, and accuracy takes the rest.
            radii = first_radius * (self.final_radius / first_radius) ** (1 - (1 - progress) ** 2)
            rates = self.rate * (1 - (1 - _FINAL_RATE) * progress)
            _pull(read_only(samples), centre, scale, chosen, radii, rates, columns, weights)
            self.n_steps_ += len(chosen)
        flat = (weights[:features].T.astype(np.float64, "C") - _LIFT) / scale + centre
        self.prototypes_ = flat.reshape(rows, columns, features)
        self._restore()
        return self

    def _restore(self) -> None:
        self._search = NearestSearch(self.prototypes_.reshape(-1, self.n_features_in_))


def _shuffled(count: int, steps: int, random: np.random.RandomState) -> Iterator[NDArray[np.intp]]:
    """`steps` row numbers in all: pass after pass, each in a new order."""
    passes = _STEPS_AT_ONCE // count + 1
    for done in range(0, steps, passes * count):
        yield np.concatenate([random.permutation(count) for _ in range(passes)])[: steps - done]


def _in_parts(orders: Iterable[NDArray[np.intp]]) -> Iterator[NDArray[np.intp]]:
    for order in orders:
        yield from np.array_split(order, len(order) // _STEPS_AT_ONCE + 1)


@compiled
def _pull(
    samples: Floats,
    centre: Floats,
    scale: float,
    order: NDArray[np.intp],
    radii: Floats,
    rates: Floats,
    columns: int,
    weights: Singles,
) -> None:
    """`weights` has a column a unit, so that loops over units vectorise however few the features.

    One sweep both applies a sample's pull and measures the distances to the next sample.
    """
    features, units = weights.shape
    rows = units // columns
    pull, distances = np.zeros(units, np.float32), np.zeros(units, np.float32)
    targets, values = np.zeros(features, np.float32), np.zeros(features, np.float32)
    bell, across = np.zeros(max(rows, columns)), np.zeros(columns, np.float32)
    bits = distances.view(np.int32)
    for step in range(len(order) + 1):
        coming = order[step if step < len(order) else 0]
        for unit in range(units):
            distances[unit] = 0.0
        for feature in range(samples.shape[1]):
            targets[feature] = values[feature]
            values[feature] = (samples[coming, feature] - centre[feature]) * scale + _LIFT
        for first in range(0, features, _SWEPT):
            block = weights[first : first + _SWEPT]
            target = targets[first], targets[first + 1], targets[first + 2], targets[first + 3]
            value = values[first], values[first + 1], values[first + 2], values[first + 3]
            for unit in range(units):
                strength, total = pull[unit], distances[unit]
                for at in range(_SWEPT):
                    weight = block[at, unit] + strength * (target[at] - block[at, unit])
                    block[at, unit] = weight
                    total += (value[at] - weight) * (value[at] - weight)
                distances[unit] = total
        if step == len(order):
            break
        # Floats of one sign are ordered as their bits are, and the least whole number vectorises.
        least = np.int64(2**63 - 1)
        for unit in range(units):
            least = min(least, np.int64(bits[unit]) << 32 | unit)
        winner_row, winner_column = divmod(least & 0xFFFFFFFF, columns)
        factor = math.exp(-0.5 / (radii[step] * radii[step]))
        height, quickening = 1.0, factor * factor
        for gap in range(len(bell)):  # a Gaussian, by products
            bell[gap] = height if height > 1e-9 else 0.0
            if height > 1e-9:
                height *= factor
                factor *= quickening
        for column in range(columns):
            across[column] = bell[abs(column - winner_column)]
        for row in range(rows):
            strength = np.float32(rates[step] * bell[abs(row - winner_row)])
            for column in range(columns):
                pull[np.uint64(row * columns + column)] = strength * across[column]
