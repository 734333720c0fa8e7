"""What a feed-forward estimator holds, and what it answers. Training is in `feed_forward.py`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import SettingError
from keeneye.estimators import Saveable, check_number, check_samples, check_seed
from keeneye.neural.backpropagation import ACTIVATIONS, Array
from keeneye.neural.descent import History
from keeneye.neural.network import Network
from keeneye.neural.restraint import Restraint
from keeneye.neural.samples import Samples
from keeneye.neural.scaling import Scaling, drawn_in, scaling, summarise, tamed
from keeneye.neural.settings import Settings


class NetworkState(Settings, Saveable, BaseEstimator):
    _classifies = False
    weights_: list[Array]
    kept_: list[Array]
    moments_: list[Array] | None
    input_summary_: Array | None
    target_summary_: Array | None
    n_features_in_: int
    n_equations_: int
    alpha_: float
    noise_: float

    def _targets(self, y: Any, count: int, reset: bool) -> Array:
        """What the output units should give."""
        raise NotImplementedError

    def _output(self) -> tuple[str, bool]:
        """The last layer's activation, and whether the cost is cross-entropy."""
        raise NotImplementedError

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's weights, (inputs, units). They take raw samples: scaling is folded in."""
        return [matrix[:, :-1].T for matrix in self._raw_weights()]

    @property
    def intercepts_(self) -> list[Array]:
        """Each layer's biases, to go with `coefs_`."""
        return [matrix[:, -1] for matrix in self._raw_weights()]

    @property
    def n_weights_(self) -> int:
        """Biases count, and pruned weights do not."""
        return sum(int(mask.sum()) for mask in self.kept_)

    def outputs(self, X: ArrayLike) -> Array:
        """What the output units give, (samples, units)."""
        samples = self._inputs(X, reset=False)
        return Network(self._raw_weights(), [], self.activations_, False).outputs(samples)

    def cost(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean cost of these samples, as in `loss_curve_`."""
        check_is_fitted(self)
        return self._network().cost(*self._scaled(self._given(X, y, None, reset=False)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def _raw_weights(self) -> list[Array]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        weights = [matrix.astype(np.float64) for matrix in self.weights_]
        if self.input_summary_ is not None:
            weights[0] = self._input_scaling().fold(weights[0])
        if self.target_summary_ is not None:
            weights[-1] = self._target_scaling(len(weights[-1])).unfold(weights[-1])
        for matrix in weights:
            matrix.flags.writeable = False  # these are copies: changing them would do nothing
        return weights

    def _inputs(self, X: ArrayLike, reset: bool) -> Array:
        single = getattr(X, "dtype", None) == np.float32
        return check_samples(self, X, reset=reset, dtype=np.float32 if single else np.float64)

    def _given(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None, reset: bool) -> Samples:
        self._check_settings()
        inputs = self._inputs(X, reset)
        targets = self._targets(y, len(inputs), reset)
        if not reset and self._hidden() != [len(matrix) for matrix in self.weights_[:-1]]:
            raise SettingError("hidden_layer_sizes has changed since the last fit: call fit again")
        weights = np.ones(len(inputs)) if sample_weight is None else np.array(sample_weight, float)
        if weights.shape != (len(inputs),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise SettingError(f"sample_weight must be {len(inputs)} finite numbers, none negative")
        if not weights.any():
            raise SettingError("every sample_weight is zero: at least one must be above zero")
        check_number("the largest sample_weight", float(weights.max()), 1e-100, 1e100)
        if not self.scale and max(inputs.max(), -inputs.min(), np.abs(targets).max()) > 1e18:
            raise SettingError("values past 1e18 are too large to train on without scale=True")
        return Samples(inputs, targets, weights)

    def _begin(self, raw: Samples | None) -> None:
        """Forget any earlier fit, and settle the scaling."""
        for name in ("sample_errors_", "outliers_", "restart_errors_", "n_converged_"):
            self.__dict__.pop(name, None)
        self.seed_ = int(check_seed(self.random_state).randint(2**31))
        self.input_summary_ = self.target_summary_ = None
        self.n_equations_ = 0
        self.alpha_, self.noise_ = Restraint()
        if raw and self.scale:
            self._summarise_inputs(raw)
            if self._output()[0] == "identity":
                self.target_summary_ = summarise(raw.targets, raw.weights)
        self.centred_ = self.bias

    def _summarise_inputs(self, raw: Samples) -> None:
        inputs = tamed(raw.inputs, self.input_summary_) if self._classifies else raw.inputs
        self.input_summary_ = summarise(inputs, raw.weights, self.input_summary_)

    def _input_scaling(self) -> Scaling:
        return scaling(self.input_summary_, self.n_features_in_, self.centred_)

    def _target_scaling(self, width: int) -> Scaling:
        return scaling(self.target_summary_, width, self.centred_)

    def _scaled_inputs(self, inputs: Array) -> Array:
        scaled = self._input_scaling().apply(inputs)
        return drawn_in(scaled) if self._classifies and self.input_summary_ is not None else scaled

    def _scaled(self, raw: Samples) -> Samples:
        targets = self._target_scaling(raw.targets.shape[1]).apply(raw.targets)
        return Samples(self._scaled_inputs(raw.inputs), targets, raw.weights)

    def _set_weights(self, coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike]) -> int:
        """Gives the number of output units."""
        self._check_settings()
        matrices = [np.array(each, np.float32, ndmin=2) for each in coefs]
        biases = [np.array(each, np.float32, ndmin=1) for each in intercepts]
        sizes = [len(matrices[0]), *self._hidden(), matrices[-1].shape[1]] if matrices else [0, 0]
        shapes = list(pairwise(sizes))
        if [each.shape for each in matrices + biases] != shapes + [(n,) for _, n in shapes]:
            raise SettingError(f"coefs must have the shapes {shapes}, and each unit an intercept")
        weights = [np.column_stack([w.T, b]) for w, b in zip(matrices, biases, strict=True)]
        if not all(np.isfinite(w).all() and (self.bias or not w[:, -1].any()) for w in weights):
            raise SettingError("weights must be finite, and intercepts zero if bias is off")
        self._begin(None)
        self.n_features_in_ = sizes[0]
        self.__dict__.pop("feature_names_in_", None)
        self._keep(self._assemble(weights), History())
        return int(sizes[-1])

    def _assemble(self, weights: list[Array]) -> Network:
        kept = [np.ones(matrix.shape, bool) for matrix in weights]
        for mask in kept:
            mask[:, -1] = self.bias
        output, cross_entropy = self._output()
        return Network(weights, kept, [*self._hidden_activations(), output], cross_entropy)

    def _network(self) -> Network:
        weights = [np.ascontiguousarray(matrix) for matrix in self.weights_]
        return Network(
            weights, self.kept_, self.activations_, self.cross_entropy_, self.moments_, self.t_
        )

    def _keep(self, network: Network, history: History) -> None:
        self.weights_, self.kept_, self.moments_ = network.weights, network.kept, network.moments
        self.activations_: list[str] = network.activations
        self.cross_entropy_: bool = network.cross_entropy
        self.t_: int = network.steps
        self.loss_curve_: list[float] = history.losses
        self.validation_loss_curve_ = history.held_out_losses
        self.n_iter_: int = len(history.losses)
        self.best_epoch_, self.stopped_by_ = history.best_epoch, history.stopped_by
        self.jostled_ = history.jostled

    def _restore(self) -> None:
        self._check_settings()
        width = self.n_features_in_
        moments = self.moments_ or [
            np.zeros((2, *each.shape), np.float32) for each in self.weights_
        ]
        for matrix, kept, pair, name in zip(
            self.weights_, self.kept_, moments, self.activations_, strict=True
        ):
            if not (
                matrix.shape == kept.shape == (len(matrix), width + 1)
                and pair.shape == (2, *matrix.shape)
                and matrix.dtype == pair.dtype == np.float32
                and kept.dtype == bool
                and name in ACTIVATIONS
            ):
                raise ValueError("its layers do not fit together")
            width = len(matrix)
        if not all(np.isfinite(matrix).all() for matrix in self._raw_weights()):
            raise ValueError("its weights are not finite")
