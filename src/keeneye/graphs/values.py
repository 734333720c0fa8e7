"""Which values of nodes and edges a match must keep, and those values as rows of numbers."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import SettingError
from keeneye.graphs.checks import Graph, GraphError

Values: TypeAlias = Mapping[str, float] | Iterable[str] | str | None
Attributes: TypeAlias = Sequence[Mapping[Any, Any]]
Rows = NDArray[np.float64]
_MISSING, _NAN = object(), object()


def choose_values(
    g: Graph, h: Graph, values: Values, nodes: Sequence[Attributes], edges: Sequence[Attributes]
) -> list[dict[Any, float]]:
    """The tolerance of each value to compare, for nodes and for edges."""
    names = [[_names(side) for side in part] for part in (nodes, edges)]
    shared = [[name for name in ours if name in theirs] for ours, theirs in names]
    if values is None:
        usual = g.graph.get("tolerances", h.graph.get("tolerances"))
        if usual is None:
            return [dict.fromkeys(part, 0.0) for part in shared]
        values = {name: usual[name] for name in chain(*shared) if name in usual}
        plain = [] if "tolerances" in g.graph else [*names[0][0], *names[1][0]]
        if plain and not values and all(nodes):
            raise SettingError(
                f"the first graph has the values {plain}, but the second is compared by "
                f"{list(usual)}: rename them, or say what to compare with `values`"
            )
    if not isinstance(values, Iterable):
        raise SettingError(f"values must be names, or a dict of their tolerances, not {values!r}")
    if not isinstance(values, Mapping):
        values = dict.fromkeys([values] if isinstance(values, str) else values, 0.0)
    # A graph without edges cannot show which values its edges would have.
    for (ours, theirs), sides, part in zip(names, (nodes, edges), shared, strict=True):
        if not all(sides):
            part += [*ours, *theirs]
    for name, tolerance in values.items():
        if not (isinstance(tolerance, numbers.Real) and float(tolerance) >= 0):
            raise SettingError(f"the tolerance of {name!r} must be 0 or more, not {tolerance!r}")
        if name not in chain(*shared) and all(nodes):
            have = ", ".join(map(repr, chain(*shared))) or "none"
            raise SettingError(f"{name!r} is not a value of both graphs; they share {have}")
    return [{name: values[name] for name in part if name in values} for part in shared]


def _names(items: Attributes) -> dict[Any, None]:
    return dict.fromkeys(chain.from_iterable(filter(None, items)))


def as_rows(items: Attributes, tolerances: Mapping[Any, float]) -> tuple[Rows, Rows]:
    """A row an item, and a tolerance a column. Column 0 numbers the values that must be equal."""
    keys: list[list[Hashable]] = []
    columns, limits = [np.zeros((len(items), 1))], [0.0]
    for name, tolerance in tolerances.items():
        column = [item.get(name, _MISSING) for item in items]
        if not tolerance:
            keys.append([_key(value, name) for value in column])
        elif given := [value for value in column if value is not _MISSING]:
            present, found = [value is not _MISSING for value in column], _numbers(given, name)
            keys.append([*present])
            columns.append(np.zeros((len(items), found.shape[1])))
            columns[-1][present] = found
            limits += [tolerance * (1 + 1e-9)] * found.shape[1]  # 1.1 - 1.0 is just over 0.1
    if keys:
        codes: dict[Hashable, int] = {}
        columns[0][:, 0] = [codes.setdefault(key, len(codes)) for key in zip(*keys, strict=True)]
    return np.hstack(columns), np.array(limits)


def agreement(ours: Rows, theirs: Rows, tolerances: Rows) -> NDArray[np.bool_]:
    """For each of our rows and each of theirs, whether they may be matched."""
    agree = np.ones((len(ours), len(theirs)), bool)
    for a, b, tolerance in zip(ours.T, theirs.T, tolerances, strict=True):
        agree &= np.abs(a[:, None] - b) <= tolerance if tolerance else a[:, None] == b
    return agree


def _numbers(given: list[Any], name: str) -> Rows:
    try:
        found = np.array(given).astype(float, casting="same_kind").reshape(len(given), -1)
        if np.isfinite(found).all():
            return found
    except (TypeError, ValueError):
        pass
    raise GraphError(f"{name!r} has a tolerance, so must be finite numbers, equally many each time")


def _key(value: Any, name: str) -> Hashable:
    if isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    match value:
        case float() if math.isnan(value):
            return _NAN
        case list() | tuple():
            return tuple(_key(item, name) for item in value)
        case Set():
            return frozenset(value)
        case Mapping():
            return frozenset((key, _key(item, name)) for key, item in value.items())
        case Hashable():
            return value
    raise GraphError(f"{name!r} holds a {type(value).__name__}, which cannot be compared")
