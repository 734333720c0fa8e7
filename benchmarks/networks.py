"""BackpropClassifier beside scikit-learn's MLPClassifier: CPU time on one thread, and accuracy.

    python benchmarks/networks.py --data DIGITS [--parts defaults first online tuned pruned growth]

DIGITS holds the folders usps and optdigits.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import classifier_sets
import numpy as np
from classifier_sets import Split
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from timing import machine, print_table

from keeneye.neural import BackpropClassifier

Rows = dict[str, dict[str, Any]]
MODELS = {"keeneye": BackpropClassifier, "scikit-learn": MLPClassifier}
SEEDS = range(5)

_FIRST_FIT = """import sys, time, numpy as np
samples, labels = np.load(sys.argv[1]).values()
start = time.process_time()
from {} import {} as Model
imported = time.process_time()
Model(random_state=0, {}).fit(samples, labels)
print(imported - start, time.process_time() - imported)"""


def divided(samples: np.ndarray, labels: np.ndarray, **options: Any) -> Split:
    train, test = train_test_split(np.arange(len(labels)), **options)
    return samples[train], labels[train], samples[test], labels[test]


def measured(model: Any, split: Split, **options: Any) -> tuple[float, float]:
    """Test accuracy, and the seconds that fitting took."""
    start = time.process_time()
    model.fit(*split[:2], **options)
    seconds = time.process_time() - start
    return model.score(*split[2:]), seconds


def defaults(usps: Split, folder: Path) -> Rows:
    units = 10 ** np.random.default_rng(0).uniform(-3, 3, 256)
    sets = {
        "USPS": usps,
        "USPS, features in mixed units": [(a + 5) * units if a.ndim == 2 else a for a in usps],
        "optdigits": classifier_sets.optdigits(folder),
    }
    for name in "iris", "wine", "breast_cancer":
        samples, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        sets[name] = divided(samples, labels, test_size=0.5, random_state=0)
    rows: Rows = {}
    for name, split in sets.items():
        runs = [[measured(cls(random_state=s), split) for cls in MODELS.values()] for s in SEEDS]
        rows[name] = {}
        for who, (scores, seconds) in zip(MODELS, np.transpose(runs, (1, 2, 0)), strict=True):
            rows[name][who] = f"{scores.mean():.3f} ({scores.min():.3f} to {scores.max():.3f})"
            rows[name][f"{who}, ms"] = round(1000 * np.median(seconds))
    return rows


def first(usps: Split, _: Path) -> Rows:
    """A new process each; the first online one finds Numba's cache empty."""
    ours, once = ("keeneye.neural", "BackpropClassifier"), "batch_size=1, max_iter=1"
    peer = "sklearn.neural_network", "MLPClassifier"
    cases = {
        "keeneye, defaults": (*ours, ""),
        "scikit-learn, defaults": (*peer, ""),
        "keeneye, an online epoch, compiling": (*ours, once),
        "keeneye, an online epoch, cached": (*ours, once),
        "scikit-learn, an online epoch": (*peer, once),
    }
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "usps.npz"), *usps[:2])
        environment = os.environ | {"NUMBA_CACHE_DIR": folder, "OPENBLAS_NUM_THREADS": "1"}
        for name, case in cases.items():
            command = [sys.executable, "-W", "ignore", "-c", _FIRST_FIT.format(*case), str(file)]
            times = map(float, subprocess.check_output(command, env=environment).split())
            rows[name] = dict(zip(("import, s", "fit, s"), times, strict=True))
    return rows


def online(usps: Split, _: Path) -> Rows:
    """Whole fits of two epochs, with their checks and scaling."""
    rows: Rows = {}
    for solver in "adam", "sgd":
        models = [
            cls(batch_size=1, max_iter=2, solver=solver, random_state=0) for cls in MODELS.values()
        ]
        measured(models[0], usps)
        runs = np.median([[measured(model, usps) for model in models] for _ in range(3)], axis=0)
        rows[solver] = {"speed ratio": runs[1, 1] / runs[0, 1]}
        for who, (score, seconds) in zip(MODELS, runs, strict=True):
            rows[solver] |= {who: score, f"{who}, µs a sample": seconds / 2e-6 / len(usps[0])}
    return rows


