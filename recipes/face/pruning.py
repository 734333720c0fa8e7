"""Narrower networks that compute nearly what wider ones do, found by least squares."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from keeneye.training.export import layers_of
from keeneye.training.networks import Scanner, Verifier, as_input
from keeneye.training.warm_start import imitate

_RIDGE, _RIDGE_IF_FEW = 1e-4, 3e-3


@torch.no_grad()
def prune_scanner(wide: Scanner, narrow: Scanner, tiles: Tensor) -> None:
    # Most cells are empty, and those near an object matter far more.
    emphasis = (4 * wide(tiles)[1][:, None, :, :, 0].sigmoid()).clamp(max=1) + 0.2
    features = list(_prune(wide, narrow, wide.coarse.weight, tiles, emphasis))
    _refit(wide.fine, narrow.fine, *features[len(wide.trunk) - 1])
    _refit(wide.coarse, narrow.coarse, *features[-1])


@torch.no_grad()
def prune_verifier(wide: Verifier, narrow: Verifier, crops: Tensor) -> None:
    reader = wide.head.weight.clone()
    reader[0] /= 10  # the logit varies that much more than the other outputs
    *_, last = _prune(wide, narrow, reader, crops, torch.ones(len(crops), 1, 1, 1))
    _refit(wide.head, narrow.head, *last)


def _prune(
    wide: nn.Module, narrow: nn.Module, head: Tensor, pixels: Tensor, emphasis: Tensor
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Fill each layer in turn. Gives both networks' features there, and each place's weight."""
    layers = layers_of(wide)
    readers = [*(layer.folded()[0] for layer in layers[1:]), head]
    theirs = ours = as_input(pixels)
    for layer, own, reader in zip(layers, layers_of(narrow), readers, strict=True):
        sums = layer.norm(layer.conv(theirs))
        weights = functional.adaptive_max_pool2d(emphasis, sums.shape[-1]).flatten()
        kept = _needed(_rows(sums.relu()), weights, reader, own.conv.out_channels)
        if ours.shape == theirs.shape:
            filters, bias = (each[kept] for each in layer.folded())
        else:
            patches = functional.unfold(
                ours, layer.conv.kernel_size, 1, layer.padding, layer.stride
            )
            filters, bias = _fit(_rows(patches), _rows(sums[:, kept]), weights)
        theirs, ours = sums.relu(), imitate(own, filters.reshape(own.conv.weight.shape), bias, ours)
        yield _rows(theirs), _rows(ours), weights


def _needed(features: Tensor, weights: Tensor, reader: Tensor, count: int) -> list[int]:
    """Drop channels one by one: always that which the rest can best stand in for to `reader`."""
    covariance = torch.cov(features.T, aweights=weights**2).double()
    covariance.diagonal().add_(1e-6)
    uses, kept = reader.transpose(0, 1).flatten(1).double(), list(range(len(covariance)))
    while len(kept) > count:
        inverse = covariance[kept][:, kept].inverse()
        least = int((uses[kept].square().sum(dim=1) / inverse.diag()).argmin())
        uses[kept] -= torch.outer(inverse[least] / inverse[least, least], uses[kept[least]])
        del kept[least]
    return kept


def _refit(head: nn.Module, own: nn.Module, theirs: Tensor, ours: Tensor, weights: Tensor) -> None:
    filters, bias = _fit(ours, theirs @ head.weight.flatten(1).T + head.bias, weights)
    own.weight.copy_(filters.reshape(own.weight.shape))
    own.bias.copy_(bias)


def _fit(inputs: Tensor, wanted: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    inputs = functional.pad(inputs, (0, 1), value=1) * weights[:, None]
    gram = (inputs.T @ inputs).double()
    ridge = _RIDGE if len(inputs) > 20_000 else _RIDGE_IF_FEW
    gram.diagonal().add_(ridge * gram.diag().mean())
    solution = torch.linalg.solve(gram, (inputs.T @ (wanted * weights[:, None])).double()).float()
    return solution[:-1].T, solution[-1]


def _rows(features: Tensor) -> Tensor:
    """A row for each place of each picture."""
    return features.flatten(2).transpose(1, 2).flatten(0, 1)
