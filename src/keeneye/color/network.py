"""A trained three-layer network as two arrays, which NumPy alone can run."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.color.spaces import Floats

_BLOCK = 4096  # samples at a time, so that the hidden layer stays in the cache


class Network(NamedTuple):
    """Inputs, one layer of tanh units, and a logit. Each array ends with its biases."""

    hidden: Floats
    output: Floats

    @classmethod
    def train(
        cls, samples: NDArray[Any], wanted: NDArray[np.bool_], units: int, **settings: Any
    ) -> Self:
        """`settings` go to `BackpropClassifier`."""
        from keeneye.neural import BackpropClassifier

        fitted = BackpropClassifier(
            hidden_layer_sizes=(units,), activation="tanh", random_state=0, **settings
        ).fit(samples, wanted)
        hidden, output = map(np.vstack, zip(fitted.coefs_, fitted.intercepts_, strict=True))
        return cls(hidden.astype(np.float32), (output[:, 1] - output[:, 0]).astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> Self:
        return cls(*(arrays[f"{name}_{field}"].astype(np.float32) for field in cls._fields))

    def to_arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}_{field}": array for field, array in self._asdict().items()}

    def logits(self, samples: Floats) -> Floats:
        found = np.empty(len(samples), np.float32)
        for start in range(0, len(samples), _BLOCK):
            rows = slice(start, start + _BLOCK)
            units = np.tanh(samples[rows] @ self.hidden[:-1] + self.hidden[-1])
            found[rows] = units @ self.output[:-1] + self.output[-1]
        return found

    def cut_at(self, logit: float) -> Self:
        """The network that gives 0 where this one gives `logit`."""
        output = self.output.copy()
        output[-1] -= logit
        return self._replace(output=output)


def chances(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)
