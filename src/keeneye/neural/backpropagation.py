"""Backpropagation: the one implementation behind full-batch, mini-batch and online training.

As it stands, this is NumPy on arrays with a column for each sample of a batch. For online
training, `online.py` has Numba compile the same functions, with loops in place of the five
array operations at the end.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ACTIVATIONS = ("identity", "relu", "sigmoid", "tanh", "softmax")
IDENTITY, RELU, SIGMOID, TANH, SOFTMAX = range(5)
SQUARE_MEMORY = 0.999  # how much of its mean squared gradient Adam keeps at each step

# Plain Python numbers would make Numba work in double precision.
ZERO, ONE = np.float32(0), np.float32(1)
SATURATED = np.float32(-40)
_SQUARE_KEPT, _SQUARE_NEW = np.float32(SQUARE_MEMORY), np.float32(1 - SQUARE_MEMORY)
# Keeps the moments of an idle weight above the subnormal numbers, on which processors crawl. In the
# mean square it also does the work of Adam's epsilon.
_TRICKLE = np.float32(1e-19)


class Layer(NamedTuple):
    """A row of `weights` feeds one unit. Its last entry is the bias, whose input is always 1."""

    weights: Array
    kept: Array  # false where a weight is pruned, or is a bias that is switched off
    velocity: Array
    square: Array
    activation: int
    rate: np.float32
    inputs: Array
    outputs: Array  # shares memory with the inputs of the layer above
    deltas: Array


class Rule(NamedTuple):
    cross_entropy: bool
    adam: bool
    momentum: np.float32
    alpha: np.float32  # the cost gains half of this times each squared weight


def activate(activation: int, net: Any) -> Any:
    if activation == RELU:
        return np.maximum(net, ZERO)
    if activation == SIGMOID:
        return ONE / (ONE + np.exp(-np.maximum(net, SATURATED)))
    if activation == TANH:
        return np.tanh(net)
    return net


def times_slope(activation: int, output: Any, error: Any) -> Any:
    if activation == RELU:
        return error * (output > ZERO)
    if activation == SIGMOID:
        return error * output * (ONE - output)
    if activation == TANH:
        return error * (ONE - output * output)
    return error


def momentum_step(downhill: Any, previous: Any, rate: Any, momentum: Any) -> Any:
    return rate * downhill + momentum * previous + _TRICKLE


def adam_step(downhill: Any, velocity: Any, square: Any, rate: Any, momentum: Any) -> Any:
    """The step, and the new moments. `rate` holds the correction for their start at zero."""
    # In place, if they are arrays.
    velocity *= momentum
    velocity += (ONE - momentum) * downhill + _TRICKLE
    square *= _SQUARE_KEPT
    square += _SQUARE_NEW * downhill * downhill + _TRICKLE
    return rate * velocity / np.sqrt(square), velocity, square


def forward(layers: Sequence[Layer], samples: Array) -> None:
    feed(layers[0], samples)
    for index in range(len(layers)):
        fire(layers[index])


def train_steps(
    layers: Sequence[Layer],
    rule: Rule,
    samples: Array,
    targets: Array,
    shares: Array,
    paces: Array,
    answers: Array,
) -> None:
    """One step for each entry of the arrays, at `paces` times the layers' rates.

    `shares` weigh the samples within a batch. `answers` gets the outputs before each step.
    """
    top = layers[-1]
    for step in range(len(paces)):
        forward(layers, samples[step])
        # With cross-entropy, the slope of the output units cancels.
        slope = IDENTITY if rule.cross_entropy else top.activation
        compare(top, slope, targets[step], shares[step], answers[step])
        for index in range(len(layers) - 1, 0, -1):
            pass_back(layers[index], layers[index - 1])
        for index in range(len(layers)):
            descend(layers[index], rule, paces[step] * layers[index].rate)


def feed(layer: Layer, samples: Array) -> None:
    layer.inputs[:-1] = samples.T


def fire(layer: Layer) -> None:
    net = layer.weights @ layer.inputs
    if layer.activation == SOFTMAX:
        net = np.exp(np.maximum(net - net.max(axis=0), SATURATED))
        net /= net.sum(axis=0)
    layer.outputs[:] = activate(layer.activation, net)


def compare(top: Layer, slope: int, targets: Array, shares: Array, answers: Array) -> None:
    answers[:] = top.outputs.T
    top.deltas[:] = times_slope(slope, top.outputs, (targets.T - top.outputs) * shares)


def pass_back(above: Layer, below: Layer) -> None:
    error = np.dot(above.weights[:, :-1].T, above.deltas)
    below.deltas[:] = times_slope(below.activation, below.outputs, error)


def descend(layer: Layer, rule: Rule, rate: Any) -> None:
    weights, velocity, square = layer.weights, layer.velocity, layer.square
    downhill = np.dot(layer.deltas, layer.inputs.T)
    if rule.alpha:
        downhill -= rule.alpha * weights
    if rule.adam:
        step, _, _ = adam_step(downhill, velocity, square, rate, rule.momentum)
    else:
        step = velocity[:] = momentum_step(downhill, velocity, rate, rule.momentum)
    weights += step
    if not layer.kept.all():
        weights *= layer.kept


def stack(weights: Sequence[Array], activations: Sequence[str], batch: int) -> list[Layer]:
    """Layers over `weights`, with room for `batch` samples. They can go forward, but not learn."""
    dtype, nothing = weights[0].dtype, np.empty((0, 0))
    signals = [np.ones((batch, weights[0].shape[1]), dtype).T]  # so that `feed` is a plain copy
    signals += [np.ones((len(matrix) + 1, batch), dtype) for matrix in weights]
    return [
        Layer(
            matrix,
            nothing,
            nothing,
            nothing,
            ACTIVATIONS.index(name),
            ZERO,
            inputs,
            above[:-1],
            np.empty((len(matrix), batch), dtype),
        )
        for matrix, name, (inputs, above) in zip(
            weights, activations, pairwise(signals), strict=True
        )
    ]
