"""What the classifier and the regressor share: fitting, going on from a fit, and looking inside."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import SettingError
from keeneye.estimators import Saveable, all_or_nothing, check_number, check_samples
from keeneye.neural.backpropagation import ACTIVATIONS, Array
from keeneye.neural.descent import Descent, DivergenceError, History, Samples, guessing_cost
from keeneye.neural.network import Network
from keeneye.neural.pruning import drop_least_salient
from keeneye.neural.restraint import Restraint, judge
from keeneye.neural.scaling import Scaling, drawn_in, scaling, summarise, tamed
from keeneye.neural.settings import Settings

Augment = Callable[[Array, np.random.Generator], ArrayLike]
Callback = Callable[[Any], object]

_FEW = 128  # this many samples are put in order, and repeats among them merged
_REHEARSED, _GENTLY = 1000, 0.1  # made-up samples, and the share of the rate, in adapting
_MOST_WEIGHTS = 50_000_000  # such a network, with its moments, still fits in a saved file
_OUTLYING = 5  # times the mean error


class Step(NamedTuple):
    """One update, in the network's own terms: after scaling, if `scale` is on."""

    activations: list[Array]  # the inputs, then each layer's outputs; each (samples, units)
    deltas: list[Array]  # for each layer, (samples, units)
    weight_changes: list[Array]  # for each layer, (inputs, units)
    bias_changes: list[Array]
    loss: float  # before the update


