"""Bayes' rule with a Gaussian for each class."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from keeneye.classify.bayes import BayesClassifier, Floats, Priors, as_numbers
from keeneye.classify.densities import Densities, estimate_densities, whitening
from keeneye.classify.grouping import class_rows
from keeneye.errors import SettingError
from keeneye.estimators import check_choice, check_number, check_samples

MAX_COVARIANCE_ENTRIES = 100_000_000


class GaussianClassifier(BayesClassifier, saved_as="gaussian"):
    """Minimum error, with the sample mean and covariance of each class.

    `covariance` is "class" (one each: quadric boundaries) or "shared" (linear ones). `shrinkage`,
    from 0 to 1, blends covariances with a diagonal one; "auto" does so only if one is singular or
    rests on too few samples. `means_` and `covariances_` are always the plain estimates. `priors`
    and `prior_weight` are as in `BayesClassifier`.
    """

    _axes = {  # noqa: RUF012
        "classes_": "classes",
        "class_counts_": "classes",
        "priors_": "classes",
        "means_": "classes features",
        "covariances_": "covariances features features",
        "low_": "features",
        "high_": "features",
    }
    _densities: Densities | None

    def __init__(
        self,
        covariance: str = "class",
        *,
        shrinkage: float | str = "auto",
        priors: Priors = None,
        prior_weight: float | None = None,
    ) -> None:
        self.covariance = covariance
        self.shrinkage = shrinkage
        self.priors = priors
        self.prior_weight = prior_weight

    @classmethod
    def from_parameters(
        cls,
        means: ArrayLike,
        covariances: ArrayLike,
        priors: Priors = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """A model without data: a mean for each class, and one covariance matrix or one each.

        The priors are equal and the classes 0, 1, ... unless given, in the order of `means`.
        """
        centres, spreads = as_numbers("means", means), as_numbers("covariances", covariances)
        if centres.ndim != 2 or not centres.size:
            raise SettingError(f"means must have a row for each class, not shape {centres.shape}")
        count, features = centres.shape
        shapes = (features, features), (count, features, features)
        if spreads.shape not in shapes:
            raise SettingError(f"covariances must have shape {shapes[0]} or {shapes[1]}")
        for index, spread in enumerate(spreads.reshape(-1, features, features)):
            if whitening(spread) is None or not np.allclose(spread, spread.T, atol=0):
                raise SettingError(f"covariance {index} is not symmetric and positive definite")
        model = cls("shared" if spreads.ndim == 2 else "class", priors=priors)
        order = model._begin_known(classes, count)
        model.n_features_in_, model.means_ = features, centres[order]
        model.low_, model.high_ = centres.min(0), centres.max(0)
        model.covariances_ = spreads[None] if spreads.ndim == 2 else spreads[order]
        model._restore()
        return model

    @property
    def shrinkage_(self) -> float:
        """The shrinkage in use."""
        check_is_fitted(self)
        return self._current().shrinkage

    def _check_samples(self, X: ArrayLike, reset: bool) -> NDArray[Any]:
        return check_samples(self, X, reset=reset)

    def _allocate(self, features: int) -> None:
        check_choice("covariance", self.covariance, ("class", "shared"))
        if self.shrinkage != "auto":
            check_number('shrinkage, if not "auto",', self.shrinkage, 0, 1)
        matrices = len(self.classes_) if self.covariance == "class" else 1
        if matrices * features**2 > MAX_COVARIANCE_ENTRIES:
            raise SettingError(
                f"{matrices} covariances of {features} features have over "
                f"{MAX_COVARIANCE_ENTRIES:,} entries: use fewer features, such as by PCA"
            )
        self.means_ = np.zeros((len(self.classes_), features))
        self.covariances_ = np.zeros((matrices, features, features))
        self.low_, self.high_ = np.full(features, np.inf), np.full(features, -np.inf)

    def _learn(self, samples: NDArray[Any], indices: NDArray[np.intp]) -> None:
        if not self.class_counts_.any():
            self._allocate(samples.shape[1])
        # NumPy reduces slowly down the columns of a narrow array.
        columns = samples.T.copy() if samples.shape[1] < 32 else samples.T
        self.low_ = np.minimum(self.low_, columns.min(1))
        self.high_ = np.maximum(self.high_, columns.max(1))
        freedom = np.maximum(self.class_counts_ - 1, 0)
        shared = len(self.covariances_) == 1
        for index, rows in class_rows(indices):
            old, new = int(self.class_counts_[index]), len(rows)
            members = samples.take(rows, axis=0)
            # Measured from a point inside the class, so that large offsets cost no precision and
            # a constant feature's variance is exactly zero.
            origin = (self.means_[index] if old else members[0]).copy()
            members -= origin
            move = np.ones(new) @ members / (old + new)
            scatter = members.T @ members
            scatter -= np.outer(move, move * (old + new))
            self.means_[index] = origin + move

            before = freedom.sum() if shared else freedom[index]
            after = max(before + old + new - 1 - freedom[index], 1)
            freedom[index] = old + new - 1
            covariance = self.covariances_[0 if shared else index]
            covariance *= before
            covariance += scatter
            covariance /= after
        self._densities = None  # factorised when next needed, not after every sample

    def _restore(self) -> None:
        if len(self.covariances_) not in (1, len(self.classes_)):
            raise ValueError("the covariances do not match the classes")
        self._densities = None
        self._current()

    def _current(self) -> Densities:
        if self._densities is None:
            self._densities = estimate_densities(
                self.classes_,
                self.class_counts_,
                self.means_,
                self.covariances_,
                self.high_ - self.low_,
                self.shrinkage,
            )
        return self._densities

    def _log_likelihoods(self, samples: NDArray[Any]) -> Floats:
        return self._current().log_likelihoods(samples)
