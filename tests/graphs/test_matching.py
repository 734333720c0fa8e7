import signal
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graph_samples import G, H, all_matches, holds, random_pairs, shuffled

from keeneye import graphs
from keeneye.errors import SettingError
from keeneye.graphs import matching
from keeneye.graphs.arrays import Pair
from keeneye.graphs.clock import Clock
from keeneye.graphs.propagation import propagate
from keeneye.graphs.refinement import individualise


def tally(mappings):
    return Counter(frozenset(mapping.items()) for mapping in mappings)


def found_by(pair, search):
    return [pair.named(image) for image in search if image is not None]


def hopeless():
    """Ten nodes cannot all be joined in a graph of nine parts, but no filter sees it."""
    return nx.complete_graph(10), nx.turan_graph(63, 9)


def test_worked_example():
    matches = list(graphs.subgraph_matches(H, G))
    assert len(tally(matches)) == len(matches) == 4
    places = {frozenset({4, 6, 7, 8}), frozenset({1, 4, 6, 7})}
    assert {frozenset(match.values()) for match in matches} == places
    located = graphs.locate(H, G)
    assert located.proven and len(located) == 2
    assert {frozenset(place.values()) for place in located} == places
    assert graphs.find_subgraph(H, G) in matches
    assert graphs.is_subgraph(H, G) is True
    assert graphs.is_isomorphic(H, G) is False
    assert graphs.is_isomorphic(H, G.subgraph([4, 6, 7, 8]))


def test_non_edges_count_unless_told_otherwise():
    assert not graphs.is_subgraph(nx.path_graph(3), nx.complete_graph(4))
    assert graphs.is_subgraph(nx.path_graph(3), nx.complete_graph(4), induced=False)


@pytest.mark.parametrize("induced", [True, False])
def test_each_search_agrees_with_brute_force(induced):
    for g, h, values in random_pairs(120, [(1, 4), (4, 5)]):
        expected, pair = tally(all_matches(g, h, values, induced)), Pair.of(g, h, values)
        assert tally(graphs.subgraph_matches(g, h, induced=induced, values=values)) == expected
        assert tally(found_by(pair, propagate(pair, induced, Clock(None)))) == expected


def test_isomorphisms_agree_with_brute_force():
    for g, _, values in random_pairs(50, [(1, 5), (1, 1)]):
        h = shuffled(g)
        expected, pair = tally(all_matches(g, h, values)), Pair.of(g, h, values)
        assert tally(graphs.isomorphisms(g, h, values=values)) == expected
        blank = np.zeros(len(g), np.int64)
        assert tally(found_by(pair, individualise(pair, (blank, blank), Clock(None)))) == expected


def test_searches_that_take_turns_give_each_match_once(monkeypatch):
    monkeypatch.setattr(matching, "_HEAD_START", 0)
    monkeypatch.setattr("keeneye.graphs.clock._SLICE", 40)
    g, h = nx.cycle_graph(6), nx.gnp_random_graph(11, 0.5, seed=1)
    expected = tally(nx.isomorphism.GraphMatcher(h, g).subgraph_monomorphisms_iter())
    found = graphs.subgraph_matches(g, h, induced=False)
    assert tally({v: u for u, v in match.items()} for match in found) == expected
    petersen = nx.petersen_graph()
    assert list(tally(graphs.isomorphisms(petersen, shuffled(petersen))).values()) == [1] * 120


def test_regular_graphs():
    g, other = (nx.random_regular_graph(3, 300, seed) for seed in (0, 1))
    assert nx.utils.edges_equal(
        nx.relabel_nodes(g, graphs.find_isomorphism(g, shuffled(g))).edges, shuffled(g).edges
    )
    assert not graphs.is_isomorphic(g, other)


def test_a_match_that_spans_several_words():
    h = nx.gnp_random_graph(150, 0.1, seed=0, directed=True)
    g = shuffled(h.subgraph(range(80, 150)))
    pair = Pair.of(g, h, None)
    (match,) = found_by(pair, propagate(pair, True, Clock(None)))
    assert holds(g, h, match, {})


