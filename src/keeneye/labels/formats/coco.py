"""COCO JSON: boxes, keypoints, and crowds as ignored regions."""

from pathlib import Path
from typing import Any

from keeneye.labels.draft import (
    UNNAMED_CLASS,
    Box,
    Draft,
    Entry,
    NotLabelsError,
    Point,
    corners,
    enclosing,
    turned,
)
from keeneye.labels.parsing import fault, is_set, number, places, recorded_size


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def read(document: dict[str, Any], text: str, file: Path) -> Draft:
    images, annotations, categories = (
        _records(document, key, file) for key in ("images", "annotations", "categories")
    )
    if annotations and all("caption" in row and "bbox" not in row for row in annotations):
        raise NotLabelsError(f"{file}: holds captions, not boxes")
    names = {
        str(row.get("id")): "" if row.get("name") is None else str(row["name"]).strip()
        for row in categories
    }
    names = {key: name or key for key, name in names.items()}
    point_names = {
        str(row.get("id")): [str(name) for name in row["keypoints"]]
        for row in categories
        if isinstance(row.get("keypoints"), list)
    }

    entries: dict[str, Entry] = {}
    for row, place in zip(images, places(text, '"file_name"', len(images), "image"), strict=True):
        key, name = str(row.get("id")), row.get("file_name")
        if not name or not isinstance(name, str):
            raise fault(file, place, "the image has no file_name")
        if key in entries:
            raise fault(file, place, f"image id {key} is also that of {entries[key].name}")
        size = recorded_size(row.get("width"), row.get("height"), file, place)
        entries[key] = Entry(name, file, place, size=size)

    spots = places(text, '"bbox"', len(annotations), "annotation")
    for row, place in zip(annotations, spots, strict=True):
        image, category = str(row.get("image_id")), str(row.get("category_id"))
        if image not in entries:
            raise fault(file, place, f"image_id {image} is not among the images")
        if names and category not in names:
            raise fault(file, place, f"category_id {category} is not among the categories")
        entries[image].boxes.append(
            Box(
                names.get(category, category if "category_id" in row else UNNAMED_CLASS),
                _box(row, file, place),
                place,
                is_set(row.get("iscrowd")) or is_set(row.get("ignore")),
                _keypoints(row.get("keypoints"), point_names.get(category), file, place),
            )
        )
    declared = [name for group in point_names.values() for name in group]
    return Draft("COCO", list(entries.values()), list(names.values()), declared)


def _records(document: dict[str, Any], key: str, file: Path) -> list[dict[str, Any]]:
    rows = document.get(key) or []
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise fault(file, "", f'"{key}" must be a list of objects')
    return rows


def _box(row: dict[str, Any], file: Path, place: str) -> tuple[float, float, float, float]:
    box, outlines = row.get("bbox"), row.get("segmentation")
    if isinstance(box, list) and len(box) == 4:
        extras = row.get("attributes")
        angle = extras.get("rotation") if isinstance(extras, dict) else 0
        xyxy = corners(*[number(value, file, place, "a bbox value") for value in box])
        return turned(xyxy, number(angle or 0, file, place, "rotation"))
    if not box and isinstance(outlines, list) and all(isinstance(part, list) for part in outlines):
        values = [number(value, file, place, "a corner") for part in outlines for value in part]
        if len(values) >= 4:
            return enclosing(values[0::2], values[1::2])
    raise fault(file, place, "bbox must be [x, y, width, height]")


def _keypoints(
    values: Any, names: list[str] | None, file: Path, place: str
) -> dict[str, Point] | None:
    if not values:
        return None
    if not isinstance(values, list) or len(values) != 3 * (len(names or ()) or len(values) // 3):
        raise fault(file, place, "keypoints must hold x, y and visibility for each of the class's")
    values = [number(value, file, place, "a keypoint value") for value in values]
    return {
        names[index] if names else str(index): (values[3 * index], values[3 * index + 1])
        for index, visibility in enumerate(values[2::3])
        if visibility > 0
    }
