"""Measuring the objects in many pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.inputs import Failure, Inputs, Item, Location
from keeneye.batch.running import Progress, Workers, run
from keeneye.errors import MediaError
from keeneye.media.formats import is_video
from keeneye.media.page import Page
from keeneye.media.pictures import open_picture
from keeneye.media.reading import read_pages
from keeneye.shapes import find_blobs

Record = dict[str, Any]


def measure_all(
    inputs: Inputs, min_area: float | None, teeth: bool, draw: Location | None, workers: Workers
) -> Iterator[Record | Failure]:
    """A record for each picture, page or frame."""
    if draw is None:
        yield from run(_Measure(min_area, teeth, None), inputs, workers)
        return
    guard = Guard(inputs, draw, may_be_file=True, resume=False)
    yield from run(_Measure(min_area, teeth, guard.destination), guard.items(), workers)
    guard.tidy()


@dataclass(frozen=True)
class _Measure:
    min_area: float | None
    teeth: bool
    destination: Destination | None

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[Record]:
        if is_video(item.path):
            raise MediaError(f"{item.source}: is a video, and only pictures are measured")
        picture = open_picture(item.path, item.source)
        records = []

        def measured(index: int, page: Page) -> Page:
            blobs = find_blobs(page, self.min_area, teeth=self.teeth)
            place = {"source": item.source} | ({"frame": index} if picture.paged else {})
            sizes = {"width": page.width, "height": page.height, "count": len(blobs)}
            records.append(place | sizes | {"blobs": [b.to_record(self.teeth) for b in blobs]})
            if self.destination is None:
                return page
            from keeneye.editing.blob_marks import draw_blobs

            return draw_blobs(page, blobs, self.teeth)

        pages = (measured(index, page) for index, page in enumerate(read_pages(picture)))
        if self.destination:
            from keeneye.media.writing import output_format, write_pages

            target = self.destination.target(item)
            write_pages(pages, target, output_format(item.path, target))
            yield from records
        else:
            yield from (records.pop() for _ in pages)
