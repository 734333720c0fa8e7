"""The minimum-error rule: priors, posteriors and online learning, whatever the likelihoods."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from keeneye.errors import LabelError, SettingError
from keeneye.estimators import Saveable, all_or_nothing, check_labels, check_number, class_indices
from keeneye.estimators.checks import by_label

Floats = NDArray[np.float64]
Priors = ArrayLike | Mapping[Any, float] | None


class BayesClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """Chooses the class with the largest likelihood times prior.

    `priors` are in the order of `classes_`, or a dict by label; without them, each class's share of
    the samples is used. They stay fixed, unless `prior_weight` says how many samples they are
    worth: then they move towards the running shares.
    """

    priors: Priors
    prior_weight: float | None
    classes_: NDArray[Any]
    class_counts_: NDArray[np.intp]

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples = self._check_samples(X, reset=True)
        labels = check_labels(y, len(samples))
        self._begin(np.unique(labels))
        self._absorb(samples, np.searchsorted(self.classes_, labels))
        self._restore()
        return self

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from more samples, as if `fit` had been given them with all earlier ones."""
        first = not hasattr(self, "classes_")
        samples = self._check_samples(X, reset=first)
        labels = check_labels(y, len(samples))
        named = None if classes is None else np.unique(check_labels(classes, np.size(classes)))
        if first:
            if named is None:
                raise LabelError("classes must be passed on the first call to partial_fit")
            self._begin(named)
        elif named is not None and not np.array_equal(named, self.classes_):
            raise LabelError(f"classes are {named.tolist()}, but were {self.classes_.tolist()}")
        elif not self.class_counts_.any():
            raise SettingError("a model of known parameters has no samples to add to: call fit")
        self._absorb(samples, class_indices(self.classes_, labels))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        joint, _ = self._log_joint(X)
        return self.classes_[joint.argmax(0)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The posterior of each class, in the order of `classes_`."""
        joint, largest = self._log_joint(X)
        joint -= largest
        np.exp(joint, out=joint)
        joint /= joint.sum(0)
        return joint.T

    def _log_joint(self, X: ArrayLike) -> tuple[Floats, Floats]:
        samples = self._check_samples(X, reset=False)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            joint = self._log_likelihoods(samples)
            joint += np.log(self.priors_)[:, None]
        largest = joint.max(0)
        if not np.isfinite(largest).all():
            row = np.isfinite(largest).argmin()
            raise SettingError(f"row {row} of X has probability zero in every class")
        return joint, largest

    def _begin(self, classes: NDArray[Any]) -> None:
        self.classes_, self.class_counts_ = classes, np.zeros(len(classes), np.intp)

    def _absorb(self, samples: NDArray[Any], indices: NDArray[np.intp]) -> None:
        counts = self.class_counts_ + np.bincount(indices, minlength=len(self.classes_))
        if self.prior_weight is not None:
            check_number("prior_weight", self.prior_weight, 0)
            self.priors_ = self._supplied_priors() * self.prior_weight + counts
            self.priors_ /= self.priors_.sum()
        else:
            self.priors_ = counts / counts.sum() if self.priors is None else self._supplied_priors()
        self._learn(samples, indices)
        self.class_counts_ = counts

    def _begin_known(self, classes: ArrayLike | None, count: int) -> NDArray[np.intp]:
        """Set the classes and priors of a model without data; give the order that sorts them."""
        labels = np.arange(count) if classes is None else check_labels(classes, np.size(classes))
        ordered, order = np.unique(labels, return_index=True)
        if not len(labels) == len(ordered) == count:
            raise LabelError(f"classes must be {count} different labels, not {labels.tolist()}")
        self._begin(labels)
        self.priors_ = self._supplied_priors()[order]
        self._begin(ordered)
        if self.priors is not None:
            self.priors = self.priors_.tolist()
        return order

    def _supplied_priors(self) -> Floats:
        count, given = len(self.classes_), by_label(self.priors)
        if given is None:
            return np.full(count, 1 / count)
        if isinstance(given, Mapping):
            if set(given) != set(self.classes_.tolist()):
                raise SettingError(f"priors name {list(given)}, not {self.classes_.tolist()}")
            given = [given[label] for label in self.classes_.tolist()]
        priors = as_numbers("priors", given)
        if priors.shape != (count,) or priors.min() < 0 or abs(priors.sum() - 1) > 0.011:
            raise SettingError(
                f"priors must be {count} probabilities, one a class, that add up to 1, "
                f"not {priors.tolist()}"
            )
        return priors / priors.sum()

    def _check_samples(self, X: ArrayLike, reset: bool) -> NDArray[Any]:
        raise NotImplementedError

    def _learn(self, samples: NDArray[Any], indices: NDArray[np.intp]) -> None:
        """Update the likelihoods. `class_counts_` does not count these samples yet."""
        raise NotImplementedError

    def _log_likelihoods(self, samples: NDArray[Any]) -> Floats:
        """A new array of shape (classes, samples), up to a term that the classes share."""
        raise NotImplementedError


def as_numbers(name: str, given: Any) -> Floats:
    """A copy of a setting that must be an array of finite numbers."""
    try:
        numbers = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{name} must be numbers, in rows of equal length") from error
    if not np.isfinite(numbers).all():
        raise SettingError(f"{name} must not contain NaN or infinity")
    return numbers
