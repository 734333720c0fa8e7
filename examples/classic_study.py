"""What the classic face detector owes to its hidden units, its negatives, its window and its seed.

Each row trains a judge with one setting changed, and scores it on every eighth picture, which is
held out. docs/face-classic.md explains the columns.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from keeneye.detection.classic import ClassicFinder, Plan
from keeneye.detection.classic.calibration import marked
from keeneye.detection.classic.samples import Scene, face_views, other_views
from keeneye.detection.classic.scan import MIN_SIZE, equalised_views
from keeneye.detection.classic.training import Groundwork, bootstrap, split, with_judge
from keeneye.detection.scoring import Curve
from keeneye.labels import read_labels
from keeneye.neural import BackpropClassifier

CHANGES = [
    {},
    *({"seed": seed} for seed in (1, 2, 3, 4)),
    *({"epochs": epochs} for epochs in (2, 60)),
    *({"hidden": units} for units in (0, 10, 40)),
    {"bias": False},
    *({"negatives": kind} for kind in ("scenes", "black", "noise")),
    *({"window": side} for side in (30, 40)),
]
COLUMNS = ("Change", "Faces accepted", "Other windows accepted", "Recall at 0.1", "Recall at 1")


def without_small_faces(scene: Scene) -> Scene:
    labels = scene.labels
    small = (labels.xyxy[:, 2:] - labels.xyxy[:, :2]).max(axis=1) < MIN_SIZE
    return scene._replace(labels=replace(labels, ignored=labels.ignored | small))


class Study:
    def __init__(self, labels: Path, plan: Plan) -> None:
        self.plan = plan
        self.scenes, held_out = split([Scene.read(each) for each in read_labels(labels).pictures])
        self.held_out = [without_small_faces(scene) for scene in held_out]
        self.portraits = [face for scene in self.scenes for face in scene.portraits()]

    def groundwork(self, side: int) -> Groundwork:
        return bootstrap(self.scenes, self.portraits, replace(self.plan, window=side))

    def windows(self, side: int) -> list[np.ndarray]:
        """Held-out faces, and held-out windows of anything else."""
        random = np.random.default_rng(0)
        unseen = [face for scene in self.held_out for face in scene.portraits()]
        faces = face_views(unseen, 2 * len(unseen), side, random)
        others = other_views(self.held_out, 2 * self.plan.samples, side, random)
        return [equalised_views(faces), equalised_views(others)]

    def rows(self, changes: list[dict]) -> Iterator[tuple]:
        """The values of `COLUMNS` for each change to the plan."""
        windows, groundwork = lru_cache(1)(self.windows), lru_cache(1)(self.groundwork)
        faces = sum(np.count_nonzero(~scene.labels.ignored) for scene in self.held_out)
        for change in changes:
            plan = replace(self.plan, **change)
            model = with_judge(groundwork(plan.window), plan)
            judge = model.judge.both_ways()
            accepted = [(judge.logits(each) > 0).mean() for each in windows(plan.window)]
            evidence, outcomes = marked(model, self.held_out)
            curve = Curve.from_outcomes(evidence[:, 0], outcomes, faces, len(self.held_out))
            name = ", ".join(f"`{key}={value!r}`" for key, value in change.items()) or "None"
            yield name, *accepted, curve.recall_at(0.1), curve.recall_at(1)

    def lone_units(self) -> list[tuple]:
        """For seven seeds, a network of one sigmoid unit: its weights, polarity and vote."""
        faces, others = self.windows(20)
        samples = np.vstack([faces, others[: len(faces)]])
        units = []
        for seed in range(7):
            network = BackpropClassifier(1, activation="sigmoid", scale=False, random_state=seed)
            network.set_params(alpha=0.01).fit(samples, np.arange(len(samples)) < len(faces))
            weights, (against, in_favour) = network.coefs_[0].ravel(), network.coefs_[1][0]
            polarity = np.corrcoef(weights, faces.mean(axis=0))[0, 1]
            units.append((weights, polarity, in_favour - against))
        return units


def draw_units(lone: list[tuple], path: Path) -> None:
    model = ClassicFinder().model
    weights, votes = model.judge.hidden[:, :-1], model.judge.output[:-1]
    shipped = sorted(zip(weights, model.polarities(), votes, strict=True), key=lambda u: -u[1])
    figure = Figure((7, 5.2), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(1.35, 3.5))
    top.suptitle("One sigmoid unit, from seven seeds")
    bottom.suptitle("The shipped judge")
    bare = {"xticks": [], "yticks": []}
    *panels, last = (
        *top.subplots(1, 7, subplot_kw=bare),
        *bottom.subplots(3, 7, subplot_kw=bare).flat,
    )
    for axes, (picture, polarity, vote) in zip(panels, lone + shipped, strict=True):
        axes.imshow(picture.reshape(20, 20), cmap="gray")
        axes.set_title(f"{polarity:+.2f}, {'for' if vote > 0 else 'against'}", size=8)
    last.imshow(model.mean_face, cmap="gray")
    last.set_title("mean face", size=8)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="pictures with boxes around faces")
    parser.add_argument("--samples", type=int, default=Plan.samples)
    parser.add_argument("--figure", type=Path, help="only draw hidden units, into this file")
    arguments = parser.parse_args()
    study = Study(arguments.labels, Plan(samples=arguments.samples))
    if arguments.figure:
        draw_units(study.lone_units(), arguments.figure)
        return
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for row in study.rows(CHANGES):
        print("| {} | {:.0%} | {:.2%} | {:.3f} | {:.3f} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
