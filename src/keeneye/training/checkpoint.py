"""Saving a run between rounds, and taking it up again."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from keeneye.archive import load_archive, save_archive
from keeneye.errors import ModelError
from keeneye.training.mining import Mistakes
from keeneye.training.plan import continues, plan_settings
from keeneye.training.record import Round
from keeneye.training.run import Run
from keeneye.training.warm_start import design_of

# Saved checkpoints hold the fingerprint, so what goes into it must never change. The shipped
# models do change, so each always counts as in its first release: a length and a checksum.
_SETTINGS = (
    *("class_names", "landmark_names", "min_size", "aspect", "context", "crop_size"),
    *("overlap", "nesting", "proposal_threshold", "calibration", "threshold"),
)
_FIRST_RELEASED = {"face": (989_910, 0xD18B7455), "face-fast": (989_978, 0x421F32A8)}
_FIRST_FAST_MIN_SIZE = 45


def save(run: Run, path: Path) -> None:
    assert run.best is not None
    parts: dict[str, dict[str, Any]] = {
        "scanner": run.scanner.state(),
        "verifier": run.verifier.state(),
        "mistakes": run.mistakes._asdict(),
        "run": {
            "best": np.frombuffer(run.best[1].SerializeToString(), np.uint8),
            "seen": run.store.seen,
        },
    }
    facts = {
        "run": _fingerprint(run),
        "rounds": run.rounds,
        "best": run.best[0],
        "scored": len(run.scored),
    }
    arrays = {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}
    save_archive(path, "checkpoint", facts, arrays)


def resume(run: Run, path: Path) -> None:
    facts, arrays = load_archive(path, "checkpoint")
    if facts.get("run") != _fingerprint(run):
        raise ModelError(
            f"{path}: saved by a run with other labels or settings; "
            "repeat those, or delete it to start afresh"
        )
    parts: dict[str, dict[str, Any]] = {}
    for key, array in arrays.items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = array
    run.best = facts["best"], onnx.load_from_string(parts["run"]["best"].tobytes())
    run.build(design_of(run.best[1]))
    run.scanner.restore(parts["scanner"])
    run.verifier.restore(parts["verifier"])
    run.mistakes = Mistakes(**parts["mistakes"])
    run.store.seen = parts["run"]["seen"]
    run.scored = run.scored[: facts["scored"]]
    run.rounds = [Round(*row) for row in facts["rounds"]]
    run.schedule.started -= run.rounds[-1].seconds


def _fingerprint(run: Run) -> int:
    objects, schedule = run.store.objects, run.schedule
    names = [picture.path.name for picture in run.validation.pictures]
    settings = {name: getattr(run.settings, name) for name in _SETTINGS}
    if run.initial and run.initial.name == "face-fast" and continues(run.initial, run.training):
        planned = plan_settings(run.training).min_size
        settings["min_size"] = run.min_size or min(planned, _FIRST_FAST_MIN_SIZE)
    options = [settings, names, run.seed, schedule.seconds, schedule.steps]
    labels = (objects.first, objects.centres, objects.sides, objects.class_id)
    checksum = zlib.crc32(
        b"".join([json.dumps(options).encode(), *map(np.ndarray.tobytes, labels)])
    )
    if run.initial and run.initial.name in _FIRST_RELEASED:
        # A checksum can be extended over bytes of which only the length and checksum are known.
        length, first = _FIRST_RELEASED[run.initial.name]
        zeros = bytes(length)
        return zlib.crc32(zeros, checksum) ^ zlib.crc32(zeros) ^ first
    return zlib.crc32(run.initial.content if run.initial else b"", checksum)
