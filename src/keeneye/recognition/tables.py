"""Tables of features, one row an example, as spreadsheets and scripts save them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.labels.parsing import HEADER_WITHIN, cell_text, csv_rows, fault, number, read_text
from keeneye.text import printable

MAX_BYTES = 128 * 2**20
MAX_COLUMNS = 2000
MAX_VALUE = 1e100
SUFFIXES = (".csv", ".tsv", ".txt")

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_LABELS = "label class classname labels classlabel species variety category target type kind"
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|unnamed: ?\d+|#|file(name)?|name|source|)|.*[a-z]I[dD]")
_MAY_IDENTIFY = re.compile(r"(?i)(.*[\W_])?(no|nr|num|number|index|serial|row|sample|item|key)\.?")
_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|average|mean):?")
_QUANTITY = re.compile(r"\W{0,3}\d[\d.,'\s]*([eE][-+]?\d+)?\D{0,8}|(?i:true|false|yes|no)")
_DATE = re.compile(r"\d\d?\.\d\d?\.(\d\d){1,2}")
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_SPACED = re.compile(r"[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?")
_FRACTION = {mark: re.compile(rf"[-+]?[\d.,]*[{mark}]\d+([eE][-+]?\d+)?") for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?")
    for mark, other in (".,", ",.")
}


def column_key(name: str) -> str:
    """The same for every spelling of a heading: `Hole Area (mm)` is `hole_area_mm`."""
    return re.sub(r"[\s_()\[\]-]|\.(?!\d)", "", unicodedata.normalize("NFKC", name).casefold())


class Sheet:
    """The cells under a header: the row, split in the way, that `fit` scores highest."""

    def __init__(self, file: Path, fit: Callable[[list[str]], int], wanted: str) -> None:
        if file.suffix.lower() in _WORKBOOKS:
            raise fault(file, "", "is a workbook; save the sheet as CSV")
        self.file, text = file, read_text(file, MAX_BYTES)
        start = text[: 2**17]
        candidates = [
            ((fit(list(map(column_key, cells))), len(cells), -index), delimiter, cells)
            for delimiter in ",;\t|"
            for index, (_, cells) in enumerate(
                islice(csv_rows(start, delimiter, file), HEADER_WITHIN)
            )
        ]
        if not candidates:
            raise fault(file, "", "is empty")
        (score, width, above), self._delimiter, header = max(candidates, key=lambda c: c[0])
        if not score:
            raise fault(file, "", f"has no header with {wanted}; found {', '.join(header)!r:.200}")
        if width > MAX_COLUMNS:
            raise fault(file, "", f"has more than the limit of {MAX_COLUMNS:,} columns")
        rows = islice(csv_rows(text, self._delimiter, file), 1 - above, None)
        kept = [(place, cells) for place, cells in rows if cells != header]
        if not kept:
            raise fault(file, "", "has no rows under its header")
        for place, cells in kept:
            if len(cells) > width:
                cause = f"has more cells than the header; quote any that hold {self._delimiter!r}"
                raise fault(file, place, cause)
            cells += [""] * (width - len(cells))
        self.header = list(map(cell_text, header))
        self.keys = list(map(column_key, self.header))
        self.places = [place for place, _ in kept]
        self.columns: list[Sequence[str]] = list(zip(*(cells for _, cells in kept), strict=True))
        self._refuse_summary()

    def _refuse_summary(self) -> None:
        for column in self.columns:
            if _SUMMARY.fullmatch(column[-1]) and column.count(column[-1]) == 1:
                cause = f"{column[-1]!r} starts a summary of the other rows; delete that row"
                raise fault(self.file, self.places[-1], cause)

    def index(self, name: str) -> int:
        key = column_key(name)
        if self.keys.count(key) != 1:
            cause = "more than one column" if key in self.keys else "no column"
            raise fault(self.file, "", f"has {cause} named {name!r}")
        return self.keys.index(key)

    def texts(self, index: int) -> list[str]:
        if "" in (column := self.columns[index]):
            place = self.places[column.index("")]
            what = printable(self.header[index]) or "the first cell"
            raise fault(self.file, place, f"{what} is missing")
        spellings = {cell: " ".join(cell_text(cell).split()) for cell in set(column)}
        return [unicodedata.normalize("NFC", spellings[cell]) for cell in column]

    def numbers(self, index: int) -> NDArray[np.float64]:
        column = self.columns[index]
        if self._delimiter == "," or self._decimal_marks == {"."}:
            try:
                if (np.abs(values := np.array(column, float)) <= MAX_VALUE).all():
                    return values
            except ValueError:
                pass
        what = printable(self.header[index])
        cells = zip(column, self.places, strict=True)
        return np.array([self._number(cell, place, what) for cell, place in cells])

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that some cell proves: 1,5 does, and 1,500 does not."""
        return {
            mark
            for mark in ".,"
            for column in self.columns
            if mark in "".join(column)
            and any(_FRACTION[mark].fullmatch(c) and _proves(c, mark) for c in column)
        }

    def _number(self, cell: str, place: str, what: str) -> float:
        text = _TRUTHS.get(cell.lower(), cell).lstrip("'").replace("\u2212", "-")
        if _SPACED.fullmatch(text):
            text = re.sub(r"[\s'\u2019]", "", text)
        for mark, other in (".,", ",."):
            if not _GROUPED[mark].fullmatch(text):
                continue
            if self._decimal_marks == {other} or other in text or text.count(mark) > 1:
                text = text.replace(mark, "")
            elif self._decimal_marks != {mark} and (mark == "," or self._delimiter == ";"):
                raise fault(
                    self.file, place, f"in {what} {cell!r} the {mark!r} may mark thousands or "
                    "decimals; save numbers with a decimal point, and commas between the cells",
                )  # fmt: skip
            break
        if _FRACTION[","].fullmatch(text):
            text = text.replace(",", ".")
        if abs(value := number(text, self.file, place, what)) > MAX_VALUE:
            raise fault(self.file, place, f"{what} is {cell}, past the limit of {MAX_VALUE:g}")
        return value


