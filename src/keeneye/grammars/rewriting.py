"""Searching among the forms of a grammar of type 1 or 0. A form has one character a symbol."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import pairwise

from keeneye.grammars.parses import Parse
from keeneye.grammars.productions import Production, Symbols, UndecidedError

_SYMBOLS_A_FORM = 100  # a longer form counts as several against the budget


class _Search:
    """Best first. `rank` orders the forms, and is None for one that leads nowhere."""

    def __init__(
        self, origin: str, rules: Sequence[tuple[str, str]], rank: Callable[[str], int | None]
    ) -> None:
        self._rules, self._rank = rules, rank
        self.parents = {origin: origin}
        self.frontier = [(0, 0, origin)]
        self.spent = 0

    def advance(self) -> Iterator[str]:
        parent = heappop(self.frontier)[2]
        for _, _, form in _rewrites(parent, self._rules):
            if form not in self.parents and (rank := self._rank(form)) is not None:
                self.parents[form] = parent
                self.spent += 1 + len(form) // _SYMBOLS_A_FORM
                heappush(self.frontier, (rank, -self.spent, form))
                yield form

    def path(self, form: str) -> list[str]:
        forms = [form]
        while self.parents[forms[-1]] != forms[-1]:
            forms.append(self.parents[forms[-1]])
        return forms


def _rewrites(form: str, rules: Sequence[tuple[str, str]]) -> Iterator[tuple[int, int, str]]:
    for rule, (old, new) in enumerate(rules):
        index = form.find(old)
        while index >= 0:
            yield index, rule, form[:index] + new + form[index + len(old) :]
            index = form.find(old, index + 1)


def _shared(one: str, other: str) -> int:
    """The length of their common prefix."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


class Rewriter:
    def __init__(
        self, productions: Sequence[Production], terminals: frozenset[str], start: str, grows: bool
    ) -> None:
        symbols = {start, *(symbol for p in productions for symbol in p.left + p.right)}
        self._symbols = [*sorted(terminals), *sorted(symbols - terminals)]
        self._codes = {symbol: chr(code) for code, symbol in enumerate(self._symbols)}
        self._productions, self._terminals, self._grows = productions, terminals, grows
        self._rules = [(self._coded(left), self._coded(right)) for left, right in productions]
        self._start = self._codes[start]
        codes = self._coded(tuple(terminals))
        self._lasting = [t for t in codes if all(a.count(t) <= b.count(t) for a, b in self._rules)]
        moved = [a[_shared(a, b) : len(a) - len(a.lstrip(codes))] for a, b in self._rules]
        self._settled = "".join(set(codes).difference(*moved))  # for good, at the head of a form

    def _coded(self, symbols: Symbols) -> str:
        return "".join(map(self._codes.__getitem__, symbols))

    def parse(self, word: Symbols, max_forms: float) -> Parse:
        """Derives from the start and reduces from the word, until they meet or either runs dry."""
        for index, symbol in enumerate(word):
            if symbol not in self._terminals:
                return Parse("rejected", word, position=index)
        goal = self._coded(word)
        quotas = [(terminal, goal.count(terminal)) for terminal in self._lasting]
        furthest = 0

        def promise(form: str) -> int | None:
            nonlocal furthest
            excess = max(len(form) - max(len(goal), 1), 0)
            if (excess and self._grows) or any(form.count(t) > most for t, most in quotas):
                return None
            matched = _shared(form, goal)
            furthest = max(furthest, matched)
            if len(form) - len(form.lstrip(self._settled)) > matched:
                return None
            return excess * (len(goal) + 1) - matched

        # In type 1, only the empty word needs the start's empty production.
        undoing = [(new, old) for old, new in self._rules if new or not (self._grows and goal)]
        down, up = _Search(self._start, self._rules, promise), _Search(goal, undoing, len)
        while down.frontier and up.frontier:
            one, other = (down, up) if down.spent <= up.spent else (up, down)
            for form in one.advance():
                if form in other.parents:
                    forms = down.path(form)[::-1] + up.path(form)[1:]
                    return Parse("accepted", word, [self._step(*pair) for pair in pairwise(forms)])
                if down.spent + up.spent > max_forms:
                    return Parse("undecided", word)
        return Parse("rejected", word, position=furthest)

    def _step(self, before: str, after: str) -> tuple[int, Production]:
        rewrites = _rewrites(before, self._rules)
        return next((at, self._productions[rule]) for at, rule, form in rewrites if form == after)

    def words(self, max_length: float, max_forms: float) -> Iterator[Symbols]:
        def rank(form: str) -> int | None:
            return None if self._grows and len(form) > max_length else len(form)

        search, last_found = _Search(self._start, self._rules, rank), 0
        while search.frontier:
            form = search.frontier[0][2]
            if len(form) <= max_length and all(ord(code) < len(self._terminals) for code in form):
                last_found = search.spent
                yield tuple(self._symbols[ord(code)] for code in form)
            for _ in search.advance():
                if search.spent - last_found > max_forms:
                    raise UndecidedError(
                        f"no further word among {max_forms:,} forms; there may be more words"
                    )
