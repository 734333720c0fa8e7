"""`keeneye read`."""

from collections.abc import Iterator

import click

from keeneye.batch.digit_reading import PageReading, read_all
from keeneye.batch.inputs import Failure
from keeneye.cli import options
from keeneye.cli.batches import open_batch
from keeneye.cli.output import Row, RowPrinter

_BOX = ("x1", "y1", "x2", "y2")


@click.command("read")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@options.format_option()
@click.option("--draw", metavar="DIR", help="Write copies with the digits drawn on them.")
@options.workers_option
def command(
    inputs: tuple[str, ...], output_format: str, draw: str | None, workers: int | None
) -> None:
    """Read handwritten or printed digits in pictures and folders.

    The table and CSV have a row for each number; JSON lines add each digit's box and confidence.
    `text` is the digits alone, and `written` keeps separators and a minus: 1250 and 12.50.
    The table puts a ? after a doubtful digit. Letters are passed over.
    """
    if output_format == "table":
        widths = {"written": 12, **dict.fromkeys(_BOX, 4)}
        printer = RowPrinter("table", ("written", "confidence", *_BOX, "source"), widths)
    else:
        columns = ("source", "frame", "line", "text", "written", "confidence", "doubtful", *_BOX)
        printer = RowPrinter(output_format, columns)
    with open_batch(inputs, workers, None) as batch:
        for result in read_all(batch.inputs, draw, batch.workers):
            if isinstance(result, Failure):
                batch.fail(result.error)
            elif output_format == "jsonl":
                batch.print(printer, [result.to_record()])
            else:
                batch.print(printer, _rows(result, output_format == "table"))


def _rows(page: PageReading, for_people: bool) -> Iterator[Row]:
    place = {"source": page.source, "frame": page.frame}
    if for_people and page.frame is not None:
        place["source"] = f"{page.source}, frame {page.frame}"
    if not page.reading:
        yield place | {"written": "(none)" if for_people else ""}
    for index, line in enumerate(page.reading.lines):
        for number in line.numbers:
            box = (*number.xyxy[:, :2].min(axis=0), *number.xyxy[:, 2:].max(axis=0))
            lowest = float(number.confidence.min())
            yield (
                place
                | dict(zip(_BOX, map(round, box), strict=True))
                | {
                    "line": index,
                    "text": number.text,
                    "written": number.marked if for_people else number.written,
                    "confidence": f"{lowest:.2f}" if for_people else round(lowest, 4),
                    "doubtful": int(number.doubtful.sum()),
                }
            )