def warped(digits: np.ndarray, random: np.random.Generator, strength: float) -> np.ndarray:
    """Each 16x16 digit moved, turned, slanted, stretched and bent a little, by one of 128 warps."""
    grid = np.indices((16, 16)).reshape(2, -1) - 7.5
    terms = np.vstack([np.ones(256), grid / 8, np.cos(grid * np.pi / 8), np.sin(grid * np.pi / 8)])
    spreads = strength * np.array([0.6, 0.8, 0.8, 0.35, 0.35, 0.35, 0.35])
    sources = grid + 7.5 + random.normal(0, spreads, (128, 2, 7)) @ terms
    tents = np.maximum(1 - np.abs(sources[:, :, None] - np.arange(16)[:, None]), 0)
    groups = np.array_split(random.permutation(len(digits)), 128)
    for (down, across), rows in zip(tents.astype(np.float32), groups, strict=True):
        digits[rows] = (digits[rows] + 1) @ (down[:, None] * across).reshape(256, 256) - 1
    return digits


def tuned(usps: Split, _: Path) -> Rows:
    """Settings are chosen on the last third of the training set; only the choice meets the test."""

    def run(split: Split, strength: float, noise: float, seed: int = 0) -> tuple[float, float]:
        model = BackpropClassifier(256, max_iter=80, noise=noise, random_state=seed)
        return measured(model, split, augment=partial(warped, strength=strength))

    usps = [each.astype(np.float32) for each in usps]
    tuning = divided(*usps[:2], test_size=1 / 3, shuffle=False)
    choices = [(strength, noise) for strength in (0.7, 1.0) for noise in (0.0, 0.3)]
    strength, noise = max(choices, key=lambda choice: run(tuning, *choice)[0])
    runs = {seed: run(usps, strength, noise, seed) for seed in SEEDS}
    return {
        f"warp {strength}, noise {noise}, seed {seed}": {
            "error, %": 100 - 100 * score,
            "s": seconds,
        }
        for seed, (score, seconds) in runs.items()
    }


def pruned(usps: Split, _: Path) -> Rows:
    def count(model: BackpropClassifier) -> int:
        return sum(map(np.count_nonzero, model.coefs_))

    rows: Rows = {}
    for seed in SEEDS:
        model = BackpropClassifier(random_state=seed)
        row = {"before": measured(model, usps)[0], "weights": count(model)}
        start = time.process_time()
        model.prune(*usps[:2], 0.9)
        row |= {"s": time.process_time() - start, "left": count(model)}
        rows[f"seed {seed}"] = row | {"after": model.score(*usps[2:])}
    return rows


def growth(usps: Split, _: Path) -> Rows:
    """Seconds on the training set, and on ten copies of it."""
    rows: Rows = {}
    for copies in 1, 10:
        samples, labels = np.tile(usps[0], (copies, 1)), np.tile(usps[1], copies)
        model, peer = BackpropClassifier(random_state=0), MLPClassifier(max_iter=1)
        row = rows[f"{len(samples)} samples"] = {}
        for name, call in {
            "fit": partial(model.fit, samples, labels),
            "predict": partial(model.predict, samples),
            "partial_fit": partial(model.partial_fit, samples, labels),
            "scikit-learn's partial_fit": partial(
                peer.partial_fit, samples, labels, classes=range(10)
            ),
            "scikit-learn's predict": partial(peer.predict, samples),
        }.items():
            start = time.process_time()
            call()
            row[name] = time.process_time() - start
    return rows


def main() -> None:
    parts = {part.__name__: part for part in (defaults, first, online, tuned, pruned, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    usps = classifier_sets.usps(arguments.data)
    print(machine())
    with threadpool_limits(1):
        for name in arguments.parts:
            print_table(name, parts[name](usps, arguments.data))


if __name__ == "__main__":
    main()
