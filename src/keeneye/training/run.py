"""One training run, in rounds: teach both networks, then score them and gather their mistakes."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from copy import copy
from dataclasses import replace

import numpy as np
import onnx
import torch

from keeneye.detection import scoring
from keeneye.detection.model_file import ModelFile
from keeneye.detection.scan_verify import ScanVerify
from keeneye.labels.dataset import Dataset
from keeneye.training import held_out, lessons
from keeneye.training.crops import CropSampler
from keeneye.training.export import export
from keeneye.training.learner import Learner, best_device
from keeneye.training.mining import Mistakes, mine
from keeneye.training.networks import WIDE, Design, Scanner, Verifier
from keeneye.training.packaging import package
from keeneye.training.painter import Painter
from keeneye.training.plan import continue_settings, continues, plan_augmentation, plan_settings
from keeneye.training.record import Round
from keeneye.training.schedule import Schedule
from keeneye.training.store import PictureStore
from keeneye.training.tiles import TileSampler
from keeneye.training.warm_start import starting_design, warm_start

_MINING_THRESHOLD = 0.15  # below the runtime's, so that the verifier also learns the near misses
_WARM_RATE = 0.3  # of the learning rate: larger steps would undo what the weights already know
# Shares of a timed run: for mining and scoring; for loading at the start, and again between rounds.
_CHORE_SHARE, _LOADING_SHARE = 0.06, 0.1


class Run:
    def __init__(
        self,
        training: Dataset,
        validation: Dataset,
        schedule: Schedule,
        seed: int,
        memory: int,
        initial: ModelFile | None,
        min_size: float | None,
    ) -> None:
        self.schedule, self.seed, self.initial = schedule, seed, initial
        self.min_size = min_size
        self.settings = plan_settings(training, min_size)
        if initial and continues(initial, training):
            self.settings = continue_settings(self.settings, initial.settings)
            self.settings = replace(self.settings, min_size=min_size or self.settings.min_size)
        if initial:
            schedule.caution = _WARM_RATE
        self.training = training.with_classes(self.settings.class_names)
        self.validation = validation.with_classes(self.settings.class_names)
        self.rounds: list[Round] = []
        self.store = PictureStore(self.training.pictures, memory, self._rng("store"))
        self.augmentation = plan_augmentation(self.training, self.store.objects)
        self.build(starting_design(initial) if initial else WIDE)
        self.mistakes = Mistakes.join()
        self.best: tuple[float, onnx.ModelProto] | None = None
        """The best held-out score of any round, and that round's graph."""
        self.scored = self.validation.pictures
        """The held-out pictures that each round is scored on."""

    @property
    def finished(self) -> bool:
        over = self.schedule.stop.is_set() or self.schedule.progress(self.scanner.steps) >= 1
        return bool(self.rounds) and over

    def build(self, design: Design) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.scanner = Learner(Scanner(design), best_device())
            self.verifier = Learner(Verifier(design, self.settings), best_device())

    def start(self) -> None:
        """Load pictures and, unless the run was resumed, prepare the first round."""
        self.store.load(self.schedule.deadline(_LOADING_SHARE), share=0.95)
        if self.rounds:
            return
        if self.initial:
            networks = self.scanner.network, self.verifier.network
            warm_start(self.initial, *networks, self.settings, *self._typical_inputs())
        self.mistakes = self._mine(self.export(), most=200)

    def advance(self, workers: Executor, lanes: int, on_step: Callable[[float], None]) -> None:
        """Run the next round. Given two lanes, the networks learn side by side."""
        until = self.schedule.end_of(len(self.rounds))
        tiles = TileSampler(self._painter("tiles"), self.mistakes)
        crops = CropSampler(self._painter("crops"), self.mistakes, self.settings)
        both: list[lessons.Lesson] = [
            (self.scanner, lessons.scanner_losses(self.scanner, tiles)),
            (self.verifier, lessons.verifier_losses(self.verifier, crops)),
        ]
        tasks = [
            workers.submit(lessons.teach, both[lane::lanes], self.schedule, until, on_step)
            for lane in range(lanes)
        ]
        scanner_loss, verifier_loss = (loss for task in tasks for loss in task.result())
        graph = self.export()
        last = until >= 1 or self.schedule.stop.is_set()
        mined = None if last else workers.submit(self._refresh, copy(graph))
        ap50 = workers.submit(self._score, graph).result()
        if mined:
            self.mistakes = Mistakes.join([self.mistakes, mined.result()])
        self.rounds.append(Round(self.schedule.elapsed, scanner_loss, verifier_loss, ap50))

    def export(self) -> onnx.ModelProto:
        return export(self.scanner.network, self.verifier.network, *self._typical_inputs())

    def _rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose and round: neither threads nor resuming change the draws."""
        return np.random.default_rng([self.seed, len(self.rounds), *purpose.encode()])

    def _painter(self, purpose: str) -> Painter:
        return Painter(self.store, self.augmentation, self._rng(purpose))

    def _typical_inputs(self) -> tuple[torch.Tensor, torch.Tensor]:
        painter, device = self._painter("typical"), self.scanner.device
        tiles = TileSampler(painter, self.mistakes).draw(lessons.TILES_A_STEP)
        crops = CropSampler(painter, self.mistakes, self.settings).draw(lessons.CROPS_A_STEP)
        return torch.tensor(tiles.pixels, device=device), torch.tensor(crops.pixels, device=device)

    def _mine(self, graph: onnx.ModelProto, most: int) -> Mistakes:
        model = package(graph, replace(self.settings, proposal_threshold=_MINING_THRESHOLD), {})
        deadline = self.schedule.deadline(_CHORE_SHARE / self.schedule.rounds)
        return mine(ScanVerify(model, threads=1), self.store, most, deadline, self._rng("mine"))

    def _refresh(self, graph: onnx.ModelProto) -> Mistakes:
        """Bring in pictures that are still waiting their turn, and look for new mistakes."""
        self.store.load(self.schedule.deadline(_LOADING_SHARE / self.schedule.rounds), share=0.25)
        return self._mine(graph, most=2500)

    def _score(self, graph: onnx.ModelProto) -> float:
        """The held-out AP50. The best graph is remembered; of equals, the latest."""
        model = package(graph, self.settings, {})
        # The first round settles how many pictures there is time for, so that rounds compare.
        share = _CHORE_SHARE / self.schedule.rounds
        deadline = math.inf if self.rounds else self.schedule.deadline(share)
        searched = held_out.search_pictures(model, self.scored, deadline)
        self.scored = tuple(picture for _, picture in searched)
        pairs = held_out.paired(searched, self.settings)
        ap50 = scoring.score(pairs, self.settings.class_names).ap50
        if not (self.best and self.best[0] > ap50):
            self.best = ap50, graph
        return ap50
