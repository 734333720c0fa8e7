"""Pictures kept out of training: choosing them, scoring on them, and calibrating a model there."""

import os
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np

from keeneye.detection import scoring
from keeneye.detection.candidates import as_detections, search, select
from keeneye.detection.detections import Detections
from keeneye.detection.finder import Candidate
from keeneye.detection.model_file import ModelFile, Settings
from keeneye.detection.scan_verify import ScanVerify
from keeneye.errors import MediaError
from keeneye.labels.dataset import Dataset, LabelledPicture
from keeneye.media.pictures import open_picture

Searched = list[tuple[list[Candidate], LabelledPicture]]

_SHARE, _MOST = 0.12, 500
_LOWEST = 0.05
_PRIOR_STRENGTH = 8.0  # about as many detections' worth of trust in the default calibration


def hold_out(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Split off some pictures, but never most of a class's.

    The choice follows the files' names, so that it stays much the same as a set grows.
    """
    pictures = dataset.pictures
    classes = [np.unique(picture.class_id[~picture.ignored]) for picture in pictures]
    left = np.bincount(np.concatenate(classes), minlength=len(dataset.class_names))
    needed = np.maximum(1, left // 2)
    lots = [sha256(os.fsencode(f"{seed} {picture.path.name}")).digest() for picture in pictures]
    order = sorted(range(len(pictures)), key=lots.__getitem__)
    labelled = [index for index in order if len(classes[index])]
    wanted = min(_MOST, max(1, round(_SHARE * len(labelled))))
    held: list[int] = []
    for index in labelled:
        own = classes[index]
        if len(held) < wanted and (left[own] > needed[own]).all():
            held.append(index)
            left[own] -= 1
    empty = [index for index in order if not len(classes[index])]
    held += empty[: min(len(held), round(_SHARE * len(empty)))]
    held.sort(key=lots.__getitem__)  # mixed, since there may be time to score only the first
    kept = np.setdiff1d(np.arange(len(pictures)), held).astype(int)
    return (
        replace(dataset, pictures=tuple(pictures[index] for index in kept)),
        replace(dataset, pictures=tuple(pictures[index] for index in held)),
    )


def search_pictures(
    model: ModelFile, pictures: Sequence[LabelledPicture], deadline: float
) -> Searched:
    """Search the pictures just as a `Detector` would, for as long as time allows."""
    finder, searched = ScanVerify(model, threads=1), []
    for picture in pictures:
        try:
            found = search(finder, open_picture(picture.path), model.settings.min_size)
            searched.append((found, picture))
        except MediaError as error:  # no reason to lose the training
            warnings.warn(f"not scored: {error}", stacklevel=2)
        if time.monotonic() > deadline:
            break
    return searched


def paired(searched: Searched, settings: Settings) -> list[scoring.Pair]:
    return [(_selected(*each, settings, _LOWEST)[1], each[1]) for each in searched]


def _selected(
    found: list[Candidate], picture: LabelledPicture, settings: Settings, threshold: float
) -> tuple[list[Candidate], Detections]:
    kept = select(found, settings, (picture.width, picture.height), threshold)
    return kept, as_detections(kept, settings, (picture.width, picture.height))


def calibrate(searched: Searched, settings: Settings) -> Settings:
    """Fit the confidence to the share of detections that are right, then choose the threshold."""
    features, hits = [np.empty((0, 2))], [np.empty(0, bool)]
    for found, picture in searched:
        kept, detections = _selected(found, picture, settings, 0.01)
        # The class has a probability of its own, so only the box is judged here.
        outcome = scoring.match(
            replace(detections, class_id=0 * detections.class_id),
            replace(picture, class_id=0 * picture.class_id),
        ).outcome
        logits = np.array([(each.first_logit, each.second_logit) for each in kept]).reshape(-1, 2)
        features.append(logits[outcome != scoring.IGNORED])
        hits.append(outcome[outcome != scoring.IGNORED] == scoring.HIT)
    weights = _fit_logistic(np.concatenate(features), np.concatenate(hits), settings.calibration)
    settings = replace(settings, calibration=weights)
    curve = scoring.score(paired(searched, settings), settings.class_names).curve
    return replace(settings, threshold=_choose_threshold(curve))


def _fit_logistic(
    logits: np.ndarray, hits: np.ndarray, prior: tuple[float, float, float]
) -> tuple[float, float, float]:
    """Newton's method, with a Gaussian prior that keeps a handful of pictures from deciding."""
    features = np.column_stack([logits, np.ones(len(logits))])
    stiffness = _PRIOR_STRENGTH * np.diag([4, 4, 0.25])
    weights = np.array(prior, float)
    for _ in range(40):
        chance = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        slope = features.T @ (chance - hits) + stiffness @ (weights - prior)
        curvature = (features.T * chance * (1 - chance)) @ features + stiffness
        weights -= np.linalg.solve(curvature, slope).clip(-0.25, 0.25)
    scanner, verifier, offset = weights.round(4).tolist()
    return max(scanner, 0.0), max(verifier, 0.1), offset


def _choose_threshold(curve: scoring.Curve) -> float:
    """Of the thresholds whose F1 is as good as the best, the one nearest to even odds."""
    thresholds = np.arange(20, 81, 5) / 100
    hits, false_alarms = np.array([curve.counts_at(value) for value in thresholds]).T
    f1 = 2 * hits / np.maximum(hits + false_alarms + curve.objects, 1)
    good = thresholds[f1 >= f1.max() - 0.005]
    return float(good[np.abs(good - 0.5).argmin()])
