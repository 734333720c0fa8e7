"""Reading the digits in many files, and drawing what was read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.inputs import Failure, Inputs, Item, Location, Locations, open_inputs
from keeneye.batch.running import Progress, Workers, run
from keeneye.errors import MediaError
from keeneye.media.formats import is_video
from keeneye.media.page import Page
from keeneye.media.pictures import open_picture
from keeneye.media.reading import read_pages
from keeneye.recognition.digits.reader import read_page
from keeneye.recognition.digits.reading import DOUBTFUL_BELOW, Reading


@dataclass(frozen=True)
class PageReading:
    source: str
    width: int
    height: int
    reading: Reading
    frame: int | None = None
    """The page, from 0, in a file that has several."""

    def to_record(self) -> dict[str, Any]:
        place = {"source": self.source} | ({} if self.frame is None else {"frame": self.frame})
        return place | {
            "width": self.width,
            "height": self.height,
            "text": self.reading.text,
            "written": self.reading.written,
            "doubtful": bool(self.reading.doubtful.any()),
            "digits": self.reading.to_records(),
        }


def read_digit_files(
    inputs: Locations, *, draw: Location | None = None, workers: int | None = None
) -> Iterator[PageReading | Failure]:
    """Yield a `PageReading` for each picture and page, or a `Failure` for a bad file, in order.

    The arguments are the options of `keeneye read`. Work is done as the results are taken.
    """
    with open_inputs(inputs) as files:
        yield from read_all(files, draw, Workers(workers))


def read_all(
    inputs: Inputs, draw: Location | None, workers: Workers
) -> Iterator[PageReading | Failure]:
    guard = None if draw is None else Guard(inputs, draw, may_be_file=True, resume=False)
    job = _Read(guard.destination if guard else None)
    yield from run(job, guard.items() if guard else inputs, workers)
    if guard:
        guard.tidy()


@dataclass(frozen=True)
class _Read:
    destination: Destination | None

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[PageReading]:
        if is_video(item.path):
            raise MediaError("is a video; digits are read from pictures")
        picture, readings = open_picture(item.path, item.source), []
        for index, page in enumerate(read_pages(picture)):
            readings.append(read_page(page))
            frame = index if picture.paged else None
            yield PageReading(item.source, page.width, page.height, readings[-1], frame)
        if self.destination:
            from keeneye.media.writing import output_format, write_pages

            target = self.destination.target(item)
            drawn = map(_drawn, read_pages(picture), readings)
            write_pages(drawn, target, output_format(item.path, target))


def _drawn(page: Page, reading: Reading) -> Page:
    from keeneye.editing.drawing import draw_page

    found = reading.to_detections()
    doubtful = found.confidence < DOUBTFUL_BELOW
    captions = [
        label + "?" * doubt for label, doubt in zip(found.labels, doubtful.tolist(), strict=True)
    ]
    # The class picks the colour: green, or amber for a doubtful digit.
    return draw_page(page, replace(found, class_id=doubtful.astype(int)), captions)
