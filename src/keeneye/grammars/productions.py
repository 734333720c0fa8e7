"""Symbols, words and productions, and what can be told from the productions alone."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

from keeneye.errors import KeeneyeError, SettingError

Symbols = tuple[str, ...]
Word = str | Sequence[str]


class GrammarError(KeeneyeError, ValueError):
    """A grammar or automaton cannot be read or used. An error in text has `line` and `column`."""

    line: int | None = None
    column: int | None = None


class UndecidedError(KeeneyeError):
    """A search used up its budget before it could answer."""


class Production(NamedTuple):
    left: Symbols
    right: Symbols

    def __str__(self) -> str:
        return f"{' '.join(self.left)} -> {' '.join(self.right) or 'ε'}"


def as_symbols(word: Word) -> Symbols:
    """A string's characters, or a sequence's items."""
    if isinstance(word, str):
        return tuple(word)
    if isinstance(word, Iterable):
        symbols = tuple(word)
        if all(isinstance(symbol, str) and symbol for symbol in symbols):
            return tuple(map(str, symbols))
    raise SettingError(f"a word is a string or a sequence of non-empty strings, not {word!r:.60}")


def check_list(words: Iterable[Word]) -> Iterable[Word]:
    """Refuses a string or a table, which would pass for a list of other words."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise SettingError(f"expected a list of words, not {words!r:.60}")
    if hasattr(words, "columns") or getattr(words, "shape", ())[1:] == (1,):
        raise SettingError("expected a list of words, not a table: give the column that holds them")
    return words


def as_words(words: Iterable[Word]) -> list[Symbols]:
    return [as_symbols(word) for word in check_list(words)]


def check_count(name: str, value: int, least: int) -> int:
    if not isinstance(value, Integral) or value < least:
        raise SettingError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "'"
    return name


def is_linear(productions: Iterable[Production], names: frozenset[str], *, right: bool) -> bool:
    """Whether right sides have non-terminals only at their right ends, or only at their left."""
    inner = slice(-1) if right else slice(1, None)
    return all(len(p.left) == 1 and names.isdisjoint(p.right[inner]) for p in productions)


def chomsky_type(productions: Sequence[Production], names: frozenset[str], start: str) -> int:
    if is_linear(productions, names, right=True) or is_linear(productions, names, right=False):
        return 3
    if all(len(p.left) == 1 for p in productions):
        return 2
    shrinking = {p for p in productions if len(p.right) < len(p.left)}
    if not any(start in p.right for p in productions):
        shrinking.discard(Production((start,), ()))
    return 0 if shrinking else 1


def grounded(productions: Sequence[Production], given: Collection[str]) -> dict[str, Production]:
    """Each non-terminal that derives a string of `given` symbols, with a first step towards one.

    Following those steps never leads in a circle. With nothing given, these are the nullable ones.
    """
    missing = [{symbol for symbol in p.right if symbol not in given} for p in productions]
    users = defaultdict(list)
    for index, symbols in enumerate(missing):
        for symbol in symbols:
            users[symbol].append(index)
    ready = deque(index for index, symbols in enumerate(missing) if not symbols)
    found: dict[str, Production] = {}
    while ready:
        production = productions[ready.popleft()]
        name = production.left[0]
        found.setdefault(name, production)
        for index in users.pop(name, ()):
            missing[index].remove(name)
            if not missing[index]:
                ready.append(index)
    return found


def useful(
    productions: Sequence[Production], terminals: frozenset[str], start: str
) -> dict[str, list[Production]]:
    """The context-free productions that help to derive some word, by their left sides."""
    finite = terminals.union(grounded(productions, terminals))
    rules = defaultdict(list)
    for production in productions:
        if finite.issuperset(production.right):
            rules[production.left[0]].append(production)
    reached, pending = {start: rules[start]}, [start]
    for name in pending:
        for symbol in (symbol for production in rules[name] for symbol in production.right):
            if symbol not in terminals and symbol not in reached:
                reached[symbol] = rules[symbol]
                pending.append(symbol)
    return reached
