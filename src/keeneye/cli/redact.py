"""`keeneye redact`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from keeneye.batch.findings import Reviewed
from keeneye.batch.inputs import STANDARD_STREAM
from keeneye.batch.redacting import redact_all
from keeneye.cli import options
from keeneye.cli.batches import batch_options, open_batch, print_reports
from keeneye.detection.query import Query
from keeneye.editing.covering import DEFAULT_MARGIN, METHODS, SHAPES, Cover, Method, Shape
from keeneye.errors import OutputError
from keeneye.media.span import Span


@click.command("redact", short_help="Hide every face or object in copies of pictures and videos.")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE_OR_DIR",
    help="Where the copies go; - is standard output.",
)
@click.option(
    "--method", type=click.Choice(METHODS), default="blur", show_default=True, help="How to hide."
)
@click.option(
    "--shape", type=click.Choice(SHAPES), default="box", show_default=True, help="Of each cover."
)
@click.option(
    "--margin",
    default=DEFAULT_MARGIN,
    show_default=True,
    help="Cover this much more on each side, as a share of the object's size.",
)
@click.option(
    "--detections",
    metavar="FILE",
    help="Cover the boxes in these JSON lines from `detect`, and nothing else.",
)
@click.option("--review", metavar="SHEET.jpg", help="Write a contact sheet of what was covered.")
@options.search_options
@click.option(
    "--quarter-turns/--no-quarter-turns",
    default=True,
    show_default=True,
    help="Also search sideways and upside down.",
)
@options.format_option()
@batch_options
def command(
    inputs: tuple[str, ...],
    output: str,
    method: Method,
    shape: Shape,
    margin: float,
    detections: str | None,
    review: str | None,
    output_format: str,
    start: str | None,
    end: str | None,
    resume: bool,
    workers: int | None,
    cluster: str | None,
    **wanted: Any,
) -> None:
    """Hide every face, or every one of a model's objects, in copies of pictures and videos.

    Copies hold no thumbnail, position or other metadata. With --start or --end, a video's copy
    holds only that range. A file that cannot be processed is named, and gets no copy.
    """
    finder = Query(**wanted, cautious=True) if detections is None else Reviewed(detections)
    cover, span = Cover(method, shape, margin), Span.between(start, end)
    with open_batch(inputs, workers, cluster) as batch:

        def redact_to(place: str | Path, report_format: str | None) -> None:
            reports = redact_all(
                batch.inputs, place, finder, cover, span, review, resume, batch.workers
            )
            print_reports(batch, reports, report_format)

        if output != STANDARD_STREAM:
            redact_to(output, output_format)
            return
        if batch.inputs.only_file is None or cluster:
            raise click.UsageError("standard output takes one file, and no --cluster")
        with tempfile.TemporaryDirectory(prefix="keeneye-") as folder:
            redact_to(folder, None)
            for copy in Path(folder).iterdir():
                _send(copy)


def _send(copy: Path) -> None:
    try:
        with copy.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except OSError as error:
        raise OutputError(f"standard output cannot be written: {error.strerror}") from error
