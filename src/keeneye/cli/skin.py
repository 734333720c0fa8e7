"""`keeneye skin`."""

import click

from keeneye.batch.inputs import Failure
from keeneye.batch.skin_marking import VIEWS, mark_all
from keeneye.cli import options
from keeneye.cli.batches import cluster_options, open_batch
from keeneye.cli.output import RowPrinter
from keeneye.color import METHODS, SkinModel
from keeneye.text import printable


@click.command("skin")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for the results.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="network",
    show_default=True,
    help="How skin is told. adaptive learns from each picture's faces; without one it is network.",
)
@click.option(
    "--write",
    "views",
    type=click.Choice(list(VIEWS)),
    multiple=True,
    default=["mask"],
    show_default=True,
    help="What to save; may be repeated. maps shows the intermediate maps side by side.",
)
@click.option("--model", metavar="FILE", help="A skin model of your own.")
@click.option("--compensate", is_flag=True, help="Take the light's colour cast out first.")
@options.format_option()
@cluster_options
def command(
    inputs: tuple[str, ...],
    output: str,
    method: str,
    views: tuple[str, ...],
    model: str | None,
    compensate: bool,
    output_format: str,
    workers: int | None,
    cluster: str | None,
) -> None:
    """Mark the skin in colour pictures, and report its share of each.

    The mask of in/a/x.jpg is DIR/a/x.jpg_mask.png, white on skin.
    """
    own = None if model is None else SkinModel.load(model)
    views = tuple(dict.fromkeys(views))
    printer = RowPrinter(output_format, ("skin_share", "method", "frame", "source"), {"method": 8})
    with open_batch(inputs, workers, cluster) as batch:
        for report in mark_all(batch.inputs, output, views, method, own, compensate, batch.workers):
            if isinstance(report, Failure):
                batch.fail(report.error)
                continue
            batch.print(printer, [report._asdict()])
            if report.method != method:
                note = f"{report.source}: no face to learn from, so {report.method} was used"
                with batch.clear_of_bar():
                    click.echo(printable(note), err=True)
