"""A shape as a graph of its parts: a body, the lobes and bays of its outline, and its holes."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from keeneye.shapes.features import arch_heights, direction, votes
from keeneye.shapes.silhouette import POINTS, Shape, peaks, signed_area, silhouette

if TYPE_CHECKING:
    import networkx as nx

_MOST_PARTS = 16
_MOST_HOLES = 8
_APART = 9
_CIRCLE = 0.07  # Half of a circle's own arch height, so that a circle has no lobes.
_LEAST_BEND = 0.15
_SPAN = 12


def part_graph(shape: Shape) -> "nx.Graph[str]":
    """Nodes are named "body", "lobe 1", "bay 1", "hole 1" and so on, clockwise.

    Each has a `kind`, a `size`, its `reach` from the centroid, how squarely it is `facing` away
    from there, its `bend` at five scales, and a `view` of how far the outline lies from it. Edges
    join neighbours on the outline, and the body to its lobes and holes; they have the `gap` between
    the parts and the share of the outline (`arc`) between them.
    """
    import networkx as nx

    form = silhouette(shape)
    outline, holes = form.outline, form.clear_holes[:_MOST_HOLES]
    heights = arch_heights(outline)
    bend = heights[2] - _CIRCLE
    found = [
        tips[s * bend[tips] > _LEAST_BEND] for s in (1, -1) for tips in [peaks(s * bend, _APART)]
    ]
    tips = np.concatenate(found)
    tips = np.sort(tips[np.argsort(-np.abs(bend[tips]), kind="stable")[:_MOST_PARTS]])
    chords = outline[(tips + _SPAN) % POINTS] - outline[tips - _SPAN]
    places = np.concatenate([[0], outline[tips], holes.mean(axis=1)])
    areas = np.abs(np.append(signed_area(outline), signed_area(holes)))
    radii = np.sqrt(areas / np.pi)
    values: dict[str, Any] = {
        "size": np.concatenate([radii[:1], np.abs(chords) / 2, radii[1:]]),
        "reach": np.abs(places),
        "facing": np.r_[0, direction(chords * outline[tips].conj()).imag, np.zeros(len(holes))],
        "bend": np.vstack([heights.mean(axis=1), heights[:, tips].T, -np.ones((len(holes), 5))]),
        "view": np.sqrt(votes(np.abs(outline - places[:, None]), 0.2, 2.6, 5).mean(axis=2)),
    }
    kinds = ["body", *np.where(bend[tips] > 0, "lobe", "bay").tolist(), *["hole"] * len(holes)]
    graph: nx.Graph[str] = nx.Graph()
    seen: Counter[str] = Counter()
    for kind, *row in zip(kinds, *(column.tolist() for column in values.values()), strict=True):
        seen[kind] += 1
        name = kind if kind == "body" else f"{kind} {seen[kind]}"
        graph.add_node(name, kind=kind, **dict(zip(values, row, strict=True)))
    names, points, steps = list(graph), places.tolist(), tips.tolist()
    for index, kind in enumerate(kinds):
        if kind in ("lobe", "hole"):
            graph.add_edge("body", names[index], gap=abs(points[index]), arc=0.0)
    for first in range(len(steps) if len(steps) > 1 else 0):
        second = (first + 1) % len(steps)
        arc = abs(steps[second] - steps[first]) / POINTS
        gap = abs(points[first + 1] - points[second + 1])
        graph.add_edge(names[first + 1], names[second + 1], gap=gap, arc=min(arc, 1 - arc))
    return graph
