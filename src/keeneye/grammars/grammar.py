"""The grammar, and everything that can be asked of one."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import SettingError
from keeneye.grammars import notation
from keeneye.grammars.automaton import Automaton
from keeneye.grammars.correction import Batch, Corrector, Edit, Substitution
from keeneye.grammars.earley import EarleyParser
from keeneye.grammars.generation import context_free_words
from keeneye.grammars.parses import Parse
from keeneye.grammars.productions import (
    GrammarError,
    Production,
    Symbols,
    Word,
    as_symbols,
    check_count,
    check_list,
    chomsky_type,
)
from keeneye.grammars.regular import automaton_of, productions_of
from keeneye.grammars.rewriting import Rewriter
from keeneye.storage import atomic_write

MAX_FORMS = 500_000


class Correction(NamedTuple):
    """The grammar's nearest `word`, reached by `edits` to the given one read from index `turn`."""

    distance: float
    word: Word
    edits: list[Edit]
    turn: int
    derivation: Parse


class Grammar:
    """A grammar of any type, from text such as `"S -> a S b | ε"` or from productions.

    By default the non-terminals are the symbols that stand alone on a left side, and the start is
    the first of them.
    """

    def __init__(
        self,
        productions: str | Iterable[tuple[Word, Word]],
        start: str | None = None,
        nonterminals: Iterable[str] = (),
    ) -> None:
        names = list(nonterminals)
        if isinstance(productions, str):
            rules, first, declared = notation.read_notation(productions)
            names = [first, *declared, *names]
        elif isinstance(productions, Iterable) and not isinstance(productions, bytes):
            rules = [Production(as_symbols(left), as_symbols(right)) for left, right in productions]
            names += [p.left[0] for p in rules if len(p.left) == 1]
        else:
            raise SettingError("a grammar is made from text or productions; for a file, use read()")
        if not names or (start is not None and start not in names):
            raise GrammarError(f"the start, {start!r}, is not a non-terminal")
        self.start = start or names[0]
        self.productions = tuple(dict.fromkeys(rules))
        self.nonterminals = frozenset(names)
        self.terminals = frozenset(s for p in rules for s in p.left + p.right) - self.nonterminals
        for name in self.nonterminals:
            if not notation.NAME.fullmatch(name) or name in notation.EMPTY:
                raise GrammarError(f"{name!r} cannot be a non-terminal: use letters and digits")
        for production in rules:
            if self.nonterminals.isdisjoint(production.left):
                raise GrammarError(f"{production}: the left side has no non-terminal")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Grammar":
        """From a UTF-8 text file."""
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                return cls(file.read(notation.MAX_CHARACTERS + 1))
        except OSError as error:
            raise GrammarError(f"{path}: cannot be read: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise GrammarError(f"{path}: not UTF-8 text; save it as UTF-8") from error
        except GrammarError as error:
            error.args = (f"{path}: {error}",)
            raise

    @classmethod
    def from_automaton(cls, automaton: Automaton, *, left_linear: bool = False) -> "Grammar":
        productions, names = productions_of(automaton, left_linear)
        grammar = cls(productions, nonterminals=names)
        grammar.automaton = automaton
        return grammar

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as temporary:
            temporary.write_text(f"{self}\n", encoding="utf-8")

    def __str__(self) -> str:
        return notation.write_notation(self.productions, self.start, self.nonterminals)

    def __repr__(self) -> str:
        return f"<Grammar of type {self.type} with {len(self.productions)} productions>"

    def __eq__(self, other: object) -> bool:
        """The same start and productions. `Automaton.equivalent` compares regular languages."""
        return isinstance(other, Grammar) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __contains__(self, word: Word) -> bool:
        return bool(self.parse(word))

    @cached_property
    def type(self) -> int:
        """Chomsky's: 3 regular, 2 context-free, 1 context-sensitive, 0 unrestricted."""
        return chomsky_type(self.productions, self.nonterminals, self.start)

    @cached_property
    def automaton(self) -> Automaton:
        """The finite automaton of a regular grammar; it may not be deterministic."""
        if self.type != 3:
            raise GrammarError(
                f"this needs a regular grammar (left- or right-linear), not one of type {self.type}"
            )
        return automaton_of(self.productions, self.nonterminals, self.start)

    def parse(self, word: Word, *, max_forms: int | None = MAX_FORMS) -> Parse:
        """Types 1 and 0 need a search, undecided after `max_forms` unless that is None."""
        budget = _limit("max_forms", max_forms)
        if self.type >= 2:
            return self._parser.parse(self._symbols(word))
        return self._rewriter.parse(self._symbols(word), budget)

    def words(
        self, max_length: int | None = None, *, max_forms: int | None = MAX_FORMS
    ) -> Iterator[Word]:
        """Every word once, shortest first except in type 0; without end if the language has none.

        Words are strings if every terminal is one character, and otherwise tuples.
        """
        longest, budget = _limit("max_length", max_length), _limit("max_forms", max_forms)
        if self.type >= 2:
            found = context_free_words(self.productions, self.terminals, self.start, longest)
        else:
            found = self._rewriter.words(longest, budget)
        return map(self._spelled, found)

    def distances(
        self,
        words: Iterable[Word],
        *,
        cyclic: bool = False,
        substitution: Substitution | None = None,
        gap: float = 1.0,
    ) -> NDArray[np.float32]:
        """The cost of the cheapest edits that turn each word into one of a regular grammar.

        Adding or dropping a symbol costs `gap`, and replacing one costs 1 unless
        `substitution[seen][meant]` is given. A `cyclic` word may be read from any symbol.
        """
        symbols = [self._symbols(word) for word in check_list(words)]
        batch = Batch(symbols, self.automaton.alphabet, substitution, gap, cyclic)
        return self.corrector.distances(batch)[0]

    def correct(
        self,
        word: Word,
        *,
        cyclic: bool = False,
        substitution: Substitution | None = None,
        gap: float = 1.0,
    ) -> Correction:
        """As `distances` for one word, with the nearest word and its derivation."""
        batch = Batch([self._symbols(word)], self.automaton.alphabet, substitution, gap, cyclic)
        distance, turn, nearest, edits = self.corrector.correct(batch)
        return Correction(distance, self._spelled(nearest), edits, turn, self.parse(nearest))

    @cached_property
    def corrector(self) -> Corrector:
        return Corrector(self.automaton)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.start, self.nonterminals, frozenset(self.productions)

    @cached_property
    def _parser(self) -> EarleyParser:
        return EarleyParser(self.productions, self.terminals, self.start)

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self.productions, self.terminals, self.start, grows=self.type == 1)

    @cached_property
    def _long_terminals(self) -> list[str]:
        return sorted((t for t in self.terminals if len(t) > 1), key=len, reverse=True)

    def _symbols(self, word: Word) -> Symbols:
        """Cuts a string into the longest terminals. Spaces only separate, unless they are one."""
        if not isinstance(word, str):
            return as_symbols(word)
        spaced = " " in self.terminals
        if not self._long_terminals:
            return tuple(word if spaced else word.replace(" ", ""))
        choices = [*map(re.escape, self._long_terminals), "." if spaced else "[^ ]"]
        return tuple(re.findall("|".join(choices), word, re.DOTALL))

    def _spelled(self, symbols: Symbols) -> Word:
        return symbols if self._long_terminals else "".join(symbols)


def _limit(name: str, value: int | None) -> float:
    return math.inf if value is None else check_count(name, value, 0)
