"""`keeneye evaluate`."""

from pathlib import Path

import click

from keeneye.cli.options import format_option, min_size_option, model_option, threshold_option
from keeneye.cli.output import print_rows
from keeneye.text import printable


@click.command("evaluate")
@click.argument("labels", type=click.Path(path_type=Path))
@model_option
@threshold_option
@min_size_option
@click.option("--split", help="train, validation or test. By default the most held out of them.")
@click.option("--skip-faulty", is_flag=True, help="Leave out pictures whose labels have faults.")
@format_option()
def command(
    labels: Path,
    model: str,
    threshold: float | None,
    min_size: float | str | None,
    split: str | None,
    skip_faulty: bool,
    output_format: str,
) -> None:
    """Score a model on labelled pictures.

    LABELS is a file or folder in any format that `keeneye train` reads.
    """
    from keeneye.detection.detector import Detector
    from keeneye.detection.evaluation import evaluate
    from keeneye.labels import read_held_out, read_labels
    from keeneye.labels.summary import listed

    detector = Detector(model, threshold, min_size, threads=1)
    if split:
        dataset = read_labels(labels, split, skip_faulty=skip_faulty)
    else:
        dataset = read_held_out(labels, skip_faulty=skip_faulty)
    for line in listed(dataset.problems):
        click.echo(line.strip(), err=True)
    result = evaluate(dataset, detector, progress=True)
    if result.unknown_classes:
        names = printable(", ".join(result.unknown_classes))
        click.echo(f"Not scored, since the model has no such class: {names}", err=True)
    rows = result.rows()
    if output_format == "table":
        rows = rows[:1] if len(rows) == 2 else rows
        filled = [key for key in rows[0] if any(row[key] is not None for row in rows)]
        print_rows("table", [{key: row[key] for key in filled} for row in rows])
        click.echo(
            f"Precision, recall and false alarms are at threshold {result.threshold:.3g}.", err=True
        )
    else:
        print_rows(output_format, [{"source": str(labels), **row} for row in rows])
