"""Seeded random grammars and automata, and slow but plain references for them."""

import random
from itertools import product

from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from keeneye.grammars import Automaton, Grammar


def all_words(longest, alphabet="01"):
    return ["".join(w) for n in range(longest + 1) for w in product(alphabet, repeat=n)]


def random_context_free(seed):
    rng = random.Random(seed)
    lefts = [*"SAB", *rng.choices("SAB", k=rng.randint(2, 5))]
    return Grammar([(left, rng.choices("SAB0101", k=rng.randrange(4))) for left in lefts])


def random_linear(seed):
    rng = random.Random(seed)
    lefts = [*"SAB", *rng.choices("SAB", k=5)]
    rights = [
        rng.choices("01", k=rng.randrange(3)) + rng.choices("SAB", k=rng.random() < 0.7)
        for _ in lefts
    ]
    return Grammar([(a, b if seed % 2 else b[::-1]) for a, b in zip(lefts, rights, strict=True)])


def random_automaton(seed):
    """Ours, and the same as automata-lib's minimal one."""
    rng = random.Random(seed)
    states = range(rng.randint(1, 7))
    moves = {s: {c: set(rng.choices(states, k=rng.randrange(3))) for c in "01"} for s in states}
    ends = set(rng.choices(states, k=2))
    nfa = NFA(
        states=set(states),
        input_symbols=set("01"),
        transitions=moves,
        initial_state=0,
        final_states=ends,
    )
    transitions = [(s, c, t) for s in states for c in "01" for t in moves[s][c]]
    return Automaton(transitions, 0, ends), DFA.from_nfa(nfa, minify=True)


def language(grammar, longest):
    """A context-free grammar's short words, as the least fixed point of its productions."""
    words = {name: set() for name in grammar.nonterminals} | {t: {t} for t in grammar.terminals}
    size = None
    while size != (size := sum(map(len, words.values()))):
        for (left,), right in grammar.productions:
            found = {""}
            for symbol in right:
                found = {a + b for a in found for b in words[symbol] if len(a + b) <= longest}
            words[left] |= found
    return words[grammar.start]


def check_derivation(grammar, parse, word):
    form = [grammar.start]
    for index, (left, right) in parse.steps:
        assert (left, right) in grammar.productions
        assert tuple(form[index : index + len(left)]) == left
        form[index : index + len(left)] = right
    assert form == list(word)


def edit_distance(seen, meant, substitution=None, gap=1):
    row = [gap * count for count in range(len(meant) + 1)]
    for a in seen:
        above, row = row, [row[0] + gap]
        for index, b in enumerate(meant):
            swap = (substitution or {}).get(a, {}).get(b, a != b)
            row.append(min(above[index] + swap, above[index + 1] + gap, row[index] + gap))
    return row[-1]


def rotations(word):
    return [word[turn:] + word[:turn] for turn in range(len(word) or 1)]
