"""`keeneye crop`."""

from typing import Any

import click

from keeneye.batch.cropping import crop_all
from keeneye.cli import options
from keeneye.cli.batches import batch_options, open_batch, print_reports
from keeneye.detection.query import Query
from keeneye.editing.framing import DEFAULT_MARGIN, PADDINGS, Framing
from keeneye.media.span import Span


def _size(text: str) -> int | tuple[int, int]:
    width, cross, height = text.lower().partition("x")
    try:
        return (int(width), int(height)) if cross else int(width)
    except ValueError:
        raise ValueError(f"{text!r} is not like 256 or 200x250") from None


def _aspect(text: str) -> float:
    width, colon, height = text.replace("/", ":").partition(":")
    try:
        return float(width) / (float(height) if colon else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text!r} is not like 4:5 or 0.8") from None


@click.command("crop", short_help="Save each face or object as a picture of its own.")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for the crops.")
@click.option("--largest", is_flag=True, help="Crop only the largest object of each picture.")
@click.option(
    "--margin",
    default=DEFAULT_MARGIN,
    show_default=True,
    help="Room on each side, as a share of the object's size.",
)
@click.option("--size", type=_size, metavar="N|WxH", help="Resize each crop, without stretching.")
@click.option(
    "--aspect", type=_aspect, metavar="W:H", help="Widen or heighten crops to this shape."
)
@click.option("--align", is_flag=True, help="Turn each crop so that the eyes are level.")
@click.option(
    "--padding",
    type=click.Choice(PADDINGS),
    default="edge",
    show_default=True,
    help="What fills a crop beyond the picture's border.",
)
@options.search_options
@options.quarter_turns_option
@options.format_option()
@batch_options
def command(
    inputs: tuple[str, ...],
    output: str,
    model: str,
    threshold: float | None,
    min_size: float | str | None,
    quarter_turns: bool,
    output_format: str,
    start: str | None,
    end: str | None,
    resume: bool,
    workers: int | None,
    cluster: str | None,
    **look: Any,
) -> None:
    """Save each face, or each of a model's objects, as a picture of its own.

    The crops of in/a/x.jpg are DIR/a/x.jpg_1.jpg, DIR/a/x.jpg_2.jpg and so on, best first.
    """
    query, span = Query(model, threshold, min_size, quarter_turns), Span.between(start, end)
    framing = Framing(**look)
    with open_batch(inputs, workers, cluster) as batch:
        reports = crop_all(batch.inputs, output, query, framing, span, resume, batch.workers)
        print_reports(batch, reports, output_format)
