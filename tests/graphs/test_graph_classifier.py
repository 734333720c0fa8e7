import random
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graph_samples import random_graph, shuffled
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from keeneye.errors import ModelError, SettingError
from keeneye.graphs import GraphClassifier, GraphError
from keeneye.graphs.edit_distance import _assign

LETTERS = {
    "L": ([(0, 2), (0, 0), (1, 0)], [(0, 1), (1, 2)]),
    "V": ([(0, 2), (0.5, 0), (1, 2)], [(0, 1), (1, 2)]),
    "T": ([(0, 2), (1, 2), (0.5, 2), (0.5, 0)], [(0, 1), (2, 3)]),
}


def letters(seed, count=5):
    rng, drawn = np.random.default_rng(seed), []
    for points, strokes in [*LETTERS.values()] * count:
        graph = nx.Graph()
        graph.add_edges_from(strokes, pen="ink")
        nx.set_node_attributes(graph, dict(enumerate(rng.normal(points, 0.05))), "xy")
        drawn.append(shuffled(graph, seed))
    return drawn, [*LETTERS] * count


def test_letters_are_told_apart_with_a_reason():
    model, (graphs, labels) = GraphClassifier().fit(*letters(0)), letters(1)
    assert model.predict(graphs).tolist() == labels
    chances = model.predict_proba(graphs)
    assert model.classes_[chances.argmax(axis=1)].tolist() == labels
    assert chances.sum(axis=1) == pytest.approx(1) and 0.8 < chances.max(axis=1).mean() < 1
    reasons = model.explain(graphs)
    for graph, label, reason, row in zip(
        graphs, labels, reasons, model.distances(graphs), strict=True
    ):
        assert reason.label == label == labels[reason.exemplar]
        assert reason.distance == pytest.approx(row.min())
        assert reason.mapping == {node: node for node in graph}
    assert cross_val_score(GraphClassifier(), graphs, labels, cv=2).min() == 1


def test_structure_alone_is_enough():
    makers = nx.cycle_graph, nx.path_graph, nx.star_graph, nx.complete_graph
    model = GraphClassifier().fit([make(7) for make in makers], range(4))
    assert model.predict([shuffled(make(7), 1) for make in makers]).tolist() == [0, 1, 2, 3]
    assert model.predict([shuffled(make(8), 2) for make in makers[1:]]).tolist() == [1, 2, 3]
    assert model.distances([nx.Graph()]).tolist() == [[1, 1, 1, 1]]


def test_assignment_agrees_with_scipy():
    rng = np.random.default_rng(0)
    for _ in range(100):
        gains = rng.normal(size=rng.integers(1, 9, 2)).astype(np.float32)
        best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
        assert _assign(gains, np.empty(len(gains), np.int64)) == pytest.approx(best, abs=1e-5)


def distance(g, h, to):
    spread, size = np.std([n for _, n in h.nodes(data="n")]) or 1, len(g) + len(h)
    kept = sum(h.has_edge(to[u], to[v]) for u, v in g.edges if u in to and v in to)
    changes = sum(abs(g.nodes[u]["n"] - h.nodes[v]["n"]) for u, v in to.items()) / spread
    return 1 - (2 * (len(to) + kept) - changes) / (size + g.size() + h.size())


@pytest.mark.parametrize("directed", [False, True])
def test_distance_is_the_cost_of_its_mapping_and_near_the_least(directed):
    rng, exact = random.Random(0), 0
    for _ in range(25):
        g, h = (random_graph(rng, rng.randint(2, 4), directed, 0.2, "n") for _ in "gh")
        (reason,) = GraphClassifier(node_cost=1, edge_cost=1).fit([h], [0]).explain([g])
        assert reason.distance == pytest.approx(distance(g, h, reason.mapping), abs=1e-5)
        least = min(
            distance(g, h, {u: v for u, v in zip(g, image, strict=True) if v is not None})
            for image in set(permutations([*h, *[None] * len(g)], len(g)))
        )
        exact += reason.distance < least + 1e-5
    assert exact >= 20


def test_skipping_far_exemplars_changes_nothing():
    rng = random.Random(1)
    graphs = [random_graph(rng, rng.randint(3, 8), valued="ne") for _ in range(40)]
    each = GraphClassifier().fit(graphs[:30], range(30)).distances(graphs[30:])
    grouped = GraphClassifier().fit(graphs[:30], np.arange(30) // 10).distances(graphs[30:])
    assert grouped == pytest.approx(each.reshape(10, 3, 10).min(axis=2), abs=1e-5)


def test_saved_models_open(tmp_path):
    model, (graphs, _) = GraphClassifier().fit(*letters(0, 2)), letters(1)
    model.save(tmp_path / "model")
    for path in (tmp_path / "model", Path(__file__).parents[1] / "saved/graph-classifier-1.npz"):
        opened = GraphClassifier.load(path)
        assert opened.predict_proba(graphs) == pytest.approx(model.predict_proba(graphs), abs=1e-4)
        assert opened.explain(graphs)[0].mapping == model.explain(graphs)[0].mapping
    model.exemplars_["ends"][0] = 99
    model.save(tmp_path / "model")
    with pytest.raises(ModelError, match="damaged"):
        GraphClassifier.load(tmp_path / "model")


def test_bad_input_is_named():
    graphs, labels = letters(0, 1)
    with pytest.raises(NotFittedError):
        GraphClassifier().predict(graphs)
    with pytest.raises(SettingError, match="'yx'"):
        GraphClassifier({"yx": 1}).fit(graphs, labels)
    model, lone = GraphClassifier().fit(graphs, labels), nx.Graph()
    lone.add_node(0, xy=(0, np.nan))
    for given, message in [
        (graphs[0], "put it in a list"),
        ([graphs[0], nx.path_graph(2)], "graph 1: node 0 has no 'xy'"),
        ([nx.DiGraph(graphs[0])], "undirected"),
        ([lone], "NaN"),
        ([nx.path_graph(201)], "limit is 200"),
    ]:
        with pytest.raises(GraphError, match=message):
            model.predict(given)
