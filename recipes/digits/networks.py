"""The finder and the reader, and what each should answer."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from scenes import LETTER, STRIP_WIDTH, TILE, Line, Painter
from torch import Tensor, nn
from torch.nn import functional

from keeneye.recognition.digits import inputs
from keeneye.training.networks import Layer


class Edges(nn.Module):
    """Filters that sum to zero, so that the brightness of the paper does not matter."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, 1, 6, 6) / 6)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.05)

    def forward(self, pixels: Tensor) -> Tensor:
        weight = self.weight - self.weight.mean((2, 3), keepdim=True)
        return self.norm(functional.conv2d(pixels, weight, stride=4)).relu()


class Network(nn.Module):
    ZERO: int
    STEP: float

    def scaled(self, pixels: Tensor) -> Tensor:
        """Bytes as the first layer takes them."""
        return (pixels - self.ZERO) * self.STEP


class Finder(Network):
    """For each cell: is a line's middle near, how far below, its height, slope and polarity."""

    ZERO, STEP = 128, 1 / 32

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Edges(32),
            Layer(32, 16, 3, 1, 1),
            Layer(16, 48, 3, 2, 1),
            Layer(48, 48, 3, 1, 1),
            Layer(48, 48, 3, 1, 1),
            Layer(48, 48, (1, 5), 1, (0, 2)),
        )
        self.head = nn.Conv2d(48, 2 * 5, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        """From (n, 1, 8 x rows + 2, 8 x columns + 2) to (n, 2 x rows, columns, 5)."""
        cells = self.head(self.body(pixels))
        return cells.unflatten(1, (2, 5)).permute(0, 3, 1, 4, 2).flatten(1, 2).float()

    @staticmethod
    def batch(painter: Painter) -> tuple[Tensor, Tensor]:
        tiles, lines = zip(*(painter.tile() for _ in range(32)), strict=True)
        pixels = np.pad(tiles, ((0, 0), (1, 1), (1, 1)), "edge")
        wanted = np.array([_finder_answers(group) for group in lines])
        pixels[::3], wanted[::3, ..., 4] = 255 - pixels[::3], 1
        return torch.from_numpy(pixels[:, None]).float(), torch.from_numpy(wanted)

    @staticmethod
    def loss(given: Tensor, wanted: Tensor) -> Tensor:
        hits = wanted[..., 0] == 1
        found, truth = given[hits], wanted[hits]
        shape = functional.smooth_l1_loss(found[:, 1:4], truth[:, 1:4], beta=0.1) * 3
        polarity = functional.binary_cross_entropy_with_logits(found[:, 4], truth[:, 4])
        return _presence_loss(given[..., 0], wanted[..., 0]) + shape + 0.5 * polarity


class Reader(Network):
    """For each column: is a digit's middle near, its box, its class, and the sign before it."""

    ZERO, STEP = inputs.PAPER, 1 / 64
    ANSWERS = 15 + len(inputs.SIGNS)

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Layer(1, 32, 4, 2, 1),
            Layer(32, 32, 3, 1, 1),
            Layer(32, 64, 3, 2, 1),
            Layer(64, 64, 3, 1, 1),
            Layer(64, 96, 3, (2, 1), 1),
            Layer(96, 96, 3, 1, 1),
            Layer(96, 160, (4, 1), 1, 0),
        )
        self.context = nn.ModuleList(Layer(160, 160, (1, 5), 1, (0, 2)) for _ in range(2))
        self.head = nn.Conv2d(160, 2 * self.ANSWERS, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        """From levelled strips (n, 1, height, width) to (n, width / 2, ANSWERS)."""
        features = self.body(pixels)
        for layer in self.context:
            features = features + layer(features)
        columns = self.head(features).permute(0, 2, 3, 1)
        return columns.reshape(pixels.shape[0], -1, self.ANSWERS).float()

    @staticmethod
    def batch(painter: Painter) -> tuple[Tensor, Tensor]:
        strips, boxes = zip(*(painter.strip() for _ in range(48)), strict=True)
        pixels = inputs.levelled(np.array(strips))
        wanted = np.array([_reader_answers(rows) for rows in boxes])
        return torch.from_numpy(pixels[:, None]).float(), torch.from_numpy(wanted)

    @staticmethod
    def loss(given: Tensor, wanted: Tensor) -> Tensor:
        near = wanted[..., 5] >= 0
        found, truth = given[near], wanted[near]
        box = functional.smooth_l1_loss(found[:, 1:5], truth[:, 1:5], beta=0.1) * 2
        classes = functional.cross_entropy(found[:, 5:15], truth[:, 5].long(), label_smoothing=0.01)
        signs = functional.cross_entropy(found[:, 15:], truth[:, 6].long(), ignore_index=-1)
        return 1.5 * _presence_loss(given[..., 0], wanted[..., 0]) + box + classes + 0.5 * signs


def _presence_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """`wanted` is 1, 0, or -1 where either answer will do."""
    total = functional.binary_cross_entropy_with_logits(
        logits, wanted.clamp(min=0), (wanted >= 0).float(), reduction="sum"
    )
    return total / (wanted == 1).sum().clamp(min=1)


def _finder_answers(lines: list[Line]) -> NDArray[np.float32]:
    x = np.arange(inputs.CELL_WIDTH / 2, TILE[1], inputs.CELL_WIDTH)
    y = np.arange(inputs.CELL_HEIGHT / 2, TILE[0], inputs.CELL_HEIGHT)[:, None]
    wanted = np.zeros((len(y), len(x), 5), np.float32)
    least, most = inputs.FINDER_HEIGHTS
    for line in lines:
        if not 0.7 * least < line.height < 1.4 * most:
            continue
        below = line.y + line.slope * (x - line.x) - y
        # How far each column is from the nearest glyph.
        away = np.maximum(line.boxes[:, :1] - x, x - line.boxes[:, 2:3]).min(axis=0)
        near = (abs(below) < max(4, 0.45 * line.height)) & (away < max(8, 0.8 * line.height))
        wanted[near & (wanted[..., 0] == 0), 0] = -1
        if least <= line.height <= most:
            on = (abs(below) <= max(2.1, 0.22 * line.height)) & (away <= 3)
            on &= (y + below > 0.3 * line.height) & (y + below < TILE[0] - 0.3 * line.height)
            wanted[on] = (1, 0, 2 * math.log(line.height / inputs.FINDER_MIDDLE), 3 * line.slope, 0)
            wanted[on, 1] = below[on] / inputs.CELL_HEIGHT
    return wanted


def _reader_answers(boxes: NDArray[np.float64]) -> NDArray[np.float32]:
    x = np.arange(inputs.COLUMN / 2, STRIP_WIDTH, inputs.COLUMN)
    wanted = np.zeros((len(x), 7), np.float32)
    wanted[:, 5] = -1
    boxes = boxes[boxes[:, 4] < LETTER]
    if not len(boxes):
        return wanted
    centres, sides = (boxes[:, :2] + boxes[:, 2:4]) / 2, boxes[:, 2:4] - boxes[:, :2]
    gaps = abs(centres[:, :1] - centres[:, 0]) + np.diag(np.full(len(boxes), np.inf))
    reach = (0.24 * np.minimum(gaps.min(axis=1), np.maximum(sides[:, 0], 10))).clip(1.05, 4.5)
    owner = abs(centres[:, :1] - x).argmin(axis=0)
    offset, reach = centres[owner, 0] - x, reach[owner]
    is_cut = ((boxes[:, 0] <= 0) | (boxes[:, 2] >= STRIP_WIDTH))[owner]
    wanted[abs(offset) <= 1.3 * reach + 6 * is_cut, 0] = -1
    wanted[(abs(offset) <= reach) & ~is_cut, 0] = 1
    wanted[:, 1] = offset / 4
    wanted[:, 2] = (centres[owner, 1] - inputs.STRIP_HEIGHT / 2) / 8
    wanted[:, 3:5] = np.log(sides[owner] / inputs.DIGIT_HEIGHT)
    wanted[:, 5] = np.where((abs(offset) <= 1.3 * reach) & ~is_cut, boxes[owner, 4], -1)
    wanted[:, 6] = boxes[owner, 5]
    return wanted
