"""YOLO: a text file a picture, with a row of fractions for each object."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from keeneye.labels.dataset import Problem
from keeneye.labels.draft import Box, Draft, Entry, centred, enclosing
from keeneye.labels.folders import pictures_under, stem
from keeneye.labels.formats.yolo_config import Config
from keeneye.labels.locating import PICTURE_WORDS, Locator, folded
from keeneye.labels.parsing import content_lines, fault, number, read_text
from keeneye.labels.splits import TRAIN, split_named

FORMAT = "YOLO"
_ROW = re.compile(r"\d+(\.0*(e\+0+)?)?([\s,;]+[-+.\d][-+.\deE]*){4}")


def recognises(lines: list[str]) -> bool:
    return bool(_ROW.match(lines[0]))


def read_files(files: Sequence[Path], root: Path, config: Config) -> Draft:
    """Label files on their own. A picture without one may be unlabelled as yet, so is left out."""
    entries = []
    for file in files:
        split = split_named(file.parent.parts[len(root.parts) :])
        entries.append(_entry(file.stem, file, config, split))
    return _draft(entries, config, [])


def read_listed(config: Config) -> Draft:
    """The pictures that a configuration lists. Here one without a label file is a background."""
    entries: list[Entry] = []
    notes = list(config.notes)
    for split, sources in config.splits.items():
        pairing = _Pairing(config, split)
        for source in sources:
            (pairing.add_folder if source.is_dir() else pairing.add_list)(source)
        if pairing.bare == len(pairing.entries) and split == TRAIN:
            raise fault(
                sources[0], "", "has no pictures with label files, beside them or in labels/"
            )
        if pairing.bare == len(pairing.entries):
            notes.append(
                Problem(sources[0], "", f"has no label files, so there is no {split} split")
            )
            continue
        if pairing.bare:
            message = f"{pairing.bare:,} pictures have no label file; taken as backgrounds"
            notes.append(Problem(sources[0], "", message))
        entries += pairing.entries
    return _draft(entries, config, notes)


@dataclass
class _Pairing:
    """Pairs one split's pictures with their label files."""

    config: Config
    split: str
    entries: list[Entry] = field(default_factory=list)
    bare: int = 0

    def __post_init__(self) -> None:
        self._label_files = cache(_label_files)

    def add_folder(self, folder: Path) -> None:
        pictures = pictures_under(folder)
        used = {self._add(picture, folder, "") for picture in pictures}
        for parent in dict.fromkeys(picture.parent for picture in pictures):
            for file in self._label_files(parent).values():
                if file not in used and _ROW.match(read_text(file).lstrip()):
                    self.entries.append(Entry(str(parent / file.stem), file, split=self.split))

    def add_list(self, file: Path) -> None:
        lines = content_lines(read_text(file))
        listed = [Entry(line, file, place, split=self.split) for place, line in lines]
        for entry, picture in zip(listed, Locator().locate(listed), strict=True):
            if picture is None:
                self.entries.append(entry)
            else:
                self._add(picture, file, entry.place)

    def _add(self, picture: Path, source: Path, place: str) -> Path | None:
        file = self._label_files(picture.parent).get(picture_key(picture))
        if file is None:
            self.bare += 1
            self.entries.append(Entry(str(picture), source, place, split=self.split))
        else:
            self.entries.append(_entry(str(picture), file, self.config, self.split))
        return file


def picture_key(file: Path) -> str:
    """What pairs a picture with its label file: `a.jpg` goes with `A.TXT` or `a.jpg.txt`."""
    return folded(stem(file.stem))


def label_folder(pictures: Path) -> Path | None:
    """`a/labels/b` for `a/images/b`."""
    parts = pictures.parts
    for index in reversed(range(len(parts))):
        if parts[index].lower() in PICTURE_WORDS:
            for name in ("labels", "Labels", "annotations", "Annotations"):
                if (folder := Path(*parts[:index], name, *parts[index + 1 :])).is_dir():
                    return folder
    return None


def _label_files(pictures: Path) -> dict[str, Path]:
    files = {}
    for folder in filter(None, (pictures, label_folder(pictures))):
        for file in sorted(folder.glob("[!.]*.[Tt][Xx][Tt]")):
            files[picture_key(file)] = file
    return files


def _draft(entries: list[Entry], config: Config, notes: list[Problem]) -> Draft:
    names = list(config.class_names.values())
    numbered = sorted(
        {box.label for entry in entries for box in entry.boxes}, key=lambda n: (len(n), n)
    )
    return Draft(FORMAT, entries, names or numbered, config.keypoint_names, notes)


def _entry(name: str, file: Path, config: Config, split: str | None) -> Entry:
    boxes = [_box(line, file, place, config) for place, line in content_lines(read_text(file))]
    return Entry(name, file, "", boxes, fractions=True, split=split)


def _box(line: str, file: Path, place: str, config: Config) -> Box:
    fields = line.replace(", ", " ").replace(";", " ").split()
    fields = fields if len(fields) > 1 else line.split(",")
    index, *values = [number(text, file, place, "a value") for text in fields]
    if index < 0 or not index.is_integer():
        raise fault(file, place, f"the class must be a whole number from 0, not {index:g}")
    if config.class_names and int(index) not in config.class_names:
        message = f"class {index:g} is not among the {len(config.class_names)} of {config.file}"
        raise fault(file, place, f"{message}, which count from 0")
    if max(values[:4], default=0) > 2:
        raise fault(file, place, "coordinates must be fractions of the picture's size, not pixels")
    label = config.class_names.get(int(index), f"{index:.0f}")

    extra, step, names = values[4:], config.keypoint_values, config.keypoint_names
    if len(values) in (4, 5):  # a fifth is a detector's confidence
        return Box(label, centred(*values[:4]), place)
    if not names and extra and len(extra) % 3 == 0 and set(extra[2::3]) <= {0, 1, 2}:
        step, names = 3, [str(point) for point in range(len(extra) // 3)]
    if names and len(extra) == step * len(names):
        rows = (extra[start : start + step] for start in range(0, len(extra), step))
        points = {
            name: (row[0], row[1])
            for name, row in zip(names, rows, strict=True)
            if (row[2] > 0 if step == 3 else max(row) > 0)
        }
        return Box(label, centred(*values[:4]), place, False, points)
    if not names and extra and len(values) % 2 == 0:  # an outline, or a turned box's corners
        return Box(label, enclosing(values[0::2], values[1::2]), place)
    expected = f" and {len(names)} keypoints" if names else ""
    raise fault(file, place, f"expected class, centre x, centre y, width, height{expected}")
