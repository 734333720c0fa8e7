"""Classifiers that give a sample the label of the nearest prototype."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from keeneye.classify.boundary import Boundary, exact_boundary
from keeneye.classify.grouping import class_rows
from keeneye.errors import SettingError
from keeneye.estimators import (
    Saveable,
    all_or_nothing,
    check_choice,
    check_labelled,
    check_number,
    check_samples,
)
from keeneye.estimators.nearest import Floats, NearestSearch

_NORMS = {"euclidean": 2.0, "cityblock": 1.0, "chebyshev": math.inf}


class PrototypeClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """Decides by `prototypes_`, whose indices into `classes_` are `prototype_classes_`."""

    _axes = {  # noqa: RUF012
        "classes_": "classes",
        "prototypes_": "prototypes features",
        "prototype_classes_": "prototypes",
    }
    norm: str | float = "euclidean"
    classes_: NDArray[Any]
    _class_searches: list[NearestSearch]  # built when first needed

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        samples = check_samples(self, X)
        return self.classes_[self.prototype_classes_[self._search.nearest(samples)[1][:, 0]]]

    def class_distances(self, X: ArrayLike) -> Floats:
        """From each sample to the nearest prototype of each class."""
        samples = check_samples(self, X)
        if not self._class_searches:
            self._class_searches = [
                NearestSearch(self.prototypes_[rows], self._search.power)
                for _, rows in class_rows(self.prototype_classes_)
            ]
        return np.hstack([search.nearest(samples)[0] for search in self._class_searches])

    def discriminants(self, X: ArrayLike) -> Floats:
        """`1 / (1 + distance)` for each sample and class."""
        return 1 / (1 + self.class_distances(X))

    def boundary(self) -> Boundary:
        """The exact decision boundary over two features."""
        check_is_fitted(self)
        if self._search.power != 2:
            raise SettingError(f"an exact boundary needs the Euclidean norm, not {self.norm!r}")
        # Of coinciding prototypes, the one that the search finds decides.
        found = self._search.nearest(self.prototypes_)[1][:, 0]
        return exact_boundary(self.prototypes_, self.prototype_classes_[found])

    def _power(self) -> float:
        if isinstance(self.norm, str):
            check_choice("norm", self.norm, _NORMS)
            return _NORMS[self.norm]
        if self.norm != math.inf:
            check_number("norm", self.norm, 1)
        return self.norm

    def _adopt(self, prototypes: Floats, classes: NDArray[np.intp]) -> Self:
        self.prototypes_, self.prototype_classes_ = prototypes, classes
        self._search = NearestSearch(prototypes, self._power())
        self._class_searches = []
        return self

    def _restore(self) -> None:
        if not np.array_equal(np.unique(self.prototype_classes_), range(len(self.classes_))):
            raise ValueError("the prototypes do not match the classes")
        self._adopt(self.prototypes_, self.prototype_classes_.astype(np.intp))


class MinimumDistanceClassifier(PrototypeClassifier, saved_as="minimum-distance"):
    """The label of the nearest training sample, or the vote of the nearest `n_neighbors`.

    `norm` is "euclidean", "cityblock", "chebyshev" or a Minkowski power of at least 1. A tied vote
    goes to the class with the nearest sample.
    """

    def __init__(self, n_neighbors: int = 1, *, norm: str | float = "euclidean") -> None:
        self.n_neighbors = n_neighbors
        self.norm = norm

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, classes = check_labelled(self, X, y)
        self._check_neighbors(len(samples))
        # A copy, lest a later change to the caller's array change the answers.
        converted = isinstance(X, np.ndarray) and not np.may_share_memory(samples, X)
        return self._adopt(samples if converted else samples.copy(), classes)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        if self.n_neighbors == 1:
            return super().predict(X)
        _, winners = self._vote(X)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the votes."""
        votes, winners = self._vote(X)
        shares = votes / self.n_neighbors
        # The least possible nudge keeps the largest share with the winner of a tie.
        tied = np.flatnonzero(votes.argmax(1) != winners)
        shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
        return shares

    def boundary(self) -> Boundary:
        if self.n_neighbors != 1:
            raise SettingError(f"an exact boundary needs n_neighbors=1, not {self.n_neighbors}")
        return super().boundary()

    def _check_neighbors(self, samples: int) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        if self.n_neighbors > samples:
            raise SettingError(f"n_neighbors is {self.n_neighbors}, but n_samples={samples}")

    def _vote(self, X: ArrayLike) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        samples = check_samples(self, X)
        self._check_neighbors(len(self.prototypes_))
        voters = self.prototype_classes_[self._search.nearest(samples, self.n_neighbors)[1]]
        rows, width = np.arange(len(samples)), len(self.classes_)
        cells = voters + rows[:, None] * width
        votes = np.bincount(cells.ravel(), minlength=len(rows) * width)
        return votes.reshape(-1, width), voters[rows, votes[cells].argmax(1)]


class NearestMeanClassifier(PrototypeClassifier, saved_as="nearest-mean"):
    """Minimum distance to one prototype a class: its mean."""

    def __init__(self, *, norm: str | float = "euclidean") -> None:
        self.norm = norm

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, classes = check_labelled(self, X, y)
        members = csc_array((np.ones(len(classes)), classes, np.arange(len(classes) + 1)))
        means = members @ samples / np.bincount(classes)[:, None]
        return self._adopt(means, np.arange(len(means)))
