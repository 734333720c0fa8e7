"""Described objects, or rows of a table: what the methods learn from and decide on."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from keeneye.extras import require

require("learn", "Learning and recognising", "networkx", "numba", "scipy", "skimage", "sklearn")

from keeneye.shapes.blob import Blob  # noqa: E402
from keeneye.shapes.features import feature_vector  # noqa: E402
from keeneye.shapes.silhouette import Silhouette, silhouette  # noqa: E402

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class Description(NamedTuple):
    """Of one object, without its pixels."""

    form: Silhouette
    vector: NDArray[np.float32]
    measures: dict[str, float | None]


def describe(blob: Blob, measures: Collection[str]) -> Description:
    form = silhouette(blob)
    values = {name: blob.measurements[name] for name in measures}
    return Description(form, feature_vector(form), values)


@dataclass(frozen=True, eq=False)
class Samples:
    vectors: Floats
    measures: dict[str, Floats]
    """By name, for rules."""
    forms: Sequence[Silhouette] = ()
    """Empty for a table."""
    _described: dict[tuple[object, int], Any] = field(default_factory=dict)

    @classmethod
    def of_objects(cls, objects: Sequence[Description]) -> "Samples":
        forms, vectors, rows = zip(*objects, strict=True)
        measures = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
        return cls(np.array(vectors, float), measures, forms)

    @classmethod
    def of_table(cls, columns: Sequence[str], values: Floats) -> "Samples":
        return cls(values, dict(zip(columns, values.T, strict=True)))

    def described(self, how: Callable[[Silhouette], Any], rows: Iterable[int]) -> list[Any]:
        """The strings or graphs of some rows, each made only once."""
        keys = [(how, row) for row in rows]
        self._described.update(
            {key: how(self.forms[key[1]]) for key in keys if key not in self._described}
        )
        return [self._described[key] for key in keys]


class Examples(NamedTuple):
    samples: Samples
    labels: Sequence[str]
    names: Sequence[str]
    """What a reason calls each."""
    columns: Sequence[str] = ()
    """Of a table; none for pictures."""
