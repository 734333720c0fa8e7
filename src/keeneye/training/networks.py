"""The scanner and the verifier: plain stacks of convolutions, which run fastest in eight bits."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from keeneye.detection.geometry import STEM
from keeneye.detection.model_file import Settings

PIXEL_MEAN, PIXEL_SPREAD = 112.0, 64.0


class Shape(NamedTuple):
    """One layer's convolution."""

    outputs: int
    size: int
    stride: int
    padding: int


class Design(NamedTuple):
    """The layers of the scanner's two parts, and of the verifier."""

    trunk: tuple[Shape, ...]
    deep: tuple[Shape, ...]
    verifier: tuple[Shape, ...]


WIDE = Design(
    (Shape(32, STEM, STEM, 0), Shape(48, 3, 2, 1), Shape(48, 3, 1, 1)),
    (Shape(96, 3, 2, 1), Shape(96, 3, 1, 1), Shape(96, 3, 1, 1)),
    (
        Shape(32, 2 * STEM, STEM, 0),
        Shape(64, 3, 1, 0),
        Shape(64, 3, 1, 1),
        Shape(96, 3, 2, 1),
        Shape(128, 3, 1, 0),
        Shape(128, 3, 1, 1),
        Shape(256, 3, 1, 0),
    ),
)
"""For a run from random weights. Any other keeps the design of the model that it starts from."""


class Layer(nn.Module):
    """Convolution, batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int, padding: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.05)
        self.stride, self.padding = stride, padding

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.norm(self.conv(features)), inplace=True)

    def folded(self) -> tuple[Tensor, Tensor]:
        """Weight and bias of the one convolution that does the same, before the ReLU."""
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return self.conv.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean


def _stack(inputs: int, shapes: tuple[Shape, ...]) -> nn.Sequential:
    widths = [inputs, *(shape.outputs for shape in shapes)]
    return nn.Sequential(*(Layer(w, *shape) for w, shape in zip(widths, shapes, strict=False)))


def as_input(pixels: Tensor) -> Tensor:
    """Bytes of shape (n, height, width, 3) as the first layers expect them."""
    dtype = torch.bfloat16 if torch.is_autocast_enabled(pixels.device.type) else torch.float32
    return pixels.permute(0, 3, 1, 2).to(dtype).sub_(PIXEL_MEAN).div_(PIXEL_SPREAD)


class Scanner(nn.Module):
    """Says, for every cell, whether an object of any class is centred near it, and its box."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.trunk = _stack(3, design.trunk)
        self.deep = _stack(design.trunk[-1].outputs, design.deep)
        self.fine = nn.Conv2d(design.trunk[-1].outputs, 5, 1)
        # Each position of the deep layers answers for the four cells beneath it.
        self.coarse = nn.Conv2d(design.deep[-1].outputs, 4 * 5, 1)
        for head in (self.fine, self.coarse):
            _start_quiet(head)
            assert head.bias is not None
            head.bias.data[::5] = -math.log(99)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The fine and the coarse maps, shape (n, rows, columns, 5)."""
        shallow = self.trunk(as_input(pixels))
        fine = self.fine(shallow).permute(0, 2, 3, 1)
        blocks = self.coarse(self.deep(shallow)).permute(0, 2, 3, 1)
        coarse = blocks.unflatten(3, (2, 10)).transpose(2, 3).reshape(fine.shape)
        return fine.float(), coarse.float()


class Verifier(nn.Module):
    """Gives a crop a logit, a box, a logit for each class, and its landmarks."""

    def __init__(self, design: Design, settings: Settings) -> None:
        super().__init__()
        self.body = _stack(3, design.verifier)
        classes, features = len(settings.class_names), design.verifier[-1].outputs
        self.head = nn.Linear(features, 5 + classes + 2 * len(settings.landmark_names))
        _start_quiet(self.head)
        # In a mirror, a 2 looks like a 5 and a left arrow is a right one. This head, used only in
        # training, learns how the logits of mirrored crops differ, which keeps the main one true.
        self.mirror = nn.Parameter(torch.zeros(features, 1 + classes))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs, and what to add to the logits of a crop that was mirrored."""
        features = self.body(as_input(pixels)).flatten(1).float()
        with torch.autocast(pixels.device.type, enabled=False):
            return self.head(features), features @ self.mirror


def _start_quiet(head: nn.Conv2d | nn.Linear) -> None:
    assert head.bias is not None
    nn.init.normal_(head.weight, std=0.01)
    nn.init.zeros_(head.bias)
