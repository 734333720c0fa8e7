"""Results on standard output: a table for people, JSON lines or CSV."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from keeneye.errors import OutputError
from keeneye.text import printable

Row = Mapping[str, Any]


class RowPrinter:
    """Prints rows as they come, under one header. A missing or None cell is left empty."""

    def __init__(
        self, output_format: str, columns: Sequence[str], widths: Mapping[str, int] | None = None
    ) -> None:
        self._format = output_format
        self._columns = columns
        self._widths = [max(len(column), (widths or {}).get(column, 0)) for column in columns]
        self._headed = False

    def print(self, rows: Iterable[Row]) -> None:
        try:
            for row in rows:
                if self._format == "jsonl":
                    print(json.dumps(row))
                else:
                    self._print_cells([row.get(column) for column in self._columns])
            if self._format == "csv":
                self._print_header()
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"standard output cannot be written: {error.strerror}") from error

    def _print_cells(self, cells: Sequence[Any]) -> None:
        if self._format == "table":
            texts = [_table_cell(cell) for cell in cells]
            self._widths = [max(pair) for pair in zip(self._widths, map(len, texts), strict=True)]
        self._print_header()
        self._print_line(cells)

    def _print_header(self) -> None:
        if not self._headed:
            self._headed = True
            self._print_line(self._columns)

    def _print_line(self, cells: Sequence[Any]) -> None:
        if self._format == "csv":
            csv.writer(sys.stdout, lineterminator="\n").writerow(map(_csv_cell, cells))
        else:
            padded = map(str.ljust, map(_table_cell, cells), self._widths)
            print("  ".join(padded).rstrip())


def print_rows(output_format: str, rows: Sequence[Row]) -> None:
    """Print rows that are all at hand; their keys are the columns."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    widths = {name: max(len(_table_cell(row.get(name))) for row in rows) for name in columns}
    RowPrinter(output_format, columns, widths).print(rows)


def _table_cell(cell: Any) -> str:
    if cell is None:
        return ""
    return printable(str(round(cell, 4) if isinstance(cell, float) else cell))


def _csv_cell(cell: Any) -> Any:
    # A spreadsheet runs a text that starts so as a formula; the apostrophe keeps it text.
    if isinstance(cell, str) and cell != "-" and cell.lstrip().startswith(("=", "+", "-", "@")):
        cell = f"'{cell}"
    return printable(cell) if isinstance(cell, str) and "\r" in cell else cell