def _proves(cell: str, mark: str) -> bool:
    return cell.count(mark) == 1 and not _GROUPED[mark].fullmatch(cell)


class Table(NamedTuple):
    columns: list[str]
    values: NDArray[np.float64]
    places: list[str]
    """Of each row, such as "line 12"."""
    labels: list[str]
    left_out: list[str]
    """The columns that name or describe the rows, and are no features."""


def read_examples(file: Path, label: str | None = None) -> Table:
    """The labels and every column of numbers, in an order that does not depend on the file's."""
    spellings = [column_key(label)] if label else _LABELS.split()
    wanted = repr(label) if label else "a column named label or class (--label names another)"
    sheet = Sheet(file, lambda keys: len(keys) > 1 and not set(keys).isdisjoint(spellings), wanted)
    target = sheet.index(next(key for key in spellings if key in sheet.keys))
    others = [
        index for index, column in enumerate(sheet.columns) if index != target and any(column)
    ]
    features = {
        sheet.index(sheet.header[index]): sheet.numbers(index)
        for index in others
        if not _IDENTIFIER.fullmatch(sheet.header[index]) and holds_numbers(sheet.columns[index])
    }
    kept = [index for index in features if not _counts_rows(sheet.header[index], features[index])]
    kept = sorted(kept or features, key=sheet.keys.__getitem__)
    if not kept:
        raise fault(file, "", "has no column of numbers to learn from")
    labels = sheet.texts(target)
    _refuse_respelled(labels, sheet)
    return Table(
        [sheet.header[index] for index in kept],
        np.stack([features[index] for index in kept], axis=1),
        sheet.places,
        labels,
        [sheet.header[index] or f"column {index + 1}" for index in others if index not in kept],
    )


def read_rows(file: Path, columns: Sequence[str]) -> Table:
    """The named columns, in that order; any others are passed over."""
    keys = set(map(column_key, columns))
    sheet = Sheet(file, lambda found: len(keys.intersection(found)), f"{', '.join(columns):.200}")
    values = np.stack([sheet.numbers(sheet.index(name)) for name in columns], axis=1)
    return Table(list(columns), values, sheet.places, [], [])


def holds_numbers(column: Collection[str]) -> bool:
    """Generous, so that a stray word or a unit is an error and does not lose the column."""
    cells = list(islice(filter(None, column), 100))
    numbers = [cell for cell in cells if _QUANTITY.fullmatch(cell) and not _DATE.fullmatch(cell)]
    return 3 * len(numbers) >= len(cells)


def _counts_rows(name: str, values: NDArray[np.float64]) -> bool:
    """A running number would give the classes away in a sorted table, and nowhere else."""
    ordered = np.sort(values)
    if (ordered % 1).any() or not (steps := np.diff(ordered)).all():
        return False
    return bool(_MAY_IDENTIFY.fullmatch(name)) or (len(values) >= 10 and (steps == 1).all())


def _refuse_respelled(labels: list[str], sheet: Sheet) -> None:
    """`a` and `A` may be two classes, but `bolt` and `Bolt` are more likely a slip."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        plain = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
        earlier = first.setdefault(plain.casefold().rstrip("."), label)
        if len(label) > 2 and earlier != label:
            cause = f"{label!r} is spelled {earlier!r} above; make them the same"
            raise fault(sheet.file, sheet.places[labels.index(label)], cause)
