"""Cropping the objects of many files."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.findings import Finding
from keeneye.batch.inputs import Inputs, Item, Location, Locations, open_inputs
from keeneye.batch.reports import Report, as_reports
from keeneye.batch.running import Progress, Workers, run
from keeneye.batch.scanning import Scan
from keeneye.detection.query import Query
from keeneye.editing.framing import DEFAULT_MARGIN, Framing, Padding
from keeneye.errors import OutputError, SettingError
from keeneye.media.formats import FORMAT_OF_SUFFIX, PICTURE_SUFFIXES
from keeneye.media.page import Page
from keeneye.media.span import Span
from keeneye.media.writing import write_pages


def crop_files(
    inputs: Locations,
    output: Location,
    model: Location = "face",
    *,
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = False,
    largest: bool = False,
    margin: float = DEFAULT_MARGIN,
    size: int | tuple[int, int] | None = None,
    aspect: float | None = None,
    align: bool = False,
    padding: Padding = "edge",
    start: float | str | None = None,
    end: float | str | None = None,
    resume: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> list[Report]:
    """Do what `keeneye crop` does. A bad file raises nothing: its report has the `error`."""
    query = Query(model, threshold, min_size, quarter_turns)
    framing = Framing(largest, margin, size, aspect, align, padding)
    with open_inputs(inputs) as files:
        span, crew = Span.between(start, end), Workers(workers, executor)
        return list(crop_all(files, output, query, framing, span, resume, crew))


def crop_all(
    inputs: Inputs,
    output: Location,
    query: Query,
    framing: Framing,
    span: Span,
    resume: bool,
    workers: Workers,
) -> Iterator[Report]:
    if len(query.detector().landmark_names) < 2 and framing.align:
        raise SettingError(f"{query.model} has no eye landmarks to align by")
    guard = Guard(inputs, output, may_be_file=False, resume=resume)
    # Crops are named after their source, so they may go beside it, unless they are inputs too.
    named = frozenset(path.resolve() for path in inputs.given.values() if "_" in path.stem)
    job = _Crop(
        query, framing, span, guard.destination, named if len(inputs.given) > 1 else frozenset()
    )
    yield from as_reports(run(job, guard.items(beside_inputs=True), workers))
    guard.tidy()


@dataclass(frozen=True)
class _Crop:
    query: Query
    framing: Framing
    span: Span
    destination: Destination
    protected: frozenset[Path]

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[Report]:
        scan = Scan(item, self.query, self.span, threads, progress)
        kind, suffix = _crop_format(scan, item)
        base = self.destination.target(item)

        def name(frame: int | None, number: int) -> Path:
            place = "" if frame is None else f"_frame{frame:06}"
            return base.with_name(f"{base.name}{place}_{number}{suffix}")

        if self.destination.is_done(item, name(None, 1)):
            yield Report(item.source)
            return
        written: list[Path] = []
        for page, finding in _pages(scan):
            found = self.framing.choose(finding.detections)
            numbers = (
                range(1, len(found) + 1) if found.track_id is None else found.track_id.tolist()
            )
            targets = [name(finding.frame, number) for number in numbers]
            # The first crop comes last: a resumed run takes it as the sign that all are there.
            for one, target in reversed(list(zip(found, targets, strict=True))):
                if self.protected and target.resolve() in self.protected:
                    raise OutputError(f"{target} would replace an input")
                write_pages([self.framing.cut(page, one)], target, kind)
            written += targets
        yield Report(item.source, tuple(written), len(written))


def _pages(scan: Scan) -> Iterable[tuple[Page, Finding]]:
    if not scan.moves:
        return scan.stills()
    return ((frame.page, finding) for frame, finding in scan.frames() if finding.detections)


def _crop_format(scan: Scan, item: Item) -> tuple[str, str]:
    kind = "JPEG" if scan.video else scan.picture.format
    kind = {"MPO": "JPEG", "GIF": "PNG", None: "PNG"}.get(kind, kind) or "PNG"
    fits = FORMAT_OF_SUFFIX.get(item.path.suffix.lower()) == kind
    return kind, item.path.suffix if fits else PICTURE_SUFFIXES[kind][0]
