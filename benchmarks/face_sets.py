"""FDDB, WIDER FACE and CMU/MIT: their pictures, and each set's own rule of scoring.

A set scores the pictures that are present. `score` takes one detector's result for each of
`paths`, and that detector's everyday threshold.
"""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from keeneye import Detections
from keeneye.detection.boxes import areas, iou
from keeneye.detection.scoring import FALSE_ALARM, HIT, IGNORED, Curve, score
from keeneye.labels import read_labels
from keeneye.media.pictures import open_picture

Array = NDArray[Any]

_SKIN_GROUPS = {"light": ("I", "II", "III"), "dark": ("IV", "V", "VI")}


class Fddb:
    def __init__(self, folder: Path, every: int) -> None:
        self.ellipses: dict[Path, Array] = {}
        for fold in sorted(folder.glob("FDDB-folds/*ellipseList.txt")):
            lines = iter(fold.read_text().splitlines())
            for name in lines:
                rows = [next(lines).split()[:5] for _ in range(int(next(lines)))]
                if (path := folder / f"{name}.jpg").exists():
                    self.ellipses[path] = np.array(rows, float)
        self.paths = list(self.ellipses)[::every]

    def score(self, results: list[Detections], _threshold: float) -> dict[str, float]:
        outcomes = []
        for path, found in zip(self.paths, results, strict=True):
            picture = open_picture(path)
            overlap = ellipse_iou(found.xyxy, self.ellipses[path], picture.width, picture.height)
            outcome = np.full(len(found), FALSE_ALARM, np.int8)
            for row in np.argsort(-found.confidence, kind="stable"):
                if overlap[row].max(initial=0) > 0.5:
                    outcome[row] = HIT
                    overlap[:, overlap[row].argmax()] = 0
            outcomes.append(outcome)
        curve = Curve.from_outcomes(
            np.concatenate([found.confidence for found in results]),
            np.concatenate(outcomes),
            sum(len(self.ellipses[path]) for path in self.paths),
            len(self.paths),
        )
        return {"recall": curve.recall_at(0.1), "recall at 1": curve.recall_at(1)}


def ellipse_iou(xyxy: Array, ellipses: Array, width: int, height: int) -> Array:
    """IoU of boxes (rows) and ellipses, both clipped, from each ellipse's span in each row."""
    boxes = np.clip(xyxy, 0, [width, height] * 2)
    x1, y1, x2, y2 = boxes.T[:, :, None]
    y = np.arange(height) + 0.5
    covered = np.clip(np.minimum(y2, y + 0.5) - np.maximum(y1, y - 0.5), 0, 1)
    overlap = np.zeros((len(boxes), len(ellipses)))
    for column, (major, minor, angle, centre_x, centre_y) in enumerate(ellipses):
        cos, sin, dy = np.cos(angle), np.sin(angle), y - centre_y
        a = (cos / major) ** 2 + (sin / minor) ** 2
        b = cos * sin * (1 / major**2 - 1 / minor**2) * dy
        c = ((sin / major) ** 2 + (cos / minor) ** 2) * dy**2 - 1
        half = np.sqrt(np.maximum(b * b - a * c, 0)) / a
        left, right = (np.clip(centre_x - b / a + side, 0, width) for side in (-half, half))
        shared = (np.maximum(np.minimum(x2, right) - np.maximum(x1, left), 0) * covered).sum(axis=1)
        overlap[:, column] = shared / (areas(boxes) + (right - left).sum() - shared)
    return overlap


