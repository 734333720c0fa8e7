"""What the labels say about the objects, turned into model settings and augmentation."""

import re
from dataclasses import dataclass, replace

import numpy as np

from keeneye.detection.boxes import areas, intersections, iou, sizes
from keeneye.detection.model_file import ModelFile, Settings
from keeneye.errors import LabelError
from keeneye.labels.dataset import Dataset
from keeneye.training.store import Objects

_SMALLEST = 6  # pixels; the runtime cannot find anything smaller


@dataclass(frozen=True)
class Augmentation:
    """The changes to a picture that are trusted to leave its labels true."""

    tilt: float
    """The largest rotation, in degrees."""
    mirrored_keypoints: tuple[int, ...] | None
    """Which keypoint each becomes in a mirror; None if the names do not tell."""
    colour: float
    """From 0 to 1: how far colours may drift."""
    harshness: float
    """From 1 up: how much more often than usual a view is blurred, cut or covered."""
    tanning: float
    """The share of views in which whatever has the hue of skin is darkened."""


def plan_settings(dataset: Dataset, min_size: float | None = None) -> Settings:
    objects = Objects(dataset.pictures)
    sides = objects.sides[~objects.ignored]
    if not len(sides):
        raise LabelError("the labels hold no box of one pixel or more to train on")
    overlap, nesting = _crowding(dataset)
    aspect = float(np.median(sides[:, 0] / sides[:, 1]))
    # The scanner goes by area, so a thin object counts as a typical one of the same area.
    smallest = float(np.percentile(sizes(sides), 2)) * max(aspect, 1 / aspect) ** 0.5
    return Settings(
        class_names=dataset.class_names,
        landmark_names=dataset.keypoint_names,
        min_size=min_size or max(_SMALLEST, round(0.5 * smallest)),
        aspect=round(aspect, 3),
        context=1.7,
        crop_size=48,
        overlap=overlap,
        nesting=nesting,
        company_threshold=0.15,
    )


def continues(model: ModelFile, dataset: Dataset) -> bool:
    """Whether this is more training of the model, rather than a new job for its weights."""
    known, labelled = set(model.settings.class_names), set(dataset.class_names)
    # The face model is where every run starts, even one that merely has a class called "face".
    return labelled == known if model.name == "face" else bool(labelled & known)


def continue_settings(planned: Settings, earlier: Settings) -> Settings:
    """Settings for more training of a model, which must go on finding what it found before."""
    return replace(
        planned,
        class_names=tuple(dict.fromkeys(earlier.class_names + planned.class_names)),
        min_size=min(planned.min_size, earlier.min_size),
        aspect=earlier.aspect,
        context=earlier.context,
        overlap=max(planned.overlap, earlier.overlap),
        nesting=max(planned.nesting, earlier.nesting),
    )


def plan_augmentation(dataset: Dataset, objects: Objects) -> Augmentation:
    sides = objects.sides[~objects.ignored]
    # A box says little about where a long object's corners go when it turns. Keypoints are
    # labelled for things whose pose varies.
    squareness = float(np.median(sides.min(axis=1) / sides.max(axis=1)))
    single = len(dataset.class_names) == 1
    return Augmentation(
        tilt=round((48 if dataset.keypoint_names else 20) * squareness),
        mirrored_keypoints=_mirror_order(dataset.keypoint_names),
        colour=1.0 if single else 0.4,  # colour may be all that tells two classes apart
        harshness=float(np.clip((10_000 / len(sides)) ** 0.3, 1, 2.5)),  # few are soon memorised
        tanning=0.15 if dataset.class_names == ("face",) else 0.0,
    )


def _crowding(dataset: Dataset) -> tuple[float, float]:
    """Suppression limits just above how much neighbours of one class really overlap."""
    overlaps, nestings = [np.zeros(1)], [np.zeros(1)]
    for picture in dataset.pictures[:: max(1, len(dataset.pictures) // 2000)]:
        rows = np.flatnonzero(~picture.ignored)[:500]
        boxes, classes = picture.xyxy[rows], picture.class_id[rows]
        if len(boxes):
            others = (classes[:, None] == classes) & ~np.eye(len(boxes), dtype=bool)
            smaller = np.maximum(np.minimum.outer(areas(boxes), areas(boxes)), 1e-9)
            overlaps.append((iou(boxes, boxes) * others).max(axis=1))
            nestings.append((intersections(boxes, boxes) / smaller * others).max(axis=1))
    overlap, nesting = (np.percentile(np.concatenate(all_), 98) for all_ in (overlaps, nestings))
    return (
        round(float(np.clip(overlap + 0.1, 0.35, 0.5)), 2),
        round(float(np.clip(nesting + 0.15, 0.65, 1)), 2),
    )


def _mirror_order(names: tuple[str, ...]) -> tuple[int, ...] | None:
    swap = {"left": "right", "right": "left", "l": "r", "r": "l"}
    lowered = [name.lower() for name in names]
    sided = r"left|right|(?<![a-z])[lr](?![a-z])"
    mirrored = [re.sub(sided, lambda found: swap[found[0]], name) for name in lowered]
    if mirrored == lowered or set(mirrored) != set(lowered):
        return None
    return tuple(lowered.index(name) for name in mirrored)
