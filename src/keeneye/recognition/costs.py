"""What each mistake costs, as a matrix of the decided class by the true class."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import LabelError
from keeneye.labels.parsing import fault
from keeneye.recognition.tables import Sheet, column_key, holds_numbers

Costs: TypeAlias = str | os.PathLike[str] | Mapping[tuple[str, str], float]
_Entry: TypeAlias = tuple[str, str, float, str]  # decided, true, cost, place

_ROLES = (
    ("decided", "decision", "predicted"),
    ("true", "actual", "truth"),
    ("cost", "loss"),
)


def cost_matrix(costs: Costs, classes: Sequence[str]) -> NDArray[np.float64]:
    """From a CSV file, or a cost by (decided, true). A mistake that is not listed costs 1."""
    if isinstance(costs, Mapping):
        entries = [(str(a), str(b), cost, "the costs") for (a, b), cost in costs.items()]
    else:
        entries = list(_read(Path(costs), classes))
    matrix, given = 1 - np.eye(len(classes)), set()
    positions = {column_key(name): index for index, name in enumerate(classes)}
    positions |= {name: index for index, name in enumerate(classes)}
    for decided, true, cost, place in entries:
        cell = tuple(positions.get(n, positions.get(column_key(n), -1)) for n in (decided, true))
        if -1 in cell:
            name = (decided, true)[cell.index(-1)]
            raise LabelError(f"{place}: {name!r} is none of the classes {', '.join(classes):.200}")
        if not 0 <= cost < np.inf:
            raise LabelError(f"{place}: a cost must be zero or more, not {cost:g}")
        if cell in given and matrix[cell] != cost:
            raise LabelError(f"{place}: deciding {decided!r} for {true!r} already has another cost")
        given.add(cell)
        matrix[cell] = cost
    return matrix


def _read(file: Path, classes: Sequence[str]) -> Iterator[_Entry]:
    """A row for each pair, or a matrix."""
    known = set(map(column_key, classes))

    def is_list(keys: list[str]) -> bool:
        return all(not set(keys).isdisjoint(role) for role in _ROLES)

    def fit(keys: list[str]) -> int:
        # Where the classes are numbers, a row of costs may name as many as the header does.
        return len(known) + 1 if is_list(keys) else min(2, len(known.intersection(keys)))

    sheet = Sheet(file, fit, "the columns decided, true and cost, or a column for each class")
    places = [f"{file}, {place}" for place in sheet.places]
    if is_list(sheet.keys):
        a, b, c = (sheet.index(next(key for key in role if key in sheet.keys)) for role in _ROLES)
        yield from zip(sheet.texts(a), sheet.texts(b), sheet.numbers(c), places, strict=True)
        return
    filled = [index for index, column in enumerate(sheet.columns) if any(column)]
    sides = [
        index
        for index in filled
        if sheet.keys[index] not in known and known & set(map(column_key, sheet.columns[index]))
    ]
    if not sides:
        raise fault(file, "", "needs a first column that names the decided class of each row")
    names, rows_are_true = sheet.texts(sides[0]), sheet.keys[sides[0]].startswith(_ROLES[1])
    for index in filled:
        is_misspelt = index > sides[0] and holds_numbers(sheet.columns[index])
        if sheet.keys[index] in known or is_misspelt:
            for name, cost, place in zip(names, sheet.numbers(index), places, strict=True):
                other = sheet.header[index]
                yield (other, name, cost, place) if rows_are_true else (name, other, cost, place)
