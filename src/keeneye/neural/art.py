"""Adaptive resonance (Carpenter and Grossberg) with fast learning: ART1 and fuzzy ART."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin

from keeneye.compiling import compiled
from keeneye.errors import SettingError
from keeneye.estimators import Saveable, all_or_nothing, check_number, check_samples
from keeneye.estimators.binary import check_bits

Floats = NDArray[np.float64]

_ROUNDING = 1e-11  # for each input


class _Resonance(Saveable, ClusterMixin, BaseEstimator):
    """A sample joins the template of best `overlap / (choice + size)` that is close enough.

    That template shrinks to their overlap, the smaller of each pair of values. If none is close
    enough, the sample becomes a new one.
    """

    vigilance: float
    choice: float
    templates_: Floats

    @all_or_nothing
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Present the samples in order until no template changes."""
        samples = check_samples(self, X, reset=True)
        self._begin(samples)
        coded, before = self._code(samples), None
        # Templates only shrink, and only to values in the samples, so they come to rest.
        while before is None or not np.array_equal(before, self.templates_):
            before = self.templates_
            labels = self._present(*coded, learn=True)
        used, self.labels_ = np.unique(labels, return_inverse=True)
        self.templates_ = self.templates_[used]
        return self

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """Present each sample once. Earlier clusters keep their numbers."""
        first = not hasattr(self, "templates_")
        samples = check_samples(self, X, reset=first)
        if first:
            self._begin(samples, partial=True)
        self.labels_ = self._present(*self._code(samples), learn=True)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The cluster of each sample, or -1 if it is too unlike all of them."""
        return self._present(*self._code(check_samples(self, X)), learn=False)

    @property
    def n_clusters_(self) -> int:
        return len(self.templates_)

    def _present(self, inputs: Floats, needed: Floats, learn: bool) -> NDArray[np.intp]:
        check_number("choice", self.choice, 1e-6)
        count = len(self.templates_)
        templates = np.empty((count + learn * len(inputs), inputs.shape[1]))
        templates[:count] = self.templates_
        sizes = np.resize(self.templates_.sum(1), len(templates))
        labels = np.empty(len(inputs), np.intp)
        count = _resonate(
            inputs, needed, float(self.choice), learn, count, templates, sizes, labels
        )
        if learn:
            self.templates_ = templates[:count].copy()
        return labels

    def _begin(self, samples: Floats, partial: bool = False) -> None:
        raise NotImplementedError

    def _code(self, samples: Floats) -> tuple[Floats, Floats]:
        """The network's inputs, and the overlap that vigilance asks of each."""
        raise NotImplementedError


class ART1(_Resonance, saved_as="art1"):
    """Clusters bits. A template must hold at least the share `vigilance` of a sample's ones.

    Values above `threshold` count as 1; without it, anything but bits is refused.
    """

    _axes = {"templates_": "clusters features"}  # noqa: RUF012

    def __init__(
        self, vigilance: float = 0.75, *, choice: float = 0.01, threshold: float | None = None
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.threshold = threshold

    def _begin(self, samples: Floats, partial: bool = False) -> None:
        self.templates_ = np.empty((0, samples.shape[1]))

    def _code(self, samples: Floats) -> tuple[Floats, Floats]:
        check_number("vigilance", self.vigilance, 1e-6, 1)
        inputs = check_bits(samples, self.threshold).astype(np.float64)
        return inputs, self.vigilance * inputs.sum(1)


class FuzzyART(_Resonance, saved_as="fuzzy-art"):
    """Clusters real values into boxes whose mean side is at most `1 - vigilance` of the range.

    Each feature is scaled by `bounds` (low, high), or else by its range in the first samples.
    """

    _axes = {"templates_": "clusters inputs", "low_": "features", "span_": "features"}  # noqa: RUF012

    def __init__(
        self, vigilance: float = 0.75, *, choice: float = 0.01, bounds: Any = None
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.bounds = bounds

    @property
    def boxes_(self) -> Floats:
        """Of shape (clusters, 2, features): the low and the high corner, in the samples' units."""
        low, high = np.split(self.templates_, 2, axis=1)
        return np.stack([low, 1 - high], 1) * self._unit() + self.low_

    def _unit(self) -> Floats:
        return np.where(self.span_ > 0, self.span_, 1.0)

    def _begin(self, samples: Floats, partial: bool = False) -> None:
        low, high = samples.min(0), samples.max(0)
        if self.bounds is not None:
            try:
                low[:], high[:] = self.bounds
            except (TypeError, ValueError) as error:
                raise SettingError(
                    "bounds must be (low, high), each a number or one for each feature"
                ) from error
            if not (np.isfinite([low, high]).all() and (low < high).all()):
                raise SettingError(f"bounds must be finite, with low below high: {self.bounds!r}")
        elif partial and (low == high).all():
            raise SettingError("the first samples show no range to scale by: give bounds")
        self.low_, self.span_ = low, high - low
        self.templates_ = np.empty((0, 2 * samples.shape[1]))

    def _code(self, samples: Floats) -> tuple[Floats, Floats]:
        check_number("vigilance", self.vigilance, 1e-6, 1)
        scaled = (samples - self.low_) / self._unit()
        # A constant feature always matches, and must not make room for the others.
        needed = len(self.span_) - (1 - self.vigilance) * np.count_nonzero(self.span_)
        # Farther out, rounding could keep a sample from matching even itself.
        scaled = scaled.clip(-1000, 1000)
        return np.hstack([scaled, 1 - scaled]), np.full(len(samples), needed)


@compiled
def _resonate(
    inputs: Floats,
    needed: Floats,
    choice: float,
    learn: bool,
    count: int,
    templates: Floats,
    sizes: Floats,
    labels: NDArray[np.intp],
) -> int:
    """Label the inputs by the first `count` templates, and give how many there are afterwards."""
    width = inputs.shape[1]
    for row in range(inputs.shape[0]):
        winner, best, best_overlap = -1, -math.inf, 0.0
        for cluster in range(count):
            overlap = 0.0
            for column in range(width):
                value, held = inputs[row, column], templates[cluster, column]
                overlap += value if value < held else held
            # A blank asks for no overlap, and would wipe out any template but a blank one.
            allowed = needed[row] > 0 or sizes[cluster] == 0
            strength = overlap / (choice + sizes[cluster])
            if allowed and overlap >= needed[row] - _ROUNDING * width and strength > best:
                winner, best, best_overlap = cluster, strength, overlap
        if learn and winner < 0:
            winner, count = count, count + 1
            for column in range(width):
                templates[winner, column] = inputs[row, column]
                best_overlap += inputs[row, column]
        if learn:
            sizes[winner] = best_overlap
            for column in range(width):
                if inputs[row, column] < templates[winner, column]:
                    templates[winner, column] = inputs[row, column]
        labels[row] = winner
    return count
