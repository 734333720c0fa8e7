"""IF-THEN rules over named measures, crisp or fuzzy. They are parsed, and never run as code."""

import operator
import os
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keeneye.errors import LabelError
from keeneye.labels.parsing import read_text
from keeneye.recognition.tables import column_key

MAX_BYTES = 2**20
MAX_DEPTH = 30
FIRES_AT = 0.5

_TOKEN = re.compile(
    r"""\s*(?:(?P<end>\#.*|$)
    |(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
    |(?P<quoted>"[^"]+"|'[^']+'|\u201c[^\u201d]+\u201d)
    |(?P<word>\w[\w.-]*)
    |(?P<sign>[<>=!]=|[<>=(),])
    |(?P<other>.))""",
    re.VERBOSE,
)
_KEYWORDS = ("if", "then", "else", "and", "or", "not", "is", "define")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
}
_MEMBERSHIPS = {
    "rising": (0, 1),
    "falling": (1, 0),
    "triangle": (0, 1, 0),
    "trapezoid": (0, 1, 1, 0),
}

Degrees: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = Mapping[str, Degrees]


class _Comparison(NamedTuple):
    left: str | float
    sign: str
    right: str | float


class _Term(NamedTuple):
    corners: list[float]
    degrees: tuple[int, ...]


class _Membership(NamedTuple):
    name: str
    term: _Term


class _Combination(NamedTuple):
    connective: str
    parts: "list[_Condition]"


_Condition: TypeAlias = _Comparison | _Membership | _Combination


class Firing(NamedTuple):
    """The rule that decided, and how fully its condition held."""

    label: str
    degree: float
    line: int
    rule: str


class Rules:
    """One rule a line: `IF holes == 1 AND area IS large THEN washer`. Errors call it `name`."""

    def __init__(self, text: str, name: str = "the rules") -> None:
        if len(text) > MAX_BYTES:
            raise LabelError(f"{name}: is larger than the limit of {MAX_BYTES >> 20} MB")
        self.text, self._name = text, name
        self.measures: dict[str, tuple[str, str]] = {}
        """For the key of each measure that is used: its spelling, and where it first stands."""
        self._rules: list[tuple[_Condition, Firing]] = []
        self._otherwise: Firing | None = None
        terms: dict[str, _Term] = {}
        for number, source in enumerate(re.split(r"\r\n?|\n", text), 1):
            line = _Line(source, f"{name}, line {number}", terms, self.measures)
            if line.take("end"):
                continue
            if line.take("define"):
                line.define()
            elif self._otherwise:
                raise line.error("no rule may follow ELSE")
            elif line.take("else"):
                self._otherwise = Firing(line.label(), 1.0, number, line.without_comment)
            else:
                line.expect("if", "IF, ELSE or DEFINE")
                condition = line.condition()
                line.expect("then", "AND, OR or THEN")
                firing = Firing(line.label(), 1.0, number, line.without_comment)
                self._rules.append((condition, firing))
            line.expect("end", "the end of the line (quote a name that has spaces)")
        if not self._rules:
            raise LabelError(f"{name}: holds no rule; write one as IF holes == 1 THEN washer")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Rules":
        return cls(read_text(Path(path), MAX_BYTES), os.fspath(path))

    def check_labels(self, classes: Collection[str]) -> None:
        """A rule may name a new class, but not a known one in other letter case."""
        known = {name.casefold(): name for name in classes}
        for firing in filter(None, [*(firing for _, firing in self._rules), self._otherwise]):
            if firing.label not in classes and (meant := known.get(firing.label.casefold())):
                place = f"{self._name}, line {firing.line}"
                raise LabelError(f"{place}: the class {firing.label!r} is spelled {meant!r}")

    def check(self, available: Collection[str]) -> None:
        """Raise if a rule uses a measure that is not among `available`."""
        keys = set(map(column_key, available))
        for key, (spelling, place) in self.measures.items():
            if key not in keys:
                close = get_close_matches(spelling, available, 1)
                hint = f"did you mean {close[0]}?" if close else f"use {', '.join(available):.300}"
                raise LabelError(f"{place}: {spelling!r} is not measured; {hint}")

    def apply(self, measures: Mapping[str, ArrayLike]) -> list[Firing | None]:
        """For each row of the columns, the rule of the highest degree, if that is at least 0.5.

        Of equal rules the first wins. A value that is NaN or None never makes a rule fire.
        """
        self.check(measures)
        wanted = [name for name in measures if column_key(name) in self.measures]
        columns = {column_key(name): np.array(measures[name], float, ndmin=1) for name in wanted}
        rows = max(map(len, columns.values()))
        best, degrees = np.zeros(rows, int), np.zeros(rows)
        for index, (condition, _) in enumerate(self._rules):
            degree = _degree(condition, columns, 0.0)
            best[degree > degrees] = index
            degrees = np.maximum(degrees, degree)
        return [
            self._rules[index][1]._replace(degree=degree) if degree >= FIRES_AT else self._otherwise
            for index, degree in zip(best.tolist(), degrees.tolist(), strict=True)
        ]


