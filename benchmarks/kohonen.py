"""The Kohonen map beside MiniSom: CPU time on one thread to reach the same quantisation error.

    python benchmarks/kohonen.py --data DIGITS

MiniSom takes 100 steps a unit under each of several settings, and the one with the least
quantisation error is shown, as is the least among those that order the map. keeneye takes more and
more steps until its error is no greater. Errors are on held-out rows.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from classifier_sets import optdigits, usps
from minisom import MiniSom
from PIL import Image
from threadpoolctl import threadpool_limits
from timing import machine, print_table

from keeneye.neural.kohonen import KohonenMap

Row = dict[str, Any]
ORDERED = 0.2  # the most topographic error


def judged(prototypes: Any, held_out: Any, seconds: float) -> Row:
    """One measure for both libraries' prototypes."""
    flat = prototypes.reshape(-1, held_out.shape[1])
    squares = (held_out**2).sum(1)[:, None] - 2 * held_out @ flat.T + (flat**2).sum(1)
    places = np.array(np.divmod(squares.argsort(1)[:, :2], prototypes.shape[1]))
    return {
        "ms": 1000 * seconds,
        "quantisation error": float(np.sqrt(squares.min(1).clip(0)).mean()),
        "topographic error": float((np.abs(np.diff(places)).max(0) > 1).mean()),
    }


def peer(train: Any, held_out: Any, side: int, sigma: float, decay: str) -> Row:
    start = time.process_time()
    som = MiniSom(side, side, train.shape[1], sigma, decay_function=decay, random_seed=0)
    som.random_weights_init(train)
    som.train_random(train, 100 * side * side)
    return judged(som.get_weights(), held_out, time.process_time() - start)


def ours(train: Any, held_out: Any, side: int, goal: float) -> Row:
    for steps in (10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000):
        start = time.process_time()
        model = KohonenMap((side, side), n_steps=steps * side * side).fit(train)
        row = judged(model.prototypes_, held_out, time.process_time() - start)
        if row["quantisation error"] <= goal:
            return row | {"steps a unit": steps}
    return row | {"ms": math.nan}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    picture = Image.open(Path(__file__).parents[1] / "examples" / "astronaut.jpg")
    colours = np.random.default_rng(0).permutation(np.reshape(picture, (-1, 3))) / 255
    sets = {
        "Colours, 20 x 20": (colours[:20_000], colours[-2000:], 20),
        "optdigits, 10 x 10": (*optdigits(data)[::2], 10),
        "USPS, 10 x 10": (*usps(data)[::2], 10),
    }
    start = time.process_time()
    KohonenMap((2, 2)).fit(colours[:10])
    print(f"{machine()}; first fit, with compiling or loading: {time.process_time() - start:.2f} s")
    for title, (train, held_out, side) in sets.items():
        runs = [
            peer(train, held_out, side, sigma, decay)
            for sigma in (1, 2, 3)
            for decay in ("asymptotic_decay", "linear_decay_to_zero")
        ]
        runs.sort(key=lambda run: run["quantisation error"])
        ordered = next(run for run in runs if run["topographic error"] <= ORDERED)
        rows = {}
        for name, run in (("least error", runs[0]), ("ordered", ordered)):
            rows[f"MiniSom, {name}"] = run
            matched = ours(train, held_out, side, run["quantisation error"])
            rows[f"keeneye to match {name}"] = matched | {
                "times as fast": run["ms"] / matched["ms"]
            }
        print_table(title, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
