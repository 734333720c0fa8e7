"""The decision of least expected loss, over any model that gives posteriors."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from keeneye.classify.bayes import Floats, as_numbers
from keeneye.errors import SettingError
from keeneye.estimators import Saveable, all_or_nothing
from keeneye.estimators.checks import by_label


class MinimumLossClassifier(
    Saveable, MetaEstimatorMixin, ClassifierMixin, BaseEstimator, saved_as="minimum-loss"
):
    """Decides by `loss[decided][true]` and the posteriors of `estimator`.

    The rows and columns of `loss` follow `classes_`; a dict of dicts names them by label instead.
    Without it every mistake costs 1.
    """

    _axes = {"classes_": "classes", "loss_": "classes classes"}  # noqa: RUF012

    def __init__(self, estimator: Any, loss: Any = None) -> None:
        self.estimator = estimator
        self.loss = loss

    @classmethod
    def from_fitted(cls, estimator: Any, loss: Any) -> Self:
        """Wrap a model that is fitted already, or was built from known parameters."""
        check_is_fitted(estimator)
        return cls(clone(estimator), loss)._adopt(estimator)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._adopt(clone(self.estimator).fit(X, y))

    @available_if(lambda self: hasattr(self.estimator, "partial_fit"))  # type: ignore[untyped-decorator]
    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        model = self.estimator_ if hasattr(self, "estimator_") else clone(self.estimator)
        return self._adopt(model.partial_fit(X, y, classes=classes))

    def expected_loss(self, X: ArrayLike) -> Floats:
        """For each sample, of deciding on each class."""
        return self.predict_proba(X) @ self.loss_.T

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        decisions = self.expected_loss(X).argmin(1)
        return self.classes_[decisions]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The wrapped model's posteriors. The decision need not be the likeliest class."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @property
    def classes_(self) -> NDArray[Any]:
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _adopt(self, model: Any) -> Self:
        if not hasattr(model, "predict_proba"):
            raise SettingError(f"{type(model).__name__} gives no posteriors (no predict_proba)")
        labels, given = model.classes_.tolist(), by_label(self.loss)
        if isinstance(given, dict):
            given = _by_position(given, labels)
        loss = 1 - np.eye(len(labels)) if given is None else as_numbers("loss", given)
        if loss.shape != (len(labels),) * 2:
            raise SettingError(
                f"loss needs a row and a column for each of the classes {labels}, "
                f"but has shape {loss.shape}"
            )
        self.estimator_, self.loss_ = model, loss
        return self


def _by_position(loss: dict[Any, Any], labels: list[Any]) -> list[list[float]]:
    """Pairs that are left out cost 1 if they are mistakes, and otherwise nothing."""
    for decided, row in loss.items():
        if not isinstance(row, dict):
            raise SettingError("a loss by label must have the form {decided: {true: cost}}")
        for label in (decided, *row):
            if label not in labels:
                raise SettingError(f"loss names {label!r}, but the classes are {labels}")
    return [
        [loss.get(decided, {}).get(true, float(decided != true)) for true in labels]
        for decided in labels
    ]
