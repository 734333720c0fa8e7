"""Detecting in many files, and drawing what was found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.findings import Finding
from keeneye.batch.inputs import Failure, Inputs, Item, Location, Locations, open_inputs
from keeneye.batch.running import Progress, Workers, run
from keeneye.batch.scanning import Scan
from keeneye.detection.query import Query
from keeneye.errors import SettingError
from keeneye.media.span import Span

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from pathlib import Path

    from keeneye.media.video import Frame

SCAN_EVERY = 3


def detect_files(
    inputs: Locations,
    model: Location = "face",
    *,
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = False,
    draw: Location | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    scan_every: int = SCAN_EVERY,
    resume: bool = False,
    workers: int | None = None,
    executor: "Executor | None" = None,
) -> Iterator[Finding | Failure]:
    """Yield a `Finding` for each picture, page and frame, or a `Failure` for a bad file, in order.

    The arguments are the options of `keeneye detect`. Work is done as the results are taken.
    """
    query = Query(model, threshold, min_size, quarter_turns)
    with open_inputs(inputs) as files:
        span, crew = Span.between(start, end), Workers(workers, executor)
        yield from detect_all(files, query, span, scan_every, draw, resume, crew)


def detect_all(
    inputs: Inputs,
    query: Query,
    span: Span,
    scan_every: int,
    draw: Location | None,
    resume: bool,
    workers: Workers,
) -> Iterator[Finding | Failure]:
    if scan_every < 1:
        raise SettingError(f"scan_every must be 1 or more, not {scan_every}")
    query.detector()
    if draw is None:
        yield from run(_Detect(query, span, scan_every, None), inputs, workers)
        return
    guard = Guard(inputs, draw, may_be_file=True, resume=resume)
    yield from run(_Detect(query, span, scan_every, guard.destination), guard.items(), workers)
    guard.tidy()


@dataclass(frozen=True)
class _Detect:
    query: Query
    span: Span
    scan_every: int
    destination: Destination | None

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[Finding]:
        scan = Scan(item, self.query, self.span, threads, progress)
        target = self.destination and self.destination.target(item)
        if not (self.destination and target) or self.destination.is_done(item, target):
            yield from scan.findings(self.scan_every)
            return
        findings = []
        for finding in scan.findings(self.scan_every):
            findings.append(finding)
            yield finding
        _draw(scan, findings, item, target)


def _draw(scan: Scan, findings: list[Finding], item: Item, target: "Path") -> None:
    from keeneye.editing.drawing import draw_page
    from keeneye.media.writing import output_format, write_pages

    found = (finding.detections for finding in findings)
    if scan.video is None:
        write_pages(map(draw_page, scan.pages(), found), target, output_format(item.path, target))
        return
    from keeneye.media.video_writing import rewrite

    def draw_frame(frame: "Frame") -> None:
        if detections := next(found):
            frame.replace_pixels(draw_page(frame.page, detections).pixels)

    rewrite(scan.video, target, draw_frame)
