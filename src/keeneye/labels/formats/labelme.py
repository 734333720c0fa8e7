"""LabelMe JSON: one file a picture. An outline gives its box, and a grouped point a keypoint."""

import math
from pathlib import Path
from typing import Any

from keeneye.labels.dataset import Problem
from keeneye.labels.draft import ANY_CLASS, Box, Draft, Entry, Point, enclosing
from keeneye.labels.parsing import fault, is_set, number, places, recorded_size

FORMAT = "LabelMe"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def read(document: dict[str, Any], text: str, file: Path) -> Draft:
    shapes = document["shapes"]
    boxes: dict[object, Box] = {}
    keypoints: dict[str, dict[str, Point]] = {}
    loose: list[tuple[str, str]] = []
    for shape, place in zip(shapes, places(text, '"label"', len(shapes), "shape"), strict=True):
        points = _points(shape, file, place)
        label, kind = str(shape.get("label") or "").strip(), shape.get("shape_type")
        if not label:
            raise fault(file, place, "the shape has no label")
        group = "" if shape.get("group_id") is None else str(shape["group_id"])
        if kind == "point" and group:
            keypoints.setdefault(group, {})[label] = points[0]
        elif kind in ("point", "points", "line", "linestrip"):
            loose.append((place, kind))
        elif label != "_background_":
            if kind == "circle":
                (x, y), radius = points[0], math.dist(points[0], points[-1])
                points = [(x - radius, y - radius), (x + radius, y + radius)]
            key = (group, label) if group else ("", place)
            if key in boxes:  # another part of one object
                points += [boxes[key].xyxy[:2], boxes[key].xyxy[2:]]
            boxes[key] = Box(
                ANY_CLASS if label == "__ignore__" else label,
                enclosing(*zip(*points, strict=True)),
                place,
                label == "__ignore__" or is_set(shape.get("difficult")),
                keypoints.setdefault(group, {}) if group else None,
            )
    size = recorded_size(document.get("imageWidth"), document.get("imageHeight"), file, "")
    name = str(document.get("imagePath") or file.stem)
    # As with VOC, a picture of the file's own name is trusted before a name inside it.
    first, second = (name, file.stem) if file.stem + "." in name else (file.stem, name)
    entry = Entry(first, file, "", list(boxes.values()), size, other_name=second)
    notes = [Problem(file, place, f"a {kind} has no area; dropped") for place, kind in loose]
    return Draft(FORMAT, [entry], notes=notes)


def _points(shape: Any, file: Path, place: str) -> list[Point]:
    points = shape.get("points") if isinstance(shape, dict) else None
    if not (points and isinstance(points, list)) or not all(
        isinstance(point, list) and len(point) == 2 for point in points
    ):
        raise fault(file, place, "a shape needs points, as a list of [x, y]")
    return [(number(x, file, place, "x"), number(y, file, place, "y")) for x, y in points]
