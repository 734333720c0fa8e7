"""A learnt model: from described objects to labels, and to and from its file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.archive import load_archive, save_archive
from keeneye.errors import ModelError
from keeneye.recognition.comparison import Score, decide
from keeneye.recognition.methods import METHODS, View, nearness
from keeneye.recognition.metric import Metric
from keeneye.recognition.neighbours import Neighbours
from keeneye.recognition.rules import Firing, Rules
from keeneye.recognition.samples import Floats, Samples
from keeneye.shapes.silhouette import DESCRIPTOR_VERSION

UNKNOWN = "unknown"
_KIND = "recognizer"
_ESTIMATOR = "estimator."
_ROWS_AT_ONCE = 4096
_MOST_POSTERIORS = 5


class Recognition(NamedTuple):
    source: str
    label: str
    confidence: float
    """The calibrated posterior of the label, or a rule's degree; 0 for "unknown"."""
    box: tuple[int, int, int, int] | None = None
    frame: int | None = None
    """From 0, in a file of several pages."""
    row: int | None = None
    """From 1, in a table."""
    reason: dict[str, Any] | None = None

    def to_record(self) -> dict[str, Any]:
        record = self._asdict() | {"confidence": round(self.confidence, 4)}
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True, eq=False, repr=False)
class Recognizer:
    """What `learn` gives, and `recognize` uses."""

    classes: list[str]
    sizes: list[int]
    """How many examples each class had."""
    method: str
    columns: list[str]
    """Those of the table that it learnt from; none if it learnt from pictures."""
    examples: list[str]
    """The name of each point of `neighbours`."""
    comparison: list[Score]
    metric: Metric
    neighbours: Neighbours
    limits: Floats
    """How far from a class's nearest example its members may lie."""
    estimator: Any
    """That of the method; None for "distance" and "rules"."""
    sharpness: float
    costs: Floats | None
    rules: Rules | None
    left_out: list[str] = field(default_factory=list)
    """The columns or files that `learn` did not use. They are not saved."""

    def __repr__(self) -> str:
        return f"Recognizer(method={self.method!r}, classes={self.classes!r:.200})"

    def label(self, samples: Samples, explain: bool = False) -> Iterator[Recognition]:
        """A result for each sample, as yet without its source."""
        count = len(samples.vectors)
        firings = self.rules.apply(samples.measures) if self.rules else [None] * count
        for start in range(0, count, _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, count))
            view = View.of(samples, rows, self.metric)
            yield from self._label(view, firings[start : start + _ROWS_AT_ONCE], explain)

    def _label(
        self, view: View, firings: Sequence[Firing | None], explain: bool
    ) -> Iterator[Recognition]:
        distances = self.neighbours.class_distances(view.points)
        scores = nearness(distances)
        if self.estimator is not None:
            scores = METHODS[self.method].scores(self.estimator, view)
        decisions, posteriors = decide(scores, self.sharpness, self.costs)
        known = list(np.any(distances <= self.limits, axis=1))
        for index, (firing, decision) in enumerate(zip(firings, decisions.tolist(), strict=True)):
            reason: dict[str, Any] = {}
            if firing:
                label, confidence = firing.label, firing.degree
                reason = {"text": f"line {firing.line}: {firing.rule}", "rule": firing.rule}
            elif self.method == "rules":
                label, confidence, reason = UNKNOWN, 0.0, {"text": "no rule holds"}
            else:
                label, confidence = self.classes[decision], float(posteriors[index, decision])
                if not known[index]:
                    label, confidence = UNKNOWN, 0.0
                if explain:
                    one = view.part(slice(index, index + 1))
                    reason = self._reason(one, posteriors[index], decision, known[index])
            yield Recognition("", label, confidence, reason=reason if explain else None)

    def _reason(self, view: View, posteriors: Floats, decision: int, known: bool) -> dict[str, Any]:
        distances = np.linalg.norm(self.neighbours.points - view.points, axis=1)
        nearest = int(distances.argmin())
        distance, limit = distances[nearest], self.limits[self.neighbours.classes[nearest]]
        text = f"the nearest example is {self.examples[nearest]}, at {distance:.1f}"
        reason: dict[str, Any] = {
            "text": f"{text}; the limit is {limit:.1f}",
            "nearest_example": self.examples[nearest],
            "distance": round(float(distance), 3),
            "limit": round(float(limit), 3),
        }
        if not known:
            return reason
        likeliest = np.argsort(-posteriors, kind="stable")[:_MOST_POSTERIORS]
        shares = {self.classes[i]: round(float(posteriors[i]), 4) for i in (*likeliest, decision)}
        reason["posteriors"] = shares
        if self.estimator is not None:
            listed = ", ".join(f"{name} {share:.2f}" for name, share in list(shares.items())[:3])
            reason["text"] = f"posteriors {listed}; {text}"
            reason |= METHODS[self.method].reason(self.estimator, view, self.examples)
        if decision != likeliest[0]:
            text = f"{self.classes[likeliest[0]]} is likelier, but has a higher expected cost"
            reason["text"] = f"{text}; {reason['text']}"
        return reason

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which holds no code."""
        facts: dict[str, Any] = {
            "descriptors": None if self.columns else DESCRIPTOR_VERSION,
            "classes": self.classes,
            "sizes": self.sizes,
            "method": self.method,
            "columns": self.columns,
            "examples": self.examples,
            "comparison": [score._asdict() for score in self.comparison],
            "sharpness": self.sharpness,
            "rules": self.rules and self.rules.text,
        }
        arrays: dict[str, NDArray[Any]] = {**self.metric._asdict(), "limits": self.limits}
        arrays |= {"points": self.neighbours.points, "point_classes": self.neighbours.classes}
        if self.costs is not None:
            arrays["costs"] = self.costs
        if isinstance(self.estimator, dict):
            arrays |= {f"{_ESTIMATOR}{name}": array for name, array in self.estimator.items()}
        elif self.estimator is not None:
            from keeneye.estimators import pack

            facts["estimator"], more = pack(self.estimator, "estimator")
            arrays |= more
        save_archive(Path(path), _KIND, facts, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recognizer":
        if not Path(path).exists():
            raise ModelError(f"{path}: no such file; make a model with keeneye learn")
        facts, arrays = load_archive(Path(path), _KIND)
        try:
            if (facts["descriptors"] or 0) > DESCRIPTOR_VERSION:
                raise ModelError(f"{path}: saved by a newer keeneye; upgrade keeneye to open it")
            model = cls._unpack(facts, arrays, path)
            model._check()
        except ModelError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{path}: a damaged model ({error})") from error
        return model

    @classmethod
    def _unpack(
        cls, facts: dict[str, Any], arrays: dict[str, NDArray[Any]], path: str | os.PathLike[str]
    ) -> "Recognizer":
        estimator: Any
        if facts["method"] in ("distance", "rules"):
            estimator = None
        elif METHODS[facts["method"]].is_structural:
            from keeneye.estimators import unpack

            estimator = unpack(facts["estimator"], arrays, path)
        else:
            estimator = {
                name.removeprefix(_ESTIMATOR): array
                for name, array in arrays.items()
                if name.startswith(_ESTIMATOR)
            }
        return cls(
            **{name: facts[name] for name in ("classes", "sizes", "method", "columns", "examples")},
            comparison=[Score(**score) for score in facts["comparison"]],
            metric=Metric(*(arrays[name] for name in Metric._fields)),
            neighbours=Neighbours(arrays["points"], arrays["point_classes"]),
            limits=arrays["limits"],
            estimator=estimator,
            sharpness=float(facts["sharpness"]),
            costs=arrays.get("costs"),
            rules=facts["rules"] and Rules(facts["rules"]),
        )

    def _check(self) -> None:
        count, (examples, width) = len(self.classes), self.neighbours.points.shape
        sizes = [len(self.limits), int(self.neighbours.classes.max()) + 1]
        if isinstance(self.estimator, dict):
            middle = View.of(Samples(self.metric.centre[None], {}), np.arange(1), self.metric)
            sizes.append(np.isfinite(METHODS[self.method].scores(self.estimator, middle)).sum())
        elif self.estimator is not None:
            sizes.append(len(self.estimator.classes_))
        sizes += [] if self.costs is None else self.costs.shape
        widths = {len(self.columns) or width, *(array.shape[-1] for array in self.metric)}
        if set(sizes) != {count} or widths != {width} or examples != len(self.examples):
            raise ValueError("its parts do not fit together")
