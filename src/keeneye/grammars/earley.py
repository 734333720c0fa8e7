"""Earley's parser for types 3 and 2, with Leo's shortcut through right recursion.

A *dot* is a place in a right side. A *call* is a non-terminal sought from some position of the
word, and lists the items that wait for it. An *item* is a dot reached within a call.
`after` is the symbol after each dot, and `vanishing` the last dot of the production by which a
non-terminal derives nothing.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import check_allowance, tiered
from keeneye.grammars.parses import Parse
from keeneye.grammars.productions import (
    GrammarError,
    Production,
    Symbols,
    grounded,
    is_linear,
    useful,
)

MAX_ITEMS = 1 << 25
Integers = NDArray[np.int32]

_DOT, _CALL, _BEFORE, _CHILD, _NEXT_WAITING = range(5)  # of an item
_WAITING, _TOP, _STAMPS = range(3)  # of a call
_NONE, _END, _FOREIGN = -1, -1, -2


class EarleyParser:
    def __init__(
        self, productions: Sequence[Production], terminals: frozenset[str], start: str
    ) -> None:
        rules = {"": [Production(("",), (start,))], **useful(productions, terminals, start)}
        kept = [production for group in rules.values() for production in group]
        self._symbols = [*rules, *sorted(terminals)]
        codes = {symbol: code for code, symbol in enumerate(self._symbols)}
        self._terminals = {symbol: codes[symbol] for symbol in terminals}
        self._at_dot = [p for p in kept for _ in range(len(p.right) + 1)]
        last_dots = {production: dot for dot, production in enumerate(self._at_dot)}
        empty = {name: last_dots[production] for name, production in grounded(kept, ()).items()}
        self._vanishing = np.array([empty.get(name, _NONE) for name in rules], np.int32)
        self._after = np.array(
            [code for p in kept for code in (*map(codes.get, p.right), _END)], np.int32
        )
        sizes = [sum(len(p.right) + 1 for p in group) for group in rules.values()]
        self._first_dot = np.cumsum([0, *sizes], dtype=np.int32)
        self._right_linear = is_linear(kept, frozenset(rules), right=True)

    def parse(self, word: Symbols) -> Parse:
        codes = np.fromiter(map(self._terminals.get, word, repeat(_FOREIGN)), np.int32, len(word))
        room = 16 * len(word)
        while True:
            room = min(room, MAX_ITEMS) + 2 * len(self._after)
            items, calls = np.empty((room, 5), np.int32), np.empty((room, 3), np.int32)
            position, first, count = _recognise(
                codes,
                self._after,
                self._first_dot,
                self._vanishing,
                self._right_linear,
                items,
                calls,
                np.zeros(4 * room, np.int32),
                np.zeros((len(self._vanishing), 2), np.int32),
            )
            if count >= 0:
                break
            if room >= MAX_ITEMS:
                raise GrammarError(
                    f"a word of {len(word):,} symbols is too long for this grammar: "
                    f"parsing it takes over {MAX_ITEMS:,} items"
                )
            room *= 4
        dots = items[first:count, _DOT]
        if position == len(word) and 1 in dots:
            last = first + int(np.argmax(dots == 1))
            places, ends = _derive(last, self._after, self._vanishing, items, calls, MAX_ITEMS)
            if len(ends) > MAX_ITEMS:
                raise GrammarError(f"the derivation has over {MAX_ITEMS:,} steps")
            steps = zip(places, map(self._at_dot.__getitem__, ends), strict=True)
            return Parse("accepted", word, list(steps)[1:])
        ahead = np.unique(self._after[dots])
        expected = [self._symbols[code] for code in ahead[ahead >= len(self._vanishing)]]
        if (_END in ahead) if self._right_linear else (1 in dots):
            expected.append("")
        return Parse("rejected", word, position=position, expected=tuple(expected))


@tiered
def _derive(
    last: int, after: Integers, vanishing: Integers, items: Integers, calls: Integers, limit: int
) -> tuple[list[int], list[int]]:
    """The leftmost derivation: where each step applies, and a dot of its production.

    Items keep their first cause, so cycles are never followed.
    """
    position = 0
    places: list[int] = []
    dots: list[int] = []
    pending = [last]  # items, and as complements, symbols that were read or derive nothing
    while pending and len(dots) <= limit:
        check_allowance()
        item = pending.pop()
        if ~item >= len(vanishing):
            position += 1
            continue
        dot = items[item, _DOT] if item >= 0 else vanishing[~item]
        places.append(position)
        dots.append(dot)
        while after[dot - 1] != _END:
            dot -= 1
            below = _NONE
            if item >= 0:
                below, item = items[item, _CHILD], items[item, _BEFORE]
            if below >= _NONE:
                pending.append(~after[dot] if below == _NONE else below)
                continue
            below = -2 - below  # put back the items that Leo's shortcut passed over
            while below != item:
                pending.append(below)
                below = calls[items[below, _CALL], _WAITING]
    return places, dots


@tiered
def _recognise(
    word: Integers,
    after: Integers,
    first_dot: Integers,
    vanishing: Integers,
    right_linear: bool,
    items: Integers,
    calls: Integers,
    stamps: Integers,
    latest: Integers,
) -> tuple[int, int, int]:
    """How many symbols were read, and the span of the last item set; -1 ends it if room ran out.

    `stamps` says in which set each dot of each call was last added, and `latest` in which set and
    as which call each non-terminal was last sought.
    """
    items[0, _DOT], items[0, _CALL] = 0, 0
    calls[0, _WAITING], calls[0, _TOP], calls[0, _STAMPS] = _NONE, _NONE, 0
    first, count, called, stamped, position = 0, 1, 1, 2, 0
    while True:
        check_allowance()
        stamp, first_call, item = position + 1, called, first
        while item < count:
            symbol, call = after[items[item, _DOT]], items[item, _CALL]
            waiter, cause, single = _NONE, item, True
            if symbol == _END:
                # Nothing follows a right-linear non-terminal: not completing it keeps time linear.
                if call < first_call and (position == len(word) or not right_linear):
                    single = calls[call, _TOP] != _NONE
                    waiter = calls[call, _TOP if single else _WAITING]
                    if waiter != calls[call, _WAITING]:
                        cause = -2 - item
            elif symbol < len(vanishing):
                if latest[symbol, 0] != stamp:
                    begin, end = first_dot[symbol], first_dot[symbol + 1]
                    if count + end - begin >= len(items) or stamped + end - begin > len(stamps):
                        return position, first, -1
                    latest[symbol, 0], latest[symbol, 1] = stamp, called
                    calls[called, _WAITING], calls[called, _STAMPS] = _NONE, stamped - begin
                    for dot in range(begin, end):
                        if after[dot - 1] == _END:
                            items[count, _DOT], items[count, _CALL] = dot, called
                            count += 1
                    called += 1
                    stamped += end - begin
                items[item, _NEXT_WAITING] = calls[latest[symbol, 1], _WAITING]
                calls[latest[symbol, 1], _WAITING] = item
                if vanishing[symbol] != _NONE:
                    waiter, cause = item, _NONE
            while waiter != _NONE:
                dot, call = items[waiter, _DOT] + 1, items[waiter, _CALL]
                if stamps[calls[call, _STAMPS] + dot] != stamp:
                    if count == len(items):
                        return position, first, -1
                    stamps[calls[call, _STAMPS] + dot] = stamp
                    items[count, _DOT], items[count, _CALL] = dot, call
                    items[count, _BEFORE], items[count, _CHILD] = waiter, cause
                    count += 1
                waiter = _NONE if single else items[waiter, _NEXT_WAITING]
            item += 1
        if position == len(word):
            return position, first, count
        for call in range(first_call, called):
            waiter = calls[call, _WAITING]
            calls[call, _TOP] = _NONE
            if items[waiter, _NEXT_WAITING] == _NONE and after[items[waiter, _DOT] + 1] == _END:
                top = calls[items[waiter, _CALL], _TOP]
                calls[call, _TOP] = waiter if top == _NONE else top
        last = count
        for item in range(first, last):
            if after[items[item, _DOT]] == word[position]:
                if count == len(items):
                    return position, first, -1
                items[count, _DOT], items[count, _CALL] = items[item, _DOT] + 1, items[item, _CALL]
                items[count, _BEFORE], items[count, _CHILD] = item, _NONE
                count += 1
        if count == last:
            return position, first, count
        first, position = last, position + 1
