"""What was found in one picture, page or frame, and the JSON lines that hold it."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keeneye.batch.inputs import STANDARD_STREAM, Location
from keeneye.detection.detections import Detections
from keeneye.errors import LabelError

_MAX_LINE_BYTES = 2**26


@dataclass(frozen=True)
class Finding:
    source: str
    width: int
    height: int
    detections: Detections
    frame: int | None = None
    """The page or frame, from 0, in a file that has several."""
    time: float | None = None
    """Seconds from the start, in a video or an animation."""
    cut: bool = False
    """Whether a new scene starts with this frame."""

    def to_record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"source": self.source}
        if self.frame is not None:
            record["frame"] = self.frame
        if self.time is not None:
            record["time"] = round(self.time, 6)
        if self.cut:
            record["cut"] = True
        detections = self.detections.to_records()
        return record | {"width": self.width, "height": self.height, "detections": detections}


class Reviewed:
    """The lines that `keeneye detect` wrote and a person edited, checked and indexed by file.

    Only each line's position is held, so a long video's lines take little memory.
    """

    def __init__(self, path: Location) -> None:
        self.name = os.fspath(path)
        self._path = Path(path).absolute()
        self._offsets: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        try:
            with self._path.open("rb") as file:
                offset, number, real_paths = 0, 0, {}
                while line := file.readline(_MAX_LINE_BYTES):
                    number += 1
                    if line.strip(b"\xef\xbb\xbf \t\r\n"):
                        record = _parse(line, f"{self.name}, line {number}")
                        if (source := record["source"]) not in real_paths:
                            real_paths[source] = _key(source)
                        self._offsets[real_paths[source]][record.get("frame") or 0].append(offset)
                    offset += len(line)
        except OSError as error:
            raise LabelError(f"{self.name}: cannot be read: {error.strerror}") from error

    def of(self, source: str) -> "ReviewedFile":
        return ReviewedFile(self.name, self._path, dict(self._offsets.get(_key(source), {})))


@dataclass(frozen=True)
class ReviewedFile:
    """The lines about one file."""

    name: str
    path: Path
    offsets: dict[int, list[int]]

    def at(self, frame: int, width: int, height: int) -> tuple[Detections, bool]:
        """The detections of all lines for a frame, and whether a scene starts there."""
        if frame not in self.offsets:
            missing = f"frame {frame} of it" if self.offsets else "it"
            raise LabelError(
                f"{self.name} has no line for {missing}; to cover nothing there, "
                'keep the line with "detections": []'
            )
        records = []
        with self.path.open("rb") as file:
            for offset in self.offsets[frame]:
                file.seek(offset)
                records.append(json.loads(file.readline()))
        for record in records:
            if record.get("frame") is None and len(self.offsets) > 1:
                raise LabelError(f'has several frames, but a line in {self.name} names no "frame"')
            size = record.get("width", width), record.get("height", height)
            if size != (width, height):
                raise LabelError(
                    f"is {width}x{height}, but {self.name} says {size[0]!r}x{size[1]!r}"
                )
        found = Detections.from_records(row for record in records for row in record["detections"])
        outside = (found.xyxy[:, :2] >= (width, height)) | (found.xyxy[:, 2:] <= 0)
        wrong = outside.any(axis=1) | (found.xyxy[:, 2:] - found.xyxy[:, :2] <= 1).all(axis=1)
        if wrong.any():
            box = found.xyxy[wrong][0].tolist()
            raise LabelError(f"box {box} in {self.name} covers nothing; boxes are in pixels")
        return found, any(record.get("cut") is True for record in records)

    def check_length(self, frames: int) -> None:
        """A box in a frame that does not exist was meant for another, which would stay bare."""
        if (last := max(self.offsets, default=0)) >= frames:
            raise LabelError(
                f"its last frame is {frames - 1}, but {self.name} has a line for frame {last}"
            )


def _key(source: str) -> str:
    return source if source == STANDARD_STREAM else os.path.realpath(source)


def _parse(line: bytes, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise LabelError(f"{place}: is not UTF-8 text; save it as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise LabelError(f"{place}: each line must be one JSON object ({error})") from error
    if not (
        isinstance(record, dict)
        and isinstance(record.get("source"), str)
        and "\0" not in record["source"]
        and isinstance(record.get("detections"), list)
        and isinstance(frame := record.get("frame") or 0, int)
        and frame >= 0
    ):
        raise LabelError(f'{place}: needs a "source", a list of "detections" and a "frame" from 0')
    if "box" in record:
        raise LabelError(f'{place}: a "box" belongs in the list of "detections"')
    # A file may have been deleted since `detect` saw it, but a typed line has a mistyped name.
    source, is_typed = record["source"], record["detections"] and "width" not in record
    if is_typed and source != STANDARD_STREAM and not os.path.isfile(source):  # noqa: PTH113
        raise LabelError(f"{place}: there is no file {source}, so its boxes would cover nothing")
    try:
        Detections.from_records(record["detections"])
    except LabelError as error:
        raise LabelError(f"{place}: {error}") from error
    return record
