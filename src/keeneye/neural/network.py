"""A network's weights and activations, with what can be worked out from them alone."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from keeneye.neural.backpropagation import Array, forward, stack

BLOCK = 1024  # samples in memory at once
_LEAST_CHANCE = 1e-7  # what single precision can tell from certainty


@dataclass
class Network:
    weights: list[Array]  # each (units, inputs + 1), the biases last
    kept: list[Array]
    activations: list[str]
    cross_entropy: bool
    moments: list[Array] | None = None  # each (2, units, inputs + 1), once training has begun
    steps: int = 0

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def outputs(self, samples: Array) -> Array:
        outputs = np.empty((len(samples), len(self.weights[-1])), self.weights[0].dtype)
        for start in range(0, len(samples), BLOCK):
            block = samples[start : start + BLOCK]
            layers = stack(self.weights, self.activations, len(block))
            forward(layers, block)
            outputs[start : start + BLOCK] = layers[-1].outputs.T
        return outputs

    def errors(self, outputs: Array, targets: Array) -> Array:
        """The cost of each sample."""
        if not self.cross_entropy:
            costs = np.square(outputs - targets) / 2
        elif self.activations[-1] == "softmax":
            costs = -targets * np.log(np.maximum(outputs, _LEAST_CHANCE))
        else:
            costs = -np.log(np.maximum(1 - np.abs(targets - outputs), _LEAST_CHANCE))
        return np.einsum("ij->i", costs)

    def cost(self, samples: Array, targets: Array, weights: Array | None = None) -> float:
        return float(np.average(self.errors(self.outputs(samples), targets), weights=weights))
