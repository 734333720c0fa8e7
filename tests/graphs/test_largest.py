import pickle
from itertools import combinations

import networkx as nx
import pytest
from graph_samples import G, H, holds, random_pairs, shuffled

from keeneye import graphs
from keeneye.graphs import clique_search, cliques, common_subgraph


def is_clique(graph, nodes):
    return all(graph.has_edge(u, v) for u, v in combinations(nodes, 2))


def clique_number(graph):
    return max(map(len, nx.find_cliques(graph)), default=0)


def test_worked_example():
    assert sorted(graphs.maximum_clique(G)) == [4, 6, 7]
    common = graphs.largest_common_subgraph(G, H)
    assert len(common) == 4 and common.proven and holds(G, H, common, {})
    association = graphs.association_graph(H, G)
    assert len(association) == 32
    matches = [dict(clique) for clique in nx.find_cliques(association) if len(clique) == 4]
    assert len(matches) == 4 and all(match in matches for match in graphs.subgraph_matches(H, G))


@pytest.mark.parametrize("way", ["whole", "in pieces", "wandering"])
def test_cliques_agree_with_networkx(way, monkeypatch):
    if way == "in pieces":
        monkeypatch.setattr(cliques, "_WHOLE", 0)
        monkeypatch.setattr(cliques, "_PIECE", 30)
    if way == "wandering":
        monkeypatch.setattr(clique_search, "_SLICES_BEFORE_WANDERING", 0)
        monkeypatch.setattr("keeneye.graphs.clock._SLICE", 300)
    for seed, size in enumerate([*range(25), 63, 64, 65, 130]):
        graph = shuffled(nx.gnp_random_graph(size, 0.3 if size > 30 else seed % 6 / 5, seed))
        graph.add_edges_from((node, node) for node in list(graph)[::3])
        found = graphs.maximum_clique(graph)
        assert found.proven and len(set(found)) == clique_number(graph) and is_clique(graph, found)


def test_common_subgraphs_agree_with_cliques_of_a_plain_association_graph(monkeypatch):
    for g, h, values in random_pairs(90, [(1, 6), (1, 6)]):
        expected = nx.Graph()
        expected.add_nodes_from((u, v) for u in g for v in h if holds(g, h, {u: v}, values))
        pairs = [(a, b) for a, b in combinations(expected, 2) if a[0] != b[0]]
        expected.add_edges_from(pair for pair in pairs if holds(g, h, dict(pair), values))
        assert nx.utils.graphs_equal(graphs.association_graph(g, h, values=values), expected)
        for few in (0, 100):
            monkeypatch.setattr(common_subgraph, "_FEW_PAIRINGS", few)
            found = graphs.largest_common_subgraph(g, h, values=values)
            assert found.proven and holds(g, h, found, values)
            assert len(found) == clique_number(expected)


def test_a_large_graph_has_all_in_common_with_its_copy():
    g = nx.random_regular_graph(3, 140, seed=0)
    found = graphs.largest_common_subgraph(g, shuffled(g))
    assert len(found) == 140 and found.proven and holds(g, shuffled(g), found, {})


def test_out_of_time_gives_the_best_so_far():
    g, h = nx.gnp_random_graph(250, 0.9, seed=0), nx.gnp_random_graph(70, 0.5, seed=0)
    clique = graphs.maximum_clique(g, time_limit=0.01)
    assert not clique.proven and len(clique) > 20 and is_clique(g, clique)
    common = graphs.largest_common_subgraph(g, h, time_limit=0.01)
    assert not common.proven and len(common) > 5 and holds(g, h, common, {})


def test_results_survive_a_trip_to_another_process():
    for result in (graphs.maximum_clique(G), graphs.largest_common_subgraph(G, H)):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_empty_and_refused_graphs():
    assert graphs.largest_common_subgraph(nx.Graph(), G) == {}
    with pytest.raises(graphs.GraphError, match="undirected"):
        graphs.maximum_clique(nx.DiGraph(G))
    with pytest.raises(graphs.GraphError, match="limit is 1,000"):
        graphs.largest_common_subgraph(nx.path_graph(1001), nx.path_graph(1001))
    with pytest.raises(graphs.GraphError, match="limit is 20,000"):
        graphs.association_graph(nx.path_graph(200), nx.path_graph(200))
