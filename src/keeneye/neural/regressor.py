"""A feed-forward network that gives numbers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from keeneye.errors import LabelError
from keeneye.estimators import all_or_nothing, check_choice
from keeneye.neural.backpropagation import Array
from keeneye.neural.feed_forward import FeedForward
from keeneye.neural.settings import ELEMENTWISE

_RANGES = {"sigmoid": (0, 1), "tanh": (-1, 1), "relu": (0, 1e18), "identity": (-1e150, 1e150)}


class BackpropRegressor(
    MultiOutputMixin, RegressorMixin, FeedForward, saved_as="backprop-regressor"
):
    """Least squares by backpropagation, for one target or several, of any unit and offset.

    `coefs_` and `intercepts_` apply to raw samples and give raw targets, with `activations_` after
    each layer. docs/neural.md describes the settings.
    """

    @all_or_nothing
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One epoch on these samples."""
        return self._partial_fit(X, y, sample_weight)

    @all_or_nothing
    def set_weights(self, coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike]) -> Self:
        """Become the network with these weights, in place of a fit."""
        self.flat_ = self._set_weights(coefs, intercepts) == 1
        return self

    def predict(self, X: ArrayLike) -> Array:
        outputs = self.outputs(X)
        return outputs[:, 0] if self.flat_ else outputs

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("output_activation", self.output_activation, ("auto", *ELEMENTWISE))

    def _output(self) -> tuple[str, bool]:
        return "identity" if self.output_activation == "auto" else self.output_activation, False

    def _targets(self, y: Any, count: int, reset: bool) -> Array:
        if y is None:
            raise LabelError("a regressor requires y to be passed, but the target y is None")
        if np.ma.is_masked(y):
            raise LabelError("y has masked values: fill them in, or drop those samples")
        given = check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
        )
        if len(given) != count:
            raise LabelError(f"inconsistent numbers of samples and targets: {count}, {len(given)}")
        targets = given.reshape(count, -1)
        if not (usable := np.isfinite(targets).all(axis=1)).all():
            raise LabelError(
                f"y contains NaN or infinity in row {usable.argmin()}: drop that sample"
            )
        if reset:
            self.flat_ = given.ndim == 1
        elif targets.shape[1] != len(self.weights_[-1]):
            raise LabelError(f"y has {targets.shape[1]} columns, not {len(self.weights_[-1])}")
        output = self._output()[0] if reset else self.activations_[-1]
        low, high = _RANGES[output]
        if targets.min() < low or targets.max() > high:
            raise LabelError(f"y must lie from {low:g} to {high:g} for {output} output units")
        return targets
