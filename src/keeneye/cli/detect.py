"""`keeneye detect`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from keeneye.batch.detecting import SCAN_EVERY, detect_all
from keeneye.batch.findings import Finding
from keeneye.batch.inputs import Failure
from keeneye.cli import options
from keeneye.cli.batches import Batch, batch_options, open_batch
from keeneye.cli.output import Row, RowPrinter
from keeneye.detection.query import Query
from keeneye.media.span import Span

_LABEL_FORMATS = ("coco", "voc", "yolo")
_BOX = ("x1", "y1", "x2", "y2")


@click.command("detect", short_help="List the faces, or a model's objects, in pictures and videos.")
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@options.search_options
@options.quarter_turns_option
@options.format_option(*_LABEL_FORMATS)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="Write COCO's file, or the folder of VOC or YOLO labels, here.",
)
@click.option("--draw", metavar="DIR", help="Write copies with the detections drawn on them.")
@click.option(
    "--scan-every",
    type=click.IntRange(1, 30),
    default=SCAN_EVERY,
    show_default=True,
    help="Scan every Nth frame of a video, and only verify steady tracks in between.",
)
@click.option("--camera", metavar="DEVICE", help="Watch a camera, such as 0, instead of files.")
@click.option("--preview", is_flag=True, help="Show the camera's picture in a window.")
@batch_options
def command(
    inputs: tuple[str, ...],
    output_format: str,
    output: str | None,
    draw: str | None,
    scan_every: int,
    camera: str | None,
    preview: bool,
    start: str | None,
    end: str | None,
    resume: bool,
    workers: int | None,
    cluster: str | None,
    **wanted: Any,
) -> None:
    """List the faces, or a model's objects, in pictures, videos and folders.

    An INPUT of - is standard input. Coordinates are pixels of the upright picture.
    """
    query, span = Query(**wanted), Span.between(start, end)
    as_labels = output_format in _LABEL_FORMATS
    if output and not as_labels:
        raise click.UsageError("-o goes with --format coco, voc or yolo; redirect other formats")
    if camera is not None:
        if inputs or draw or cluster or as_labels:
            raise click.UsageError("--camera takes no INPUT, --draw, --cluster or label format")
        from keeneye.cli.camera import watch

        printer = _printer(output_format, points := query.detector().landmark_names)
        for finding in watch(camera, query, span, preview):
            printer.print(_rows(finding, output_format, points))
        return
    if not inputs or preview:
        raise click.UsageError(
            "--preview needs --camera" if inputs else "give an INPUT or --camera"
        )

    with open_batch(inputs, workers, cluster) as batch:
        results = detect_all(batch.inputs, query, span, scan_every, draw, resume, batch.workers)
        findings = _reporting_failures(results, batch)
        if as_labels:
            from keeneye.cli.export import export

            export(findings, output_format, output, query.detector(), batch)
            return
        printer = _printer(output_format, points := query.detector().landmark_names)
        for finding in findings:
            batch.print(printer, _rows(finding, output_format, points))


def _reporting_failures(results: Iterable[Finding | Failure], batch: Batch) -> Iterator[Finding]:
    for result in results:
        if isinstance(result, Failure):
            batch.fail(result.error)
        else:
            yield result


def _printer(output_format: str, points: Sequence[str]) -> RowPrinter:
    if output_format == "table":
        widths = {"label": 6, **dict.fromkeys(_BOX, 4)}
        return RowPrinter("table", ("label", "confidence", *_BOX, "source"), widths)
    place = ("source", "frame", "time", "track", "width", "height")
    return RowPrinter(output_format, (*place, "label", "confidence", *_BOX, *_coordinates(points)))


def _coordinates(points: Sequence[str]) -> list[str]:
    return [f"{point}_{axis}" for point in points for axis in "xy"]


def _rows(finding: Finding, output_format: str, points: Sequence[str]) -> Iterator[Row]:
    record = finding.to_record()
    if output_format == "jsonl":
        yield record
    elif output_format == "csv":
        for found in record["detections"]:
            values = [*found["box"], *(value for point in found["landmarks"] for value in point)]
            yield record | found | dict(zip([*_BOX, *_coordinates(points)], values, strict=False))
    else:
        place = finding.source + ("" if finding.frame is None else f", frame {finding.frame}")
        place += "" if finding.time is None else f" at {finding.time:.2f} s"
        for found in record["detections"]:
            yield dict(zip(_BOX, map(round, found["box"]), strict=True)) | {
                "label": found["label"],
                "confidence": f"{found['confidence']:.2f}",
                "source": place + (f", track {found['track']}" if "track" in found else ""),
            }
        if not record["detections"] and finding.time is None:
            yield {"label": "(none)", "source": place}
