"""Running a model over labelled pictures to score it."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from keeneye.cpus import available_cpus
from keeneye.detection.detector import Detector
from keeneye.detection.scoring import Evaluation, Pair, Scores, score
from keeneye.errors import LabelError
from keeneye.labels import Dataset, read_held_out, read_labels
from keeneye.labels.draft import UNNAMED_CLASS
from keeneye.text import printable

CURVE_THRESHOLD = 0.05
_BATCH = 256  # pictures handed to the threads at a time, so that Ctrl-C is answered soon


@dataclass(frozen=True, eq=False)
class ModelEvaluation(Evaluation):
    """A model's scores, over the classes that it shares with the labels."""

    threshold: float
    """The one at which `rows` gives precision and recall."""
    unknown_classes: tuple[str, ...]
    """Labelled classes that the model does not have. They are in no score."""

    def rows(self) -> list[dict[str, str | float | None]]:
        """A row for each class, then one for all together; None where nothing can be measured."""
        return [self._row(name, each) for name, each in [*self.classes.items(), ("all", self)]]

    def _row(self, name: str, scores: Scores) -> dict[str, str | float | None]:
        curve = scores.curve
        figures = {
            "pictures": curve.pictures,
            "objects": curve.objects,
            "ap50": scores.ap50,
            "ap": scores.ap,
            "precision": curve.precision_above(self.threshold),
            "recall": curve.recall_above(self.threshold),
            "false_alarms": curve.counts_at(self.threshold)[1],
            "recall_at_0.1": curve.recall_at(0.1),
            "recall_at_1": curve.recall_at(1),
            "landmark_error": scores.landmark_error,
        }
        known = {
            key: None if np.isnan(value) else round(value, 4) for key, value in figures.items()
        }
        return {"label": name, **known}


def evaluate(
    labels: str | os.PathLike[str] | Dataset,
    model: str | os.PathLike[str] | Detector = "face",
    *,
    split: str | None = None,
    progress: bool = False,
) -> ModelEvaluation:
    """Score a model, or a detector with its settings, on labelled pictures.

    Of a path with several splits, the test split is scored, or else the validation split, unless
    `split` names one. Classes are matched by name.
    """
    detector = model if isinstance(model, Detector) else Detector(model, threads=1)
    if not isinstance(labels, Dataset):
        labels = read_labels(labels, split) if split else read_held_out(labels)
    used = {index for picture in labels.pictures for index in picture.class_id.tolist()}
    names = _in_model_terms(labels.class_names, used, detector.class_names)
    shared = [name for name in detector.class_names if name in names or not used]
    if used and not any(names[index] in shared for index in used):
        ours, theirs = (printable(", ".join(each.class_names)) for each in (labels, detector))
        raise LabelError(f"the labels ({ours}) and the model ({theirs}) have no class in common")
    dataset = replace(labels, class_names=names).with_classes(shared)
    points = detector.landmark_names
    if set(points) & set(dataset.keypoint_names) or len(points) != len(dataset.keypoint_names):
        dataset = dataset.with_keypoints(points)

    pairs = tqdm(
        _pairs(detector, dataset),
        total=len(dataset.pictures),
        unit=" pictures",
        leave=False,
        disable=None if progress else True,
    )
    unknown = tuple(names[index] for index in sorted(used) if names[index] not in shared)
    return ModelEvaluation(
        **vars(score(pairs, shared)), threshold=detector.threshold, unknown_classes=unknown
    )


def _in_model_terms(
    labelled: Sequence[str], used: set[int], known: Sequence[str]
) -> tuple[str, ...]:
    """The labels' classes, spelled as the model spells them."""
    if len(known) == len(used) == 1 and {labelled[min(used)], known[0]} & {UNNAMED_CLASS, "0"}:
        return tuple(known[0] if index in used else "" for index in range(len(labelled)))

    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    # A name of one or two signs, such as `k` or `+`, has no letters to spare.
    loose = {letters(name): name for name in known if len(letters(name)) > 2}
    return tuple(name if name in known else loose.get(letters(name), name) for name in labelled)


def _pairs(detector: Detector, dataset: Dataset) -> Iterator[Pair]:
    sensitive = copy(detector)
    sensitive.threshold = min(detector.threshold, CURVE_THRESHOLD)
    names = dataset.class_names
    renumber = np.array(
        [names.index(name) if name in names else -1 for name in detector.class_names]
    )
    with ThreadPoolExecutor(available_cpus()) as threads:
        for start in range(0, len(dataset.pictures), _BATCH):
            pictures = dataset.pictures[start : start + _BATCH]
            results = threads.map(sensitive, (picture.path for picture in pictures))
            for found, picture in zip(results, pictures, strict=True):
                found = replace(found, class_id=renumber[found.class_id], class_names=names)
                yield found[found.class_id >= 0], picture
