"""How wrong each network is. Both learn a score that says how good their own box is."""

import torch
from torch import Tensor
from torch.nn import functional

from keeneye.detection.geometry import CELL, Head
from keeneye.training.crops import Crops
from keeneye.training.tiles import CellTargets

_MIRROR_COST = 0.02  # unless the labels insist, a mirrored crop is scored like any other


def scanner_loss(maps: Tensor, targets: CellTargets, head: Head) -> Tensor:
    counts, cells, boxes = (torch.as_tensor(array, device=maps.device) for array in targets)
    maps = maps.reshape(-1, 5)
    predicted, logits = maps[cells, 1:], maps[:, 0]
    overlap = _coded_iou(predicted, boxes, CELL / head.typical)
    wanted = torch.zeros_like(logits).index_put_((cells,), overlap.detach().clamp(min=0.1))
    # Quality focal loss: the many cells that are already right count for next to nothing.
    # Crowds of specks hold most objects, but a head's larger ones are easier and matter more.
    weight = (boxes[:, 2:].mean(dim=1).exp() * 1.5).clamp(0.4, 1)
    focus = (logits.sigmoid() - wanted).square() * counts.float().index_put_((cells,), weight)
    score = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * focus
    box = weight @ (1 - overlap + 0.1 * (predicted - boxes).abs().sum(dim=1))
    return (2 * score.sum() + box) / weight.sum().clamp(min=16)


def verifier_loss(
    values: Tensor, shifts: Tensor, crops: Crops, taught: Tensor
) -> tuple[Tensor, Tensor]:
    """The loss, and how far each crop's score is from the right one.

    `taught` tells the classes that have examples; the logits of the others are left alone.
    """
    boxes, class_id, keypoints, _, changed, surely_background = (
        torch.as_tensor(array, device=values.device) for array in crops[1:]
    )
    classes = len(taught)
    shifts = shifts * changed[:, None]
    logits, on_object = values[:, 0] + shifts[:, 0], values[: len(boxes)]
    overlap = _coded_iou(on_object[:, 1:5], boxes, 1)
    wanted = torch.zeros_like(logits)
    wanted[: len(boxes)] = ((overlap.detach() - 0.3) / 0.35).clamp(0, 1)
    error = (logits.detach().sigmoid() - wanted).abs()
    # A sure "false" alarm in a scene is often an object that nobody labelled.
    weight = torch.where((wanted == 0) & (error > 0.85) & ~surely_background, 0.3, 1.0)
    loss = functional.binary_cross_entropy_with_logits(logits, wanted, weight, reduction="sum")
    loss = loss + (1 - overlap).sum() + 0.5 * (on_object[:, 1:5] - boxes).abs().sum()
    loss = loss + _MIRROR_COST * shifts.abs().sum()
    if taught.sum() > 1:
        class_logits = on_object[:, 5 : 5 + classes] + shifts[: len(boxes), 1:]
        loss = loss + 2 * functional.cross_entropy(
            class_logits[:, taught],
            (taught.cumsum(0) - 1)[class_id],
            reduction="sum",
            label_smoothing=0.02,
        )
    if keypoints.numel():
        points = keypoints.flatten(1)
        misses = (on_object[:, 5 + classes :] - points.nan_to_num()).abs() * points.isfinite()
        loss = loss + 8 * misses.mean(dim=1).sum()
    return loss / len(values), error


def _coded_iou(first: Tensor, second: Tensor, offset_unit: float) -> Tensor:
    """Row by row IoU of boxes given as a centre and the logarithms of the sides."""
    sides, other_sides = first[:, 2:].clamp(max=4).exp(), second[:, 2:].exp()
    apart = (first[:, :2] - second[:, :2]).abs() * offset_unit
    common = torch.minimum((sides + other_sides) / 2 - apart, torch.minimum(sides, other_sides))
    shared = common.clamp(min=0).prod(dim=1)
    return shared / (sides.prod(dim=1) + other_sides.prod(dim=1) - shared)
