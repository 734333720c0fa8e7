"""`keeneye recognize`."""

from typing import Any

import click

from keeneye.batch.inputs import Failure
from keeneye.cli import options
from keeneye.cli.batches import open_batch
from keeneye.cli.output import Row, RowPrinter

_BOX = ("x1", "y1", "x2", "y2")


@click.command("recognize")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--model", "path", required=True, metavar="MODEL", help="From keeneye learn.")
@click.option("--each", is_flag=True, help="Label every object, not only each picture's largest.")
@click.option(
    "--min-area",
    type=click.FloatRange(0),
    metavar="PIXELS",
    help="Pass over objects of fewer pixels.",
)
@click.option("--explain", is_flag=True, help="Give the reason for each label.")
@options.format_option()
@options.workers_option
def command(
    inputs: tuple[str, ...],
    path: str,
    each: bool,
    min_area: float | None,
    explain: bool,
    output_format: str,
    workers: int | None,
) -> None:
    """Label the object in each picture, or each row of a CSV file.

    What is unlike all the model's classes is "unknown". An INPUT of - is standard input.
    """
    from keeneye.batch.recognizing import recognize_all
    from keeneye.recognition.recognizer import UNKNOWN, Recognizer

    model = Recognizer.load(path)
    place = ("row",) if model.columns else ("frame", *_BOX)
    columns = ("source", *place, "label", "confidence")
    if output_format == "table":
        columns = ("label", "confidence", *(_BOX if each and not model.columns else ()), "source")
    widths = {"label": max(map(len, [*model.classes, UNKNOWN])), **dict.fromkeys(_BOX, 4)}
    printer = RowPrinter(output_format, (*columns, *["reason"] * explain), widths)
    with open_batch(inputs, workers, None) as batch:
        for result in recognize_all(batch.inputs, model, each, explain, min_area, batch.workers):
            if isinstance(result, Failure):
                batch.fail(result.error)
            else:
                batch.print(printer, [_row(result.to_record(), output_format)])


def _row(record: dict[str, Any], output_format: str) -> Row:
    if output_format == "jsonl":
        return record
    row = record | dict(zip(_BOX, record.get("box", ()), strict=False))
    row["reason"] = record.get("reason", {}).get("text")
    if output_format == "table":
        row["confidence"] = f"{record['confidence']:.2f}"
        row["source"] += "".join(f", {key} {row[key]}" for key in ("frame", "row") if key in row)
    return row
