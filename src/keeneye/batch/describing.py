"""Finding and describing the objects in pictures: the part of recognition that workers share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from keeneye.batch.inputs import Item
from keeneye.batch.running import Progress
from keeneye.errors import MediaError
from keeneye.media.formats import is_video
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.media.reading import read_pages
from keeneye.recognition.rules import Rules
from keeneye.recognition.samples import Description, describe
from keeneye.recognition.tables import SUFFIXES, column_key
from keeneye.shapes.blob import MEASUREMENTS, Blob
from keeneye.shapes.finding import find_blobs

Subject: TypeAlias = PictureSource | Blob


class Sighting(NamedTuple):
    """An object, or with no description, a picture that has none."""

    source: str
    frame: int | None = None
    box: tuple[int, int, int, int] | None = None
    description: Description | None = None


@dataclass(frozen=True)
class Describing:
    measures: tuple[str, ...] = ()
    each: bool = False
    min_area: float | None = None

    @classmethod
    def for_rules(
        cls, rules: Rules | None, each: bool = False, min_area: float | None = None
    ) -> "Describing":
        if rules:
            rules.check(MEASUREMENTS)
        wanted = [name for name in MEASUREMENTS if rules and column_key(name) in rules.measures]
        return cls(tuple(wanted), each, min_area)

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[Sighting]:
        if is_video(item.path) or item.path.suffix.lower() in SUFFIXES:
            kind = "a video" if is_video(item.path) else "a table"
            raise MediaError(f"{item.source}: is {kind}, but the model is one for still pictures")
        return self.sightings(item.path, item.source)

    def sightings(self, subject: Subject, name: str) -> Iterator[Sighting]:
        if isinstance(subject, Blob):
            yield from self._describe([subject], name, None)
        elif isinstance(subject, np.ndarray):
            yield from self._describe(find_blobs(subject, self.min_area), name, None)
        else:
            picture = open_picture(subject, name)
            for number, page in enumerate(read_pages(picture)):
                blobs = find_blobs(page, self.min_area)
                yield from self._describe(blobs, name, number if picture.paged else None)

    def _describe(self, blobs: list[Blob], name: str, frame: int | None) -> Iterator[Sighting]:
        if not blobs:
            yield Sighting(name, frame)
        for blob in blobs if self.each else blobs[:1]:
            yield Sighting(name, frame, blob.box, describe(blob, self.measures))
