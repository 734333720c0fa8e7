"""WIDER FACE text: a picture's name, its number of faces, and a row for each.

RetinaFace's variant has `# name` lines, no counts, and five landmarks in each row.
"""

from pathlib import Path

from keeneye.labels.draft import Box, Draft, Entry, corners
from keeneye.labels.folders import is_picture
from keeneye.labels.parsing import fault, number, read_text

_LANDMARKS = "eye_left", "eye_right", "nose", "mouth_left", "mouth_right"
_INVALID = 7  # the column that marks a face too unclear to count


def recognises(lines: list[str]) -> bool:
    return len(lines) > 1 and is_picture(lines[0]) and lines[1].split()[0].lstrip("-").isdigit()


def read(file: Path) -> Draft:
    entries: list[Entry] = []
    counts: dict[int, float] = {}
    for index, line in enumerate(map(str.strip, read_text(file).splitlines()), 1):
        place = f"line {index}"
        if is_picture(line):
            entries.append(Entry(line.lstrip("# "), file, place))
        elif line and not line.startswith("#"):
            values = [number(field, file, place, "a value") for field in line.split()]
            last = len(entries) - 1
            if len(values) == 1 and entries and last not in counts:
                counts[last] = values[0]
            elif len(values) < 4 or not entries:
                raise fault(file, place, "expected a face's x, y, width and height")
            elif counts.get(last) != 0 or any(values):  # a picture without faces has a row of zeros
                entries[-1].boxes.append(_face(values, place))
    for index, count in counts.items():
        entry = entries[index]
        if count != len(entry.boxes):
            raise fault(
                file, entry.place, f"{count:g} faces are announced, {len(entry.boxes)} follow"
            )
    return Draft("WIDER FACE", entries, ["face"], _LANDMARKS)


def _face(values: list[float], place: str) -> Box:
    x, y, width, height = values[:4]
    xyxy = corners(x, y, max(width, 0), max(height, 0))
    if len(values) < 4 + 3 * len(_LANDMARKS):
        return Box("face", xyxy, place, values[_INVALID : _INVALID + 1] == [1])
    points = zip(_LANDMARKS, values[4::3], values[5::3], values[6::3], strict=False)
    return Box(
        "face", xyxy, place, False, {name: (x, y) for name, x, y, flag in points if flag >= 0}
    )
