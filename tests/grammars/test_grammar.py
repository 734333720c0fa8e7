from itertools import islice

import pytest
from example_grammars import ARITHMETIC, MIRROR, ODD_PARITY, THREE_RUNS
from grammar_samples import (
    all_words,
    check_derivation,
    language,
    random_context_free,
    random_linear,
)
from lark import Lark

from keeneye.errors import SettingError
from keeneye.grammars import Grammar, GrammarError, UndecidedError, earley

POWERS_OF_TWO = """
nonterminals: S L R D
S -> LaR;  L -> LD | ε;  Da -> aaD;  DR -> R;  R -> ε
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ODD_PARITY, 3),
        ("S -> Sab | ε", 3),
        ("S -> aA; A -> Sb | b", 2),
        (MIRROR, 2),
        (THREE_RUNS, 1),
        ("nonterminals: S A; S -> aA | ε; aA -> ab", 1),
        ("nonterminals: S; S -> aS | ε; aS -> ab", 0),
        (POWERS_OF_TWO, 0),
    ],
)
def test_chomsky_type(text, expected):
    assert Grammar(text).type == expected


def test_mirror_code():
    forms = ["".join(form) for form in Grammar(MIRROR).parse("00101011E").forms()]
    assert forms == ["S", "XE", "0X1E", "00X11E", "001X011E", "00101011E"]


def test_odd_parity():
    odd = [word for word in all_words(4) if len(word) == 4 and word.count("1") % 2]
    assert len(odd) == 8
    assert list(Grammar(ODD_PARITY).words()) == odd
    assert [word for word in all_words(6) if word in Grammar(ODD_PARITY)] == odd


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("x+*x", "index 2: found '*', expected '(' or 'x'"),
        ("(x", "index 2: found the end, expected ')' or '*' or '+'"),
        ("x?", "index 1: found '?', expected '*' or '+' or the end"),
    ],
)
def test_place_of_failure(word, message):
    assert str(Grammar(ARITHMETIC).parse(word)) == f"rejected at {message}"


@pytest.mark.parametrize("make", [random_context_free, random_linear])
def test_random_grammars_parse_and_generate_their_language(make):
    for seed in range(80):
        grammar = make(seed)
        words = language(grammar, 5)
        assert list(grammar.words(5)) == [word for word in all_words(5) if word in words], seed
        for word in all_words(5):
            parse = grammar.parse(word)
            assert bool(parse) == (word in words), (seed, word)
            if parse:
                check_derivation(grammar, parse, word)
            elif parse.position < len(word):
                assert not any(w.startswith(word[: parse.position + 1]) for w in words)


def test_trees_agree_with_lark():
    peer = Lark(
        """!sum: sum "+" product | product
        !product: product "*" factor | factor
        !factor: "(" sum ")" | "x"
        """,
        start="sum",
        parser="lalr",
    )

    def ours(node):
        return [node.symbol.lower(), *map(ours, node.children)] if node.children else node.symbol

    def theirs(node):
        return node if isinstance(node, str) else [node.data, *map(theirs, node.children)]

    grammar = Grammar(ARITHMETIC)
    for word in grammar.words(7):
        assert ours(grammar.parse(word).tree()) == theirs(peer.parse(word))


@pytest.mark.parametrize(
    "text",
    [
        "S -> aS | ε",
        "S -> Sa | ε",
        "S -> aS | aA | a; A -> aS | aA | a",
        "S -> AS | A; A -> a",
    ],
)
def test_long_words_take_a_few_items_a_symbol(text, monkeypatch):
    monkeypatch.setattr(earley, "MAX_ITEMS", 20 * 5000)
    grammar, word = Grammar(text), "a" * 5000
    parse = grammar.parse(word)
    check_derivation(grammar, parse, word)
    assert parse.tree().symbol == "S"
    assert len(str(parse)) < 1000


def test_deep_nesting():
    assert Grammar("S -> (S) | x").parse("(" * 5000 + "x" + ")" * 5000).tree().symbol == "S"


def test_a_word_that_needs_too_many_items_is_refused(monkeypatch):
    grammar = Grammar("S -> SS | a")
    check_derivation(grammar, grammar.parse("a" * 100), "a" * 100)
    monkeypatch.setattr(earley, "MAX_ITEMS", 1000)
    with pytest.raises(GrammarError, match="too long for this grammar"):
        grammar.parse("a" * 100)


def test_generation_is_lazy_and_ends_with_a_finite_language():
    late = Grammar(f"S -> {'a' * 60} A; A -> 0A | 1A | AA | ε")
    assert [word[60:] for word in islice(late.words(), 4)] == ["", "0", "1", "00"]
    gaps = Grammar("S -> a | AAA | S; A -> BBB; B -> bbb")
    assert list(gaps.words()) == ["a", "b" * 27]
    assert list(Grammar("S -> aS").words()) == []


def test_many_optional_symbols_do_not_multiply():
    letters = "abcdefghijklmnopqrstuvwxyz"
    optional = [(f"N{letter}", right) for letter in letters for right in (letter, "")]
    rules = [("S", [f"N{letter}" for letter in letters]), *(([n], right) for n, right in optional)]
    assert len(list(Grammar(rules).words(2))) == 1 + 26 + 26 * 25 // 2


def test_type_1_is_decided():
    grammar = Grammar(THREE_RUNS)
    assert list(islice(grammar.words(), 3)) == ["abc", "aabbcc", "aaabbbccc"]
    assert [word for word in all_words(6, "abc") if word in grammar] == ["abc", "aabbcc"]
    word = "a" * 12 + "b" * 12 + "c" * 12
    check_derivation(grammar, grammar.parse(word), word)
    assert grammar.parse("aabbc").status == "rejected"
    assert grammar.parse("ab?").position == 2
    with pytest.raises(GrammarError, match="no parse tree"):
        grammar.parse("aabbcc").tree()


def test_the_empty_word_in_type_1():
    grammar = Grammar("nonterminals: S A; S -> aA | ε; aA -> ab")
    assert [word for word in all_words(3, "ab") if word in grammar] == ["", "ab"]
    assert list(grammar.words()) == ["", "ab"]


def test_type_0_may_be_undecided_but_is_never_wrong():
    grammar = Grammar(POWERS_OF_TWO)
    for count in 1, 2, 4, 8:
        check_derivation(grammar, grammar.parse("a" * count), "a" * count)
    assert grammar.parse("aaa", max_forms=2000).status != "accepted"
    hurried = grammar.parse("a" * 8, max_forms=5)
    assert hurried.status == "undecided"
    with pytest.raises(UndecidedError):
        bool(hurried)
    found = []
    with pytest.raises(UndecidedError):
        found.extend(grammar.words(3, max_forms=2000))
    assert found == ["a", "aa"]


def test_the_search_agrees_with_the_context_free_language():
    for seed in range(25):
        plain = random_context_free(seed)
        grammar, words = Grammar([*plain.productions, ("SS", "SS")]), language(plain, 3)
        for word in all_words(3):
            wrong = "rejected" if word in words else "accepted"
            assert grammar.parse(word, max_forms=200).status != wrong


def test_bad_arguments():
    grammar = Grammar(MIRROR)
    for word in None, 101, [0, 1], b"01":
        with pytest.raises(SettingError, match="a word is"):
            grammar.parse(word)
    with pytest.raises(SettingError, match="max_length"):
        grammar.words(-1)
    with pytest.raises(GrammarError, match="not one of type 2"):
        grammar.correct("01E")
