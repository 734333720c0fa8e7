"""The settings that feed-forward networks share, their checks, and what "auto" stands for."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from keeneye.errors import SettingError
from keeneye.estimators import check_choice, check_number

ELEMENTWISE = ("relu", "sigmoid", "tanh", "identity")
_BATCH, _LARGEST_BATCH, _STEPS_AN_EPOCH = 128, 1024, 400
_EPOCHS, _FEWEST_STEPS = 20, 600


@dataclass(eq=False, repr=False)
class Settings:
    """docs/neural.md describes each."""

    hidden_layer_sizes: int | Sequence[int] = (100,)
    _: KW_ONLY
    activation: str | Sequence[str] = "relu"
    output_activation: str = "auto"
    bias: bool = True
    scale: bool = True
    init: str | tuple[float, float] = "glorot"
    n_init: int = 1
    solver: str = "adam"
    batch_size: int | str = "auto"
    learning_rate: str = "annealed"
    learning_rate_init: float | Sequence[float] | str = "auto"
    momentum: float = 0.9
    alpha: float | str = "auto"
    noise: float | str = "auto"
    max_iter: int | str = "auto"
    tol: float = 1e-5
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    jostle: float = 0.0
    drop_outliers: bool = False
    shuffle: bool = True
    random_state: Any = None

    def _check_settings(self) -> None:
        for size in self._hidden():
            check_number("each of hidden_layer_sizes", size, 1, whole=True)
        for name in _each("activation", self.activation, len(self._hidden()), "hidden layer"):
            check_choice("activation", name, ELEMENTWISE)
        check_choice("solver", self.solver, ("adam", "sgd"))
        check_choice("learning_rate", self.learning_rate, ("annealed", "constant", "adaptive"))
        check_number("n_init", self.n_init, 1, whole=True)
        check_number("n_iter_no_change", self.n_iter_no_change, 1, whole=True)
        check_number("momentum", self.momentum, 0, 0.9999)
        check_number("tol", self.tol, 0)
        check_number("jostle", self.jostle, 0)
        check_number("validation_fraction", self.validation_fraction, 0, 0.9, above=True)
        _check_auto("batch_size", self.batch_size, 1, ("auto", "full"), whole=True)
        _check_auto("max_iter", self.max_iter, 1, whole=True)
        _check_auto("alpha", self.alpha, 0)
        _check_auto("noise", self.noise, 0)
        for rate in self._given_rates():
            _check_auto("learning_rate_init", rate, 0)
        for name in ("bias", "scale", "early_stopping", "drop_outliers", "shuffle"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise SettingError(f"{name} must be True or False, not {value!r}")
        if isinstance(self.init, str):
            check_choice("init", self.init, ("glorot", "he"))
        elif np.shape(self.init) != (2,):
            raise SettingError(f"init must be 'glorot', 'he' or (low, high), not {self.init!r}")
        else:
            check_number("the start of init", self.init[0], -math.inf)
            check_number("the end of init", self.init[1], self.init[0], above=True)

    def _hidden(self) -> list[Any]:
        sizes: list[Any] = np.array(self.hidden_layer_sizes, object, ndmin=1).tolist()
        return [] if sizes == [0] else sizes

    def _hidden_activations(self) -> list[str]:
        return _each("activation", self.activation, len(self._hidden()), "hidden layer")

    def _given_rates(self) -> list[Any]:
        return _each("learning_rate_init", self.learning_rate_init, len(self._hidden()) + 1)

    def _batch(self, count: int) -> int:
        if not isinstance(self.batch_size, str):
            return min(int(self.batch_size), count)
        usual = min(max(_BATCH, count // _STEPS_AN_EPOCH), _LARGEST_BATCH)
        return count if self.batch_size == "full" else min(usual, count)

    def _epochs(self, count: int) -> int:
        if not isinstance(self.max_iter, str):
            return int(self.max_iter)
        batch = self._batch(count)
        steps = _FEWEST_STEPS * math.sqrt(max(1, min(count, _BATCH) / batch))
        return max(_EPOCHS, int(steps) // math.ceil(count / batch))

    def _rates(self, weights: Sequence[Any], batch: float, bounded: bool) -> list[float]:
        """Smaller batches are noisier, and wider layers add up more changes: both go slower.

        Plain descent must go slower still if the output errors are not `bounded`.
        """
        rates = []
        for given, matrix in zip(self._given_rates(), weights, strict=True):
            width = matrix.shape[1]
            if self.solver == "adam":
                usual = 0.15 / math.sqrt(width)
            else:
                usual = (1 - self.momentum) * min(
                    3 / math.sqrt(width), 1 if bounded else 8 / width, 1
                )
            usual *= math.sqrt(min(batch / _BATCH, 1))
            rates.append(usual if isinstance(given, str) else given)
        return rates


def _each(name: str, value: Any, count: int, what: str = "layer") -> list[Any]:
    if np.array(value, object).ndim == 0:
        return [value] * count
    if len(value) != count:
        raise SettingError(f"{name} needs one value, or one for each {what} ({count}): {value!r}")
    return list(value)


def _check_auto(
    name: str, value: Any, low: float, words: Sequence[str] = ("auto",), whole: bool = False
) -> None:
    if not isinstance(value, str):
        check_number(name, value, low, whole=whole)
    elif value not in words:
        raise SettingError(f"{name} must be a number or {' or '.join(map(repr, words))}: {value!r}")
