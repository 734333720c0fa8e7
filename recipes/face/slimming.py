"""The networks of `face-fast`: pruned from wide ones, then taught by them and by the labels."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import torch
from pictures import MEMORY_GB
from pruning import prune_scanner, prune_verifier
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from tqdm import tqdm

from keeneye.detection.geometry import COARSE, FINE, MAP_STEPS, MAP_ZERO, STEM
from keeneye.detection.model_file import ModelFile, Stage
from keeneye.detection.scan_verify import ScanVerify
from keeneye.labels.dataset import Dataset
from keeneye.training.crops import CropSampler
from keeneye.training.export import export
from keeneye.training.learner import Learner
from keeneye.training.lessons import CROPS_A_STEP, TILES_A_STEP, teach
from keeneye.training.losses import scanner_loss, verifier_loss
from keeneye.training.mining import mine
from keeneye.training.networks import Design, Scanner, Verifier
from keeneye.training.packaging import package
from keeneye.training.painter import Painter
from keeneye.training.plan import plan_augmentation
from keeneye.training.schedule import Schedule
from keeneye.training.store import PictureStore
from keeneye.training.tiles import TileSampler
from keeneye.training.warm_start import design_of, warm_start

# Multiples of 16: onnxruntime rounds any other channels to bytes one at a time.
WIDTHS = (32, 48, 32), (80, 64, 64), (32, 48, 48, 64, 96, 96, 192)
_CAUTION = 0.22  # of the usual learning rate
_SOFTNESS = 2.0  # the temperature at which the wide verifier's score is imitated


def slim(wide: ModelFile, faces: Dataset, steps: int) -> onnx.ModelProto:
    graph, settings = onnx.load_from_string(wide.content), wide.settings
    rng = np.random.default_rng(0)
    store = PictureStore(faces.pictures, MEMORY_GB << 30, rng)
    store.load(math.inf)
    eager = package(graph, replace(settings, proposal_threshold=0.13), {})
    mistakes = mine(ScanVerify(eager, 1), store, 2 * len(faces.pictures), math.inf, rng)
    augmentation = plan_augmentation(faces, store.objects)
    tiles = TileSampler(Painter(store, augmentation, *rng.spawn(1)), mistakes)
    crops = CropSampler(Painter(store, augmentation, *rng.spawn(1)), mistakes, settings)
    typical = torch.tensor(tiles.draw(600).pixels), torch.tensor(crops.draw(4000).pixels)

    design = design_of(graph)
    narrow = Design._make(
        tuple(shape._replace(outputs=width) for shape, width in zip(*part, strict=True))
        for part in zip(design, WIDTHS, strict=True)
    )
    before = Scanner(design), Verifier(design, settings)
    after = Scanner(narrow), Verifier(narrow, settings)
    warm_start(wide, *before, settings, *typical)
    prune_scanner(before[0].eval(), after[0], typical[0])
    prune_verifier(before[1].eval(), after[1], typical[1])

    scanner, verifier = (Learner(network, torch.device("cpu")) for network in after)
    schedule = Schedule(None, steps, time.monotonic(), caution=_CAUTION)
    lessons = (
        (scanner, _on_tiles(scanner, tiles, wide)),
        (verifier, _on_crops(verifier, crops, wide)),
    )
    torch.set_num_threads(1)
    with tqdm(total=2 * steps) as bar, ThreadPoolExecutor() as lanes:
        try:
            list(
                lanes.map(lambda each: teach([each], schedule, 1, lambda _: bar.update()), lessons)
            )
        finally:
            schedule.stop.set()
    return export(*after, *typical)


def _answer(model: ModelFile, stage: Stage, pixels: np.ndarray) -> Tensor:
    return torch.tensor(model.run(stage, pixels.reshape(*pixels.shape[:2], -1, 3 * STEM)))


def _on_tiles(scanner: Learner, sampler: TileSampler, wide: ModelFile) -> Iterator[Tensor]:
    while True:
        tiles = sampler.draw(TILES_A_STEP)
        with scanner.precision():
            fine, coarse = scanner.network(torch.tensor(tiles.pixels))
        logits, codes = coarse[..., 0].flatten(), _answer(wide, Stage.COARSE, tiles.pixels)
        chance = ((codes.flatten()[::5].float() - MAP_ZERO) * MAP_STEPS[0]).sigmoid()
        unlike = cross_entropy(logits, chance, reduction="none") * (logits.sigmoid() - chance).abs()
        own = scanner_loss(fine, tiles.fine, FINE) + scanner_loss(coarse, tiles.coarse, COARSE)
        yield own + 20 * unlike.mean()


def _on_crops(verifier: Learner, sampler: CropSampler, wide: ModelFile) -> Iterator[Tensor]:
    while True:
        crops = sampler.draw(CROPS_A_STEP)
        with verifier.precision():
            values, shifts = verifier.network(torch.tensor(crops.pixels))
        own, errors = verifier_loss(values, shifts, crops, torch.tensor(sampler.has_examples))
        sampler.note(crops, errors.numpy())
        wanted = _answer(wide, Stage.VERIFY, crops.pixels)
        chance = (wanted[:, 0] / _SOFTNESS).sigmoid()
        score = _SOFTNESS**2 * cross_entropy(values[:, 0] / _SOFTNESS, chance)
        misses = (values - wanted).abs()
        places = misses[:, 1:5].sum(dim=1) + 0.4 * misses[:, 6:].sum(dim=1)
        yield 0.6 * own + 0.5 * (score + (wanted[:, 0].sigmoid() * places).mean())
