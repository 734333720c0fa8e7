"""Label files as text, CSV, JSON, XML or YAML, within limits, with nothing run or expanded."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from keeneye.errors import LabelError
from keeneye.labels.dataset import Problem

MAX_BYTES = 512 * 2**20
MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 20
HEADER_WITHIN = 30  # rows of a CSV file
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,1},\d{3}\s*")

Row = tuple[str, list[str]]


def fault(file: Path, place: str, message: str) -> LabelError:
    return LabelError(str(Problem(file, place, message)))


def read_bytes(file: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if file.stat().st_size > limit:
            raise fault(file, "", f"is larger than the limit of {limit // 2**20} MB")
        return file.read_bytes()
    except OSError as error:
        raise fault(file, "", f"cannot be read: {error.strerror}") from error


def read_text(file: Path, limit: int = MAX_BYTES) -> str:
    data = read_bytes(file, limit)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise fault(file, f"line {line}", "is not UTF-8 text; save it as UTF-8") from error


def content_lines(text: str) -> Iterator[tuple[str, str]]:
    """The place and stripped text of each line that is neither empty nor a # comment."""
    for index, line in enumerate(text.splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield f"line {index}", line


def cell_text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking text for a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def csv_rows(text: str, delimiter: str, file: Path) -> Iterator[Row]:
    """The place and stripped cells of each row that has content, without empty cells at its end."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("#")):
                yield f"line {reader.line_num}", cells
    except csv.Error as error:
        raise fault(file, f"line {reader.line_num}", f"is not a CSV row: {error}") from error


def places(text: str, pattern: str, count: int, noun: str) -> list[str]:
    """Where each of `count` records stands: parsers of JSON and XML keep no line numbers.

    A record is known by the line on which `pattern` occurs, and if need be by its number.
    """
    lines, line, position = [], 1, 0
    for found in re.finditer(pattern, text):
        line += text.count("\n", position, found.start())
        position = found.start()
        lines.append(line)
    if len(lines) != count:
        return [f"{noun} {index}" for index in range(1, count + 1)]
    if len(set(lines)) == count:
        return [f"line {line}" for line in lines]
    return [f"line {line}, {noun} {index}" for index, line in enumerate(lines, 1)]


def number(value: Any, file: Path, place: str, what: str) -> float:
    """A finite number, written with a decimal point or a decimal comma."""
    try:
        result = float(value)
    except (OverflowError, TypeError, ValueError):
        result = math.nan
        if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value):
            if _THOUSANDS.fullmatch(value):
                raise fault(
                    file, place, f"in {what} {value!r} the comma may mark thousands or decimals; "
                    "save numbers with a decimal point and no thousands separator",
                ) from None  # fmt: skip
            result = float(value.replace(",", "."))
    if not math.isfinite(result):
        cause = "is missing" if value in (None, "") else f"is {value!r:.40}, not a number"
        raise fault(file, place, f"{what} {cause}")
    return result


def recorded_size(width: Any, height: Any, file: Path, place: str) -> tuple[float, float] | None:
    """None where the tool recorded nothing, which some write as zero."""
    if not (str(width or "").strip() and str(height or "").strip()):
        return None
    size = number(width, file, place, "width"), number(height, file, place, "height")
    return size if min(size) > 0 else None


def is_set(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def parse_json(text: str, file: Path) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise fault(file, "", "is nested too deeply to be labels") from None
    except ValueError as error:
        raise fault(file, "", f"is not valid JSON: {error}") from error


def read_xml(file: Path) -> tuple[ElementTree.Element, str]:
    """The root element, and the file's markup for `places`."""
    data = read_bytes(file)
    markup = data.replace(b"\0", b"").decode("latin-1")
    if "<!ENTITY" in markup:
        raise fault(file, "", "declares XML entities, which are never expanded; remove them")
    try:
        return ElementTree.fromstring(data.lstrip()), markup
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise fault(file, "", f"is not valid XML: {error}") from error


def read_yaml(file: Path) -> Any:
    """Lists, dictionaries and strings only, so that a class called `no` or `007` keeps its name."""
    import yaml

    text, depth = read_text(file, MAX_YAML_BYTES), 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise fault(file, "", f"is nested more than {MAX_YAML_DEPTH} levels deep")
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise fault(file, "", f"is not valid YAML: {' '.join(str(error).split())}") from error
