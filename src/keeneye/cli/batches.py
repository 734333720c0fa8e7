"""What `detect`, `crop` and `redact` share: options, workers, the progress bar and failures."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from keeneye.batch.inputs import STANDARD_STREAM, Inputs, open_inputs
from keeneye.batch.running import Workers, ignore_progress
from keeneye.cli.options import together, workers_option
from keeneye.cli.output import Row, RowPrinter
from keeneye.errors import SettingError
from keeneye.media.formats import is_video
from keeneye.text import printable

if TYPE_CHECKING:
    from keeneye.batch.reports import Report

_MOST_LISTED = 20

cluster_options = together(
    workers_option,
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
)
batch_options = together(
    click.option("--start", metavar="TIME", help="Use videos from here on: 90 or 1:30."),
    click.option("--end", metavar="TIME", help="Use videos up to here."),
    click.option("--resume", is_flag=True, help="Keep the outputs that an earlier run finished."),
    cluster_options,
)


@dataclass
class Batch:
    inputs: Inputs
    workers: Workers
    clear_of_bar: Callable[[], AbstractContextManager[Any]] = nullcontext
    failures: int = 0

    def print(self, printer: RowPrinter, rows: Iterable[Row]) -> None:
        with self.clear_of_bar():
            printer.print(rows)

    def fail(self, message: str) -> None:
        self.failures += 1
        with self.clear_of_bar():
            click.echo(f"Error: {printable(message)}", err=True)


@contextmanager
def open_batch(names: Iterable[str], count: int | None, address: str | None) -> Iterator[Batch]:
    """On leaving, the command ends with a failing status if any file failed."""
    with ExitStack() as stack:
        inputs = stack.enter_context(open_inputs(names))
        executor = None
        if address:
            from keeneye.batch.pool import cluster

            if STANDARD_STREAM in inputs.given:
                raise SettingError("a cluster cannot read standard input: give it files")
            executor, capacity = stack.enter_context(cluster(address))
            count = count or capacity
        only = inputs.only_file
        if sys.stderr.isatty() and (only is None or is_video(only)):
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar}| {n:.0f}/{total} files [{elapsed}<{remaining}]"
            total = sum(1 for _ in inputs)
            tqdm.monitor_interval = 0  # Its thread must not be running when workers are forked.
            bar = stack.enter_context(tqdm(total=total, bar_format=layout, leave=False, miniters=0))

            def advance(done: float) -> None:
                bar.update(min(done, total) - bar.n)

            clear = tqdm.external_write_mode if sys.stdout.isatty() else nullcontext
            batch = Batch(inputs, Workers(count, executor, advance), clear)
        else:
            batch = Batch(inputs, Workers(count, executor, ignore_progress))
        yield batch
    if batch.failures:
        raise SystemExit(1)


def print_reports(batch: Batch, reports: Iterable["Report"], output_format: str | None) -> None:
    """A row for each file (none without a format), then a summary on standard error."""
    printer = RowPrinter(output_format or "table", ("count", "status", "source"), {"status": 13})
    tally = dict.fromkeys(("done", "nothing found", "skipped", "failed"), 0)
    empty: list[str] = []
    for report in reports:
        tally[report.status] += 1
        if report.error:
            batch.fail(report.error)
        elif report.count == 0 and len(empty) < _MOST_LISTED:
            empty.append(report.source)
        if output_format:
            row = {"source": report.source, "status": report.status, "count": report.count}
            outputs = {"outputs": list(map(str, report.outputs)), "error": report.error}
            batch.print(printer, [row | outputs])
    lines = []
    if sum(tally.values()) > 1:
        lines.append(", ".join(f"{number} {status}" for status, number in tally.items() if number))
    if batch.inputs.ignored:
        lines.append(f"Left out as neither picture nor video: {batch.inputs.ignored}")
    if empty:
        lines += ["Nothing was found in:", *(f"  {printable(source)}" for source in empty)]
    if more := tally["nothing found"] - len(empty):
        lines.append(f'  and {more} more, marked "nothing found" in the results')
    if lines:
        with batch.clear_of_bar():
            click.echo("\n".join(lines), err=True)
