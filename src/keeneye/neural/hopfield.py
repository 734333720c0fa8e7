"""Hopfield's associative memory."""

import warnings
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from keeneye.errors import SettingError
from keeneye.estimators import Saveable, all_or_nothing, check_choice, check_samples
from keeneye.estimators.binary import check_bits

Floats = NDArray[np.float64]

MAX_UNITS = 10_000
_ZERO = 1e-9  # an input this small is rounding error


class Recall(NamedTuple):
    """The path from a probe to where it ends."""

    states: Floats  # the probe, then the state after each sweep that changed it
    energies: Floats  # of those states
    cycled: bool  # the last two states alternate for ever
    pattern: int  # the stored pattern that it settled on, or -1


class HopfieldMemory(
    Saveable, OneToOneFeatureMixin, TransformerMixin, BaseEstimator, saved_as="hopfield-memory"
):
    """Stores rows of bits (0 and 1, or -1 and 1), and restores them from damaged copies.

    `rule` is "projection", which keeps even similar patterns apart, or "hebbian". `update` is
    "asynchronous" (unit by unit, in order) or "synchronous". Values above `threshold` count as 1;
    without it, anything but bits is refused.
    """

    _axes = {"patterns_": "patterns features"}  # noqa: RUF012
    patterns_: Floats  # of -1 and 1

    def __init__(
        self,
        rule: str = "projection",
        *,
        update: str = "asynchronous",
        threshold: float | None = None,
    ) -> None:
        self.rule = rule
        self.update = update
        self.threshold = threshold

    @all_or_nothing
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        samples = check_samples(self, X, reset=True)
        self.patterns_ = self._signs(samples)
        self.off_value_ = -1.0 if self.threshold is None and samples.min() < 0 else 0.0
        self._restore()
        return self

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """Store more patterns."""
        if not hasattr(self, "patterns_"):
            return self.fit(X)
        self.patterns_ = np.vstack([self.patterns_, self._signs(check_samples(self, X))])
        self._restore()
        return self

    @property
    def weights_(self) -> Floats:
        """Symmetric, with a zero diagonal."""
        return self._weights

    @property
    def stable_(self) -> NDArray[np.bool_]:
        """Whether each stored pattern is a fixed point."""
        return (self.patterns_ @ self._weights * self.patterns_ > -_ZERO).all(1)

    def energy(self, X: ArrayLike) -> Floats:
        return self._energy(self._signs(check_samples(self, X)))

    def recall(self, probe: ArrayLike) -> Recall:
        """Follow one probe, which may have the shape of a picture."""
        row = probe if np.shape(probe)[:-1] == (1,) else np.reshape(probe, (1, -1))
        start = self._signs(check_samples(self, row))
        path = [start[0].copy()]
        cycled = bool(self._settle(start, path)[0])
        states = np.array(path)
        pattern = -1 if cycled else int(self._identify(states[-1:])[0])
        return Recall(np.maximum(states, self.off_value_), self._energy(states), cycled, pattern)

    def transform(self, X: ArrayLike) -> Floats:
        """Where each row ends, as -1 and 1 if the patterns were given so, or else as 0 and 1."""
        ends, cycled = self._settle_all(X)
        if cycled.any():
            rows = np.flatnonzero(cycled)
            message = f"{len(rows)} rows, first row {rows[0]}, cycle between two states"
            warnings.warn(f'{message}; use update="asynchronous"', ConvergenceWarning, 2)
        return np.maximum(ends, self.off_value_)

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The stored pattern that each row settles on, or -1 for a cycle or any other state."""
        ends, cycled = self._settle_all(X)
        return np.where(cycled, -1, self._identify(ends))

    def _signs(self, samples: Floats) -> Floats:
        return np.where(check_bits(samples, self.threshold), 1.0, -1.0)

    def _restore(self) -> None:
        check_choice("rule", self.rule, ("projection", "hebbian"))
        check_choice("update", self.update, ("asynchronous", "synchronous"))
        units = self.n_features_in_
        if units > MAX_UNITS:
            raise SettingError(f"patterns may have {MAX_UNITS:,} bits, not {units:,}: shrink them")
        if self.rule == "hebbian":
            basis = self.patterns_ / np.sqrt(units)
        else:
            _, strengths, directions = np.linalg.svd(self.patterns_, full_matrices=False)
            basis = directions[strengths > 1e-10 * strengths[0]]
        self._weights = basis.T @ basis
        np.fill_diagonal(self._weights, 0)

    def _energy(self, states: Floats) -> Floats:
        return -0.5 * (states @ self._weights * states).sum(1)

    def _identify(self, states: Floats) -> NDArray[np.intp]:
        same = states @ self.patterns_.T == self.n_features_in_
        return np.where(same.any(1), same.argmax(1), -1)

    def _settle_all(self, X: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
        states = self._signs(check_samples(self, X))
        return states, self._settle(states)

    def _settle(self, states: Floats, path: list[Floats] | None = None) -> NDArray[np.bool_]:
        """Sweep the rows in place, adding the first one's new states to `path`. Tells which cycle.

        Symmetric weights allow only two endings: a fixed point, or a cycle of two states.
        """
        cycled = np.zeros(len(states), bool)
        rows, earlier = np.arange(len(states)), np.zeros_like(states)
        while True:
            now = states[rows]
            swept = self._sweep(now)
            moved = (swept != now).any(1)
            cycled[rows] = moved & (swept == earlier).all(1)
            going = moved & ~cycled[rows]
            if not going.any():
                return cycled
            rows, earlier = rows[going], now[going]
            states[rows] = swept[going]
            if path is not None:
                path.append(states[0].copy())

    def _sweep(self, states: Floats) -> Floats:
        inputs = states @ self._weights
        if self.update == "synchronous":
            return np.where(inputs * states < -_ZERO, -states, states)
        # All rows go through the units together; few rows can afford to look far ahead.
        states, unit, ahead = states.copy(), 0, 1 + 1024 // len(states)
        while unit < states.shape[1]:
            opposed = inputs[:, unit : unit + ahead] * states[:, unit : unit + ahead] < -_ZERO
            skipped = opposed.any(0).argmax()
            (flips,) = opposed[:, skipped].nonzero()
            unit += int(skipped)
            states[flips, unit] *= -1
            inputs[flips] += 2 * states[flips, unit, None] * self._weights[unit]
            unit += 1 if len(flips) else ahead
        return states
