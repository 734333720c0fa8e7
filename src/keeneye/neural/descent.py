"""Training, epoch by epoch: rates, stopping, jostling, and telling when it has gone wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from keeneye.errors import SettingError
from keeneye.neural import backpropagation
from keeneye.neural.backpropagation import SQUARE_MEMORY, Array, Layer, Rule, stack
from keeneye.neural.network import BLOCK, Network
from keeneye.neural.restraint import Restraint
from keeneye.neural.samples import Samples
from keeneye.neural.settings import Settings

_WORTH_COMPILING = 1000  # online steps
_WARM_UP = 0.05  # the share of an annealed run in which the rate rises
_PROGRESS = 0.99  # an error must fall to this share of its best, or it is on a plateau
_FAIR_INPUT = 30  # the largest value of a set should lie within this factor of 1
_SATURATING_WEIGHT, _RUNAWAY_WEIGHT = 30, 1e8


class DivergenceError(SettingError):
    """Training ran away from the answer."""


@dataclass
class History:
    losses: list[float] = field(default_factory=list)
    held_out_losses: list[float] = field(default_factory=list)
    jostled: list[int] = field(default_factory=list)
    best_epoch: int = 0
    stopped_by: str = "max_iter"

    @property
    def error(self) -> float:
        return (self.held_out_losses or self.losses)[self.best_epoch - 1]


class Descent:
    """Trains `network` in place. Divergence is caught here, so NumPy's warnings are held back."""

    def __init__(
        self,
        settings: Settings,
        network: Network,
        data: Samples,
        random: np.random.Generator,
        batch: int,
        epochs: int,
        restraint: Restraint,
    ) -> None:
        self.settings, self.network, self.data, self.random = settings, network, data, random
        self.batch, self.epochs = batch, epochs
        self.steps = math.ceil(len(data.inputs) / batch)
        self.history = History()
        self.mean = data.inputs.mean(axis=0)
        self.error_sums = np.zeros(len(data.inputs))
        self.layers = self._layers()
        self.rule = Rule(
            network.cross_entropy,
            settings.solver == "adam",
            np.float32(settings.momentum),
            np.float32(restraint.alpha),
        )
        self.noise = np.float32(restraint.noise)
        self.train_steps: Callable[..., None] = backpropagation.train_steps
        if batch == 1 and self.steps * epochs >= _WORTH_COMPILING:
            from keeneye.neural import online

            self.train_steps = online.train_steps

    def _layers(self) -> list[Layer]:
        network = self.network
        if network.moments is None:
            network.moments = [np.zeros((2, *each.shape), each.dtype) for each in network.weights]
            network.steps = 0
        # One batch met again and again has no noise, however small it is.
        batch = math.inf if self.steps == 1 < self.epochs else self.batch
        bounded = network.activations[-1] not in ("identity", "relu")
        return [
            layer._replace(kept=kept, velocity=moments[0], square=moments[1], rate=np.float32(rate))
            for layer, kept, moments, rate in zip(
                stack(network.weights, network.activations, self.batch),
                network.kept,
                network.moments,
                self.settings._rates(network.weights, batch, bounded),
                strict=True,
            )
        ]

    @np.errstate(all="ignore")
    def epoch(self, paces: Array | float, inputs: Array | None = None) -> float:
        """Each sample once, or its stand-in in `inputs`. Gives their mean cost, as each was met."""
        inputs = self.data.inputs if inputs is None else inputs
        _, targets, weights = self.data
        count, shuffled = len(inputs), self.settings.shuffle and self.steps > 1
        # The last batch is filled up with samples that have no share in it.
        order = self.random.permutation(count) if shuffled else np.arange(count)
        rows = np.zeros((self.steps, self.batch), np.intp)
        shares = np.zeros(rows.shape, inputs.dtype)
        rows.ravel()[:count] = order
        shares.ravel()[:count] = weights[order] * (count / self.batch / weights.sum())
        paces = self._corrected(paces)
        answers = np.empty((*rows.shape, targets.shape[1]), inputs.dtype)
        stride = max(1, BLOCK // self.batch)
        for start in range(0, self.steps, stride):
            part = slice(start, start + stride)
            given = self._blended(inputs, rows[part]), targets.take(rows[part], 0), shares[part]
            self.train_steps(self.layers, self.rule, *given, paces[part], answers[part])
        errors = self.network.errors(answers.reshape(shares.size, -1)[:count], targets[order])
        self.error_sums[order] += errors
        loss = float(errors @ weights[order] / weights.sum())
        self.history.losses.append(loss)
        bounded = all(np.abs(each).max() < _RUNAWAY_WEIGHT for each in self.network.weights)
        if not (bounded and math.isfinite(loss)):
            raise self._divergence("the weights grew without bound")
        return loss

    def _blended(self, inputs: Array, rows: Array) -> Array:
        """Noise made of other samples varies just as the data does, whatever its features mean."""
        taken = inputs.take(rows, 0)
        if self.noise:
            others = self.data.inputs.take(self.random.integers(len(inputs), size=rows.shape), 0)
            others -= self.mean
            others *= self.noise
            taken += others
        return taken

    def _corrected(self, paces: Array | float) -> Array:
        counts = self.network.steps + 1.0 + np.arange(self.steps)
        self.network.steps += self.steps
        if self.rule.adam:
            paces = paces * np.sqrt(1 - SQUARE_MEMORY**counts) / (1 - self.rule.momentum**counts)
        return np.full(self.steps, paces, np.float32)

    @np.errstate(all="ignore")
    def run(
        self,
        held_out: Samples | None = None,
        vary: Callable[[], Array] | None = None,
        watch: Callable[[], None] | None = None,
        pace: float = 1.0,
    ) -> History:
        """All the epochs. `vary` gives each one's inputs, and `watch` is called after each."""
        settings, network, history = self.settings, self.network, self.history
        probe = self.data.take(
            np.arange(0, len(self.error_sums), 1 + self.steps * self.batch // BLOCK)
        )
        at_first = network.cost(*probe)
        best, best_weights = math.inf, None
        mark, waited, boldness = math.inf, 0, 1.0
        for epoch in range(1, self.epochs + 1):
            paces = self._annealed(epoch) if settings.learning_rate == "annealed" else boldness
            error = loss = self.epoch(pace * paces, vary() if vary else None)
            if settings.learning_rate == "adaptive" and epoch > 1:
                boldness *= 1.05 if loss < history.losses[-2] else 0.7
            if held_out:
                error = network.cost(*held_out)
                history.held_out_losses.append(error)
            if not (held_out or settings.jostle):
                history.best_epoch = epoch
            elif error < best or best_weights is None:
                best, history.best_epoch = error, epoch
                best_weights = [matrix.copy() for matrix in network.weights]
            mark, waited = (error, 0) if error < mark * _PROGRESS else (mark, waited + 1)
            if watch:
                watch()
            if loss < settings.tol:
                history.stopped_by = "tol"
                break
            if held_out and epoch - history.best_epoch >= settings.n_iter_no_change:
                history.stopped_by = "early_stopping"
                break
            if settings.jostle and waited >= settings.n_iter_no_change and epoch < self.epochs:
                self._jostle(epoch)
                mark, waited, boldness = math.inf, 0, 1.0
        network.weights, network.moments = best_weights or network.weights, None
        self._check_outcome(at_first, probe)
        return history

    def _annealed(self, epoch: int) -> Array:
        """A short rise, then a straight fall to nothing."""
        done = (epoch - 1 + (np.arange(self.steps) + 0.5) / self.steps) / self.epochs
        return np.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

    def _jostle(self, epoch: int) -> None:
        self.history.jostled.append(epoch)
        for matrix, kept in zip(self.network.weights, self.network.kept, strict=True):
            matrix += self.random.normal(0, self.settings.jostle, matrix.shape) * kept

    def _check_outcome(self, at_first: float, probe: Samples) -> None:
        """Too high a rate can also leave finite weights, with every unit dead or saturated."""
        network = self.network
        at_last, guessing = network.cost(*probe), probe.guessing_cost(network)
        if not guessing or at_last < 0.95 * guessing:
            return
        outputs = network.outputs(probe.inputs)
        if (
            at_last > 1.5 * max(at_first, guessing)
            or max(self.history.losses) > 3 * max(at_first, guessing)
            or max(np.abs(each).max() for each in network.weights) > _SATURATING_WEIGHT
            or (network.activations[-1] == "sigmoid" and (outputs * (1 - outputs)).max() < 1e-6)
        ):
            raise self._divergence("it overshot, and ended no better than a constant answer")
        size = float(np.abs(probe.inputs).max())
        if size and not (self.settings.scale or 1 / _FAIR_INPUT < size < _FAIR_INPUT):
            raise DivergenceError(
                "training ended no better than a constant answer, on unscaled features whose "
                f"largest value is {size:.3g}: set scale=True"
            )

    def _divergence(self, sign: str) -> DivergenceError:
        rate = max(layer.rate for layer in self.layers)
        remedy = "" if self.settings.scale else ", or set scale=True"
        return DivergenceError(
            f"training diverged by epoch {len(self.history.losses)}: {sign}. "
            f"Lower learning_rate_init from {rate:.3g}{remedy}"
        )
