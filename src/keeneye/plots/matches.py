"""Matches between graphs, side by side or over a picture."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from keeneye.errors import SettingError
from keeneye.media.pictures import PictureSource, open_picture

MAX_DRAWN_NODES = 500
_GREY = "0.85"
_MOST_NAMED = 60
Match = Mapping[Hashable, Hashable]


def graph_match(g: "nx.Graph[Any]", h: "nx.Graph[Any]", mapping: Match) -> Figure:
    """Both graphs, with partners in one colour and the edges that the match keeps in black."""
    if mapping is None or not all(u in g and v in h for u, v in mapping.items()):
        raise SettingError("the mapping must lead from nodes of the first graph to the second's")
    if max(len(g), len(h)) > MAX_DRAWN_NODES:
        raise SettingError(f"over {MAX_DRAWN_NODES} nodes cannot be drawn: pass a subgraph")
    colors = [colormaps["hsv"](i / len(mapping)) for i in range(len(mapping))]
    pale = [tuple(0.45 + 0.55 * x for x in color) for color in colors]
    kept = [e for e in g.subgraph(mapping).edges if h.has_edge(*map(mapping.__getitem__, e))]
    figure = Figure((8, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw(left, g, dict(zip(mapping, pale, strict=True)), kept)
    images = [(mapping[u], mapping[v]) for u, v in kept]
    _draw(right, h, dict(zip(mapping.values(), pale, strict=True)), images)
    return figure


def _draw(axes: Axes, graph: "nx.Graph[Any]", colors: Mapping[Any, Any], kept: list[Any]) -> None:
    axes.set_axis_off()
    places = nx.get_node_attributes(graph, "pos")
    if len(places) < len(graph):
        places = nx.spring_layout(graph, weight=None, seed=0, iterations=200)
    size = 420 if len(graph) <= _MOST_NAMED else 40
    nx.draw_networkx_edges(graph, places, ax=axes, edge_color="0.7", node_size=size)
    nx.draw_networkx_edges(graph, places, kept, ax=axes, width=2, node_size=size)
    fills = [colors.get(node, _GREY) for node in graph]
    nx.draw_networkx_nodes(graph, places, ax=axes, node_size=size).set_facecolor(fills)
    for node in graph if len(graph) <= _MOST_NAMED else ():
        axes.annotate(str(node), places[node], ha="center", va="center", parse_math=False)


def located_parts(
    picture: PictureSource, scene: "nx.Graph[Any]", places: Iterable[Match] | Match
) -> Figure:
    """The picture, faded but for the `places` found in its region graph, with the parts' names."""
    rgb, labels = open_picture(picture).rgb(), scene.graph.get("labels")
    places = [places] if isinstance(places, Mapping) else list(places)
    if labels is None or labels.shape != rgb.shape[:2]:
        raise SettingError("the scene must be the region graph of this picture")
    found = np.isin(labels, np.array([region for place in places for region in place.values()]))
    figure = Figure((8, min(8 * rgb.shape[0] / rgb.shape[1], 10)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.imshow(np.where(found[..., None], rgb, 170 + rgb // 3))
    centroids = nx.get_node_attributes(scene, "centroid")
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    for place in places:
        nx.draw_networkx_edges(scene.subgraph(place.values()), centroids, ax=axes, width=1.5)
        for part, region in place.items():
            text = axes.annotate(str(part), centroids[region], ha="center", va="center")
            text.set(path_effects=halo, parse_math=False)
    axes.set(xlim=(-0.5, rgb.shape[1] - 0.5), ylim=(rgb.shape[0] - 0.5, -0.5))
    return figure
