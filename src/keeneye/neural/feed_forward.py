"""The ways to train a classifier or a regressor: from new weights, or on from those it has."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import SettingError
from keeneye.estimators import all_or_nothing, check_number
from keeneye.neural.backpropagation import Array
from keeneye.neural.descent import Descent, DivergenceError, History
from keeneye.neural.network import Network
from keeneye.neural.pruning import drop_least_salient
from keeneye.neural.restraint import Restraint, judge
from keeneye.neural.samples import Samples, counted, hold_out, outlying
from keeneye.neural.scaling import summarise
from keeneye.neural.state import NetworkState

Augment = Callable[[Array, np.random.Generator], ArrayLike]
Callback = Callable[[Any], object]

_REHEARSED, _GENTLY = 1000, 0.1  # made-up samples, and the share of the rate, in adapting
_MOST_WEIGHTS = 50_000_000  # such a network, with its moments, still fits in a saved file


class Step(NamedTuple):
    """One update, in the network's own terms: after scaling, if `scale` is on."""

    activations: list[Array]  # the inputs, then each layer's outputs; each (samples, units)
    deltas: list[Array]  # for each layer, (samples, units)
    weight_changes: list[Array]  # for each layer, (inputs, units)
    bias_changes: list[Array]
    loss: float  # before the update


class FeedForward(NetworkState):
    sample_errors_: Array
    outliers_: Array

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
        raw, places = counted(given, merge=self.shuffle and not augment)
        self._begin(raw)
        random = np.random.default_rng(self.seed_)
        data = everything = self._scaled(raw)
        groups, held, held_out = self._groups(data.targets), np.zeros(len(data.inputs), bool), None
        if self.early_stopping:
            held = hold_out(groups, self.validation_fraction, random)
            data, raw, held_out = data.take(~held), raw.take(~held), data.take(held)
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
        high = outlying(errors, everything, groups, best.network)
        self.sample_errors_ = np.where(places >= 0, errors[places], 0).astype(np.float32)
        self.outliers_ = np.flatnonzero(high[places] & (places >= 0))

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
        restraint = self._restraint()._replace(noise=0)
        descent = Descent(self, network, data, np.random.default_rng(0), count, 1, restraint)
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

    def _resume(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Network, Samples, np.random.Generator]:
        """A network to train further, or a new one, with the scaling widened for these samples."""
        fresh = not hasattr(self, "weights_")
        raw, _ = counted(self._given(X, y, sample_weight, reset=fresh), merge=False)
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
