"""Each method's estimator, the description that it works on, and the reason that it can give."""

from itertools import chain, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from keeneye.recognition.metric import Metric
from keeneye.recognition.neighbours import Neighbours
from keeneye.recognition.samples import Floats, Indices, Samples
from keeneye.shapes.parts import part_graph
from keeneye.shapes.primitives import PRIMITIVES, outline_string, outline_strings

Arrays: TypeAlias = dict[str, Floats]

_LEAST_SCORE = -700
_LEAST_SHRINKAGE = 1e-6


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
    """Those that work on vectors keep their models as plain arrays by name. Loading scikit-learn
    and Numba again would take several times as long as to recognise a picture.
    """

    is_structural = False
    """Whether it works on strings or graphs, which only pictures have, and which take longer."""

    def fit(self, view: View, classes: Indices) -> Any:
        raise NotImplementedError

    def scores(self, model: Any, view: View) -> Floats:
        """For each row and class, a logarithm of the posterior, before calibration."""
        raise NotImplementedError

    def reason(self, model: Any, view: View, examples: list[str]) -> dict[str, Any]:
        """For a view of one row: `text`, and facts beyond posteriors and the nearest example."""
        return {}


class Distance(Method):
    def fit(self, view: View, classes: Indices) -> Neighbours:
        return Neighbours(view.points, classes)

    def scores(self, model: Neighbours, view: View) -> Floats:
        return nearness(model.class_distances(view.points))


def nearness(distances: Floats, least: float = 0.1) -> Floats:
    """Scores that compare distances by their ratio."""
    return -np.log(distances + least)


class Bayes(Method):
    def fit(self, view: View, classes: Indices) -> Arrays:
        from keeneye.classify import GaussianClassifier

        points = view.leading
        covariance = "class" if np.bincount(classes).min() > 5 * points.shape[1] else "shared"
        model = GaussianClassifier(covariance).fit(points, classes)
        # The metric has made the usual spread about 1 in every direction.
        share = max(model.shrinkage_, _LEAST_SHRINKAGE)
        blended = (1 - share) * model.covariances_ + share * np.eye(points.shape[1])
        variances, axes = np.linalg.eigh(blended)
        return {
            "means": model.means_,
            "whiteners": axes / np.sqrt(variances)[:, None],
            "offsets": np.log(model.priors_) - np.log(variances).sum(axis=1) / 2,
        }

    def scores(self, model: Arrays, view: View) -> Floats:
        points, means, whiteners = view.leading, model["means"], model["whiteners"]
        if len(whiteners) == 1:
            centres = means @ whiteners[0]
            squares = np.square(centres).sum(axis=1) - 2 * points @ (whiteners[0] @ centres.T)
        else:
            gaps = ((points - mean) @ each for mean, each in zip(means, whiteners, strict=True))
            squares = np.column_stack([np.square(gap).sum(axis=1) for gap in gaps])
        return _floored(model["offsets"] - squares / 2)


class Network(Method):
    def fit(self, view: View, classes: Indices) -> Arrays:
        from keeneye.neural import BackpropClassifier

        model = BackpropClassifier(activation="relu", random_state=0).fit(view.leading, classes)
        layers = zip(("hidden", "output"), model.coefs_, model.intercepts_, strict=True)
        return {name: np.vstack([weights, biases]) for name, weights, biases in layers}

    def scores(self, model: Arrays, view: View) -> Floats:
        hidden, output = model["hidden"], model["output"]
        units = np.maximum(view.leading @ hidden[:-1] + hidden[-1], 0)
        return _floored(units @ output[:-1] + output[-1])


def _floored(scores: Floats) -> Floats:
    return np.maximum(scores - scores.max(axis=1, keepdims=True), _LEAST_SCORE)


class Grammar(Method):
    """An example gives one word. A new shape may start at another tip, or be mirrored."""

    is_structural = True

    def fit(self, view: View, classes: Indices) -> Any:
        from keeneye.grammars import GrammarClassifier

        places = {
            letter: (y, x) for y, row in enumerate(PRIMITIVES) for x, letter in enumerate(row)
        }
        costs: dict[str, dict[str, float]] = {letter: {} for letter in places}
        for (seen, (a, b)), (meant, (c, d)) in product(places.items(), repeat=2):
            costs[seen][meant] = (abs(a - c) + abs(b - d)) / 2
        model = GrammarClassifier(substitution=costs)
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
    is_structural = True

    def fit(self, view: View, classes: Indices) -> Any:
        from keeneye.graphs import GraphClassifier

        return GraphClassifier().fit(view.samples.described(part_graph, view.rows), classes)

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