def _degree(condition: _Condition, columns: Columns, if_missing: float) -> Degrees:
    """Zadeh's logic. `if_missing` flips under NOT, so that a missing value counts against."""
    match condition:
        case _Comparison(left, sign, right):
            a, b = (columns[side] if isinstance(side, str) else side for side in (left, right))
            return np.where(np.isnan(a) | np.isnan(b), if_missing, _COMPARISONS[sign](a, b))
        case _Membership(name, term):
            return np.where(np.isnan(columns[name]), if_missing, np.interp(columns[name], *term))
        case _Combination("not", [part]):
            return 1 - _degree(part, columns, 1 - if_missing)
    combine = np.minimum if condition.connective == "and" else np.maximum
    first, *others = condition.parts
    degree = _degree(first, columns, if_missing)
    for part in others:
        degree = combine(degree, _degree(part, columns, if_missing))
    return degree


class _Line:
    """Recursive descent over the tokens of one line."""

    def __init__(
        self, text: str, place: str, terms: dict[str, _Term], measures: dict[str, tuple[str, str]]
    ) -> None:
        self._text, self._line, self._terms, self._measures = text, place, terms, measures
        self._tokens = _TOKEN.finditer(text)
        self._advance()

    def _advance(self) -> None:
        found = next(self._tokens, None)
        kind = found.lastgroup if found else None
        self._start = found.start(kind) if found and kind else len(self._text)
        self._token = found[kind] if found and kind else ""
        is_fixed = kind == "sign" or (kind == "word" and self._token.lower() in _KEYWORDS)
        self._kind = self._token.lower() if is_fixed else kind or "end"

    @property
    def _place(self) -> str:
        return f"{self._line}, column {self._start + 1}"

    @property
    def without_comment(self) -> str:
        return self._text[: self._start].strip()

    def error(self, message: str) -> LabelError:
        return LabelError(f"{self._place}: {message}")

    def _unexpected(self, wanted: str) -> LabelError:
        found = "the end of the line" if self._kind == "end" else f"{self._token!r:.40}"
        return self.error(f"expected {wanted}, found {found}")

    def take(self, kind: str) -> bool:
        if taken := self._kind == kind:
            self._advance()
        return taken

    def expect(self, kind: str, wanted: str) -> str:
        token = self._token
        if not self.take(kind):
            raise self._unexpected(wanted)
        return token

    def _name(self, wanted: str) -> str:
        if self._kind == "quoted":
            return self.expect("quoted", wanted)[1:-1]
        return self.expect("word", wanted)

    def label(self) -> str:
        return self.expect("number", "") if self._kind == "number" else self._name("a class")

    def define(self) -> None:
        if self._token.casefold() in self._terms:
            raise self.error(f"{self._token!r} is already defined")
        name = self.expect("word", "a name")
        self.expect("=", "=")
        degrees = _MEMBERSHIPS.get(self._token.lower())
        if degrees is None:
            raise self._unexpected(f"one of {', '.join(_MEMBERSHIPS)}")
        self._advance()
        corners: list[float] = []
        for sign in "(" + "," * (len(degrees) - 1):
            self.expect(sign, f"{sign!r} and {len(degrees)} numbers in all")
            if corners and self._kind == "number" and float(self._token) <= corners[-1]:
                raise self.error("each number must be larger than the one before")
            corners.append(float(self.expect("number", "a number")))
        self.expect(")", f"')' after {len(degrees)} numbers")
        self._terms[name.casefold()] = _Term(corners, degrees)

    def condition(self, depth: int = 0) -> _Condition:
        alternatives: list[_Condition] = []
        while not alternatives or self.take("or"):
            parts = [self._factor(depth)]
            while self.take("and"):
                parts.append(self._factor(depth))
            alternatives.append(_Combination("and", parts))
        return _Combination("or", alternatives)

    def _factor(self, depth: int) -> _Condition:
        if depth > MAX_DEPTH:
            raise self.error(f"is nested more than {MAX_DEPTH} levels deep")
        if self.take("not"):
            return _Combination("not", [self._factor(depth + 1)])
        if self.take("("):
            inner = self.condition(depth + 1)
            self.expect(")", "AND, OR or ')'")
            return inner
        operands, signs = [self._operand()], []
        if isinstance(operands[0], str) and self.take("is"):
            return self._membership(operands[0])
        while self._kind in _COMPARISONS:
            signs.append(self.expect(self._kind, ""))
            if isinstance(operands[-1], float) and self._kind == "number":
                raise self._unexpected("a measure to compare the number with")
            operands.append(self._operand())
        if not signs:
            raise self._unexpected("IS or a comparison (== != < <= > >=)")
        chain = zip(pairwise(operands), signs, strict=True)
        return _Combination("and", [_Comparison(a, sign, b) for (a, b), sign in chain])

    def _membership(self, name: str) -> _Condition:
        negated = self.take("not")
        if (term := self._terms.get(self._token.casefold())) is None:
            raise self._unexpected("a term that a DEFINE line above names")
        self._advance()
        membership = _Membership(name, term)
        return _Combination("not", [membership]) if negated else membership

    def _operand(self) -> str | float:
        if self._kind == "number":
            value = float(self.expect("number", ""))
            if self._kind == ",":
                raise self.error("write numbers with a decimal point, and without commas")
            return value
        place, name = self._place, self._name("a measure or a number")
        self._measures.setdefault(column_key(name), (name, place))
        return column_key(name)
