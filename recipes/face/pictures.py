"""The labelled pictures, split into those to train on and those kept out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from keeneye.labels import read_training
from keeneye.labels.dataset import Dataset

SETS = ("wider", "mafa", "fairface")
HELD_OUT = 500
MEMORY_GB = 6  # for decoded pictures


def sources(data: Path) -> tuple[list[Path], list[Path]]:
    return [data / name / "annotations.json" for name in SETS], [data / "backgrounds"]


def split(labels: list[Path], backgrounds: list[Path]) -> tuple[Dataset, Dataset]:
    """The second part is for calibration, and for scoring landmarks and false alarms."""
    faces, _ = read_training(labels, backgrounds=backgrounds, skip_faulty=True)
    order = np.random.default_rng(0).permutation(len(faces.pictures))
    count = min(HELD_OUT, len(order) // 8)
    training, held_out = (
        replace(faces, pictures=tuple(faces.pictures[index] for index in part), problems=())
        for part in (np.sort(order[count:]), order[:count])
    )
    return training, held_out
