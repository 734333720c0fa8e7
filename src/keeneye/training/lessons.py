"""The training loop of each network, for one round."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from keeneye.detection.geometry import COARSE, FINE
from keeneye.training.crops import CropSampler
from keeneye.training.learner import Learner
from keeneye.training.losses import scanner_loss, verifier_loss
from keeneye.training.networks import Scanner, Verifier
from keeneye.training.schedule import Schedule
from keeneye.training.tiles import TileSampler

Lesson = tuple[Learner[Any], Iterator[torch.Tensor]]
"""A network, and its loss on one batch after another."""

# A step of either network then takes about as long as one of the other.
TILES_A_STEP = 48
CROPS_A_STEP = 160


def scanner_losses(learner: Learner[Scanner], sampler: TileSampler) -> Iterator[torch.Tensor]:
    while True:
        tiles = sampler.draw(TILES_A_STEP)
        with learner.precision():
            fine, coarse = learner.network(torch.as_tensor(tiles.pixels, device=learner.device))
        yield scanner_loss(fine, tiles.fine, FINE) + scanner_loss(coarse, tiles.coarse, COARSE)


def verifier_losses(learner: Learner[Verifier], sampler: CropSampler) -> Iterator[torch.Tensor]:
    taught = torch.as_tensor(sampler.has_examples, device=learner.device)
    while True:
        crops = sampler.draw(CROPS_A_STEP)
        with learner.precision():
            values, shifts = learner.network(torch.as_tensor(crops.pixels, device=learner.device))
        loss, errors = verifier_loss(values, shifts, crops, taught)
        sampler.note(crops, errors.cpu().numpy())
        yield loss


def teach(
    lessons: Sequence[Lesson], schedule: Schedule, until: float, on_step: Callable[[float], None]
) -> list[float]:
    """Step each network in turn until the progress reaches `until`. Gives their mean losses."""
    seen: list[list[float]] = [[] for _ in lessons]
    while True:
        for (learner, losses), own in zip(lessons, seen, strict=True):
            loss = next(losses)
            learner.step(loss, schedule.learning_rate(learner.steps))
            own.append(loss.item())
        progress = schedule.progress(learner.steps)
        on_step(progress)
        if progress >= until or schedule.stop.is_set():
            return [float(np.mean(own)) for own in seen]
