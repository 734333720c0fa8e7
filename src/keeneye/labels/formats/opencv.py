"""OpenCV's cascade training lists: `picture count x y w h ...`, with backgrounds in bg.txt."""

import re
from pathlib import Path

from keeneye.labels.draft import UNNAMED_CLASS, Box, Draft, Entry, corners
from keeneye.labels.folders import is_picture
from keeneye.labels.parsing import content_lines, fault, number, read_text
from keeneye.labels.splits import TRAIN, split_named

_PICTURE_END = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}\"?(?=\s)")
_BACKGROUND_LIST = re.compile(
    r"(bg|neg|negatives?|backgrounds?)\.(txt|dat|lst|info)", re.IGNORECASE
)


def _parts(line: str) -> tuple[str, list[str]]:
    """The picture's name, which may hold spaces, and the fields after it."""
    end = max((found.end() for found in _PICTURE_END.finditer(line)), default=len(line))
    return line[:end].strip('"'), line[end:].split()


def recognises(lines: list[str]) -> bool:
    name, fields = _parts(lines[0])
    return is_picture(name) and bool(fields) and fields[0].isdigit()


def read(file: Path) -> Draft:
    entries = []
    for place, line in content_lines(read_text(file)):
        name, fields = _parts(line)
        count, *values = [number(field, file, place, "a value") for field in fields] or [-1]
        if len(values) != 4 * count:
            message = "expected a picture, its number of boxes, and x y width height for each"
            raise fault(file, place, message)
        boxes = [
            Box(UNNAMED_CLASS, corners(*values[start : start + 4]), place)
            for start in range(0, len(values), 4)
        ]
        entries.append(Entry(name, file, place, boxes))
    if split_named([file.stem]) in (None, TRAIN):
        for other in sorted(file.parent.iterdir()):
            if _BACKGROUND_LIST.fullmatch(other.name) and other.name != file.name:
                lines = content_lines(read_text(other))
                entries += [Entry(_parts(line)[0], other, place) for place, line in lines]
    return Draft("OpenCV", entries)
