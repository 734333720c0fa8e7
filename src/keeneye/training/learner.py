"""One network with its optimiser: Muon for the convolutions, Adam for the rest."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from keeneye.training.networks import Layer

Network = TypeVar("Network", bound=nn.Module)

_MOMENTUM = 0.9
_ADAM_RATE = 0.15  # as a multiple of the rate of the convolutions


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Learner(Generic[Network]):
    def __init__(self, network: Network, device: torch.device) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.steps = 0
        self._filters = [m.conv.weight for m in network.modules() if isinstance(m, Layer)]
        self._velocities = [torch.zeros_like(_rows(weight)) for weight in self._filters]
        others = [p for p in network.parameters() if all(p is not f for f in self._filters)]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self._halves = _has_fast_bfloat16(device)

    def precision(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._halves)

    def step(self, loss: Tensor, rate: float) -> None:
        """Descend. `rate` is about the angle, in radians, by which each layer's filters turn."""
        loss.backward()  # type: ignore[no-untyped-call]
        self.steps += 1
        rate *= min(1, self.steps / 20)
        self._adam.param_groups[0]["lr"] = _ADAM_RATE * rate
        self._adam.step()
        with torch.no_grad():
            for weight, velocity in zip(self._filters, self._velocities, strict=True):
                assert weight.grad is not None
                rows, gradient = _rows(weight), _rows(weight.grad)
                velocity.lerp_(gradient, 1 - _MOMENTUM)
                with self.precision():
                    update = _orthogonalise(gradient.lerp(velocity, _MOMENTUM))
                # Normalisation undoes a filter's length, so it is held at one: no weight decay.
                rows.sub_(update, alpha=rate * math.sqrt(len(rows) / min(rows.shape)))
                rows.div_(rows.norm(dim=1, keepdim=True))
        self.network.zero_grad()

    def state(self) -> dict[str, NDArray[Any]]:
        tensors = {f"network.{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"velocity.{i}": velocity for i, velocity in enumerate(self._velocities)}
        for index, moments in self._adam.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        return arrays | {"steps": np.array(self.steps)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        tensors = {name: torch.tensor(array) for name, array in state.items()}
        self.steps = int(state["steps"])
        self.network.load_state_dict(
            {name: tensors[f"network.{name}"] for name in self.network.state_dict()}
        )
        for index, velocity in enumerate(self._velocities):
            velocity.copy_(tensors[f"velocity.{index}"])
        adam = self._adam.state_dict()
        for name, tensor in tensors.items():
            if name.startswith("adam."):
                _, place, moment = name.split(".")
                adam["state"].setdefault(int(place), {})[moment] = tensor
        self._adam.load_state_dict(adam)


def _rows(weight: Tensor) -> Tensor:
    """Filters stored channels last, viewed as a matrix."""
    return weight.permute(0, 2, 3, 1).flatten(1)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards one, by Jordan's quintic Newton-Schulz iteration."""
    tall = len(matrix) > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(
            wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445
        )
    return wide.T if tall else wide


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
