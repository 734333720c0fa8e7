"""Detections saved as labels, to be corrected in a labelling tool and trained on."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from keeneye.detection.detections import Detections
from keeneye.errors import OutputError
from keeneye.storage import atomic_write

Result = tuple[str | os.PathLike[str], int, int, Detections]
"""A picture's path, its upright width and height, and what was found in it."""
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def to_coco(
    results: Iterable[Result],
    class_names: Sequence[str],
    keypoint_names: Sequence[str] = (),
    folder: Path | None = None,
) -> dict[str, Any]:
    """A COCO document. Pictures are named relative to `folder`, or else as they were given."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (source, width, height, found) in enumerate(results, 1):
        name = Path(source).as_posix() if folder is None else _relative(source, folder)
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for record in found.to_records():
            x1, y1, x2, y2 = record["box"]
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": class_names.index(record["label"]) + 1,
                "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                "area": round((x2 - x1) * (y2 - y1), 2),
                "iscrowd": 0,
                "score": record["confidence"],
            }
            if keypoint_names and record["landmarks"]:
                annotation["keypoints"] = [
                    value for x, y in record["landmarks"] for value in (x, y, 2)
                ]
                annotation["num_keypoints"] = len(record["landmarks"])
            annotations.append(annotation)
    points = {"keypoints": list(keypoint_names)} if keypoint_names else {}
    return {
        "info": {"description": "Model-labelled by keeneye"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": i, "name": name, **points} for i, name in enumerate(class_names, 1)],
    }


def write_coco(
    path: Path,
    results: Iterable[Result],
    class_names: Sequence[str],
    keypoint_names: Sequence[str] = (),
    *,
    overwrite: bool = False,
) -> None:
    """One JSON file."""
    document = to_coco(results, class_names, keypoint_names, path.parent)
    _write_all({path: json.dumps(document)}, overwrite)


def write_voc(folder: Path, results: Iterable[Result], *, overwrite: bool = False) -> None:
    """An XML file for each picture, in whole pixels, without landmarks."""
    files = {}
    for name, (source, width, height, found) in _named(results).items():
        target = folder / f"{name}.xml"
        root = Element("annotation")
        _add(root, filename=Path(source).name, path=_relative(source, target.parent))
        _add(SubElement(root, "size"), width=width, height=height, depth=3)
        for label, (x1, y1, x2, y2) in zip(
            found.labels, found.xyxy.round().astype(int), strict=True
        ):
            node = SubElement(root, "object")
            _add(node, name=label, pose="Unspecified", truncated=0, difficult=0)
            _add(SubElement(node, "bndbox"), xmin=x1, ymin=y1, xmax=x2, ymax=y2)
        indent(root)
        files[target] = tostring(root, "unicode") + "\n"
    _write_all(files, overwrite)


def write_yolo(
    folder: Path, results: Iterable[Result], class_names: Sequence[str], *, overwrite: bool = False
) -> None:
    """`labels/`, `classes.txt` and `data.yaml`, without landmarks, which labelling tools refuse.

    YOLO labels cannot name their pictures, so these are copied into `images/`.
    """
    import yaml

    settings = {"train": "images", "val": "images", "names": dict(enumerate(class_names))}
    files: dict[Path, str | Path] = {
        folder / "data.yaml": yaml.safe_dump(settings, allow_unicode=True, sort_keys=False),
        folder / "classes.txt": "".join(f"{' '.join(name.split())}\n" for name in class_names),
    }
    for name, (source, width, height, found) in _named(results).items():
        near, far = found.xyxy[:, :2], found.xyxy[:, 2:]
        fractions = np.hstack([(near + far) / 2, far - near]) / ([width, height] * 2)
        files[folder / "labels" / f"{name}.txt"] = "".join(
            f"{class_names.index(label)} {' '.join(f'{value:.6f}' for value in row)}\n"
            for label, row in zip(found.labels, fractions, strict=True)
        )
        copy = folder / "images" / f"{name}{Path(source).suffix}"
        if not (copy.exists() and copy.samefile(source)):
            files[copy] = Path(source)
    _write_all(files, overwrite)


def _relative(source: str | os.PathLike[str], folder: Path) -> str:
    path = Path(source).parent.resolve() / Path(source).name
    if path.anchor != folder.resolve().anchor:
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _named(results: Iterable[Result]) -> dict[str, Result]:
    """Each picture's path below the folder that all share, without its suffix if that is unique."""
    by_path = {Path(os.path.abspath(result[0])): result for result in results}  # noqa: PTH100
    if not by_path:
        return {}
    root = os.path.commonpath([path.parent for path in by_path])
    stems = {path: path.relative_to(root).with_suffix("").as_posix() for path in by_path}
    uses = Counter(name.casefold() for name in stems.values())
    named: dict[str, Result] = {}
    for path, name in stems.items():
        if uses[name.casefold()] > 1:
            name += path.suffix.replace(".", "_")
        if name in named:
            raise OutputError(f"{path} and {named[name][0]} would share one label file; rename one")
        named[name] = by_path[path]
    return named


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = _NOT_XML.sub("", str(value))


def _write_all(files: Mapping[Path, str | Path], overwrite: bool) -> None:
    """Texts are written and paths copied. Nothing is, if that would replace corrected labels."""
    for target, content in files.items():
        if target.is_file() and not (overwrite and isinstance(content, str)):
            wanted = content.read_bytes() if isinstance(content, Path) else content.encode()
            if target.read_bytes() != wanted:
                raise OutputError(
                    f"{target}: exists and may hold corrections; write somewhere else"
                )
    for target, content in files.items():
        with atomic_write(target) as temporary:
            if isinstance(content, Path):
                shutil.copyfile(content, temporary)
            else:
                temporary.write_bytes(content.encode())
