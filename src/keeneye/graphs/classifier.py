"""Classifying a graph by the training graph that takes least editing to turn into it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import SettingError
from keeneye.estimators import Saveable, check_labels, check_number
from keeneye.graphs.checks import Graph, GraphError, NodeMapping, check_graphs
from keeneye.graphs.edit_distance import Indices, Packed, nearest_of_each_class
from keeneye.graphs.packing import Table, learn_coding, pack, tabulate

_CALIBRATION_GRAPHS = 100
_TEMPERATURES = np.geomspace(0.002, 0.3, 50)
_WORK_A_CALL = 20_000_000
_FAR = 2.0


class Nearest(NamedTuple):
    """Why a graph got its label."""

    label: Any
    distance: float
    """From 0, for the same graph, to 1, for nothing in common."""
    exemplar: int
    """Where the nearest graph stood in the list given to `fit`."""
    mapping: NodeMapping
    """From the graph's nodes to the exemplar's. Nodes without a partner are left out."""


class GraphClassifier(Saveable, ClassifierMixin, BaseEstimator, saved_as="graph-exemplars"):
    """The nearest exemplar by graph edit distance, as a share of the cost of editing everything.

    Values on nodes and edges are numbers, vectors or text. Each is divided by its spread in the
    training graphs; differing text counts as two spreads. `weights` maps the names of the values
    to compare to their weights, by default 1 for all. `node_cost` and `edge_cost` are the cost of
    inserting or deleting one, in spreads.
    """

    def __init__(
        self,
        weights: Mapping[str, float] | None = None,
        node_cost: float = 0.6,
        edge_cost: float = 0.4,
    ) -> None:
        self.weights = weights
        self.node_cost = node_cost
        self.edge_cost = edge_cost

    def fit(self, X: Iterable[Graph], y: ArrayLike) -> Self:
        graphs = _listed(X)
        directed, labels = check_graphs(graphs), check_labels(y, len(graphs))
        check_number("node_cost", self.node_cost, 0, 1000, above=True)
        check_number("edge_cost", self.edge_cost, 0, 1000)
        if not isinstance(self.weights, Mapping | None):
            raise SettingError(f"weights must map names of values to numbers: {self.weights!r}")
        for name, weight in (self.weights or {}).items():
            check_number(f"the weight of {name!r}", weight, 0, 1000)
        codings = {part: learn_coding(graphs, part, self.weights) for part in ("node", "edge")}
        for name, weight in (self.weights or {}).items():
            if weight and name not in codings["node"] | codings["edge"]:
                raise SettingError(f"no node or edge has a value called {name!r}")
        self.exemplars_ = tabulate(graphs, codings)
        self.codings_, self.directed_ = codings, directed
        self.costs_ = float(self.node_cost), float(self.edge_cost)
        self.exemplar_nodes_: list[list[Hashable]] = [list(graph) for graph in graphs]
        self.classes_, self.exemplar_classes_ = np.unique(labels, return_inverse=True)
        self._restore()
        self.temperature_ = self._calibrate()
        return self

    def predict(self, X: Iterable[Graph]) -> NDArray[Any]:
        nearest = [found[0] for _, found, _ in self._search(self._queries(X), each_class=False)]
        return self.classes_[self.exemplar_classes_[nearest]]

    def predict_proba(self, X: Iterable[Graph]) -> NDArray[np.float64]:
        return softmax(-self.distances(X) / self.temperature_, axis=1)

    def distances(self, X: Iterable[Graph]) -> NDArray[np.float64]:
        """From each graph (rows) to the nearest exemplar of each of `classes_` (columns)."""
        return np.array([row for row, _, _ in self._search(self._queries(X), each_class=True)])

    def explain(self, X: Iterable[Graph]) -> list[Nearest]:
        graphs, reasons, labels = _listed(X), [], self.classes_.tolist()
        found = self._search(self._queries(graphs), each_class=False)
        for graph, ((distance,), (exemplar,), (image,)) in zip(graphs, found, strict=True):
            theirs, label = self.exemplar_nodes_[exemplar], labels[self.exemplar_classes_[exemplar]]
            mapping = {node: theirs[j] for node, j in zip(graph, image, strict=True) if j >= 0}
            reasons.append(Nearest(label, float(distance), int(exemplar), mapping))
        return reasons

    def _restore(self) -> None:
        self._packed = self._pack(self.exemplars_)
        counts, classes = np.diff(self._packed.nodes.starts), self.exemplar_classes_
        if (
            counts.tolist() != [len(nodes) for nodes in self.exemplar_nodes_]
            or classes.shape != counts.shape
            or classes.dtype.kind != "i"
            or set(classes.tolist()) != set(range(len(self.classes_)))
        ):
            raise ValueError("the labels do not fit the graphs")

    def _pack(self, table: Table) -> Packed:
        return pack(table, self.codings_, self.directed_, *self.costs_)

    def _queries(self, X: Iterable[Graph]) -> Packed:
        check_is_fitted(self)
        graphs = _listed(X)
        if check_graphs(graphs) != self.directed_:
            raise GraphError(
                f"the classifier learnt {'' if self.directed_ else 'un'}directed graphs"
            )
        return self._pack(tabulate(graphs, self.codings_))

    def _search(
        self, queries: Packed, each_class: bool, left_out: Indices | None = None
    ) -> Iterator[tuple[NDArray[np.float64], Indices, Indices]]:
        """Distances, exemplars and node images: of each class, or only of the nearest.

        With `left_out`, the queries are those exemplars, and none is compared with itself.
        """
        exemplars, classes = self._packed, self.exemplar_classes_.astype(np.int64)
        everyone = np.argsort(classes, kind="stable")  # so that ties go to the first class
        groups, count = (classes, len(self.classes_)) if each_class else (0 * classes, 1)
        largest = np.diff(exemplars.nodes.starts + exemplars.arcs.starts).max()
        for g in range(len(queries.sizes)) if left_out is None else left_out.tolist():
            order = everyone if left_out is None else everyone[everyone != g]
            nodes, arcs = (part.starts[g + 1] - part.starts[g] for part in queries[:2])
            found = np.full(count, _FAR), np.zeros(count, "i8"), np.empty((count, nodes), "i8")
            step = 1 + _WORK_A_CALL // (1 + largest * (arcs + nodes**2))  # short, for Ctrl-C
            for start in range(0, len(order), step):
                some = order[start : start + step]
                nearest_of_each_class(queries, g, exemplars, groups, some, *self.costs_, *found)
            yield found

    def _calibrate(self) -> float:
        """The temperature under which exemplars, left out in turn, get likeliest labels."""
        classes = self.exemplar_classes_
        usable = np.flatnonzero(np.bincount(classes)[classes] > 1)
        if not len(usable):
            return 0.05
        sample = np.random.default_rng(0).permutation(usable)[:_CALIBRATION_GRAPHS]
        distances = np.array([row for row, _, _ in self._search(self._packed, True, sample)])
        # A few graphs, all classified rightly, are no ground for certainty.
        doubt = 1 / (len(sample) + 2)
        targets = np.full(distances.shape, doubt / len(self.classes_))
        targets[np.arange(len(sample)), classes[sample]] += 1 - doubt
        fits = [(targets * log_softmax(-distances / t, axis=1)).sum() for t in _TEMPERATURES]
        return float(_TEMPERATURES[np.argmax(fits)])


def _listed(graphs: Iterable[Graph]) -> list[Graph]:
    if hasattr(graphs, "adj"):
        raise GraphError("expected a list of graphs, not one graph: put it in a list")
    if not (listed := list(graphs)):
        raise GraphError("the list of graphs is empty")
    return listed
