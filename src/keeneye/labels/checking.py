"""From a draft to a dataset: mend what has one sensible reading, and stop at the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from keeneye.errors import LabelError, MediaError
from keeneye.labels.dataset import Dataset, LabelledPicture, Problem
from keeneye.labels.draft import ANY_CLASS, MAX_KEYPOINTS, Box, Draft, Entry, look_like_fractions
from keeneye.labels.locating import folded
from keeneye.labels.summary import listed
from keeneye.media.endings import check_whole
from keeneye.media.pictures import open_picture

_SLACK = 1.5  # Pixels. Tools round, and some count from 1, so less than this goes unreported.


@dataclass
class _Findings:
    mended: list[Problem]
    faults: list[Problem] = field(default_factory=list)


def check(draft: Draft, paths: Sequence[Path | None], skip_faulty: bool) -> Dataset:
    """Check each entry against its picture in `paths`. The error lists all faults together."""
    findings = _Findings(list(draft.notes))
    by_picture: dict[Path, list[Entry]] = {}
    for entry, path in zip(draft.entries, paths, strict=True):
        if path is None:
            findings.faults.append(_at(entry, f"picture {entry.name} is missing"))
        else:
            by_picture.setdefault(path, []).append(entry)

    boxes = [box for entry in draft.entries for box in entry.boxes]
    in_pixels = [box for entry in draft.entries if not entry.fractions for box in entry.boxes]
    if look_like_fractions(in_pixels):
        raise LabelError(
            f"{draft.entries[0].file}: its boxes look like fractions of the picture's size; "
            f"{draft.format} labels must be in pixels"
        )
    names, classes = _classes(draft, findings)
    labelled = _numbered(name for box in boxes for name in box.keypoints or ())
    points = _numbered([*draft.keypoint_names, *labelled] if labelled else [])
    if len(points) > MAX_KEYPOINTS:
        raise LabelError(f"{draft.entries[0].file}: has more than {MAX_KEYPOINTS} keypoints")

    pictures = []
    for path, entries in by_picture.items():
        earlier = len(findings.faults)
        size = _measure(path, entries, findings)
        if size:
            _check_agreement(entries, findings)
            sound = _check_boxes(entries, size, findings)
            if len(findings.faults) == earlier:
                pictures.append(_assemble(path, size, sound, classes, points))

    faults, mended = findings.faults, findings.mended
    if faults and not (skip_faulty and pictures):
        lines = [
            f"the labels have {len(faults):,} fault{'s' * (len(faults) > 1)}:",
            *listed(faults),
        ]
        if mended:
            lines += ["Also:", *listed(mended)]
        if pictures:
            lines.append("Correct them, or leave those pictures out with --skip-faulty.")
        raise LabelError("\n".join(lines))
    skipped = [Problem(each.file, each.place, f"{each.message}; left out") for each in faults]
    return Dataset(tuple(pictures), names, tuple(points), (*skipped, *mended), _origin(draft))


def _origin(draft: Draft) -> str:
    files = list(dict.fromkeys(entry.file for entry in draft.entries))
    named = ", ".join(file.name for file in files) if len(files) < 4 else f"{len(files):,} files"
    return f"{draft.format} ({named})"


def _at(entry: Entry, message: str) -> Problem:
    return Problem(entry.file, entry.place, message)


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _classes(draft: Draft, findings: _Findings) -> tuple[tuple[str, ...], dict[str, int]]:
    """The classes, and the number of each spelling. `Cat` is a slip for `cat`; `K` is not `k`."""
    names = list(dict.fromkeys(name for name in draft.class_names if name != ANY_CLASS))
    numbers = _numbered(names)
    by_letters = {folded(name): index for name, index in numbers.items()}
    for entry in draft.entries:
        for box in entry.boxes:
            if box.label in numbers or box.label == ANY_CLASS:
                continue
            letters = folded(box.label)
            if letters in by_letters and len(letters) > 2:
                message = f"class {box.label!r} is taken as {names[by_letters[letters]]!r}"
                findings.mended.append(Problem(entry.file, box.place, message))
            else:
                by_letters[letters] = len(names)
                names.append(box.label)
            numbers[box.label] = by_letters[letters]
    return tuple(names), numbers


def _measure(path: Path, entries: list[Entry], findings: _Findings) -> tuple[int, int] | None:
    """The upright size of the picture, if it opens and is the size that was recorded."""
    try:
        picture = open_picture(path)
        check_whole(picture)
    except MediaError as error:
        findings.faults.append(_at(entries[0], str(error)))
        return None
    size = picture.width, picture.height
    for entry in entries:
        if entry.size and entry.size != size:
            cause = (
                "width and height are swapped, or the labelling tool ignored its EXIF orientation"
                if entry.size == size[::-1]
                else "it may have been resized or replaced"
            )
            recorded = f"{entry.size[0]:g}x{entry.size[1]:g}"
            message = f"{path.name} is {size[0]}x{size[1]} but its recorded size is {recorded}"
            findings.faults.append(_at(entry, f"{message}: {cause}"))
            return None
    return size


def _check_agreement(entries: list[Entry], findings: _Findings) -> None:
    """Files may each label their own classes. Two that differ on one are an old and a new copy."""
    if len(entries) < 2:
        return
    boxes: dict[str, dict[Path, set[tuple[float, ...]]]] = {}
    for entry in entries:
        for box in entry.boxes:
            boxes.setdefault(box.label, {}).setdefault(entry.file, set()).add(box.xyxy)
    for label, by_file in boxes.items():
        first, *others = by_file
        if other := next((file for file in others if by_file[file] != by_file[first]), None):
            message = (
                f"{entries[0].name} has other {label!r} boxes in {first}; "
                "name just one of the two files"
            )
            findings.faults.append(_at(next(e for e in entries if e.file == other), message))
            return


def _check_boxes(entries: list[Entry], size: tuple[int, int], findings: _Findings) -> list[Box]:
    """The picture's boxes, in pixels, clipped and without repeats."""
    width, height = size
    sound: dict[tuple[object, ...], Box] = {}
    for entry in entries:
        if entry is not entries[0]:
            first = entries[0].place if entries[0].file == entry.file else entries[0].file
            message = f"duplicate of picture {entry.name} ({first}); its boxes are joined"
            findings.mended.append(_at(entry, message))
        for box in entry.boxes:
            if entry.fractions:
                box = _in_pixels(box, width, height)
            x1, y1, x2, y2 = box.xyxy
            report, verdict = findings.mended, ""
            xyxy = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
            key = box.label, box.ignored, *xyxy
            if x2 < x1 or y2 < y1:
                # Not turned round: widths saved as corners look the same.
                report, verdict = findings.faults, "ends before it begins"
            elif x1 == x2 or y1 == y2:
                verdict = "is empty; dropped"
            elif xyxy[2] <= xyxy[0] or xyxy[3] <= xyxy[1]:
                if not box.ignored:
                    report, verdict = findings.faults, f"is outside the {width}x{height} picture"
            elif key in sound:
                verdict = f"is a duplicate of {sound[key].place}; dropped"
            else:
                sound[key] = Box(box.label, xyxy, box.place, box.ignored, box.keypoints)
                if max(-x1, -y1, x2 - width, y2 - height) > _SLACK and not box.ignored:
                    verdict = f"reaches outside the {width}x{height} picture; clipped"
            if verdict:
                shown = ", ".join(f"{value:g}" for value in box.xyxy)
                report.append(Problem(entry.file, box.place, f"box ({shown}) {verdict}"))
    return list(sound.values())


def _in_pixels(box: Box, width: int, height: int) -> Box:
    x1, y1, x2, y2 = box.xyxy
    return box._replace(
        xyxy=(x1 * width, y1 * height, x2 * width, y2 * height),
        keypoints={name: (x * width, y * height) for name, (x, y) in (box.keypoints or {}).items()},
    )


def _assemble(
    path: Path,
    size: tuple[int, int],
    boxes: list[Box],
    classes: dict[str, int],
    points: dict[str, int],
) -> LabelledPicture:
    if regions := [box for box in boxes if box.label == ANY_CLASS]:
        boxes = [box for box in boxes if box.label != ANY_CLASS]
        boxes += [box._replace(label=name, ignored=True) for box in regions for name in classes]
    unknown = np.nan, np.nan
    keypoints = [[(box.keypoints or {}).get(name, unknown) for name in points] for box in boxes]
    return LabelledPicture(
        path,
        *size,
        np.array([box.xyxy for box in boxes], np.float32).reshape(-1, 4),
        np.array([classes[box.label] for box in boxes], np.int64),
        np.array([box.ignored for box in boxes], np.bool_),
        np.array(keypoints, np.float32).reshape(len(boxes), len(points), 2),
    )
