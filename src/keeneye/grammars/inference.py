"""Regular grammars from examples."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from keeneye.errors import LabelError, SettingError
from keeneye.grammars.automaton import Automaton
from keeneye.grammars.grammar import Grammar
from keeneye.grammars.merging import NONE, Table, merge_states
from keeneye.grammars.productions import Symbols, Word, as_words, check_count

MAX_TREE_CELLS = 1 << 27
_FEWEST_TO_COMPARE = 50


def infer_exact(words: Iterable[Word]) -> Grammar:
    """The grammar of exactly these words: their prefix tree, minimised."""
    return Grammar.from_automaton(exact_automaton(_examples(words)))


def infer(
    words: Iterable[Word],
    counter_examples: Iterable[Word] = (),
    *,
    context: int = 2,
    tries: int = 8,
) -> Grammar:
    """A grammar that derives `words` and others like them, and none of `counter_examples`.

    With counter-examples, states are merged in the order of the evidence for it, and the smallest
    result of `tries` is kept. Without, those reached by the same last `context` symbols are merged.
    """
    examples, others = _examples(words), as_words(counter_examples)
    context, tries = check_count("context", context, 0), check_count("tries", tries, 1)
    if others:
        return Grammar.from_automaton(evidence_automaton(examples, others, tries))
    return Grammar.from_automaton(context_automaton(examples, context))


def exact_automaton(words: Sequence[Symbols]) -> Automaton:
    children, _, ends = _prefix_tree(words)
    accepting = set(ends)
    # Children come after their parents, so one pass backwards finds the states with equal futures.
    futures: dict[tuple[bool, tuple[tuple[str, int], ...]], int] = {}
    merged = [0] * len(children)
    for state in reversed(range(len(children))):
        moves = tuple(sorted((symbol, merged[child]) for symbol, child in children[state].items()))
        merged[state] = futures.setdefault((state in accepting, moves), len(futures))
    transitions = ((state, *move) for (_, moves), state in futures.items() for move in moves)
    return Automaton(transitions, merged[0], (merged[state] for state in accepting))


def context_automaton(words: Sequence[Symbols], context: int) -> Automaton:
    transitions: set[tuple[Symbols, str, Symbols]] = set()
    accepting = set()
    for word in words:
        states = [word[max(end - context, 0) : end] for end in range(len(word) + 1)]
        transitions.update((a, s, b) for s, (a, b) in zip(word, pairwise(states), strict=True))
        accepting.add(states[-1])
    return Automaton(transitions, (), accepting).minimised()


def evidence_automaton(
    words: Sequence[Symbols], others: Sequence[Symbols], tries: int
) -> Automaton:
    if both := set(words).intersection(others):
        raise LabelError(f"{' '.join(min(both))!r:.80} is both an example and a counter-example")
    alphabet = sorted(set().union(*words, *others))
    overlap = tries > 1 and len(alphabet) > 2 and _overlap_predicts_better(words, others, alphabet)
    return _merged(words, others, alphabet, tries, overlap)


def _overlap_predicts_better(
    words: Sequence[Symbols], others: Sequence[Symbols], alphabet: list[str]
) -> bool:
    """Few words spread over many symbols seldom end in the same state, so labels say little."""
    sides = sorted(set(words)), sorted(set(others))
    if min(map(len, sides)) < _FEWEST_TO_COMPARE:
        return False
    kept, barred = ([word for index, word in enumerate(side) if index % 5] for side in sides)
    errors = []
    for overlap in False, True:
        found = _merged(kept, barred, alphabet, 1, overlap)
        hits, false_hits = (np.mean([found.accepts(word) for word in side[::5]]) for side in sides)
        errors.append(1 - hits + false_hits)
    return bool(errors[1] < 0.9 * errors[0])


def _merged(
    words: Sequence[Symbols],
    others: Sequence[Symbols],
    alphabet: list[str],
    tries: int,
    overlap: bool,
) -> Automaton:
    children, passing, ends = _prefix_tree([*words, *others])
    tree = _table(children, alphabet)
    tree[ends, -1] = np.arange(len(ends)) < len(words)
    weights = np.zeros((len(tree), 2), np.int32)
    weights[:, 0] = passing
    if overlap:
        examples = _prefix_tree(words)[1]  # these states come first in the whole tree too
        weights[: len(examples), 1] = examples
    table, reds = merge_states(tree, weights, tries, overlap)
    rows = dict(zip(reds.tolist(), table[reds].tolist(), strict=True))
    transitions = (
        (red, symbol, target)
        for red, row in rows.items()
        for symbol, target in zip(alphabet, row, strict=False)
        if target != NONE
    )
    return Automaton(transitions, 0, (red for red, row in rows.items() if row[-1] == 1)).minimised()


def _examples(words: Iterable[Word]) -> list[Symbols]:
    if not (examples := as_words(words)):
        raise LabelError("a grammar needs at least one example to be inferred from")
    return examples


def _prefix_tree(words: Sequence[Symbols]) -> tuple[list[dict[str, int]], list[int], list[int]]:
    """Each state's children and how many words pass through it, and each word's last state."""
    children: list[dict[str, int]] = [{}]
    weights, ends = [len(words)], []
    for word in words:
        state = 0
        for symbol in word:
            state = children[state].setdefault(symbol, len(children))
            if state == len(children):
                children.append({})
                weights.append(0)
            weights[state] += 1
        ends.append(state)
    return children, weights, ends


def _table(children: list[dict[str, int]], alphabet: list[str]) -> Table:
    if len(children) * (len(alphabet) + 1) > MAX_TREE_CELLS:
        raise SettingError(f"prefixes times different symbols is over {MAX_TREE_CELLS:,}")
    columns = {symbol: column for column, symbol in enumerate(alphabet)}
    table = np.full((len(children), len(alphabet) + 1), NONE, np.int32)
    rows = np.repeat(np.arange(len(children)), list(map(len, children)))
    targets = [child for moves in children for child in moves.values()]
    table[rows, [columns[symbol] for moves in children for symbol in moves]] = targets
    return table
