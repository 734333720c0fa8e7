"""`keeneye measure`."""

import math
from collections.abc import Iterator

import click

from keeneye.batch.inputs import Failure
from keeneye.cli import options
from keeneye.cli.batches import cluster_options, open_batch
from keeneye.cli.output import Row, RowPrinter

_BOX = ("x1", "y1", "x2", "y2")
_TABLE = ("blob", "area", "perimeter", "holes", "x", "y", "length", "breadth")
_CSV = ("source", "frame", "count", *_TABLE, "angle", "circularity", *_BOX)
_MOMENTS = ("mu20", "mu11", "mu02", "mu30", "mu21", "mu12", "mu03")
_WIDTHS = {"blob": 8, "area": 7, "x": 6, "y": 6, "teeth": 7, "defects": 7}


@click.command("measure", short_help="Count and measure objects, and count gears' teeth.")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--min-area",
    type=click.FloatRange(0),
    metavar="PIXELS",
    help="Leave out smaller blobs.  [default: 0.01% of the picture, at least 25]",
)
@click.option("--teeth", is_flag=True, help="Count gears' teeth, and mark the damaged ones.")
@click.option(
    "--expect",
    type=click.IntRange(1),
    metavar="N",
    help="Fail unless every gear has N teeth, all whole. Implies --teeth.",
)
@click.option("--draw", metavar="DIR", help="Write copies with the blobs drawn on them.")
@options.format_option()
@cluster_options
def command(
    inputs: tuple[str, ...],
    min_area: float | None,
    teeth: bool,
    expect: int | None,
    draw: str | None,
    output_format: str,
    workers: int | None,
    cluster: str | None,
) -> None:
    """Count and measure the objects on a plain background, and count gears' teeth.

    Lengths and areas are in pixels of the upright picture. Teeth that cannot be counted are
    reported as unknown, with the reason.
    """
    if min_area is not None and math.isnan(min_area):
        raise click.BadParameter("nan is not a number of pixels", param_hint="--min-area")
    from keeneye.batch.measuring import measure_all

    teeth = teeth or expect is not None
    judged = ("teeth", "defects") if teeth else ()
    columns = (*_TABLE, *judged, "source")
    if output_format == "csv":
        columns = (*_CSV, *_MOMENTS, *judged, *(("reason",) if teeth else ()))
    printer = RowPrinter(output_format, columns, _WIDTHS)
    with open_batch(inputs, workers, cluster) as batch:
        for record in measure_all(batch.inputs, min_area, teeth, draw, batch.workers):
            if isinstance(record, Failure):
                batch.fail(record.error)
                continue
            batch.print(printer, _rows(record, output_format))
            if expect is not None and (fault := _fault(record, expect)):
                batch.fail(f"{_place(record)}: expected {expect} whole teeth, but {fault}")


def _place(record: Row) -> str:
    return str(record["source"]) + (f", frame {record['frame']}" if "frame" in record else "")


def _rows(record: Row, output_format: str) -> Iterator[Row]:
    if output_format == "jsonl":
        yield record
        return
    if not record["blobs"]:
        yield record if output_format == "csv" else {"blob": "(none)", "source": _place(record)}
    for number, blob in enumerate(record["blobs"], 1):
        row = blob | dict(zip(("x", "y", *_BOX), blob["centre"] + blob["box"], strict=True))
        if output_format == "csv":
            yield {**record, **row, **blob["moments"], "blob": number}
            continue
        row = {
            key: round(cell, 1) if isinstance(cell, float) else cell for key, cell in row.items()
        }
        yield row | {
            "blob": f"{number} of {record['count']}",
            "teeth": blob["teeth"] or "unknown",
            "defects": "unclear"
            if blob["teeth"] and blob["defects"] is None
            else row.get("defects"),
            "source": _place(record) + (f": {blob['reason']}" if blob.get("reason") else ""),
        }


def _fault(record: Row, expected: int) -> str | None:
    """Crumbs beside a gear pass. Anything of its size may be a ruined gear, and does not."""
    if not record["blobs"]:
        return "there is no object"
    crumb = min((blob["area"] for blob in record["blobs"] if blob["teeth"]), default=0) / 4
    for number, blob in enumerate(record["blobs"], 1):
        if blob["teeth"] is None:
            if blob["area"] >= crumb:
                return f"those of blob {number} cannot be counted: {blob['reason']}"
        elif blob["teeth"] != expected:
            return f"blob {number} has {blob['teeth']}"
        elif blob["flaws"]:
            states = [flaw["state"] for flaw in blob["flaws"]]
            listed = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
            return f"blob {number} has {listed}"
    return None
