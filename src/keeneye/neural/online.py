"""`train_steps` compiled for one sample a step, where NumPy would spend its time on calls.

Importing Numba and compiling take longer than most fits, so only long online runs come here.
"""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from keeneye.compiling import RELAXED, compiled
from keeneye.neural import backpropagation as shared
from keeneye.neural.backpropagation import (
    SOFTMAX,
    ZERO,
    Array,
    Layer,
    Rule,
    activate,
    adam_step,
    momentum_step,
    times_slope,
)


def _compile(shared_version: int) -> Any:
    """Numba renews a cached kernel when its own file changes, or a value that it closes over."""

    def kernel(layers: Any, rule: Rule, per_step: Any) -> None:
        _ = shared_version
        shared.train_steps(layers, rule, *per_step)

    return compiled(kernel)


_kernel = _compile(zlib.crc32(Path(shared.__file__).read_bytes()))
# Nothing here allocates, and counting references doubles the compile time.
_OPTIONS: Any = RELAXED | {"_nrt": False}

for _function in (
    activate,
    times_slope,
    momentum_step,
    adam_step,
    shared.forward,
    shared.train_steps,
):
    register_jitable(**_OPTIONS)(_function)


def train_steps(layers: Sequence[Layer], rule: Rule, *per_step: Array) -> None:
    """The same as the NumPy function, for batches of one."""
    flat = tuple(
        layer._replace(
            inputs=layer.inputs[:, 0], outputs=layer.outputs[:, 0], deltas=layer.deltas[:, 0]
        )
        for layer in layers
    )
    samples, targets, shares, paces, answers = per_step
    _kernel(flat, rule, (samples[:, 0], targets[:, 0], shares[:, 0], paces, answers[:, 0]))


def _in_place_of(operation: Callable[..., None]) -> Callable[[Callable[..., None]], None]:
    def register(loops: Callable[..., None]) -> None:
        overload(operation, jit_options=_OPTIONS, strict=False)(lambda *types: loops)

    return register


@_in_place_of(shared.feed)
def _feed(layer: Layer, sample: Array) -> None:
    for source in range(len(sample)):
        layer.inputs[source] = sample[source]


@_in_place_of(shared.fire)
def _fire(layer: Layer) -> None:
    weights, inputs, outputs = layer.weights, layer.inputs, layer.outputs
    highest = np.float32(-np.inf)
    for unit in range(len(outputs)):
        net = ZERO
        for source in range(len(inputs)):
            net += weights[unit, source] * inputs[source]
        outputs[unit] = activate(layer.activation, net)
        highest = net if net > highest else highest
    if layer.activation == SOFTMAX:
        total = ZERO
        for unit in range(len(outputs)):
            outputs[unit] = np.exp(np.maximum(outputs[unit] - highest, shared.SATURATED))
            total += outputs[unit]
        for unit in range(len(outputs)):
            outputs[unit] /= total


@_in_place_of(shared.compare)
def _compare(top: Layer, slope: int, targets: Array, share: Any, answers: Array) -> None:
    for unit in range(len(targets)):
        answers[unit] = output = top.outputs[unit]
        top.deltas[unit] = times_slope(slope, output, (targets[unit] - output) * share)


@_in_place_of(shared.pass_back)
def _pass_back(above: Layer, below: Layer) -> None:
    for source in range(len(below.deltas)):
        error = ZERO
        for unit in range(len(above.deltas)):
            error += above.weights[unit, source] * above.deltas[unit]
        below.deltas[source] = times_slope(below.activation, below.outputs[source], error)


@_in_place_of(shared.descend)
def _descend(layer: Layer, rule: Rule, rate: Any) -> None:
    weights, velocity, square, inputs = layer.weights, layer.velocity, layer.square, layer.inputs
    for unit in range(len(layer.deltas)):
        delta = layer.deltas[unit]
        for source in range(len(inputs)):
            at = unit, source
            downhill = delta * inputs[source] - rule.alpha * weights[at]
            if rule.adam:
                step, velocity[at], square[at] = adam_step(
                    downhill, velocity[at], square[at], rate, rule.momentum
                )
            else:
                step = velocity[at] = momentum_step(downhill, velocity[at], rate, rule.momentum)
            moved = weights[at] + step
            weights[at] = moved if layer.kept[at] else ZERO
