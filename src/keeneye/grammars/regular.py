"""Regular productions to automata and back."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from keeneye.grammars.automaton import Automaton, reachable
from keeneye.grammars.productions import Production, is_linear, unused_name


def automaton_of(productions: Sequence[Production], names: frozenset[str], start: str) -> Automaton:
    """A state for each non-terminal, and one between the terminals of a right side."""
    rightwards = is_linear(productions, names, right=True)
    moves: dict[Hashable, list[tuple[str, Hashable]]] = defaultdict(list)
    jumps: dict[Hashable, list[Hashable]] = defaultdict(list)
    for index, (left, right) in enumerate(productions):
        terminals = [symbol for symbol in right if symbol not in names]
        other = next((symbol for symbol in right if symbol in names), None)
        source, target = (left[0], other) if rightwards else (other, left[0])
        if not terminals:
            jumps[source].append(target)
            continue
        path = [source, *((index, step) for step in range(1, len(terminals))), target]
        for symbol, (before, after) in zip(terminals, pairwise(path), strict=True):
            moves[before].append((symbol, after))
    first, last = (start, None) if rightwards else (None, start)
    transitions, accepting = [], []
    for state in {first, *(target for found in moves.values() for _, target in found)}:
        for alias in reachable([state], jumps.__getitem__):
            transitions += [(state, symbol, target) for symbol, target in moves[alias]]
            if alias == last:
                accepting.append(state)
    return Automaton(transitions, first, accepting)


def productions_of(automaton: Automaton, left_linear: bool) -> tuple[list[Production], list[str]]:
    """The productions and their non-terminals, of which the first is the start."""
    taken = set(automaton.alphabet)
    start = unused_name("S", taken)
    names = [unused_name(f"q{state}", taken) for state in range(automaton.states)]
    ends = sorted(automaton.accepting)
    if left_linear:
        rules = [(start, [names[state]]) for state in ends] + [(names[0], [])]
        rules += [(names[t], [names[s], symbol]) for s, symbol, t in automaton.transitions]
        names.insert(0, start)
    else:
        names[0] = start
        rules = [(names[s], [symbol, names[t]]) for s, symbol, t in automaton.transitions]
        rules += [(names[state], []) for state in ends]
    return [Production((left,), tuple(right)) for left, right in rules], names
