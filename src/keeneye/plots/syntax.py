"""Automata and parse trees, as matplotlib figures."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from keeneye.errors import SettingError
from keeneye.text import printable

if TYPE_CHECKING:
    from keeneye.grammars import Automaton, Grammar, Node, Parse

MAX_STATES = 100
MAX_TRANSITIONS = 1000
MAX_NODES = 500
_RADIUS = 0.2  # of a state, in inches
_FILL, _INK = "#dce9f7", "#333333"


def automaton(machine: "Automaton | Grammar") -> Figure:
    """An automaton, or a regular grammar's: states in columns by their distance from the start."""
    drawn: Any = getattr(machine, "automaton", machine)
    if drawn.states > MAX_STATES or len(drawn.transitions) > MAX_TRANSITIONS:
        raise SettingError(
            f"cannot draw {drawn!r}: the limits are {MAX_STATES} and {MAX_TRANSITIONS}"
        )
    depths, labels = {0: 0}, defaultdict(list)
    for source, symbol, target in drawn.transitions:
        depths.setdefault(target, depths[source] + 1)
        labels[source, target].append(symbol)
    columns = np.array([depths[state] for state in range(drawn.states)])
    rows = np.arange(drawn.states) - np.searchsorted(columns, columns)
    places = 1.3 * np.column_stack([columns, (np.bincount(columns)[columns] - 1) / 2 - rows])
    curves = {pair: _curve(places, *pair, pair[::-1] in labels) for pair in labels}
    middles = {pair: np.dot([1, 3, 3, 1], curve) / 8 for pair, curve in curves.items()}
    figure, axes = _sheet(np.array([*places, places[0] - (0.3, 0), *middles.values()]))
    for pair, curve in curves.items():
        _arrow(axes, Path(curve, [Path.MOVETO, *3 * [Path.CURVE4]]))
        _write(axes, middles[pair], ",".join(labels[pair]), "white")
    _arrow(axes, Path(places[0] - [(0.55, 0), (_RADIUS, 0)]))
    for state, place in enumerate(places):
        for radius in (_RADIUS, 0.8 * _RADIUS)[: 1 + (state in drawn.accepting)]:
            axes.add_patch(Circle(place, radius, facecolor=_FILL, edgecolor=_INK))
        _write(axes, place, str(state), "none")
    return figure


def parse_tree(parse: "Parse") -> Figure:
    """The tree of an accepted word, with the word along the bottom."""
    nodes: list[Node] = []
    parents, depths = [], []
    pending = [(parse.tree(), 0, 0)]
    while pending:
        node, parent, depth = pending.pop()
        pending += [(child, len(nodes), depth + 1) for child in reversed(node.children)]
        nodes.append(node)
        parents.append(parent)
        depths.append(depth)
    if len(nodes) > MAX_NODES:
        raise SettingError(f"cannot draw a tree of {len(nodes):,} nodes: the limit is {MAX_NODES}")
    leaves = np.array([not node.children for node in nodes])
    step = 0.3 + 0.06 * min(max(len(node.symbol) for node in nodes), 20)
    places = np.column_stack(
        [step * np.cumsum(leaves), -0.45 * np.where(leaves, max(depths), depths)]
    )
    for index in np.flatnonzero(~leaves)[::-1]:
        places[index, 0] = places[1:][np.equal(parents[1:], index), 0].mean()
    figure, axes = _sheet(places)
    for node, place, parent in zip(nodes, places, places[parents], strict=True):
        # A leaf hangs straight down from the level below its parent, clear of other branches.
        knee = place[0], parent[1] - 0.45 * (place[1] < parent[1])
        axes.plot(*np.transpose([parent, knee, place]), color=_INK, linewidth=0.8)
        _write(axes, place, node.symbol, _FILL if node.children else "white")
    return figure


def _curve(places: NDArray[Any], source: int, target: int, two_way: bool) -> NDArray[Any]:
    """A cubic Bézier from rim to rim; bent if it would lie on its reverse or cross a state."""
    begin, end = places[source], places[target]
    if source == target:
        controls = begin + np.array([(-0.35, 0.65), (0.35, 0.65)])
    else:
        along = end - begin
        bend = 0.2 * (two_way or np.hypot(*along) > 1.9) * np.array([-along[1], along[0]])
        controls = begin + np.outer([0.3, 0.7], along) + bend
    outwards = controls - [begin, end]
    rims = [begin, end] + _RADIUS * outwards / np.hypot(*outwards.T)[:, None]
    return np.array([rims[0], *controls, rims[1]])


def _sheet(points: NDArray[Any]) -> tuple[Figure, Axes]:
    """Axes in inches, around `points`."""
    low, high = points.min(axis=0) - 0.35, points.max(axis=0) + 0.35
    figure = Figure(tuple(high - low))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    return figure, axes


def _arrow(axes: Axes, path: Path) -> None:
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=12, color=_INK))


def _write(axes: Axes, place: NDArray[Any], text: str, background: str) -> None:
    box = {"boxstyle": "round,pad=0.2", "facecolor": background, "edgecolor": "none"}
    x, y = place
    axes.text(x, y, printable(text), ha="center", va="center", bbox=box, parse_math=False)