class Wider:
    def __init__(self, folder: Path, every: int) -> None:
        self.boxes: dict[Path, Array] = {}
        self.counted: dict[str, dict[Path, Array]] = {}
        for subset in ("easy", "medium", "hard"):
            truth = loadmat(folder / f"ground_truth/wider_{subset}_val.mat")
            self.counted[subset] = {}
            for index, event in enumerate(truth["event_list"][:, 0]):
                lists = (
                    truth[key][index, 0][:, 0] for key in ("file_list", "face_bbx_list", "gt_list")
                )
                for name, boxes, counted in zip(*lists, strict=True):
                    if (path := folder / "images" / event[0] / f"{name[0]}.jpg").exists():
                        boxes = boxes.astype(np.float32)
                        self.boxes[path] = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
                        self.counted[subset][path] = counted.ravel().astype(int) - 1
        self.paths = list(self.boxes)[::every]
        self.skin: list[tuple[Path, int, str]] = []
        if (demographics := folder / "demographics.csv").exists():
            rows = csv.DictReader(demographics.read_text().splitlines())
            self.skin = [(folder / r["file"], int(r["face"]), r["perceived_skin"]) for r in rows]

    def score(self, results: list[Detections], threshold: float) -> dict[str, float]:
        ranked = [found[np.argsort(-found.confidence, kind="stable")] for found in results]
        nearest = {
            path: self._nearest(path, found) for path, found in zip(self.paths, ranked, strict=True)
        }
        confidence = np.concatenate([found.confidence for found in ranked])
        scores = {name: self._precision(name, nearest, confidence) for name in self.counted}
        seen = {
            path: set(nearest[path][found.confidence >= threshold].tolist())
            for path, found in zip(self.paths, ranked, strict=True)
        }
        large = {
            path: (self.boxes[path][:, 2:] - self.boxes[path][:, :2]).max(axis=1) >= 32
            for path in self.paths
        }
        hits = [face in seen[path] for path in self.paths for face in np.flatnonzero(large[path])]
        scores["recall 32 px"] = float(np.mean(hits))
        for group, tones in _SKIN_GROUPS.items():
            hits = [
                face in seen[path]
                for path, face, tone in self.skin
                if tone in tones and path in seen and large[path][face]
            ]
            if hits:
                scores[f"{group} skin (n={len(hits)})"] = float(np.mean(hits))
        return scores

    def _nearest(self, path: Path, found: Detections) -> Array:
        """The face that each detection overlaps most, or -1. WIDER counts both edge pixels."""
        inclusive = np.array([0, 0, 1, 1], np.float32)
        overlap = iou(found.xyxy + inclusive, self.boxes[path] + inclusive)
        return np.where(overlap.max(axis=1) >= 0.5, overlap.argmax(axis=1), -1)

    def _precision(self, subset: str, nearest: dict[Path, Array], confidence: Array) -> float:
        """The official average precision: the area under 1,000 thresholds' curve."""
        outcomes = []
        for path, faces in nearest.items():
            outcome = np.full(len(faces), FALSE_ALARM, np.int8)
            outcome[np.unique(faces, return_index=True)[1]] = HIT
            outcome[~np.isin(faces, self.counted[subset][path])] = IGNORED
            outcome[faces < 0] = FALSE_ALARM
            outcomes.append(outcome)
        objects = sum(len(self.counted[subset][path]) for path in nearest)
        curve = Curve.from_outcomes(confidence, np.concatenate(outcomes), objects, len(nearest))
        if not len(curve.hit):
            return 0.0
        thresholds = np.linspace(confidence.max(), confidence.min(), 1001)[1:]
        last = np.searchsorted(-curve.confidence, -thresholds, side="right") - 1
        last = last[last >= 0]
        envelope = np.maximum.accumulate(curve.precision[last][::-1])[::-1]
        return float(np.diff(curve.recall[last], prepend=0) @ envelope)


class CmuMit:
    """It has landmarks but no boxes, so errors are shares of the distance between the eyes."""

    def __init__(self, folder: Path, every: int) -> None:
        self.faces: dict[Path, list[Array]] = {}
        for name, *values in map(str.split, (folder / "landmarks.txt").read_text().splitlines()):
            points = np.array(values, float).reshape(6, 2)[[0, 1, 2, 3, 5]]
            if (folder / name).exists():
                self.faces.setdefault(folder / name, []).append(points)
        self.paths = list(self.faces)[::every]

    def score(self, results: list[Detections], threshold: float) -> dict[str, float]:
        hits, errors = [], []
        for path, found in zip(self.paths, results, strict=True):
            found = found[found.confidence >= threshold]
            for points in self.faces[path]:
                eyes = np.linalg.norm(points[0] - points[1])
                centres = (found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2
                distance = np.linalg.norm(centres - points.mean(axis=0), axis=1) / eyes
                hits.append(distance.min(initial=np.inf) < 1)
                if hits[-1] and found.landmarks.shape[1] == 5:
                    placed = found.landmarks[distance.argmin()]
                    errors.append(np.linalg.norm(placed - points, axis=1).mean() / eyes)
        error = float(np.mean(errors)) if errors else np.nan
        return {"recall": float(np.mean(hits)), "landmark error": error}


class Labelled:
    """Any labels of faces that keeneye reads, by the rules of `keeneye evaluate`."""

    def __init__(self, labels: Path, every: int) -> None:
        self.pictures = read_labels(labels).with_classes(["face"]).pictures[::every]
        self.paths = [picture.path for picture in self.pictures]

    def score(self, results: list[Detections], threshold: float) -> dict[str, float]:
        everyday = [found[found.confidence >= threshold] for found in results]
        whole, usual = (
            score(zip(each, self.pictures, strict=True), ["face"]) for each in (results, everyday)
        )
        return {"AP50": whole.ap50, "landmark error": usual.landmark_error}
