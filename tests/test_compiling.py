import itertools
import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from keeneye import compiling, grammars, graphs
from keeneye.grammars.inference import _merged
from keeneye.graphs import bits, matching
from keeneye.graphs.arrays import Pair
from keeneye.graphs.clock import Clock
from keeneye.graphs.propagation import propagate


def allow(monkeypatch, readings):
    """An allowance that ends once its clock has been read so often."""
    monkeypatch.setattr(compiling, "_allowance", readings)
    monkeypatch.setattr(compiling, "thread_time", itertools.count().__next__)


def valued(size, density, seed, directed=False):
    graph, rng = nx.gnp_random_graph(size, density, seed, directed), random.Random(seed)
    nx.set_edge_attributes(graph, {edge: rng.randrange(2) for edge in graph.edges}, "kind")
    return graph


# Graphs have over 64 nodes, so that the sign bit and a second word are both in use.
def clique(seed):
    return graphs.maximum_clique(valued(70, 0.4, seed))


def common_subgraph(seed):
    pair = valued(5, 0.5, seed, seed % 2), valued(66, 0.05, seed, seed % 2)
    return [graphs.largest_common_subgraph(*pair, values=names) for names in ([], ["kind"])]


def backtracking(seed):
    target = valued(70, 0.05, seed, seed % 2)
    return list(graphs.subgraph_matches(target.subgraph(list(target.edges)[seed]), target))


def propagation(seed):
    target = valued(70, 0.06, seed, seed % 2)
    pattern = target.subgraph(list(nx.bfs_tree(target.to_undirected(), 63))[:5])
    found = propagate(Pair.of(pattern, target, None), seed < 2, Clock(None))
    return [image.tolist() for image in found if image is not None]


def parsing(seed):
    rng = random.Random(seed)
    rules = ["S -> SS | aSb | ε", "S -> aS | bS | b", "S -> AS | b; A -> a | ε", "S -> Sb | Sa | a"]
    grammar = grammars.Grammar(rules[seed])
    parses = [grammar.parse("".join(rng.choices("ab", k=size % 9))) for size in range(40)]
    return [(each.position, each.expected, each and list(each.forms())) for each in parses]


def merging(seed):
    rng = random.Random(seed)
    words = sorted({tuple(rng.choices("abc", k=rng.randrange(7))) for _ in range(60)})
    sides = [[word for word in words if word.count("a") % 2 == odd] for odd in (0, 1)]
    return str(grammars.Grammar.from_automaton(_merged(*sides, list("abc"), 2, seed < 2)))


@pytest.mark.parametrize(
    "job", [clique, common_subgraph, backtracking, propagation, parsing, merging]
)
def test_interpreted_compiled_and_restarted_calls_agree(monkeypatch, job):
    monkeypatch.setattr(matching, "_HEAD_START", math.inf)  # no race that a busy machine can tip
    answers = []
    for readings in 0, math.inf, 8:
        answers.append([])
        for seed in range(4):
            allow(monkeypatch, readings)
            answers[-1].append(job(seed))
            assert compiling.interpreting() == (readings == math.inf)
    assert all(answers[0])
    assert answers[0] == answers[1] == answers[2]


@pytest.mark.parametrize(
    ("word", "count", "lowest"), [(1, 1, 0), (40, 2, 3), (-1, 64, 0), (-(2**63), 1, 63)]
)
def test_interpreted_bit_instructions(word, count, lowest):
    with np.errstate(over="ignore"):
        assert bits.bit_count.python(np.int64(word)) == count
        assert bits.lowest_bit.python(np.int64(word)) == lowest


def test_many_small_jobs_in_threads_end_up_compiled(monkeypatch):
    allow(monkeypatch, 0)
    expected = [clique(seed) for seed in range(12)]
    allow(monkeypatch, 1500)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(clique, range(12))) == expected
    assert not compiling.interpreting()


def test_small_jobs_do_not_import_numba():
    program = """import sys, networkx as nx
from keeneye import compiling, grammars, graphs
compiling._allowance = 60
assert grammars.infer(["ab", "abab"], ["a"]).parse("ab")
assert len(graphs.maximum_clique(nx.wheel_graph(6))) == 3
assert graphs.is_subgraph(nx.path_graph(3), nx.cycle_graph(5))
assert len(graphs.largest_common_subgraph(nx.path_graph(5), nx.cycle_graph(5))) == 4
assert "numba" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
