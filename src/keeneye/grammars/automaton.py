"""Finite automata: running, determinising and minimising them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from keeneye.grammars.productions import GrammarError, Word, as_symbols

MAX_SUBSETS = 100_000
State = TypeVar("State", bound=Hashable)


class Automaton:
    """A finite automaton, deterministic or not, from `(source, symbol, target)` transitions.

    States may have any names. They are renumbered breadth first from the start, which becomes 0,
    and those on no path to an accepting state are dropped.
    """

    def __init__(
        self, transitions: Iterable[tuple[Any, str, Any]], start: Any, accepting: Iterable[Any]
    ) -> None:
        forward, backward = defaultdict(list), defaultdict(list)
        for source, symbol, target in dict.fromkeys(map(tuple, transitions)):
            if not isinstance(symbol, str) or not symbol:
                raise GrammarError(f"a transition's symbol is a non-empty string, not {symbol!r}")
            forward[source].append((symbol, target))
            backward[target].append(source)
        ends = set(accepting)
        alive = set(reachable(ends, backward.__getitem__))
        numbers, pending, kept = {start: 0}, [start], []
        for number, source in enumerate(pending):
            for symbol, target in sorted(forward[source], key=lambda move: move[0]):
                if target in alive:
                    if target not in numbers:
                        numbers[target] = len(pending)
                        pending.append(target)
                    kept.append((number, symbol, numbers[target]))
        self.states = len(numbers)
        self.transitions = tuple(kept)
        self.accepting = frozenset(numbers[state] for state in ends if state in numbers)

    def __repr__(self) -> str:
        return f"<Automaton of {self.states} states and {len(self.transitions)} transitions>"

    @cached_property
    def alphabet(self) -> tuple[str, ...]:
        return tuple(sorted({symbol for _, symbol, _ in self.transitions}))

    @cached_property
    def _moves(self) -> list[dict[str, list[int]]]:
        moves: list[dict[str, list[int]]] = [{} for _ in range(self.states)]
        for source, symbol, target in self.transitions:
            moves[source].setdefault(symbol, []).append(target)
        return moves

    @property
    def deterministic(self) -> bool:
        return sum(map(len, self._moves)) == len(self.transitions)

    def accepts(self, word: Word) -> bool:
        moves, states = self._moves, {0}
        for symbol in as_symbols(word):
            states = {target for state in states for target in moves[state].get(symbol, ())}
        return not self.accepting.isdisjoint(states)

    def equivalent(self, other: "Automaton") -> bool:
        """Whether both accept exactly the same words."""
        one, two = self.minimised(), other.minimised()
        return (one.transitions, one.accepting) == (two.transitions, two.accepting)

    def determinised(self) -> "Automaton":
        if self.deterministic:
            return self
        transitions: list[tuple[frozenset[int], str, frozenset[int]]] = []
        pending = [frozenset([0])]
        known = {pending[0]: pending[0]}
        for subset in pending:
            targets = defaultdict(set)
            for state in subset:
                for symbol, states in self._moves[state].items():
                    targets[symbol].update(states)
            for symbol, target in zip(targets, map(frozenset, targets.values()), strict=True):
                if target not in known:
                    known[target] = target
                    pending.append(target)
                transitions.append((subset, symbol, known[target]))
            if len(pending) > self.states + MAX_SUBSETS:
                raise GrammarError(f"determinising would add over {MAX_SUBSETS:,} states")
        return Automaton(transitions, pending[0], (s for s in pending if s & self.accepting))

    def minimised(self) -> "Automaton":
        """The smallest deterministic automaton for the same words, by Hopcroft's method."""
        whole = self.determinised()
        incoming = defaultdict(list)
        for source, symbol, target in whole.transitions:
            incoming[target].append((symbol, source))
        blocks = [set(range(whole.states)) - whole.accepting, set(whole.accepting)]
        block_of = [int(state in whole.accepting) for state in range(whole.states)]
        splitters = [0, 1]
        while splitters:
            sources = defaultdict(list)
            for target in blocks[splitters.pop()]:
                for symbol, source in incoming[target]:
                    sources[symbol].append(source)
            for states in sources.values():
                touched = defaultdict(set)
                for state in states:
                    touched[block_of[state]].add(state)
                for block, part in touched.items():
                    if len(part) == len(blocks[block]):
                        continue
                    if 2 * len(part) > len(blocks[block]):
                        part = blocks[block] - part
                    blocks[block] -= part
                    for state in part:
                        block_of[state] = len(blocks)
                    splitters.append(len(blocks))
                    blocks.append(part)
        merged = ((block_of[s], symbol, block_of[t]) for s, symbol, t in whole.transitions)
        return Automaton(merged, block_of[0], (block_of[state] for state in whole.accepting))


def reachable(
    starts: Iterable[State], successors: Callable[[State], Iterable[State]]
) -> list[State]:
    found = list(starts)
    seen = set(found)
    for state in found:
        for successor in successors(state):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
