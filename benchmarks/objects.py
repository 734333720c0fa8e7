"""Train on each object set with default settings, and score and time beside dlib. See README.md."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from downloads import CACHE
from object_sets import SETS, recall_at_equal_error
from timing import interleave, machine, print_table

import keeneye
from keeneye.detection.scoring import score
from keeneye.labels import Dataset

Finder = Callable[[Any], keeneye.Detections]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--sets", nargs="+", choices=SETS, default=list(SETS))
    add("--minutes", type=float, default=3, help="keeneye's training time for each set")
    for name, default in (("keeneye", "train"), ("dlib", "reuse")):
        add(
            f"--{name}",
            choices=["train", "reuse", "skip"],
            default=default,
            help=f"reuse trains only where no model is saved (default: {default})",
        )
    add("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/objects")
    add("--models", type=Path, default=CACHE / "objects", help="where trained models are kept")
    return parser.parse_args()


def prepare(
    name: str, training: Dataset, arguments: argparse.Namespace
) -> dict[str, tuple[Finder, float | None]]:
    """Each detector, and the seconds that its training took, if known."""
    prepared: dict[str, tuple[Finder, float | None]] = {}
    if arguments.keeneye != "skip":
        path, seconds = arguments.models / f"{name}.onnx", None
        if arguments.keeneye == "train" or not path.exists():
            start = time.perf_counter()
            keeneye.train(training, minutes=arguments.minutes).save(path)
            seconds = time.perf_counter() - start
        prepared["keeneye"] = keeneye.Detector(path, threshold=0.05, threads=1), seconds
    if arguments.dlib != "skip":
        import dlib_trainer

        folder = arguments.models / f"{name}-dlib"
        if arguments.dlib == "train" or not (folder / "record.json").exists():
            dlib_trainer.train(training, folder)
        trained = dlib_trainer.Trained(folder, training.class_names)
        prepared["dlib"] = trained, trained.seconds
    return prepared


def renumbered(found: keeneye.Detections, names: tuple[str, ...]) -> keeneye.Detections:
    class_id = np.array([names.index(label) for label in found.labels], np.int64)
    return replace(found, class_id=class_id, class_names=names)


def main() -> None:
    arguments = parse_arguments()
    print(machine())
    summary = {}
    for name in arguments.sets:
        training, test = SETS[name](arguments.data)
        names = tuple(dict.fromkeys([*training.class_names, *test.class_names]))
        pictures = test.with_classes(names).pictures
        prepared = prepare(name, training, arguments)
        finders = {detector: finder for detector, (finder, _) in prepared.items()}
        by_class = {}
        for detector, run in interleave(finders, [picture.path for picture in pictures]).items():
            pairs = [
                (renumbered(found, names), each)
                for found, each in zip(run.results, pictures, strict=True)
            ]
            scores = score(pairs, names)
            by_class[detector] = {
                label: each.ap50 for label, each in scores.classes.items() if each.curve.objects
            }
            summary[f"{name}, {detector}"] = {
                "AP50": scores.ap50,
                "AP": scores.ap,
                "recall at equal error": recall_at_equal_error(pairs) if name == "cars" else None,
                "ms": run.milliseconds,
                "training seconds": prepared[detector][1],
            }
        print_table(f"{name}: AP50 on {len(pictures)} test pictures", by_class)
    print_table("All sets", summary)


if __name__ == "__main__":
    main()
