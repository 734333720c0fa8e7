"""`keeneye.train`: checks its arguments and labels before anything heavy is imported."""

import math
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from keeneye import extras
from keeneye.cpus import available_cpus
from keeneye.detection.detector import Detector
from keeneye.detection.model_file import ModelFile, locate
from keeneye.errors import OutputError, SettingError
from keeneye.labels import read_training, summarize
from keeneye.labels.reading import Labels, PathLike
from keeneye.training.schedule import Schedule

DEFAULT_MINUTES = 3.0


def train(
    labels: Labels | Iterable[Labels],
    minutes: float | None = None,
    *,
    steps: int | None = None,
    validation: Labels | None = None,
    backgrounds: PathLike | Iterable[PathLike] = (),
    start_from: PathLike | None = "face",
    min_size: float | None = None,
    output: PathLike | None = None,
    report: PathLike | None = None,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    memory_gb: float = 1.5,
    skip_faulty: bool = False,
    quiet: bool = False,
) -> Detector:
    """Train a detector. Ctrl-C ends the training early and gives the best model so far.

    Args:
        labels: a label file or folder in any supported format, a `Dataset`, or several of these.
        minutes: wall time for everything, 3 by default.
        steps: instead of `minutes`, a number of steps; the same seed then gives the same model.
        validation: labels to score and calibrate on; by default some pictures are held out.
        backgrounds: folders of pictures that hold none of the objects.
        start_from: the model whose weights to start from, or None for random ones.
        min_size: the model's default `min_size` in pixels; by default half the smallest labels'.
        output: where to save the model (.onnx); it is checked before the training starts.
        report: where to write the HTML report.
        checkpoint: a file to save the run in after each round, and to resume from if it exists.
        seed: fixes the held-out pictures, the first weights and the augmentation.
        threads: by default all that the CPU quota allows.
        memory_gb: room for decoded pictures; a larger set takes turns in it.
        skip_faulty: leave out pictures whose labels cannot be used, instead of stopping.
        quiet: print nothing; otherwise a summary and progress go to standard error.
    """
    schedule = _schedule(minutes, steps)
    if not (isinstance(seed, int) and 0 <= seed < 2**63):
        raise SettingError(f"seed must be a whole number, 0 or more, not {seed!r}")
    if threads is not None and threads < 1:
        raise SettingError(f"threads must be 1 or more, not {threads!r}")
    if min_size is not None and not 1 <= min_size < math.inf:
        raise SettingError(f"min_size must be 1 pixel or more, not {min_size!r}")
    if not 0.01 <= memory_gb < math.inf:
        raise SettingError(f"memory_gb must be at least 0.01, not {memory_gb!r}")
    extras.require("train", "Training", "torch", "onnx", "numba", "matplotlib")
    initial = None if start_from is None else ModelFile.open(start_from)
    model_path = _destination(output, "the model", (".onnx",))
    report_path = _destination(report, "the report", (".html", ".htm"))
    checkpoint_path = _destination(checkpoint, "the checkpoint", (".checkpoint",))
    if initial and model_path and model_path.exists() and model_path.samefile(locate(initial.name)):
        raise OutputError(f"{model_path}: is the model to start from; name another output")
    training, held_out = read_training(
        labels, validation, backgrounds=backgrounds, skip_faulty=skip_faulty
    )
    if not quiet:
        print(summarize(training), file=sys.stderr)
        if held_out:
            print(f"\nFor validation:\n{summarize(held_out)}", file=sys.stderr)

    from keeneye.training.trainer import Job, conduct

    job = Job(
        training=training,
        validation=held_out,
        schedule=schedule,
        initial=initial,
        min_size=min_size,
        output=model_path,
        report=report_path,
        checkpoint=checkpoint_path,
        seed=seed,
        threads=threads or available_cpus(),
        memory=round(memory_gb * 2**30),
        skip_faulty=skip_faulty,
        quiet=quiet,
    )
    return Detector(conduct(job))


def _schedule(minutes: float | None, steps: int | None) -> Schedule:
    if steps is not None:
        if minutes is not None:
            raise SettingError("give either minutes or steps, not both")
        if not (isinstance(steps, int) and steps >= 1):
            raise SettingError(f"steps must be a whole number, 1 or more, not {steps!r}")
        return Schedule(None, steps, time.monotonic())
    if minutes is not None and not 0 < minutes < math.inf:
        raise SettingError(f"minutes must be above 0, not {minutes!r}")
    return Schedule(60.0 * (minutes or DEFAULT_MINUTES), None, time.monotonic())


def _destination(path: PathLike | None, what: str, endings: tuple[str, ...]) -> Path | None:
    """A place that can be written. Its ending makes sure that it is no label file or picture."""
    if path is None:
        return None
    target = Path(path)
    if target.suffix.lower() not in endings or target.is_dir():
        raise OutputError(f"{target}: {what} must be a file whose name ends in {endings[0]}")
    try:
        tempfile.TemporaryFile(dir=next(p for p in target.parents if p.exists())).close()
    except OSError as error:
        raise OutputError(f"{target}: cannot be written: {error.strerror}") from error
    return target
