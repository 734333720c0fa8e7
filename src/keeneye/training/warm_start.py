"""Turning a saved model's eight-bit layers back into networks that can go on learning."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from keeneye.detection.geometry import MAP_STEPS
from keeneye.detection.model_file import ModelFile, Settings, Stage
from keeneye.errors import ModelError
from keeneye.training.export import layers_of
from keeneye.training.networks import (
    PIXEL_MEAN,
    PIXEL_SPREAD,
    Design,
    Layer,
    Scanner,
    Shape,
    Verifier,
    as_input,
)
from keeneye.training.packaging import stage_of

Weights = tuple[Tensor, Tensor]


@contextmanager
def _taking_apart(model: ModelFile) -> Iterator[onnx.ModelProto]:
    try:
        yield onnx.load_from_string(model.content)
    except (IndexError, RuntimeError, ValueError) as error:
        raise ModelError(f"{model.name}: its networks differ from this trainer's") from error


def starting_design(model: ModelFile) -> Design:
    with _taking_apart(model) as graph:
        return design_of(graph)


def design_of(graph: onnx.ModelProto) -> Design:
    """The layers that a graph was exported from."""
    *trunk, _ = _shapes(stage_of(graph, Stage.FINE))
    *scanner, _ = _shapes(stage_of(graph, Stage.COARSE))
    verifier = _shapes(stage_of(graph, Stage.VERIFY))
    return Design(tuple(trunk), tuple(scanner[len(trunk) :]), tuple(verifier))


def _shapes(graph: onnx.GraphProto) -> Iterator[Shape]:
    dimensions, inputs = {item.name: item.dims for item in graph.initializer}, 3
    for node in graph.node:
        if node.op_type == "QLinearConv":
            given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            outputs, *one_filter = dimensions[node.input[3]]
            size = math.isqrt(math.prod(one_filter) // inputs)
            stride, padding = given.get("strides", [1])[0], given.get("pads", [0])[0]
            yield Shape(outputs, size, stride, padding)
            inputs = outputs


@torch.no_grad()
def warm_start(
    model: ModelFile,
    scanner: Scanner,
    verifier: Verifier,
    settings: Settings,
    tiles: Tensor,
    crops: Tensor,
) -> None:
    """Make the networks compute what `model` does, for the classes and landmarks that it knows.

    `tiles` and `crops` are typical inputs, from which normalisation takes its statistics.
    """
    with _taking_apart(model) as graph:
        *_, fine = _weights(stage_of(graph, Stage.FINE))
        *deep, coarse = _weights(stage_of(graph, Stage.COARSE))
        *body, (weight, bias) = _weights(stage_of(graph, Stage.VERIFY))
        _fill(layers_of(scanner), deep, tiles)
        _fill(layers_of(verifier), body, crops)
        _fill_head(scanner.fine, fine)
        _fill_head(scanner.coarse, coarse)
    known = _output_names(model.settings)
    for row, name in enumerate(_output_names(settings)):
        if name in known:
            verifier.head.weight[row] = weight[known.index(name)]
            verifier.head.bias[row] = bias[known.index(name)]


def _output_names(settings: Settings) -> list[tuple[str, str]]:
    return [
        *(("box", name) for name in ("logit", "x", "y", "width", "height")),
        *(("class", name) for name in settings.class_names),
        *((axis, name) for name in settings.landmark_names for axis in "xy"),
    ]


def _weights(graph: onnx.GraphProto) -> Iterator[Weights]:
    """Weight and bias of each layer, as real numbers."""
    constants = {item.name: torch.tensor(numpy_helper.to_array(item)) for item in graph.initializer}
    for node in graph.node:
        inputs = [constants[name] for name in node.input if name in constants]
        if node.op_type == "Gemm":
            yield inputs[0], inputs[1]
        elif node.op_type == "QLinearConv":
            step, _, weight, scales, *_, bias = inputs
            yield weight * scales[:, None, None, None], bias * scales * step


def _fill(layers: list[Layer], weights: list[Weights], pixels: Tensor) -> None:
    features = as_input(pixels)
    for layer, (weight, bias) in zip(layers, weights, strict=True):
        weight, bias = weight.to(pixels.device), bias.to(pixels.device)
        if layer is layers[0]:
            bias = bias + PIXEL_MEAN * weight.sum(dim=(1, 2, 3))
            weight = PIXEL_SPREAD * weight
        # The first and the last layer are saved with several neighbouring pixels as one.
        outputs, inputs, side, _ = layer.conv.weight.shape
        weight = weight.permute(0, 2, 3, 1).reshape(outputs, side, side, inputs).permute(0, 3, 1, 2)
        features = imitate(layer, weight, bias, features)


def imitate(layer: Layer, weight: Tensor, bias: Tensor, features: Tensor) -> Tensor:
    """Make a layer compute this convolution of such features. Gives its output for them."""
    length = weight.flatten(1).norm(dim=1).clamp(min=1e-8)
    layer.conv.weight.copy_(weight / length[:, None, None, None])
    sums, norm = layer.conv(features), layer.norm
    assert norm.running_mean is not None and norm.running_var is not None
    norm.running_mean.copy_(sums.mean(dim=(0, 2, 3)))
    norm.running_var.copy_(sums.var(dim=(0, 2, 3)))
    norm.weight.copy_(length * (norm.running_var + norm.eps).sqrt())
    norm.bias.copy_(bias + length * norm.running_mean)
    output = layer.eval()(features)
    layer.train()
    return output


def _fill_head(head: nn.Conv2d, weights: Weights) -> None:
    assert head.bias is not None
    steps = torch.tensor(np.resize(MAP_STEPS, len(head.bias)))
    head.weight.copy_(weights[0] * steps[:, None, None, None])
    head.bias.copy_(weights[1] * steps)
