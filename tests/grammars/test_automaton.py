import pytest
from grammar_samples import all_words, language, random_automaton, random_linear

from keeneye.grammars import Automaton, Grammar, GrammarError, automaton


def test_minimising_agrees_with_automata_lib():
    for seed in range(100):
        ours, theirs = random_automaton(seed)
        smallest = ours.minimised()
        moves = [(s, c, t) for s, row in theirs.transitions.items() for c, t in row.items()]
        expected = Automaton(moves, theirs.initial_state, theirs.final_states)
        assert smallest.deterministic
        assert (smallest.transitions, smallest.accepting) == (
            expected.transitions,
            expected.accepting,
        )
        assert all(ours.accepts(word) == theirs.accepts_input(word) for word in all_words(4))


def test_grammars_to_automata_and_back():
    for seed in range(60):
        grammar = random_linear(seed)
        words = language(grammar, 5)
        assert set(filter(grammar.automaton.accepts, all_words(5))) == words
        for left_linear in False, True:
            back = Grammar(str(Grammar.from_automaton(grammar.automaton, left_linear=left_linear)))
            assert language(back, 5) == words
            assert back.automaton.equivalent(grammar.automaton)


def test_different_languages_are_not_equivalent():
    assert not Grammar("S -> aS | a").automaton.equivalent(Grammar("S -> aS | ε").automaton)


def test_an_explosion_of_subsets_is_refused(monkeypatch):
    monkeypatch.setattr(automaton, "MAX_SUBSETS", 100)
    moves = [(0, "0", 0), (0, "1", 0), (0, "1", 1)]
    moves += [(state, symbol, state + 1) for state in range(1, 30) for symbol in "01"]
    with pytest.raises(GrammarError, match="over 100 states"):
        Automaton(moves, 0, [30]).minimised()
