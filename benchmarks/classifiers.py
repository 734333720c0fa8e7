"""keeneye.classify beside scikit-learn: CPU time on one thread, and test error.

    python benchmarks/classifiers.py --data DIGITS

DIGITS holds the folders usps and optdigits. Where scikit-learn has several solvers, the one with
the least total time is shown.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from classifier_sets import Split, optdigits, usps
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Linear
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as Quadratic
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from threadpoolctl import threadpool_limits
from timing import machine, print_table

from keeneye import classify


def blobs(samples: int, features: int, queries: int) -> Split:
    random = np.random.default_rng(0)
    y = random.integers(3, size=samples + queries)
    X = random.normal(size=(len(y), features)) + random.normal(size=(3, features))[y]
    return X[:samples], y[:samples], X[samples:], y[samples:]


def contests(samples: int, features: int) -> Iterator[tuple[str, Any, list[Any]]]:
    searches = ["auto", "brute"] if features < 16 and samples < 50_000 else ["auto"]
    for name, count, norm in [
        ("1-NN", 1, "euclidean"),
        ("5-NN", 5, "euclidean"),
        ("city block", 1, "cityblock"),
        ("Chebyshev", 1, "chebyshev"),
    ]:
        peers = [KNeighborsClassifier(count, metric=norm, algorithm=each) for each in searches]
        yield name, classify.MinimumDistanceClassifier(count, norm=norm), peers
    yield "nearest mean", classify.NearestMeanClassifier(), [NearestCentroid()]
    shrinkage = 0.3 if features >= 64 else 0.0  # the digits' covariances are singular
    quadratics = [Quadratic(reg_param=shrinkage), Quadratic(solver="eigen", shrinkage=shrinkage)]
    yield "Gaussian", classify.GaussianClassifier(), quadratics
    yield "shared Gaussian", classify.GaussianClassifier("shared"), [Linear(), Linear("lsqr")]


def race(models: list[Any], split: Split) -> list[tuple[float, float, float]]:
    """Each model's best milliseconds to fit and to predict, and its error, taking turns."""
    X, y, queries, truth = split
    runs: list[list[tuple[float, float, float]]] = [[] for _ in models]
    deadline = time.process_time() + 0.3
    while len(runs[0]) < 2 or time.process_time() < deadline:
        for model, run in zip(map(clone, models), runs, strict=True):
            start = time.process_time()
            model.fit(X, y)
            fitted = time.process_time()
            found = model.predict(queries)
            done = time.process_time()
            run.append(
                (1e3 * (fitted - start), 1e3 * (done - fitted), 100 * np.mean(found != truth))
            )
    return [tuple(np.min(run, 0)) for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="the methods whose names contain this")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine())
    sets = {
        "200 x 4": blobs(200, 4, 200),
        "100,000 x 2": blobs(100_000, 2, 20_000),
        "10,000 x 10": blobs(10_000, 10, 1000),
        "400 x 30": blobs(400, 30, 100),
        "optdigits": optdigits(arguments.data),
        "USPS": usps(arguments.data),
    }
    start = time.process_time()
    X, y, queries, _ = sets["optdigits"]
    classify.MinimumDistanceClassifier().fit(X, y).predict(queries[:10])
    print(f"First search, with compiling or loading: {time.process_time() - start:.2f} s")
    for title, split in sets.items():
        rows = {}
        for name, ours, peers in contests(*split[0].shape):
            if arguments.only in name:
                (fit, predict, error), *others = race([ours, *peers], split)
                peer_fit, peer_predict, peer_error = min(others, key=lambda run: run[0] + run[1])
                rows[name] = {
                    "fit, ms": fit,
                    "predict, ms": predict,
                    "fit, times as fast": peer_fit / fit,
                    "predict": peer_predict / predict,
                    "both": (peer_fit + peer_predict) / (fit + predict),
                    "error, %": error,
                    "scikit-learn's": peer_error,
                }
        print_table(title, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
