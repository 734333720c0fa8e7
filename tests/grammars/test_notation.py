import pytest
from example_grammars import ARITHMETIC, MIRROR, ODD_PARITY, THREE_RUNS
from grammar_samples import random_context_free

from keeneye.errors import SettingError
from keeneye.grammars import Grammar, GrammarError, infer_exact, notation


def test_left_sides_mark_non_terminals_whatever_their_case():
    grammar = Grammar(ODD_PARITY)
    assert (grammar.nonterminals, grammar.terminals) == (set("Sabcdef"), set("01"))
    assert Grammar(MIRROR).terminals == set("01E")


@pytest.mark.parametrize(
    "text",
    [
        "S -> X E, X -> 0 X 1 | 1 X 0 | 0 1 | 1 0",
        "S→XE; X→0X1|1X0|01|10;",
        "\ufeff# mirror\r\nS ::= X 'E'\r\n\r\nX ::= 0X1 # nested\r\n\t| 1X0\r\n | 01 | 10",
        "Start: S\rX -> 0X1 | 1X0\rX -> 01 | 10\rS\xa0->\xa0XE",
        "non-terminals: S, X\nterminals: 0 1 E\nS -> XE\nX -> 0X1 | 1X0 | 01 | 10",
    ],
)
def test_spellings_of_one_grammar(text):
    assert Grammar(text) == Grammar(MIRROR)


@pytest.mark.parametrize("empty", ["ε", "λ", "epsilon", "''", ""])
def test_spellings_of_nothing(empty):
    assert list(Grammar(f"S -> aS | {empty}").words(2)) == ["", "a", "aa"]


def test_long_names_and_terminals():
    grammar = Grammar("<list> ::= 'item' L'\nL' -> ',' <list> | ε")
    assert list(grammar.words(3)) == [("item",), ("item", ",", "item")]
    assert "item, item,item" in grammar
    assert grammar.parse(["item", "item"]).position == 1


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("", 1, 1, "expected a production"),
        ("S -> a\n  S b", 2, 3, "expected 'left -> right'"),
        ("S -> a\n-> b", 2, 1, "left side is missing"),
        ("S -> a -> b", 1, 8, "unexpected '->'"),
        ("S -> a 'b", 1, 8, "not closed"),
        ("S -> “a”", 1, 6, "straight quotes"),
        ("S -> a\x1b", 1, 7, r"\\x1b"),
        ("S -> S , a", 1, 10, "need quotes"),
        ("S -> a |\n | b", 2, 2, "alternative is missing"),
        ("S -> 'S'", 1, 6, "both"),
        ("S -> <noun>", 1, 6, "no production"),
        ("S -> 0q1\nq1 -> 1", 1, 6, "put spaces"),
        ("S -> aSBc | abc\ncB -> Bc", 1, 6, "nonterminals:"),
        ("S -> a B\na B -> b", 2, 3, "nonterminals:"),
        ("S -> a\nTail -> b", 2, 1, "never used"),
        ("nonterminals: S\nS -> a\na -> b", 3, 1, "no non-terminal"),
        ("terminals: a\nS -> aab", 2, 8, "b is not declared"),
        ("start: T\nS -> a", 1, 8, "start must be"),
    ],
)
def test_errors_give_line_column_and_cause(text, line, column, cause):
    with pytest.raises(GrammarError, match=f"line {line}, column {column}: .*{cause}") as caught:
        Grammar(text)
    assert (caught.value.line, caught.value.column) == (line, column)


def test_what_is_written_reads_back():
    odd = infer_exact([["S", "q1", "'", '"', "\\", "ε", "->", " ", "\n", "\0", "#", "\u2028"], []])
    grammars = [odd, Grammar(ARITHMETIC), Grammar(THREE_RUNS), Grammar([], nonterminals=["S"])]
    for grammar in grammars + [random_context_free(seed) for seed in range(30)]:
        assert Grammar(str(grammar)) == grammar


def test_files(tmp_path, monkeypatch):
    path = tmp_path / "mirror.txt"
    with pytest.raises(GrammarError, match=r"mirror\.txt: cannot be read"):
        Grammar.read(path)
    with pytest.raises(SettingError, match="read"):
        Grammar(path)
    Grammar(MIRROR).save(path)
    assert Grammar.read(path) == Grammar(MIRROR)
    path.write_text(MIRROR, encoding="utf-16")
    with pytest.raises(GrammarError, match=r"mirror\.txt: not UTF-8"):
        Grammar.read(path)
    path.write_text("S -> a\noops")
    with pytest.raises(GrammarError, match=r"mirror\.txt: line 2, column 1"):
        Grammar.read(path)
    monkeypatch.setattr(notation, "MAX_CHARACTERS", 6)
    with pytest.raises(GrammarError, match="up to 6 characters"):
        Grammar.read(path)
