"""Small random graphs, and the answers about them by brute force."""

import random
from itertools import permutations

import networkx as nx

G = nx.Graph([(1, 2), (1, 3), (1, 6), (2, 5), (3, 5), (4, 6), (4, 7), (4, 8), (6, 7)])
H = nx.Graph(["ab", "ac", "bc", "bd"])


def random_graph(rng, size, directed=False, loops=0.0, valued=""):
    graph, density = nx.DiGraph() if directed else nx.Graph(), rng.uniform(0.1, 0.9)
    names = rng.sample([0, 1, "a", "b", (0, 1), frozenset([2]), 2.5, b"x"], size)
    graph.add_nodes_from((x, {"n": rng.randrange(3)} if "n" in valued else {}) for x in names)
    for i, u in enumerate(names):
        for v in names if directed else names[i:]:
            if rng.random() < (loops if u == v else density):
                graph.add_edge(u, v, **({"e": rng.randrange(3)} if "e" in valued else {}))
    return graph


def random_pairs(count, sizes):
    """Two graphs, and the tolerance of each value that they carry."""
    rng = random.Random(0)
    for _ in range(count):
        kind = rng.random() < 0.5, rng.choice([0, 0.3]), rng.choice(["", "", "n", "e", "ne"])
        g, h = (random_graph(rng, rng.randint(*size), *kind) for size in sizes)
        yield g, h, {name: rng.choice([0, 1]) for name in kind[2] if name == "n" or g.size()}


def holds(g, h, mapping, values, induced=True):
    def close(a, b):
        return all(abs(a.get(name, 0) - b.get(name, 0)) <= most for name, most in values.items())

    def kept(a, b):
        return b is not None and close(a, b) if a is not None else b is None or not induced

    return len(set(mapping.values())) == len(mapping) and all(
        close(g.nodes[u], h.nodes[v])
        and all(kept(g.get_edge_data(u, w), h.get_edge_data(v, x)) for w, x in mapping.items())
        for u, v in mapping.items()
    )


def all_matches(g, h, values, induced=True):
    mappings = (dict(zip(g, image, strict=True)) for image in permutations(h, len(g)))
    return [mapping for mapping in mappings if holds(g, h, mapping, values, induced)]


def shuffled(graph, seed=0):
    names = random.Random(seed).sample(list(graph), len(graph))
    copy = type(graph)()
    copy.add_nodes_from((("copy", node), graph.nodes[node]) for node in names)
    copy.add_edges_from((("copy", u), ("copy", v), data) for u, v, data in graph.edges(data=True))
    return copy
