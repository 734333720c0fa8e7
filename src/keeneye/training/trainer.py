"""Conducting a run from its first picture to its calibrated model and its report."""

import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from keeneye.detection import scoring
from keeneye.detection.model_file import ModelFile
from keeneye.labels.dataset import Dataset
from keeneye.plots.report import write_report
from keeneye.training import checkpoint, held_out
from keeneye.training.export import layers_of
from keeneye.training.packaging import package
from keeneye.training.record import TrainingRecord
from keeneye.training.run import Run
from keeneye.training.schedule import Schedule

# Shares of a timed run for the last look at held-out pictures, and at training pictures.
_SCORING_SHARE, _REVIEW_SHARE = 0.015, 0.005
_REPORT_SECONDS, _CLOSING_SECONDS = 2.5, 2.0
_MOST_REVIEWED = 1000
_FEW_STEPS = 100


@dataclass(frozen=True)
class Job:
    """The checked arguments of `keeneye.train`."""

    training: Dataset
    validation: Dataset | None
    schedule: Schedule
    initial: ModelFile | None
    min_size: float | None
    output: Path | None
    report: Path | None
    checkpoint: Path | None
    seed: int
    threads: int
    memory: int
    skip_faulty: bool
    quiet: bool


def conduct(job: Job) -> ModelFile:
    schedule = job.schedule
    schedule.reserve = _CLOSING_SECONDS + _REPORT_SECONDS * bool(job.report)
    schedule.reserve += (_SCORING_SHARE + _REVIEW_SHARE) * (schedule.seconds or 0)
    training, validation = job.training, job.validation
    if validation is None:
        training, validation = held_out.hold_out(training, job.seed)
    run = Run(training, validation, schedule, job.seed, job.memory, job.initial, job.min_size)
    if job.checkpoint and job.checkpoint.exists():
        checkpoint.resume(run, job.checkpoint)
    with _torch_threads(max(1, job.threads // 2)), _ctrl_c_stops(run):
        run.start()
        if run.store.unreadable and not job.skip_faulty:
            raise next(iter(run.store.unreadable.values()))
        _train(run, job)
        for error in run.store.unreadable.values():
            warnings.warn(f"not trained on: {error}", stacklevel=3)
        return _conclude(run, job)


def _conclude(run: Run, job: Job) -> ModelFile:
    schedule = run.schedule
    interrupted = schedule.stop.is_set() and schedule.progress(run.scanner.steps) < 1
    # A finished run's last networks are its best, whatever a few held-out pictures say.
    graph = run.best[1] if interrupted and run.best else run.export()
    draft = package(graph, run.settings, {})
    searched = held_out.search_pictures(
        draft, run.validation.pictures, schedule.deadline(_SCORING_SHARE)
    )
    settings = held_out.calibrate(searched, run.settings)
    pairs = held_out.paired(searched, settings)
    facts = _facts(run, job, pairs, interrupted)
    model = package(graph, settings, facts)
    if job.output:
        model.save(job.output)
    if job.report:
        write_report(_record(run, model, pairs), job.report)
    if not job.quiet:
        print(_verdict(facts, settings.threshold), file=sys.stderr)
    return model


def _train(run: Run, job: Job) -> None:
    lanes = min(2, job.threads)
    inherit = (torch.get_num_threads(),)
    with (
        _progress(run, job.quiet) as (on_step, on_round),
        ThreadPoolExecutor(lanes, initializer=torch.set_num_threads, initargs=inherit) as workers,
    ):
        try:
            while not run.finished:
                run.advance(workers, lanes, on_step)
                if job.checkpoint and not run.schedule.stop.is_set():
                    checkpoint.save(run, job.checkpoint)
                on_round()
        except BaseException:
            run.schedule.stop.set()  # or leaving the pool would wait for the whole round
            raise


@contextmanager
def _ctrl_c_stops(run: Run) -> Iterator[None]:
    """Once there is a model worth keeping, Ctrl-C only ends the learning: saving goes on."""

    def on_interrupt(*_: object) -> None:
        if not run.rounds:
            raise KeyboardInterrupt
        run.schedule.stop.set()

    usual = signal.default_int_handler
    ours = current_thread() is main_thread() and signal.getsignal(signal.SIGINT) is usual
    if ours:
        signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGINT, usual)


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _progress(
    run: Run, quiet: bool
) -> Iterator[tuple[Callable[[float], None], Callable[[], None]]]:
    """A line for each round, and under them, on a terminal, a bar."""
    layout = "Training {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, disable=quiet or None, leave=False) as bar:

        def on_step(progress: float) -> None:
            bar.update(max(0.0, min(progress, 1.0) - bar.n))

        def on_round() -> None:
            last = run.rounds[-1]
            if not quiet:
                bar.write(
                    f"Round {len(run.rounds)} of {run.schedule.rounds} at {last.seconds:.0f} s: "
                    f"loss {last.scanner_loss:.2f} and {last.verifier_loss:.2f}, "
                    f"held-out AP50 {last.held_out_ap50:.3f}",
                    file=sys.stderr,
                )

        yield on_step, on_round


def _facts(run: Run, job: Job, pairs: list[scoring.Pair], interrupted: bool) -> dict[str, Any]:
    """What the model file records of its making. It names no picture and no folder."""
    scores = scoring.score(pairs, run.settings.class_names)
    return {
        "keeneye": version("keeneye"),
        "started_from": Path(job.initial.name).name if job.initial else None,
        "seed": job.seed,
        "steps": [run.scanner.steps, run.verifier.steps],
        "device": run.scanner.device.type,
        "interrupted": interrupted,
        "training_pictures": int(run.store.seen.sum()),
        "training_objects": sum(_objects_seen(run)),
        "unused_pictures": int((~run.store.seen).sum()),
        "held_out_pictures": len(pairs),
        "held_out_objects": scores.curve.objects,
        "held_out_ap50": round(scores.ap50, 4) if scores.curve.objects else None,
    }


def _objects_seen(run: Run) -> list[int]:
    objects = run.store.objects
    seen = objects.class_id[~objects.ignored & run.store.seen[objects.picture]]
    return np.bincount(seen, minlength=len(run.settings.class_names)).tolist()


def _verdict(facts: dict[str, Any], threshold: float) -> str:
    start = "Interrupted; kept the best model so far. " * facts["interrupted"]
    if facts["unused_pictures"]:
        start += f"{facts['unused_pictures']:,} pictures went unused; a longer run sees more. "
    if min(facts["steps"]) < _FEW_STEPS:
        start += f"With only {min(facts['steps'])} steps, the model has had little time to learn. "
    if facts["held_out_ap50"] is None:
        return f"{start}There is no score: no held-out picture shows an object."
    return (
        f"{start}AP50 {facts['held_out_ap50']:.3f} on {facts['held_out_objects']:,} objects in "
        f"{facts['held_out_pictures']:,} held-out pictures. Threshold {threshold:g}."
    )


def _record(run: Run, model: ModelFile, pairs: list[scoring.Pair]) -> TrainingRecord:
    settings = model.settings
    seen = [run.training.pictures[index] for index in np.flatnonzero(run.store.resident)]
    reviewed = held_out.search_pictures(
        model, seen[:_MOST_REVIEWED], run.schedule.deadline(_REVIEW_SHARE)
    )
    scanner, verifier = (
        layers_of(learner.network)[0].conv.weight.detach().cpu().permute(0, 2, 3, 1).numpy()
        for learner in (run.scanner, run.verifier)
    )
    zoom = verifier.shape[1] // scanner.shape[1]
    return TrainingRecord(
        class_names=settings.class_names,
        threshold=settings.threshold,
        rounds=run.rounds,
        training_pictures=model.training["training_pictures"],
        training_objects=_objects_seen(run),
        held_out=pairs,
        trained_on=held_out.paired(reviewed, settings),
        filters=np.concatenate([scanner.repeat(zoom, 1).repeat(zoom, 2), verifier]),
        facts={
            "Started from": model.training["started_from"] or "random weights",
            "Steps": f"{run.scanner.steps:,} (scanner), {run.verifier.steps:,} (verifier)",
            "Device": model.training["device"],
            "Seed": str(run.seed),
            "Smallest object looked for": f"{settings.min_size:g} px",
            "Typical width over height": f"{settings.aspect:.2f}",
            "Largest tilt in training": f"{run.augmentation.tilt:g} degrees",
        },
        interrupted=model.training["interrupted"],
    )
