"""Redacting many files."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from keeneye.batch.destination import Destination, Guard
from keeneye.batch.findings import Finding, Reviewed, ReviewedFile
from keeneye.batch.inputs import Failure, Inputs, Item, Location, Locations, open_inputs
from keeneye.batch.reports import Report, as_reports
from keeneye.batch.running import Progress, Workers, run
from keeneye.batch.scanning import Scan
from keeneye.detection.boxes import Floats
from keeneye.detection.query import Query
from keeneye.detection.timeline import Timeline
from keeneye.editing.contact_sheet import ContactSheets, tile
from keeneye.editing.covering import DEFAULT_MARGIN, Cover, Method, Shape
from keeneye.errors import MediaError, OutputError, SettingError
from keeneye.media.formats import FORMAT_OF_SUFFIX
from keeneye.media.page import Page
from keeneye.media.pixels import RGB
from keeneye.media.span import Span
from keeneye.media.writing import output_format, write_pages

if TYPE_CHECKING:
    from keeneye.detection.sequence import Timed
    from keeneye.media.video import Frame


def redact_files(
    inputs: Locations,
    output: Location,
    model: Location = "face",
    *,
    threshold: float | None = None,
    min_size: float | str | None = None,
    quarter_turns: bool = True,
    method: Method = "blur",
    shape: Shape = "box",
    margin: float = DEFAULT_MARGIN,
    detections: Location | None = None,
    review: Location | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    resume: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> list[Report]:
    """Do what `keeneye redact` does. A bad file raises nothing: its report has the `error`."""
    query = Query(model, threshold, min_size, quarter_turns, cautious=True)
    finder = query if detections is None else Reviewed(detections)
    cover = Cover(method, shape, margin)
    with open_inputs(inputs) as files:
        span, crew = Span.between(start, end), Workers(workers, executor)
        return list(redact_all(files, output, finder, cover, span, review, resume, crew))


def redact_all(
    inputs: Inputs,
    output: Location,
    finder: Query | Reviewed,
    cover: Cover,
    span: Span,
    review: Location | None,
    resume: bool,
    workers: Workers,
) -> Iterator[Report]:
    query = finder if isinstance(finder, Query) else None
    if query:
        query.detector()
    # A sheet that left out the files of an earlier run would pass for a full review.
    guard = Guard(inputs, output, may_be_file=True, resume=resume and review is None)
    sheets = None if review is None else _open_sheets(Path(review), guard)
    items: Iterable[Item | Failure] = guard.items()
    if isinstance(finder, Reviewed):
        items = (
            item._replace(reviewed=finder.of(item.source)) if isinstance(item, Item) else item
            for item in items
        )
    job = _Redact(query, cover, span, guard.destination, sheets is not None)
    for report in as_reports(run(job, items, workers)):
        if sheets:
            for picture, note in report.tiles:
                sheets.add(picture, report.source, note)
        yield replace(report, tiles=())
    if sheets:
        sheets.finish()
    guard.tidy()


def _open_sheets(path: Path, guard: Guard) -> ContactSheets:
    if path.suffix.lower() not in FORMAT_OF_SUFFIX:
        raise SettingError(f"{path}: name the contact sheet as a picture, such as sheet.jpg")

    def check(sheet: Path) -> None:
        if sheet.resolve().is_relative_to(guard.destination.path.resolve()):
            raise SettingError(
                f"{sheet}: the contact sheet shows the faces: keep it out of the output"
            )
        if guard.is_input(sheet):
            raise OutputError(f"{sheet}: the contact sheet would lie among the inputs")

    check(path)
    return ContactSheets(path, check)


class _Tile(NamedTuple):
    confidence: float
    picture: RGB
    note: str


@dataclass(frozen=True)
class _Redact:
    query: Query | None
    cover: Cover
    span: Span
    destination: Destination
    wants_tiles: bool

    def __call__(self, item: Item, threads: int, progress: Progress) -> Iterator[Report]:
        target = self.destination.target(item)
        if self.destination.is_done(item, target):
            yield Report(item.source, (target,))
            return
        finder: Query | ReviewedFile | None = item.reviewed or self.query
        assert finder is not None
        scan = Scan(item, finder, self.span, threads, lambda share: progress(share / 2))
        tiles: dict[object, _Tile] = {}
        if scan.moves:
            count = self._redact_moving(scan, item, target, tiles, progress)
        else:
            count = self._redact_stills(scan, item, target, tiles)
        yield Report(
            item.source, (target,), count, tiles=tuple(each[1:] for each in tiles.values())
        )

    def _redact_stills(
        self, scan: Scan, item: Item, target: Path, tiles: dict[object, _Tile]
    ) -> int:
        counts = []

        def covered(page: Page, finding: Finding) -> Page:
            regions = self.cover.regions(finding.detections)
            self._keep_tiles(tiles, page, finding, regions)
            self.cover.apply(page.planes(), regions)
            counts.append(len(regions))
            return page

        pages = (covered(*still) for still in scan.stills())
        write_pages(pages, target, output_format(item.path, target))
        return sum(counts)

    def _redact_moving(
        self, scan: Scan, item: Item, target: Path, tiles: dict[object, _Tile], progress: Progress
    ) -> int:
        """In two passes, so that a face is covered before it is seen and no frame is held."""
        timeline = None
        for frame, finding in scan.frames():
            timeline = Timeline(*frame.size) if timeline is None else timeline
            regions = self.cover.regions(finding.detections)
            timeline.add(frame.time, finding.cut, replace(finding.detections, xyxy=regions))
            self._keep_tiles(tiles, frame, finding, regions)
        assert timeline is not None
        filled = timeline.filled()

        def cover(picture: "Page | Frame") -> None:
            regions = next(filled, None)
            if regions is None:
                raise MediaError(f"{item.source}: it changed while it was read")
            if len(regions):
                self.cover.apply(picture.planes(), regions)

        if video := scan.video:
            from keeneye.media.video_writing import rewrite

            def cover_frame(frame: "Frame") -> None:
                cover(frame)
                progress((1 + video.share_done(frame)) / 2)

            rewrite(video, target, cover_frame)
        else:

            def covered(page: Page) -> Page:
                cover(page)
                return page

            write_pages(map(covered, scan.pages()), target, output_format(item.path, target))
        return len(timeline)

    def _keep_tiles(
        self, tiles: dict[object, _Tile], picture: "Page | Timed", finding: Finding, regions: Floats
    ) -> None:
        """Keep a small picture of each object; of a track, from its most confident frame."""
        if not self.wants_tiles:
            return
        rgb = None
        for row, record in enumerate(finding.detections.to_records()):
            track, confidence = record.get("track", -1), record["confidence"]
            key = track if track >= 0 else (finding.frame, row)
            if key in tiles and tiles[key].confidence >= confidence:
                continue
            note = [f"#{track}"] if track >= 0 else []
            note += [] if finding.frame is None else [f"frame {finding.frame}"]
            rgb = picture.rgb() if rgb is None else rgb
            tiles[key] = _Tile(
                confidence, tile(rgb, regions[row]), " ".join([*note, f"{confidence:.2f}"])
            )
