import io

import pytest
from example_grammars import TOMITA

from keeneye.errors import SettingError
from keeneye.grammars import Grammar, GrammarError, infer_exact
from keeneye.plots.syntax import automaton, parse_tree


def texts(figure):
    return sorted(figure.axes[0].texts, key=lambda text: text.get_position())


def test_an_automaton_shows_every_state_and_transition():
    figure = automaton(Grammar(TOMITA["even counts of both"]))
    assert sorted(text.get_text() for text in texts(figure)) == sorted("0123" + "01" * 4)


def test_a_tree_has_the_word_along_the_bottom_as_plain_text():
    figure = parse_tree(Grammar("S -> a S '$^$' | b").parse("a b $^$"))
    bottom = min(text.get_position()[1] for text in texts(figure))
    leaves = [text.get_text() for text in texts(figure) if text.get_position()[1] == bottom]
    assert leaves == ["a", "b", "$^$"]
    figure.savefig(io.BytesIO())


def test_what_cannot_be_drawn_is_refused():
    long = infer_exact(["a" * 300])
    with pytest.raises(SettingError, match="301 states"):
        automaton(long)
    with pytest.raises(SettingError, match="nodes"):
        parse_tree(long.parse("a" * 300))
    with pytest.raises(GrammarError, match="rejected at index 0"):
        parse_tree(long.parse("b"))
