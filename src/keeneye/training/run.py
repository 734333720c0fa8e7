"""One training run, in rounds: teach both networks, then score them and gather their mistakes."""

import math
import zlib
from collections.abc import Callable
from concurrent.futures import Executor
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from keeneye.archive import load_archive, save_archive
from keeneye.detection import scoring
from keeneye.detection.model_file import ModelFile
from keeneye.detection.scan_verify import ScanVerify
from keeneye.errors import ModelError
from keeneye.labels.dataset import Dataset
from keeneye.training import held_out, lessons
from keeneye.training.crops import CropSampler
from keeneye.training.export import export, package
from keeneye.training.learner import Learner, best_device
from keeneye.training.mining import Mistakes, mine
from keeneye.training.networks import Scanner, Verifier
from keeneye.training.painter import Painter
from keeneye.training.plan import continue_settings, plan_augmentation, plan_settings
from keeneye.training.record import Round
from keeneye.training.schedule import Schedule
from keeneye.training.store import PictureStore
from keeneye.training.tiles import TileSampler
from keeneye.training.warm_start import warm_start

_MINING_THRESHOLD = 0.15  # below the runtime's, so that the verifier also learns the near misses
_CONTINUING_RATE = 0.3
_CHORE_SHARE = 0.06  # of a timed run, for mining and scoring; as much again for loading pictures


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
        self.schedule, self.seed, self._initial = schedule, seed, initial
        self.settings = plan_settings(training, min_size)
        if initial and set(initial.settings.class_names) & set(training.class_names):
            self.settings = continue_settings(self.settings, initial.settings)
            self.settings = replace(self.settings, min_size=min_size or self.settings.min_size)
            schedule.caution = _CONTINUING_RATE
        self.training = training.with_classes(self.settings.class_names)
        self.validation = validation.with_classes(self.settings.class_names)
        self.rounds: list[Round] = []
        self.store = PictureStore(self.training.pictures, memory, self._rng("store"))
        self.augmentation = plan_augmentation(self.training, self.store.objects)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.scanner = Learner(Scanner(), best_device())
            self.verifier = Learner(Verifier(self.settings), best_device())
        self.mistakes = Mistakes.join()
        self._best: tuple[float, onnx.ModelProto] | None = None
        self._scored = self.validation.pictures

    @property
    def finished(self) -> bool:
        return bool(self.rounds) and self.schedule.progress(self.scanner.steps) >= 1

    def start(self, checkpoint: Path | None) -> None:
        """Load pictures, and resume from `checkpoint` if it exists."""
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        self.store.load(self.schedule.deadline(_CHORE_SHARE), share=0.95)
        if self.rounds:
            return
        if self._initial:
            networks = self.scanner.network, self.verifier.network
            warm_start(self._initial, *networks, self.settings, *self._typical_inputs())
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
        mined = workers.submit(self._refresh, copy(graph)) if until < 1 else None
        ap50 = workers.submit(self._score, graph).result()
        if mined:
            self.mistakes = Mistakes.join([self.mistakes, mined.result()])
        self.rounds.append(Round(self.schedule.elapsed, scanner_loss, verifier_loss, ap50))

    def best_graph(self) -> onnx.ModelProto:
        """The networks as they are now, unless an earlier round's scored better."""
        self._score(self.export())
        assert self._best is not None
        return self._best[1]

    def export(self) -> onnx.ModelProto:
        return export(self.scanner.network, self.verifier.network, *self._typical_inputs())

    def save(self, checkpoint: Path) -> None:
        arrays = {f"mistakes/{name}": array for name, array in self.mistakes._asdict().items()}
        for name, learner in self._learners().items():
            arrays |= {f"{name}/{key}": array for key, array in learner.state().items()}
        facts = {"run": self._fingerprint(), "rounds": self.rounds}
        save_archive(checkpoint, "checkpoint", facts, arrays)

    def _resume(self, checkpoint: Path) -> None:
        facts, arrays = load_archive(checkpoint, "checkpoint")
        if facts.get("run") != self._fingerprint():
            raise ModelError(
                f"{checkpoint}: saved by a run with other labels, length or seed; "
                "repeat those, or delete it to start afresh"
            )
        parts: dict[str, dict[str, Any]] = {}
        for key, array in arrays.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = array
        self.mistakes = Mistakes(**parts["mistakes"])
        for name, learner in self._learners().items():
            learner.restore(parts[name])
        self.rounds = [Round(*row) for row in facts["rounds"]]
        self.schedule.started -= self.rounds[-1].seconds

    def _fingerprint(self) -> list[Any]:
        objects = self.store.objects
        labels = zlib.crc32(objects.first.tobytes() + objects.centres.tobytes())
        labels = zlib.crc32(objects.sides.tobytes() + objects.class_id.tobytes(), labels)
        return [labels, self.seed, self.schedule.seconds, self.schedule.steps]

    def _learners(self) -> dict[str, Learner[Any]]:
        return {"scanner": self.scanner, "verifier": self.verifier}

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
        self.store.load(self.schedule.deadline(_CHORE_SHARE / self.schedule.rounds), share=0.25)
        return self._mine(graph, most=2500)

    def _score(self, graph: onnx.ModelProto) -> float:
        """The held-out AP50. The best graph is remembered; of equals, the latest."""
        model = package(graph, self.settings, {})
        # The first round settles how many pictures there is time for, so that rounds compare.
        share = _CHORE_SHARE / self.schedule.rounds
        deadline = math.inf if self.rounds else self.schedule.deadline(share)
        searched = held_out.search_pictures(model, self._scored, deadline)
        self._scored = self._scored[: len(searched)]
        pairs = held_out.paired(searched, self.settings)
        ap50 = scoring.score(pairs, self.settings.class_names).ap50
        if not (self._best and self._best[0] > ap50):
            self._best = ap50, graph
        return ap50
