"""`keeneye train`."""

from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path)


@click.command("train")
@click.argument("labels", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--output", required=True, type=_PATH, help="The model to write (.onnx).")
@click.option("--minutes", type=float, help="Wall time for everything.  [default: 3]")
@click.option("--steps", type=int, help="Train for this many steps instead, repeatably.")
@click.option("--validation", type=_PATH, help="Labels to score on, instead of holding some out.")
@click.option(
    "--backgrounds",
    multiple=True,
    type=_PATH,
    help="A folder of pictures without objects; may be repeated.",
)
@click.option(
    "--from", "start_from", metavar="MODEL", help="The model to start from.  [default: face]"
)
@click.option(
    "--from-scratch", is_flag=True, help="Start from random weights, not the face model's."
)
@click.option("--min-size", type=float, help="The smallest object that the model looks for, in px.")
@click.option("--report", type=_PATH, help="The HTML report.  [default: beside the model]")
@click.option("--checkpoint", type=_PATH, help="Save the run here; resume from it if it exists.")
@click.option("--seed", default=0, show_default=True, help="Fixes everything that is random.")
@click.option("--threads", type=int, help="How many cores to use.  [default: all]")
@click.option("--memory-gb", default=1.5, show_default=True, help="Room for decoded pictures.")
@click.option("--skip-faulty", is_flag=True, help="Leave out pictures whose labels have faults.")
def command(
    labels: tuple[Path, ...],
    output: Path,
    report: Path | None,
    start_from: str | None,
    from_scratch: bool,
    **options: Any,
) -> None:
    """Train a detector for your own objects.

    Each of LABELS is a file or folder: COCO, Pascal VOC, YOLO, CSV, dlib imglab, OpenCV .info,
    LabelMe, WIDER FACE text, or folders of crops and backgrounds. Ctrl-C keeps the best model so
    far.
    """
    from keeneye.training.api import train

    if start_from and from_scratch:
        raise click.UsageError("give either --from or --from-scratch, not both")
    report = report or output.parent / f"{output.stem}.html"
    start_from = None if from_scratch else start_from or "face"
    train(labels, output=output, report=report, start_from=start_from, **options)
    click.echo(f"Wrote {output} and {report}", err=True)
