"""Accuracy and speed of learn and recognize on Kimia-99 and MPEG-7.

python benchmarks/recognition.py --data FOLDER [accuracy] [methods] [unknown] [speed]

FOLDER holds kimia99/ (pictures, and labels.csv with file and class) and mpeg7/ (a tar archive of
pictures named CLASS-NUMBER.png).
"""

import argparse
import csv
import shutil
import tarfile
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import recognition_peer as peer
from PIL import Image
from processes import cpu_seconds
from sklearn.model_selection import StratifiedKFold
from timing import machine, print_table

from keeneye.batch.describing import Describing
from keeneye.recognition.choosing import choose
from keeneye.recognition.comparison import Study
from keeneye.recognition.methods import METHODS
from keeneye.recognition.samples import Examples, Samples


def lay_out(data: Path, scratch: Path) -> dict[str, Path]:
    """Each set as a folder for each class."""

    def place(name: str, label: str, file: str) -> Path:
        (scratch / name / label).mkdir(parents=True, exist_ok=True)
        return scratch / name / label / file

    for row in csv.DictReader((data / "kimia99/labels.csv").read_text().splitlines()):
        shutil.copy(data / "kimia99" / row["file"], place("Kimia-99", row["class"], row["file"]))
    with tarfile.open(next((data / "mpeg7").glob("*.tar*"))) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            file = Path(member.name).name
            target = place("MPEG-7", file.rpartition("-")[0], file)
            target.write_bytes(archive.extractfile(member).read())
    return {name: scratch / name for name in ("Kimia-99", "MPEG-7")}


def pictures(folder: Path, turned: bool):
    """As they are, or each at any angle and at 0.5 to 1.5 times its size."""
    rng = np.random.default_rng(0)
    for path in sorted(folder.glob("*/*")):
        image = Image.open(path).convert("L")
        if turned:
            ground = int(np.median(np.asarray(image)[[0, 0, -1, -1], [0, -1, 0, -1]]))
            size = np.multiply(image.size, rng.uniform(0.5, 1.5)).round().astype(int).tolist()
            image = image.resize(size, Image.Resampling.BILINEAR)
            image = image.rotate(
                rng.uniform(0, 360), Image.Resampling.BILINEAR, True, fillcolor=ground
            )
        yield image


@cache
def described(folder: Path, turned: bool = False) -> list:
    return [next(Describing().sightings(i, "")).description for i in pictures(folder, turned)]


def labels_of(folder: Path) -> np.ndarray:
    return np.array([path.parent.name for path in sorted(folder.glob("*/*"))])


def examples(folder: Path, rows: np.ndarray) -> Examples:
    samples = Samples.of_objects([described(folder)[row] for row in rows])
    return Examples(samples, labels_of(folder)[rows].tolist(), list(map(str, rows)))


def answers(model, folder: Path, rows: np.ndarray, turned: bool = False) -> np.ndarray:
    samples = Samples.of_objects([described(folder, turned)[row] for row in rows])
    return np.array([result.label for result in model.label(samples)])


def folds(labels: np.ndarray):
    return StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels)


def accuracy(folder: Path, each_method: bool) -> dict[str, dict[str, float]]:
    """Nested: all that `learn` chooses and calibrates, it does without the outer fold."""
    labels, right = labels_of(folder), {}
    theirs = {t: np.array([peer.features(i) for i in pictures(folder, t)]) for t in (False, True)}
    for training, test in folds(labels):
        given = examples(folder, training)
        models = {"default": choose(given, None, None, None)}
        if each_method:
            study = Study(given, np.unique(given.labels, return_inverse=True)[1], None)
            for name in METHODS:
                estimator = study.fit(name, study.everything)
                models[name] = replace(models["default"], method=name, estimator=estimator)
        baseline = peer.fit(theirs[False][training], labels[training])
        for turned in (False, True):
            found = {name: answers(m, folder, test, turned) for name, m in models.items()}
            found["scikit-image and scikit-learn"] = baseline.predict(theirs[turned][test])
            for name, labelled in found.items():
                row = right.setdefault(name, {"as given": 0.0, "turned": 0.0})
                row["turned" if turned else "as given"] += np.sum(labelled == labels[test]) / len(
                    labels
                )
    return right


def unknown(folder: Path) -> dict[str, dict[str, float]]:
    """A third of the classes is never learnt, in turn. Test shapes are turned and rescaled."""
    labels, table = labels_of(folder), {}
    classes = np.unique(labels, return_inverse=True)[1]
    rng, half = np.random.default_rng(0), np.bincount(classes).min() // 2
    for count in (1, 3, half):
        shares = []
        for third in range(3):
            known = [np.flatnonzero(classes == c) for c in np.unique(classes) if c % 3 != third]
            training = np.concatenate([rng.permutation(rows)[:count] for rows in known])
            members = np.setdiff1d(np.concatenate(known), training)
            model = choose(examples(folder, training), "distance", None, None)
            ours = answers(model, folder, members, True)
            strangers = answers(model, folder, np.flatnonzero(classes % 3 == third), True)
            outcomes = ours == labels[members], ours == "unknown", strangers == "unknown"
            shares.append([outcome.mean() for outcome in outcomes])
        columns = "members right", "members unknown", "other classes unknown"
        table[f"{count} a class"] = dict(zip(columns, np.mean(shares, axis=0), strict=True))
    return table


def speed(folder: Path, repeats: int) -> dict[str, dict[str, float]]:
    """CPU seconds of the whole command on one core, the best of some interleaved runs."""
    ours, theirs = folder.with_suffix(".npz"), folder.with_suffix(".pickle")
    one, count = min(folder.glob("*/*")), len(labels_of(folder))
    jobs = {f"learn {count}": (["learn", folder, "-o", ours], ["learn", folder, theirs])}
    for size, given in ((1, one), (count, folder)):
        jobs[f"recognize {size}"] = (
            ["recognize", given, "--model", ours],
            ["recognize", theirs, given],
        )
    table = {}
    for name, (command, rival) in jobs.items():
        pair = ["-m", "keeneye", *command, "--workers", 1], [peer.__file__, *rival]
        mine, other = np.min(
            [[cpu_seconds(*each) for each in pair] for _ in range(repeats)], axis=0
        )
        table[name] = {"keeneye": mine, "peer": other, "ratio": other / mine}
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["methods", "unknown", "speed"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=["Kimia-99", "MPEG-7"])
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        folders = lay_out(arguments.data, Path(scratch))
        for name in arguments.sets:
            if {"accuracy", "methods"} & set(arguments.parts):
                print_table(name, accuracy(folders[name], "methods" in arguments.parts))
            if "unknown" in arguments.parts:
                print_table(f"{name}, unknown", unknown(folders[name]))
            if "speed" in arguments.parts:
                print_table(f"{name}, seconds", speed(folders[name], arguments.repeats))


if __name__ == "__main__":
    main()
