import random
import re

import pytest
from aalpy.learning_algs import run_RPNI
from automata.fa.dfa import DFA
from example_grammars import TOMITA
from grammar_samples import all_words

from keeneye.errors import LabelError, SettingError
from keeneye.grammars import Automaton, Grammar, infer, infer_exact

DEFINITIONS = [
    lambda word: "0" not in word,
    lambda word: word == "10" * (len(word) // 2),
    lambda word: not any(len(a) * len(b) % 2 for a, b in re.findall("(1+)(0+)", word)),
    lambda word: "000" not in word,
    lambda word: word.count("0") % 2 == word.count("1") % 2 == 0,
    lambda word: (word.count("0") - word.count("1")) % 3 == 0,
    lambda word: bool(re.fullmatch("0*1*0*1*", word)),
]


def learn(words, accepts, **options):
    return infer(filter(accepts, words), [w for w in words if not accepts(w)], **options).automaton


@pytest.mark.parametrize(("text", "belongs"), [*zip(TOMITA.values(), DEFINITIONS, strict=True)])
def test_tomita_languages_are_recovered_exactly(text, belongs):
    target, found = Grammar(text).automaton, learn(all_words(7), belongs)
    assert all(target.accepts(word) == belongs(word) for word in all_words(9))
    assert found.equivalent(target)
    peer = run_RPNI([(tuple(w), belongs(w)) for w in all_words(7)], "dfa", print_info=False)
    moves = [(s, symbol, t) for s in peer.states for symbol, t in s.transitions.items()]
    ends = [state for state in peer.states if state.is_accepting]
    assert found.equivalent(Automaton(moves, peer.initial_state, ends))


def test_exact_inference_is_minimal():
    for seed in range(20):
        words = random.Random(seed).sample(all_words(5), 12)
        grammar = infer_exact(words)
        assert sorted(grammar.words()) == sorted(words)
        peer = DFA.from_finite_language(set("01"), set(words), as_partial=True)
        assert grammar.automaton.states == len(peer.states)


def test_merging_never_contradicts_its_examples():
    for seed in range(30):
        words = random.Random(seed).sample(all_words(5, "abc"), 150)
        found = learn(words, set(words[:60]).__contains__)
        assert list(filter(found.accepts, words)) == words[:60]


def test_search_finds_a_target_that_the_first_try_misses():
    rescued = 0
    for seed in range(12):
        rng = random.Random(seed)
        moves = [(state, symbol, rng.randrange(16)) for state in range(16) for symbol in "01"]
        target, words = Automaton(moves, 0, range(8)), rng.sample(all_words(10), 200)
        first, best = (learn(words, target.accepts, tries=n).states for n in (1, 30))
        rescued += first > 20 and best <= 16
    assert rescued


def test_sparse_examples_over_many_symbols_are_merged_by_their_overlap():
    rng, symbols = random.Random(0), "abcdefghijkl"
    moves = [{symbol: rng.randrange(12) for symbol in rng.sample(symbols, 3)} for _ in range(12)]
    target = Automaton([(s, *move) for s in range(12) for move in moves[s].items()], 0, range(6))
    words = []
    while len(words) < 800:
        state, word = 0, ""
        while state >= 6 or len(word) < 3 or rng.random() < 0.7:
            word += rng.choice(list(moves[state]))
            state = moves[state][word[-1]]
        at = rng.randrange(len(word))
        words += word, word[:at] + rng.choice(symbols) + word[at + 1 :]
    found = learn(words[:400], target.accepts)
    assert all(found.accepts(word) == target.accepts(word) for word in words[:400])
    by_labels = learn(words[:400], target.accepts, tries=1)
    errors = [
        sum(a.accepts(w) != target.accepts(w) for w in words[400:]) for a in (found, by_labels)
    ]
    assert errors[0] < errors[1]


def test_generalising_without_counter_examples():
    assert infer(["ab", "aab", "abb"], context=1).automaton.equivalent(
        Grammar("S -> aS | aB; B -> bB | b").automaton
    )
    assert list(infer(["ab", "aab", "abb"], context=3).words()) == ["ab", "aab", "abb"]


def test_bad_examples():
    with pytest.raises(LabelError, match="'a b' is both"):
        infer(["ab"], ["ab"])
    with pytest.raises(LabelError, match="at least one"):
        infer([], ["a"])
    with pytest.raises(SettingError, match="list of words"):
        infer_exact("abc")
    with pytest.raises(SettingError, match="tries"):
        infer(["a"], ["b"], tries=0)
