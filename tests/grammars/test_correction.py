import random

import pytest
from grammar_samples import (
    all_words,
    check_derivation,
    edit_distance,
    language,
    random_linear,
    rotations,
)

from keeneye.errors import SettingError
from keeneye.grammars import Grammar, GrammarError, infer_exact

COSTS = {"substitution": {"a": {"b": 0.3}, "b": {"c": 0, "a": 5}}, "gap": 0.7}


def check_correction(grammar, word, distance, cyclic=False, **costs):
    found = grammar.correct(word, cyclic=cyclic, **costs)
    assert found.distance == pytest.approx(distance, abs=1e-4)
    turned = rotations(word)[found.turn]
    assert edit_distance(turned, found.word, **costs) == pytest.approx(distance, abs=1e-4)
    check_derivation(grammar, found.derivation, found.word)
    pieces = [["", symbol] for symbol in word] + [["", ""]]
    for index, seen, meant in found.edits:
        if seen:
            assert pieces[index][1] == seen
            pieces[index][1] = meant
        else:
            pieces[index][0] += meant
    assert "".join(map("".join, pieces)) in rotations(found.word)[: None if cyclic else 1]


def test_worked_example():
    found = Grammar("S -> abS | c").correct("abxbabbc")
    assert (found.distance, found.word) == (2, "abababc")
    assert found.edits[0] == (2, "x", "a")


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("costs", [{}, COSTS])
def test_distance_to_a_finite_language_is_that_to_its_nearest_word(cyclic, costs):
    rng = random.Random(0)
    for _ in range(3):
        own = ["".join(rng.choices("abc", k=rng.randrange(10))) for _ in range(3)]
        words = ["".join(rng.choices("abcd", k=rng.randrange(12))) for _ in range(70)]
        expected = [
            min(
                edit_distance(turned, meant, **costs)
                for turned in (rotations(word) if cyclic else [word])
                for meant in own
            )
            for word in words
        ]
        grammar = infer_exact(own)
        assert grammar.distances(words, cyclic=cyclic, **costs) == pytest.approx(expected, abs=1e-4)
        for word, distance in zip(words[:15], expected, strict=False):
            check_correction(grammar, word, distance, cyclic, **costs)


def test_distance_to_languages_with_loops():
    for seed in range(25):
        grammar, words = random_linear(seed), all_words(3)
        own = language(grammar, 6)
        if own and min(map(len, own)) <= 3:  # so that the nearest word is among these
            nearest = {word: min(edit_distance(word, meant) for meant in own) for word in words}
            assert grammar.distances(words).tolist() == list(nearest.values())
            turned = [min(map(nearest.get, rotations(word))) for word in words]
            assert grammar.distances(words, cyclic=True).tolist() == turned
            check_correction(grammar, "110", nearest["110"])


def test_missing_symbols_may_go_around_a_loop():
    assert Grammar("S -> abcdeS | x").correct("abcabcdex", substitution={}).distance == 2


def test_nothing_to_measure():
    assert Grammar("S -> a").distances([]).shape == (0,)
    assert Grammar("S -> ε").correct("ab").word == ""
    with pytest.raises(GrammarError, match="no words"):
        Grammar("S -> aS").correct("a")


@pytest.mark.parametrize(
    "options",
    [
        {"gap": 0},
        {"gap": float("nan")},
        {"substitution": {("a", "b"): 1}},
        {"substitution": {"a": {"b": -1}}},
        {"substitution": [[0, 1], [1, 0]]},
        {"cyclic": True},
    ],
)
def test_bad_costs_and_sizes_are_refused(options):
    with pytest.raises(SettingError, match=next(iter(options))):
        Grammar("S -> a").distances(["a" * 5001], **options)