def test_empty_graphs():
    assert graphs.is_isomorphic(nx.Graph(), nx.Graph())
    assert graphs.is_subgraph(nx.Graph(), G) and not graphs.is_subgraph(G, nx.Graph())


def dot(**values):
    graph = nx.Graph()
    graph.add_node(0, **values)
    return graph


@pytest.mark.parametrize(
    ("a", "b", "values", "same"),
    [
        ("red", "blue", None, False),
        ("red", "blue", (), True),
        (1, 1.0, "x", True),
        (1, "1", ["x"], False),
        (2**60, 2**60 + 1, None, False),
        (np.array([1, 2]), [1, 2], None, True),
        (float("nan"), np.nan, None, True),
        ({"a": [1]}, {"a": [2]}, None, False),
        (1.0, 1.1, {"x": 0.1}, True),
        (1.0, 1.11, {"x": 0.1}, False),
        ((0, 0), (1, 3), {"x": 2}, False),
    ],
)
def test_values(a, b, values, same):
    assert graphs.is_isomorphic(dot(x=a), dot(x=b), values=values) is same


@pytest.mark.parametrize("tolerance", [0, 5])
def test_a_missing_value_matches_only_a_missing_one(tolerance):
    scene = nx.disjoint_union(dot(), dot(x=0))
    assert list(graphs.subgraph_matches(dot(x=0), scene, values={"x": tolerance})) == [{0: 1}]


def test_locate_gives_the_closest_place_first():
    scene = nx.path_graph(4)
    nx.set_edge_attributes(scene, {(0, 1): 7, (1, 2): 20, (2, 3): 5}, "length")
    nx.set_node_attributes(scene, {0: 0, 1: 0, 2: 1, 3: 0}, "x")
    model = nx.Graph([("a", "b", {"length": 5})])
    nx.set_node_attributes(model, {"a": 0, "b": 1}, "x")
    places = graphs.locate(model, scene, values={"length": 3, "x": 9})
    assert places[0] == {"a": 3, "b": 2} and len(places) == 2


@pytest.mark.parametrize("ask", [graphs.is_subgraph, graphs.find_subgraph, graphs.locate])
def test_an_unproven_no_is_an_error(ask):
    with pytest.raises(graphs.TimeLimitError, match="not known"):
        ask(*hopeless(), time_limit=0.01)


def test_an_unfinished_list_says_so():
    g, h = nx.complete_graph(12), nx.complete_graph(30)
    with pytest.raises(graphs.TimeLimitError, match="more matches"):
        list(graphs.subgraph_matches(g, h, time_limit=0.02))
    places = graphs.locate(g, h, time_limit=0.1)
    assert places and not places.proven and "proven=False" in repr(places)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_ctrl_c_stops_a_search():
    graphs.is_subgraph(H, G)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            graphs.is_subgraph(*hopeless(), time_limit=None)
    finally:
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    ("g", "h", "options", "error", "message"),
    [
        ([(0, 1)], G, {}, graphs.GraphError, "not list"),
        (nx.MultiGraph(H), G, {}, graphs.GraphError, "multigraph"),
        (nx.DiGraph(H), G, {}, graphs.GraphError, "directed"),
        (dot(x="1"), dot(x="2"), {"values": {"x": 1}}, graphs.GraphError, "finite numbers"),
        (dot(x=1), dot(x=1), {"values": ["y"]}, SettingError, "'y' is not.*share 'x'"),
        (dot(x=1), dot(x=1), {"values": {"x": -1}}, SettingError, "0 or more"),
        (H, G, {"time_limit": 0}, SettingError, "time_limit"),
    ],
)
def test_bad_input_is_refused_at_once(g, h, options, error, message):
    with pytest.raises(error, match=message):
        graphs.subgraph_matches(g, h, **options)
