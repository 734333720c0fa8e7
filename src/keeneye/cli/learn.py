"""`keeneye learn`."""

from typing import TYPE_CHECKING, Any

import click

from keeneye.cli import options
from keeneye.cli.output import print_rows
from keeneye.text import printable

if TYPE_CHECKING:
    from keeneye.recognition.recognizer import Recognizer

_METHODS = ("distance", "bayes", "network", "grammar", "graph", "rules")
_MOST_LISTED = 8


@click.command("learn", short_help="Learn to recognise shapes, or the rows of a table.")
@click.argument("source", metavar="FOLDER_OR_CSV")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model to write (.npz).")
@click.option(
    "--method",
    type=click.Choice(_METHODS, case_sensitive=False),
    help="Use this method.  [default: the best]",
)
@click.option("--loss", metavar="CSV", help="What mistakes cost: columns decided, true and cost.")
@click.option("--rules", metavar="FILE", help="IF-THEN rules, which decide wherever one holds.")
@click.option(
    "--label", metavar="COLUMN", help="The table's column of classes.  [default: label or class]"
)
@options.format_option()
@options.workers_option
def command(source: str, output: str, output_format: str, **settings: Any) -> None:
    """Learn to recognise objects by their shape, or the rows of a table.

    Give a folder that has a folder of pictures for each class, or a CSV file of features with a
    label column. The methods that apply are cross-validated, and the best is saved.
    """
    from keeneye.batch.learning import learn

    model = learn(source, output, **settings)
    rows = []
    for score in model.comparison:
        row = score._asdict() | {"saved": score.method == _saved(model)}
        if output_format == "table":
            row |= {name: f"{row[name]:.1%}" for name in ("accuracy", "unknown")}
            row["saved"] = "yes" if row["saved"] else None
            if model.costs is None:
                del row["cost"]
        rows.append(row)
    print_rows(output_format, rows)
    for line in (
        *_remarks(model),
        f"Wrote {output}: {_saved(model)}, {len(model.classes)} classes",
    ):
        click.echo(printable(line), err=True)


def _saved(model: "Recognizer") -> str:
    both = model.rules and model.method != "rules"
    return f"rules, then {model.method}" if both else model.method


def _remarks(model: "Recognizer") -> list[str]:
    remarks = []
    if model.columns:
        remarks.append(f"Features: {_listed(model.columns)}")
    if model.left_out:
        remarks.append(f"Left out: {_listed(model.left_out)}")
    if lone := [name for name, size in zip(model.classes, model.sizes, strict=True) if size == 1]:
        copies = len(lone) == len(model.classes) and not model.columns
        how = "tested only on distorted copies" if copies else "not tested"
        remarks.append(f"With one example, and so {how}: {_listed(lone)}")
    if model.costs is not None:
        decided, true = divmod(int(model.costs.argmax()), len(model.classes))
        remarks.append(
            f"The costliest mistake is to decide {model.classes[decided]} "
            f"when {model.classes[true]} is true: {model.costs.max():g}"
        )
    return remarks


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
