"""Each method's estimator, the description that it works on, and the reason that it can give."""

from importlib import import_module
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from keeneye.recognition.metric import Metric
from keeneye.recognition.samples import Floats, Indices, Samples
from keeneye.shapes.parts import part_graph
from keeneye.shapes.primitives import PRIMITIVES, outline_string, outline_strings

_LEAST_POSTERIOR = 1e-300


class View(NamedTuple):
    """Some rows of the samples, and where a metric places them."""

    samples: Samples
    rows: Indices
    points: Floats
    metric: Metric

    @classmethod
    def of(cls, samples: Samples, rows: Indices, metric: Metric) -> "View":
        return cls(samples, rows, metric.place(samples.vectors[rows]), metric)

    def part(self, which: slice | Indices) -> "View":
        return self._replace(rows=self.rows[which], points=self.points[which])

    @property
    def leading(self) -> Floats:
        return self.points @ self.metric.leading.T


class Method:
    home: str
    """The module that defines the estimator, which must be imported before one is unpacked."""
    is_structural = False
    """Whether it works on strings or graphs, which only pictures have, and which take longer."""

    def fit(self, view: View, classes: Indices) -> Any:
        raise NotImplementedError

    def scores(self, model: Any, view: View) -> Floats:
        """For each row and class, a logarithm of the posterior, before calibration."""
        return np.log(np.maximum(model.predict_proba(view.leading), _LEAST_POSTERIOR))

    def reason(self, model: Any, view: View, examples: list[str]) -> dict[str, Any]:
        """For a view of one row: `text`, and facts beyond posteriors and the nearest example."""
        return {}


class Distance(Method):
    home = "keeneye.classify"

    def fit(self, view: View, classes: Indices) -> Any:
        return import_module(self.home).MinimumDistanceClassifier().fit(view.points, classes)

    def scores(self, model: Any, view: View) -> Floats:
        return nearness(model.class_distances(view.points))


def nearness(distances: Floats, least: float = 0.1) -> Floats:
    """Scores that compare distances by their ratio."""
    return -np.log(distances + least)


class Bayes(Method):
    home = "keeneye.classify"

    def fit(self, view: View, classes: Indices) -> Any:
        points = view.leading
        covariance = "class" if np.bincount(classes).min() > 5 * points.shape[1] else "shared"
        return import_module(self.home).GaussianClassifier(covariance).fit(points, classes)


class Network(Method):
    home = "keeneye.neural"

    def fit(self, view: View, classes: Indices) -> Any:
        model = import_module(self.home).BackpropClassifier(random_state=0)
        return model.fit(view.leading, classes)


class Grammar(Method):
    """An example gives one word. A new shape may start at another tip, or be mirrored."""

    home = "keeneye.grammars.classifier"
    is_structural = True

    def fit(self, view: View, classes: Indices) -> Any:
        places = {
            letter: (y, x) for y, row in enumerate(PRIMITIVES) for x, letter in enumerate(row)
        }
        costs: dict[str, dict[str, float]] = {letter: {} for letter in places}
        for (seen, (a, b)), (meant, (c, d)) in product(places.items(), repeat=2):
            costs[seen][meant] = (abs(a - c) + abs(b - d)) / 2
        model = import_module(self.home).GrammarClassifier(substitution=costs)
        return model.fit(view.samples.described(outline_string, view.rows), classes)

    def scores(self, model: Any, view: View) -> Floats:
        spellings = view.samples.described(outline_strings, view.rows)
        starts = np.cumsum([0, *map(len, spellings[:-1])])
        distances = model.distances(list(chain.from_iterable(spellings)))
        return nearness(np.minimum.reduceat(distances, starts), 1)

    def reason(self, model: Any, view: View, examples: list[str]) -> dict[str, Any]:
        (words,) = view.samples.described(outline_strings, view.rows)
        word = words[model.nearest(words)[1].argmin()]
        found = model.explain(word).correction
        derived, derivation = "".join(found.word), list(map(" ".join, found.derivation.forms()))
        text = f"{word} is {len(found.edits)} edits from {derived}, which the grammar derives"
        return {"text": text, "string": word, "derived": derived, "derivation": derivation}


class Graph(Method):
    home = "keeneye.graphs.classifier"
    is_structural = True

    def fit(self, view: View, classes: Indices) -> Any:
        graphs = view.samples.described(part_graph, view.rows)
        return import_module(self.home).GraphClassifier().fit(graphs, classes)

    def scores(self, model: Any, view: View) -> Floats:
        return nearness(model.distances(view.samples.described(part_graph, view.rows)), 0.02)

    def reason(self, model: Any, view: View, examples: list[str]) -> dict[str, Any]:
        (found,) = model.explain(view.samples.described(part_graph, view.rows))
        example = examples[found.exemplar]
        pairs = ", ".join(f"{ours} = {theirs}" for ours, theirs in found.mapping.items())
        text = f"its parts match those of {example}: {pairs}"
        return {"text": text, "matched_example": example, "mapping": found.mapping}


METHODS: dict[str, Method] = {
    "distance": Distance(),
    "bayes": Bayes(),
    "network": Network(),
    "grammar": Grammar(),
    "graph": Graph(),
}
"""Of two that score alike, the earlier is kept."""
