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
        path, cycled = self._settle(self._signs(check_samples(self, row))[0])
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
        cycled = np.zeros(len(states), bool)
        for row, inputs in enumerate(states @ self._weights):
            path, cycled[row] = self._settle(states[row], inputs)
            states[row] = path[-1]
        return states, cycled

    def _settle(self, probe: Floats, inputs: Floats | None = None) -> tuple[list[Floats], bool]:
        """Symmetric weights allow only two endings: a fixed point, or a cycle of two states."""
        path = [probe]
        inputs = self._weights @ probe if inputs is None else inputs
        while (opposed := inputs * path[-1] < -_ZERO).any():
            state = path[-1].copy()
            if self.update == "synchronous":
                state[opposed] *= -1
                if len(path) > 1 and np.array_equal(state, path[-2]):
                    return path, True
                inputs += 2 * state[opposed] @ self._weights[opposed]
            else:
                unit = 0
                while opposed[unit:].any():
                    unit += int(opposed[unit:].argmax())
                    state[unit] *= -1
                    inputs += 2 * state[unit] * self._weights[unit]
                    opposed = inputs * state < -_ZERO
            path.append(state)
        return path, False
