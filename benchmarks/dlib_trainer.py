"""dlib's HOG trainer, given every help that a patient user would give it.

It trains one window shape for one class and refuses any box that the window cannot match. So each
class gets its own detector, its boxes are reshaped to their median proportions, and pictures are
doubled if the objects are small. Crops are padded, since its window must fit with a margin.
"""

import json
import time
from pathlib import Path
from typing import Any

import dlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye import Detections
from keeneye.cpus import available_cpus
from keeneye.labels import Dataset
from keeneye.media.pictures import open_picture

Pixels = NDArray[np.uint8]

_LEAST_WINDOW, _USUAL_WINDOW = 40, 80  # the side of a square of the window's area
_PADDING = 16


def _enlarged(rgb: Pixels, scale: int) -> Pixels:
    if scale == 1:
        return rgb
    size = rgb.shape[1] * scale, rgb.shape[0] * scale
    return np.asarray(Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR))


def train(dataset: Dataset, folder: Path) -> None:
    """Save a detector for each class that dlib accepts into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    start, scales = time.perf_counter(), {}
    for index, name in enumerate(dataset.class_names):
        for strict in (False, True):
            try:
                own = dataset.with_classes([name])
                scales[index] = _train_class(own, folder / f"{index}.svm", strict)
                break
            except RuntimeError as error:
                print(f"dlib refuses {name}: {' '.join(str(error).split())[:150]}")
    record = {"seconds": time.perf_counter() - start, "scales": scales}
    (folder / "record.json").write_text(json.dumps(record))


def _train_class(dataset: Dataset, path: Path, strict: bool) -> int:
    """`strict` also drops the boxes that are nearly too small, or that reach the border."""
    sides = np.concatenate([each.xyxy[:, 2:] - each.xyxy[:, :2] for each in dataset.pictures])
    shape = np.sqrt(np.median(sides[:, 0] / sides[:, 1])) ** np.array([1, -1])
    small = float(np.percentile(np.sqrt(sides.prod(axis=1)), 10))
    scale = 2 if small < _LEAST_WINDOW else 1
    window = np.clip(small * scale, _LEAST_WINDOW, _USUAL_WINDOW)

    images, boxes = [], []
    for picture in dataset.pictures:
        rgb = _enlarged(open_picture(picture.path).rgb(), scale)
        images.append(np.pad(rgb, [(_PADDING, _PADDING)] * 2 + [(0, 0)], "symmetric"))
        corners = picture.xyxy.reshape(-1, 2, 2) * scale + _PADDING
        size = np.sqrt((corners[:, 1] - corners[:, 0]).prod(axis=1, keepdims=True))
        centre, half = corners.mean(axis=1), size * shape / 2
        reshaped = np.hstack([centre - half, centre + half - 1])[size[:, 0] >= 0.8 * window]
        if strict:
            inside = (reshaped[:, :2] >= _PADDING) & (
                reshaped[:, 2:] < np.add(rgb.shape[1::-1], _PADDING)
            )
            large = (reshaped[:, 2:] - reshaped[:, :2]).prod(axis=1) >= window**2
            reshaped = reshaped[inside.all(axis=1) & large]
        boxes.append([dlib.rectangle(*box) for box in reshaped.round().astype(int).tolist()])

    options = dlib.simple_object_detector_training_options()
    options.C, options.num_threads, options.upsample_limit = 5, available_cpus(), 0
    options.detection_window_size = int(window**2)
    options.add_left_right_image_flips = True
    options.max_runtime_seconds = 180
    dlib.train_simple_object_detector(images, boxes, options).save(str(path))
    return scale


class Trained:
    """All classes' detectors. Those of one scale share their features, which is dlib's fast way."""

    def __init__(self, folder: Path, class_names: tuple[str, ...]) -> None:
        record = json.loads((folder / "record.json").read_text())
        self.seconds: float = record["seconds"]
        self._class_names = class_names
        self._groups: dict[int, dict[int, Any]] = {}
        for index, scale in record["scales"].items():
            detector = dlib.simple_object_detector(str(folder / f"{index}.svm"))
            self._groups.setdefault(scale, {})[int(index)] = detector

    def __call__(self, rgb: Pixels) -> Detections:
        rows = []
        for scale, detectors in self._groups.items():
            classes = list(detectors)
            boxes, margins, which = dlib.simple_object_detector.run_multiple(
                list(detectors.values()), _enlarged(rgb, scale), 0, -1.0
            )
            for box, margin, index in zip(boxes, margins, which, strict=True):
                corners = box.left(), box.top(), box.right() + 1, box.bottom() + 1
                rows.append([*(value / scale for value in corners), margin, classes[index]])
        table = np.array(rows, np.float32).reshape(-1, 6)
        return Detections(
            np.clip(table[:, :4], 0, np.array(rgb.shape[1::-1] * 2, np.float32)),
            1 / (1 + np.exp(-table[:, 4])),
            table[:, 5].astype(np.int64),
            np.empty((len(table), 0, 2), np.float32),
            self._class_names,
        )
