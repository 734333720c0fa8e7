"""Graph searches beside networkx and rustworkx, and the classifier on IAM Letter.

    python benchmarks/graphs.py --data FOLDER [PART ...]

FOLDER holds dimacs/ (dimacs.tar.xz, optima.csv), solnon/ (instances.tar.xz, answers.csv,
mcs_answers.csv) and iam-letter/ (letter.tar.xz). Times are CPU time on one thread.
"""

import argparse
import math
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import rustworkx as rx
from graph_sets import from_dimacs, from_lad, letters, rows, unpacked
from PIL import Image
from processes import SAMPLE, cpu_seconds
from timing import machine, print_table

from keeneye import compiling, graphs
from keeneye.shapes.adjacency import region_graph

Timed = tuple[Any, float]
FIRST_CALLS = {
    "maximum_clique": "graphs.maximum_clique(g)",
    "is_subgraph": "graphs.is_subgraph(nx.path_graph(3), g)",
    "largest_common_subgraph": "graphs.largest_common_subgraph(g, nx.path_graph(9))",
    "GraphClassifier": "graphs.GraphClassifier().fit([g], [0]).predict([g])",
}


def timed(job: Callable[[], Any]) -> Timed:
    """The answer and its seconds; the best of three if it is quick."""
    best = math.inf
    for _ in range(3):
        start = time.thread_time()
        answer = job()
        best = min(best, time.thread_time() - start)
        if best > 0.1:
            break
    return answer, best


def within(seconds: float, job: Callable[[], Any]) -> Timed:
    """In a child that ends after `seconds` of CPU time, for the peers have no time limit."""
    here, there = multiprocessing.Pipe()

    def run() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        there.send(timed(job))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGPROF):
        raise RuntimeError(f"a search failed with status {child.exitcode}")
    return here.recv() if here.poll() else (None, math.inf)


def cliques(data: Path, limit: float) -> None:
    files, table = unpacked(data / "dimacs/dimacs.tar.xz"), {}
    for row in rows(data / "dimacs/optima.csv"):
        g = from_dimacs(files[row["instance"] + ".clq"])
        found, ours = timed(partial(graphs.maximum_clique, g))
        assert found.proven and len(found) == int(row["max_clique"])
        assert g.subgraph(found).size() == math.comb(len(found), 2)
        _, bounded = within(6 * limit, partial(nx.max_weight_clique, g, None))
        _, listed = within(min(bounded, 6 * limit), lambda g=g: max(map(len, nx.find_cliques(g))))
        peer = min(bounded, listed)
        table[row["instance"]] = {"size": len(found), "ms": 1e3 * ours, "networkx ms": 1e3 * peer}
    table["all"] = {key: sum(x[key] for x in table.values()) for key in ("ms", "networkx ms")}
    for entry in table.values():
        entry["ratio"] = entry["networkx ms"] / entry["ms"]
    print_table("Maximum clique, beside the faster of max_weight_clique and find_cliques", table)


def subgraphs(data: Path, limit: float) -> None:
    files, runs, truth = unpacked(data / "solnon/instances.tar.xz"), [], []
    search = partial(graphs.is_subgraph, induced=False, time_limit=None)
    for row in rows(data / "solnon/answers.csv"):
        pattern, target = from_lad(files[row["pattern"]]), from_lad(files[row["target"]])
        converted = rx.networkx_converter(target), rx.networkx_converter(pattern)
        peer = partial(rx.is_subgraph_isomorphic, *converted, induced=False)
        theirs = within(limit, partial(peer, id_order=False))
        theirs = min(theirs, within(min(limit, theirs[1] + 0.01), peer), key=lambda run: run[1])
        runs.append((within(limit, partial(search, pattern, target)), theirs))
        truth.append(row["sat"] == "1")
        print(row["instance"], *runs[-1], file=sys.stderr, flush=True)
    both = [all(answer is not None for answer, _ in pair) for pair in runs]
    table = {}
    for name, results in zip(("keeneye", "rustworkx"), zip(*runs, strict=True), strict=True):
        answers, seconds = zip(*results, strict=True)
        table[name] = {
            "solved": sum(answer is not None for answer in answers),
            "wrong": sum(a not in (None, b) for a, b in zip(answers, truth, strict=True)),
            "median ms": 1000 * statistics.median(seconds),
            f"s on the {sum(both)} that both solve": float(np.array(seconds)[both].sum()),
        }
    print_table(f"{len(runs)} subgraph questions, {limit:g} s each", table)


