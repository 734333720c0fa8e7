"""The object sets: what each trains on, and what it is scored on."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from downloads import CACHE

from keeneye.detection.scoring import FALSE_ALARM, HIT, Curve, Pair
from keeneye.labels import Dataset, LabelledPicture, read_labels, read_training
from keeneye.media.pictures import open_picture

Split = tuple[Dataset, Dataset]

_CAR = np.array([100, 40], np.float32)


def _as_published(folder: str) -> Callable[[Path], Split]:
    return lambda data: (read_training(data / folder)[0], read_labels(data / folder, "test"))


def _cones(data: Path) -> Split:
    """It has no test split, so every fourth picture, by name, is held out."""
    whole = read_labels(data / "cones-yolo")
    pictures = sorted(whole.pictures, key=lambda picture: picture.path.name)
    training = tuple(picture for index, picture in enumerate(pictures) if index % 4 != 3)
    return replace(whole, pictures=training), replace(whole, pictures=tuple(pictures[3::4]))


def _cars(data: Path) -> Split:
    folder = CACHE / "cars-opencv"
    if not (folder / "trueLocations.txt").exists():
        shutil.unpack_archive(data / "cars-opencv.tar.xz", folder, filter="data")
    training = read_labels(folder / "cars.info")
    scenes = []
    for line in (folder / "trueLocations.txt").read_text().split("\n"):
        if line.strip():
            index, *values = re.findall(r"-?\d+", line)
            near = np.array(values, np.float32).reshape(-1, 2)[:, ::-1]  # given as row, column
            path, count = folder / f"TestImages/test-{index}.pgm", len(near)
            picture = open_picture(path)
            columns = np.zeros(count, np.int64), np.zeros(count, bool), np.empty((count, 0, 2), "f")
            boxes = np.hstack([near, near + _CAR])
            scenes.append(LabelledPicture(path, picture.width, picture.height, boxes, *columns))
    return training, Dataset(tuple(scenes), training.class_names)


def recall_at_equal_error(pairs: list[Pair]) -> float:
    """UIUC's rule: a window is right within an ellipse, a quarter of a car each way, of a free car.

    A box stands for the car-sized window with its centre. Recall equals precision where as many
    windows are reported as there are cars.
    """
    outcomes = []
    for found, picture in pairs:
        centres, cars = (
            boxes.reshape(-1, 2, 2).mean(axis=1) for boxes in (found.xyxy, picture.xyxy)
        )
        distance = np.linalg.norm((centres[:, None] - cars) / (_CAR / 4), axis=2)
        outcome = np.full(len(found), FALSE_ALARM, np.int8)
        for row in np.argsort(-found.confidence, kind="stable"):
            if distance[row].min() <= 1:
                outcome[row] = HIT
                distance[:, distance[row].argmin()] = np.inf
        outcomes.append(outcome)
    objects = sum(len(picture.xyxy) for _, picture in pairs)
    confidence = np.concatenate([found.confidence for found, _ in pairs])
    curve = Curve.from_outcomes(confidence, np.concatenate(outcomes), objects, len(pairs))
    return float(curve.hit[:objects].sum() / objects)


SETS: dict[str, Callable[[Path], Split]] = {
    "blood-cells": _as_published("blood-cells-voc"),
    "chess": _as_published("chess-coco"),
    "cones": _cones,
    "raccoons": _as_published("raccoons-csv"),
    "cars": _cars,
    "clocks": _as_published("clocks-imglab"),
}
