"""The training loop of each network, for one round."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from keeneye.detection.geometry import COARSE, FINE
from keeneye.training.crops import CropSampler
from keeneye.training.learner import Learner, Network
from keeneye.training.losses import scanner_loss, verifier_loss
from keeneye.training.networks import Scanner, Verifier
from keeneye.training.schedule import Schedule
from keeneye.training.tiles import TileSampler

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
    while True:
        crops = sampler.draw(CROPS_A_STEP)
        with learner.precision():
            values = learner.network(torch.as_tensor(crops.pixels, device=learner.device))
        loss, errors = verifier_loss(values, crops, learner.network.classes)
        sampler.note(crops, errors.cpu().numpy())
        yield loss


def teach(
    learner: Learner[Network],
    losses: Iterator[torch.Tensor],
    schedule: Schedule,
    until: float,
    on_step: Callable[[float], None],
) -> float:
    """Descend until the schedule's progress reaches `until`. Gives the mean loss."""
    seen = []
    for loss in losses:
        learner.step(loss, schedule.learning_rate(learner.steps))
        seen.append(loss.item())
        progress = schedule.progress(learner.steps)
        on_step(progress)
        if progress >= until or schedule.stop.is_set():
            break
    return float(np.mean(seen))