class FeedForward(Settings, Saveable, BaseEstimator):
    _classifies = False
    weights_: list[Array]
    kept_: list[Array]
    moments_: list[Array] | None
    input_summary_: Array | None
    target_summary_: Array | None
    n_features_in_: int
    sample_errors_: Array
    outliers_: Array
    alpha_: float
    noise_: float

    def _targets(self, y: Any, count: int, reset: bool) -> Array:
        """What the output units should give."""
        raise NotImplementedError

    def _output(self) -> tuple[str, bool]:
        """The last layer's activation, and whether the cost is cross-entropy."""
        raise NotImplementedError

    def _groups(self, targets: Array) -> Array:
        """A number for each sample; no group may be lost to holding out or dropping samples."""
        return np.zeros(len(targets), np.intp)

    @all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        augment: Augment | None = None,
        callback: Callback | None = None,
    ) -> Self:
        """Train from new weights.

        `augment(samples, generator)` gives varied copies of the raw samples for each epoch.
        `callback(model)` is called after each epoch.
        """
        given = self._given(X, y, sample_weight, reset=True)
        self._fit(given, augment, callback)
        errors, outliers = self.sample_errors_, self.outliers_
        if self.drop_outliers and len(outliers):
            weights = given.weights.copy()
            weights[outliers] = 0
            self._fit(given._replace(weights=weights), augment, callback)
            self.sample_errors_, self.outliers_ = errors, outliers
        return self

    def _fit(self, given: Samples, augment: Augment | None, callback: Callback | None) -> None:
        raw, places = _counted(given, merge=self.shuffle and not augment)
        self._begin(raw)
        random = np.random.default_rng(self.seed_)
        data = everything = self._scaled(raw)
        held = self._held_out(data, random)
        if held.any():
            data, raw = data.take(~held), raw.take(~held)
        held_out = everything.take(held) if held.any() else None
        vary = (lambda: self._varied(raw.inputs, augment, random)) if augment else None
        if self.solver == "adam":
            size = sum((inputs + 1) * units for inputs, units in self._shapes(data))
            saturating = not {"sigmoid", "tanh"}.isdisjoint(self._hidden_activations())
            self.alpha_, self.noise_ = judge(
                data.inputs, data.targets, size, saturating, self._classifies
            )
        self.alpha_, self.noise_ = self._restraint()
        finished: list[Descent] = []
        for attempt in range(self.n_init):
            descent = self._descent(self._new_network(data, random), data, random)
            try:
                descent.run(held_out, vary, self._watcher(descent, callback))
                finished.append(descent)
            except DivergenceError:
                if not finished and attempt == self.n_init - 1:
                    raise
        best = min(finished, key=lambda descent: descent.history.error)
        self._keep(best.network, best.history)
        self.restart_errors_ = np.full(self.n_init, np.inf)
        self.restart_errors_[: len(finished)] = [each.history.error for each in finished]
        self.n_converged_ = sum(each.history.stopped_by != "max_iter" for each in finished)
        self.n_equations_ = data.targets.size
        errors = np.zeros(len(held))
        errors[~held] = best.error_sums / self.n_iter_
        if held_out:
            answers = best.network.outputs(held_out.inputs)
            errors[held] = best.network.errors(answers, held_out.targets)
        outlying = self._outlying(errors, everything)
        self.sample_errors_ = np.where(places >= 0, errors[places], 0).astype(np.float32)
        self.outliers_ = np.flatnonzero(outlying[places] & (places >= 0))

    def _outlying(self, errors: Array, data: Samples) -> Array:
        mean = np.average(errors, weights=data.weights)
        outlying = errors > max(_OUTLYING * mean, guessing_cost(self._network(), data))
        groups = self._groups(data.targets)
        # A class that is mostly wrong is hard or rare, not mislabelled.
        return outlying & (2 * np.bincount(groups, outlying) < np.bincount(groups))[groups]

    def _held_out(self, data: Samples, random: np.random.Generator) -> Array:
        held = np.zeros(len(data.inputs), bool)
        if self.early_stopping:
            groups = self._groups(data.targets)
            for group in np.unique(groups):
                rows = random.permutation(np.flatnonzero(groups == group))
                count = min(math.ceil(self.validation_fraction * len(rows)), len(rows) - 1)
                held[rows[:count]] = True
            if not held.any():
                raise SettingError("early_stopping needs more than 1 sample a class, to hold out")
        return held

    def _varied(self, inputs: Array, augment: Augment, random: np.random.Generator) -> Array:
        varied = np.asarray(augment(inputs.copy(), random))
        if varied.shape != inputs.shape or not np.isfinite(varied).all():
            raise SettingError(f"augment must give finite samples of the shape {inputs.shape}")
        return self._scaled_inputs(varied)

    def _watcher(self, descent: Descent, callback: Callback | None) -> Callable[[], None] | None:
        def watch() -> None:
            self._keep(descent.network.copy(), descent.history)
            assert callback
            callback(self)

        return watch if callback else None

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        network, data, random = self._resume(X, y, sample_weight)
        descent = Descent(
            self, network, data, random, self._batch(len(data.inputs)), 1, self._restraint()
        )
        # A stream has no end to anneal towards, so its rate falls as the steps add up.
        counts = network.steps + np.arange(descent.steps)
        annealed = self.learning_rate != "constant"
        loss = descent.epoch(0.5 / np.sqrt(1 + counts / 500) if annealed else 1.0)
        self._keep(network, History([*self.loss_curve_, loss], best_epoch=self.n_iter_ + 1))
        return self

    @all_or_nothing
    def adapt(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take new samples into a trained network, changing its other answers little."""
        check_is_fitted(self)
        earlier = self.n_equations_
        network, data, random = self._resume(X, y, sample_weight)
        if self.input_summary_ is not None and earlier > data.targets.size:
            # The old samples are gone, so rehearse the present answers to made-up ones.
            spread = np.sqrt(self.input_summary_[2]) * self._input_scaling().gain
            inputs = random.normal(0, spread, (_REHEARSED, len(spread))).astype(np.float32)
            weights = np.full(_REHEARSED, data.weights.sum() / _REHEARSED)
            made_up = Samples(inputs, network.outputs(inputs), weights)
            data = Samples(*map(np.concatenate, zip(data, made_up, strict=True)))
        network.moments = None
        self._keep(network, self._descent(network, data, random).run(pace=_GENTLY))
        return self

    @all_or_nothing
    def prune(self, X: ArrayLike, y: ArrayLike, fraction: float = 0.9, rounds: int = 5) -> Self:
        """Drop the least salient `fraction` of `coefs_`, retraining after each of `rounds`."""
        check_is_fitted(self)
        check_number("fraction", fraction, 0, 0.9999)
        check_number("rounds", rounds, 1, whole=True)
        data = self._scaled(self._given(X, y, None, reset=False))
        network, random = self._network().copy(), np.random.default_rng(self.seed_)
        for done in range(1, rounds + 1):
            drop_least_salient(network, data, 1 - (1 - fraction) ** (done / rounds))
            network.moments = None
            self._keep(network, self._descent(network, data, random).run())
        return self

    @all_or_nothing
    def step(self, X: ArrayLike, y: ArrayLike) -> Step:
        """Make one update from these samples, at the full rate, and show its working."""
        check_is_fitted(self)
        data, network = self._scaled(self._given(X, y, None, reset=False)), self._network().copy()
        count = len(data.inputs)
        descent = Descent(
            self,
            network,
            data,
            np.random.default_rng(0),
            count,
            1,
            self._restraint()._replace(noise=0),
        )
        loss = descent.epoch(1.0)
        changes = [new - old for new, old in zip(network.weights, self.weights_, strict=True)]
        self._keep(network, History([*self.loss_curve_, loss], best_epoch=self.n_iter_ + 1))
        return Step(
            [data.inputs, *(layer.outputs.T for layer in descent.layers)],
            [layer.deltas.T * count for layer in descent.layers],
            [change[:, :-1].T for change in changes],
            [change[:, -1] for change in changes],
            loss,
        )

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
        self.seed_ = self._seed()
        self.input_summary_ = self.target_summary_ = None
        self.n_equations_ = 0
        self.alpha_, self.noise_ = Restraint()
        if raw and self.scale:
            self._summarise_inputs(raw)
            if self._output()[0] == "identity":
                self.target_summary_ = summarise(raw.targets, raw.weights)
        self.centred_ = self.bias

    def _resume(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Network, Samples, np.random.Generator]:
        """A network to train further, or a new one, with the scaling widened for these samples."""
        fresh = not hasattr(self, "weights_")
        raw, _ = _counted(self._given(X, y, sample_weight, reset=fresh), merge=False)
        if fresh:
            self._begin(raw)
            self._keep(self._new_network(raw, np.random.default_rng(self.seed_)), History())
        network = self._network().copy()
        weights = network.weights
        if not fresh and self.input_summary_ is not None:
            old = self._input_scaling()
            self._summarise_inputs(raw)
            weights[0] = self._input_scaling().carry_first(weights[0], old)
        if not fresh and self.target_summary_ is not None:
            old = self._target_scaling(len(weights[-1]))
            self.target_summary_ = summarise(raw.targets, raw.weights, self.target_summary_)
            weights[-1] = self._target_scaling(len(weights[-1])).carry_last(weights[-1], old)
        self.n_equations_ += raw.targets.size
        return network, self._scaled(raw), np.random.default_rng([self.seed_, self.n_iter_])

    def _summarise_inputs(self, raw: Samples) -> None:
        inputs = tamed(raw.inputs, self.input_summary_) if self._classifies else raw.inputs
        self.input_summary_ = summarise(inputs, raw.weights, self.input_summary_)

    def _scaled_inputs(self, inputs: Array) -> Array:
        scaled = self._input_scaling().apply(inputs)
        return drawn_in(scaled) if self._classifies and self.input_summary_ is not None else scaled

    def _input_scaling(self) -> Scaling:
        return scaling(self.input_summary_, self.n_features_in_, self.centred_)

    def _target_scaling(self, width: int) -> Scaling:
        return scaling(self.target_summary_, width, self.centred_)

    def _scaled(self, raw: Samples) -> Samples:
        targets = self._target_scaling(raw.targets.shape[1]).apply(raw.targets)
        return Samples(self._scaled_inputs(raw.inputs), targets, raw.weights)

    def _shapes(self, data: Samples) -> list[tuple[int, int]]:
        shapes = list(pairwise([data.inputs.shape[1], *self._hidden(), data.targets.shape[1]]))
        if sum((inputs + 1) * int(units) for inputs, units in shapes) > _MOST_WEIGHTS:
            raise SettingError(
                f"{shapes[0][0]} features, hidden_layer_sizes={self.hidden_layer_sizes} and "
                f"{shapes[-1][1]} outputs make over {_MOST_WEIGHTS:,} weights"
            )
        return shapes

    def _new_network(self, data: Samples, random: np.random.Generator) -> Network:
        weights = []
        for inputs, units in self._shapes(data):
            if isinstance(self.init, str):
                high = math.sqrt(6 / (inputs + units if self.init == "glorot" else inputs))
                low = -high
            else:
                low, high = self.init
            weights.append(random.uniform(low, high, (units, inputs + 1)).astype(np.float32))
            weights[-1][:, -1] *= self.bias
        return self._assemble(weights)

    def _assemble(self, weights: list[Array]) -> Network:
        kept = [np.ones(matrix.shape, bool) for matrix in weights]
        for mask in kept:
            mask[:, -1] = self.bias
        output, cross_entropy = self._output()
        return Network(weights, kept, [*self._hidden_activations(), output], cross_entropy)

    def _descent(self, network: Network, data: Samples, random: np.random.Generator) -> Descent:
        count = len(data.inputs)
        return Descent(
            self, network, data, random, self._batch(count), self._epochs(count), self._restraint()
        )

    def _restraint(self) -> Restraint:
        return Restraint(
            self.alpha_ if isinstance(self.alpha, str) else self.alpha,
            self.noise_ if isinstance(self.noise, str) else self.noise,
        )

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


def _counted(given: Samples, merge: bool) -> tuple[Samples, Array]:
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