def common(data: Path, limit: float) -> None:
    files, results = unpacked(data / "solnon/instances.tar.xz"), []
    for row in rows(data / "solnon/mcs_answers.csv"):
        g, h = from_lad(files[row["a"]]), from_lad(files[row["b"]])
        found, seconds = timed(partial(graphs.largest_common_subgraph, g, h, time_limit=limit))
        kept = nx.relabel_nodes(g.subgraph(found), found).edges
        wrong = not nx.utils.edges_equal(kept, h.subgraph(found.values()).edges)
        wrong |= found.proven and len(found) != int(row["mcs_induced_vertices"])
        results.append((found.proven, wrong, seconds))
    proven, mistakes, times = zip(*results, strict=True)
    entry = {"proven": sum(proven), "wrong": sum(mistakes), "s": sum(times), "slowest": max(times)}
    print_table(f"{len(results)} largest common subgraphs", {"keeneye": entry})


def letter(data: Path, _: float) -> None:
    files, table = unpacked(data / "iam-letter/letter.tar.xz"), {}
    for level in ("LOW", "MED", "HIGH"):
        model = graphs.GraphClassifier().fit(*letters(files, level, "train"))
        given, labels = letters(files, level, "test")
        accuracy, seconds = timed(partial(model.score, given, labels))
        table[level] = {"accuracy": accuracy, "ms a graph": 1000 * seconds / len(given)}
    print_table("IAM Letter: 750 training graphs, 750 test graphs", table)


def growth(*_: Any) -> None:
    table: dict[str, dict[str, float]] = {}
    for scale in (1, 10):
        g = nx.barabasi_albert_graph(5000 * scale, 4, seed=0)
        h = nx.Graph(np.random.default_rng(0).permutation(list(g.edges)).tolist())
        side = round(1000 * scale**0.5)
        picture = np.array(Image.open(SAMPLE).resize((side, side)))
        converted = rx.networkx_converter(g), rx.networkx_converter(h)
        jobs = {
            "is_isomorphic": partial(graphs.is_isomorphic, g, h),
            "rustworkx.is_isomorphic": partial(rx.is_isomorphic, *converted, id_order=False),
            "is_subgraph, 7 joined nodes": partial(graphs.is_subgraph, nx.complete_graph(7), g),
            "maximum_clique": lambda g=g: len(graphs.maximum_clique(g)),
            "region_graph, 1 MP": lambda picture=picture: len(region_graph(picture)),
        }
        for name, job in jobs.items():
            table.setdefault(name, {})[f"ms at {scale}x"] = 1000 * within(10, job)[1]
    print_table("A scale-free graph of 5,000 nodes and 20,000 edges, and one ten times that", table)


def first_call(*_: Any) -> None:
    table: dict[str, dict[str, float]] = {}
    for name, call in FIRST_CALLS.items():
        code = f"import networkx as nx; from keeneye import graphs; g = nx.cycle_graph(5); {call}"
        with tempfile.TemporaryDirectory() as cache:
            for run in ("first ever, s", "later, s"):
                variables = {**os.environ, "NUMBA_CACHE_DIR": cache}
                table.setdefault(name, {})[run] = cpu_seconds("-c", code, env=variables)
    print_table("A whole process that makes one call", table)


def main() -> None:
    parts = {x.__name__: x for x in (cliques, subgraphs, common, letter, growth, first_call)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--limit", type=float, default=10, help="seconds a question")
    options = parser.parse_args()
    print(machine())
    # Load every kernel before anything is timed.
    compiling.expect(float("inf"))
    graphs.largest_common_subgraph(nx.cycle_graph(5), nx.path_graph(4))
    graphs.maximum_clique(nx.cycle_graph(5))
    graphs.is_subgraph(nx.complete_graph(7), nx.turan_graph(30, 6))
    for name in options.parts or parts:
        parts[name](options.data, options.limit)


if __name__ == "__main__":
    main()
