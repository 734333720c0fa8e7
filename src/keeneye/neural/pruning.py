"""Optimal brain damage (LeCun, Denker and Solla): drop the weights that matter least."""

import math

import numpy as np

from keeneye.errors import SettingError
from keeneye.neural.backpropagation import SIGMOID, Array, forward, stack, times_slope
from keeneye.neural.network import BLOCK, Network
from keeneye.neural.samples import Samples


def saliencies(network: Network, data: Samples) -> list[Array]:
    """Half of each squared weight times the cost's second derivative by it (Gauss-Newton)."""
    curvatures = [np.zeros(matrix.shape) for matrix in network.weights]
    for start in range(0, len(data.inputs), BLOCK):
        rows = slice(start, start + BLOCK)
        layers = stack(network.weights, network.activations, len(data.inputs[rows]))
        forward(layers, data.inputs[rows])
        bend = (data.weights[rows] / data.weights.sum()).astype(np.float32)
        for layer, curvature in zip(layers[::-1], curvatures[::-1], strict=True):
            if layer is layers[-1] and network.cross_entropy:
                bend = times_slope(SIGMOID, layer.outputs, bend)
            else:
                slope = times_slope(layer.activation, layer.outputs, np.ones_like(layer.outputs))
                bend = bend * slope**2
            curvature += bend @ np.square(layer.inputs).T
            bend = np.square(layer.weights[:, :-1]).T @ bend
    return [each * np.square(w) / 2 for each, w in zip(curvatures, network.weights, strict=True)]


def drop_least_salient(network: Network, data: Samples, fraction: float) -> None:
    """Leave `fraction` of the weights pruned. Biases are neither counted nor dropped."""
    ranks = [
        np.where(kept, saliency, -1)[:, :-1]
        for saliency, kept in zip(saliencies(network, data), network.kept, strict=True)
    ]
    flat = np.concatenate([rank.ravel() for rank in ranks])
    flat[np.argsort(flat, kind="stable")[: math.ceil(round(fraction * len(flat), 6))]] = -1
    parts = np.split(flat >= 0, np.cumsum([rank.size for rank in ranks[:-1]], dtype=int))
    for kept, part in zip(network.kept, parts, strict=True):
        kept[:, :-1] = part.reshape(len(kept), -1)
    if not all(part.any() for part in parts):
        raise SettingError("this fraction would prune a whole layer away: lower it")
    network.weights = [w * kept for w, kept in zip(network.weights, network.kept, strict=True)]
