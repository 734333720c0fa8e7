"""Trained networks as eight-bit ONNX nodes, in a chain for each stage of the runtime."""

from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from keeneye.detection.geometry import ALIGNMENT, MAP_STEPS, MAP_ZERO, STEM
from keeneye.detection.model_file import Stage
from keeneye.training.networks import PIXEL_MEAN, PIXEL_SPREAD, Layer, Scanner, Verifier, as_input

# Without VNNI, x86 adds pairs of byte products in 16 bits. Seven-bit weights cannot overflow
# that, so every processor computes the same result.
_LARGEST_WEIGHT = 63


class Branch:
    """One stage's chain of nodes, whose names start with the stage's."""

    def __init__(self, stage: Stage) -> None:
        self.name = stage.name.lower()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.last = self.name
        self.step = 1.0
        """What one unit of the latest bytes stands for."""
        self.then("Transpose", perm=[0, 3, 1, 2])

    def then(self, operator: str, *constants: ArrayLike, **attributes: Any) -> None:
        output = f"{self.name}.{len(self.nodes)}"
        names = [f"{output}.{place}" for place in range(len(constants))]
        self.constants += map(numpy_helper.from_array, map(np.asarray, constants), names)
        self.nodes.append(helper.make_node(operator, [self.last, *names], [output], **attributes))
        self.last = output

    def convolve(
        self, weight: NDArray[Any], bias: NDArray[Any], step: float, zero: int = 0, **shape: Any
    ) -> None:
        """Bytes to bytes. With a `zero` of 0, running out of range is the ReLU."""
        scales = np.maximum(np.abs(weight).max(axis=(1, 2, 3)), 1e-6) / _LARGEST_WEIGHT
        self.then(
            "QLinearConv",
            np.float32(self.step),
            np.uint8(0),
            (weight / scales[:, None, None, None]).round().astype(np.int8),
            scales.astype(np.float32),
            np.int8(0),
            np.float32(step),
            np.uint8(zero),
            (bias / (scales * self.step)).round().clip(-(2**30), 2**30).astype(np.int32),
            **shape,
        )
        self.step = step

    def layers(self, layers: list[Layer], steps: list[float]) -> None:
        for layer, step in zip(layers, steps, strict=False):
            weight, bias = map(_array, layer.folded())
            if layer is not layers[0]:
                self.convolve(
                    weight, bias, step, strides=[layer.stride] * 2, pads=[layer.padding] * 4
                )
                continue
            # The stem reads a block's row of pixels as twelve channels, just as they lie in memory.
            outputs, _, rows, _ = weight.shape
            weight = weight.transpose(0, 2, 3, 1).reshape(outputs, rows, -1, 3 * STEM)
            weight = weight.transpose(0, 3, 1, 2) / PIXEL_SPREAD
            # The mean is taken off through the rounded weights, or their errors would add up.
            unit = np.abs(weight).max(axis=(1, 2, 3), keepdims=True) / _LARGEST_WEIGHT + 1e-12
            weight = (weight / unit).round() * unit
            self.convolve(
                weight, bias - PIXEL_MEAN * weight.sum(axis=(1, 2, 3)), step, strides=[STEM, 1]
            )

    def dense(self, layer: Layer, step: float) -> None:
        """A layer that sees a whole crop. Crops become one column, to share reading its weights."""
        weight, bias = map(_array, layer.folded())
        weight = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1, 1, 1)
        self.then("Transpose", perm=[0, 2, 3, 1])
        self.then("Reshape", [1, -1, 1, weight.shape[1]])
        self.then("Transpose", perm=[0, 3, 1, 2])
        self.convolve(weight, bias, step)
        self.then("Transpose", perm=[0, 2, 3, 1])
        self.then("Flatten", axis=3)

    def scanner_head(self, head: nn.Conv2d) -> None:
        assert head.bias is not None
        steps = np.resize(MAP_STEPS, len(head.bias))
        weight = _array(head.weight) / steps[:, None, None, None]
        self.convolve(weight, _array(head.bias) / steps, 1.0, MAP_ZERO)
        self.then("Transpose", perm=[0, 2, 3, 1])


def export(scanner: Scanner, verifier: Verifier, tiles: Tensor, crops: Tensor) -> onnx.ModelProto:
    """The nodes to `package`. `tiles` and `crops` are typical inputs, to set each layer's range."""
    scanner_layers = layers_of(scanner)
    scanner_steps = _steps(scanner_layers, tiles)
    fine, coarse, verify = Branch(Stage.FINE), Branch(Stage.COARSE), Branch(Stage.VERIFY)
    fine.layers(layers_of(scanner.trunk), scanner_steps)
    fine.scanner_head(scanner.fine)
    coarse.layers(scanner_layers, scanner_steps)
    coarse.scanner_head(scanner.coarse)
    coarse.then("Reshape", [0, 0, 0, 2, 10])
    coarse.then("Transpose", perm=[0, 1, 3, 2, 4])
    coarse.then("Reshape", [0, 0, -1, 5])
    *body, last = layers_of(verifier)
    verifier_steps = _steps([*body, last], crops)
    verify.layers(body, verifier_steps)
    verify.dense(last, verifier_steps[-1])
    verify.then("DequantizeLinear", np.float32(verify.step))
    verify.then("Gemm", _array(verifier.head.weight), _array(verifier.head.bias), transB=1)
    branches = _halving(), fine, coarse, verify
    nodes = [node for branch in branches for node in branch.nodes]
    constants = [constant for branch in branches for constant in branch.constants]
    return helper.make_model(helper.make_graph(nodes, "keeneye", [], [], constants))


def layers_of(network: nn.Module) -> list[Layer]:
    return [module for module in network.modules() if isinstance(module, Layer)]


def _halving() -> Branch:
    """Two-by-two means as a convolution over groups of pixels: three times Pillow's speed."""
    means = np.kron(np.kron(np.eye(ALIGNMENT // 2), [0.25, 0.25]), np.eye(3))
    branch = Branch(Stage.HALVE)
    branch.convolve(
        means[:, :, None, None].repeat(2, axis=2), np.zeros(len(means)), 1.0, strides=[2, 1]
    )
    branch.then("Transpose", perm=[0, 2, 3, 1])
    return branch


@torch.no_grad()
def _steps(layers: list[Layer], pixels: Tensor) -> list[float]:
    """For each layer, the step that spreads all but its rarest outputs over a byte."""
    features, steps = as_input(pixels), []
    for layer in layers:
        features = nn.functional.conv2d(
            features, *layer.folded(), layer.stride, layer.padding
        ).relu()
        peaks = features.flatten(1).amax(dim=1)
        steps.append(max(float(peaks.quantile(0.998)), 1e-3) / 255)
    return steps


def _array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().cpu().numpy()
