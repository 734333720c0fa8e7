"""Bayes' rule with a table of likelihoods for each discrete feature."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from keeneye.classify.bayes import BayesClassifier, Floats, Priors, as_numbers
from keeneye.errors import SettingError
from keeneye.estimators import check_number

Value = str | int


class DiscreteBayesClassifier(BayesClassifier, saved_as="discrete-bayes"):
    """Minimum error over features that are text or whole numbers, and independent within a class.

    `smoothing` is added to every count. A value that no training sample had is evidence for no
    class. `priors` and `prior_weight` are as in `BayesClassifier`.
    """

    _axes = {  # noqa: RUF012
        "classes_": "classes",
        "class_counts_": "classes",
        "priors_": "classes",
    }
    values_: list[list[Value]]  # of each feature
    tallies_: list[Floats]  # of each feature, by class and value; or the likelihoods, if known

    def __init__(
        self, *, smoothing: float = 1.0, priors: Priors = None, prior_weight: float | None = None
    ) -> None:
        self.smoothing = smoothing
        self.priors = priors
        self.prior_weight = prior_weight

    @classmethod
    def from_tables(
        cls,
        tables: Sequence[Mapping[Value, ArrayLike]],
        priors: Priors = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """A model without data: for each feature, `{value: [its likelihood in each class]}`.

        The priors are equal and the classes 0, 1, ... unless given, in the order of those lists.
        """
        if not tables or not all(isinstance(table, Mapping) and table for table in tables):
            raise SettingError("tables must be a list with a dict of values for each feature")
        given = [as_numbers("likelihoods", list(table.values())).T for table in tables]
        for feature, table in enumerate(given):
            if table.ndim != 2 or len(table) != len(given[0]):
                raise SettingError(f"table {feature} needs a likelihood for each class and value")
            if table.min() < 0 or table.sum(1).max() > 1.011:
                raise SettingError(
                    f"in table {feature}, a class's likelihoods are negative or add up to over 1"
                )
        model = cls(priors=priors)
        order = model._begin_known(classes, len(given[0]))
        model.n_features_in_ = len(tables)
        model.values_ = [[_value(key, at) for key in table] for at, table in enumerate(tables)]
        model.tallies_ = [table[order] for table in given]
        return model

    @property
    def likelihoods_(self) -> list[Floats]:
        """For each feature, the probability by class of each of its `values_`."""
        if not self.class_counts_.any():
            return self.tallies_
        smoothed = [tally + self.smoothing for tally in self.tallies_]
        return [table / np.maximum(table.sum(1, keepdims=True), 1e-300) for table in smoothed]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _check_samples(self, X: ArrayLike, reset: bool) -> NDArray[Any]:
        if not reset:
            check_is_fitted(self)
        if np.ma.is_masked(X):
            raise SettingError("X has masked values: fill them in, or drop those samples")
        if isinstance(X, list | tuple):
            X = np.array(X, object)  # or numbers beside text would become text
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)

    def _learn(self, samples: NDArray[Any], indices: NDArray[np.intp]) -> None:
        check_number("smoothing", self.smoothing, 0)
        count, fresh = len(self.classes_), not self.class_counts_.any()
        values, tallies = [], []
        for feature, column in enumerate(samples.T):
            known = [] if fresh else self.values_[feature]
            extended, places = _encode(column, feature, known)
            cells = np.bincount(indices * len(extended) + places, minlength=count * len(extended))
            tally = cells.reshape(count, -1).astype(np.float64)
            if not fresh:
                tally[:, : len(known)] += self.tallies_[feature]
            values.append(extended)
            tallies.append(tally)
        self.values_, self.tallies_ = values, tallies

    def _log_likelihoods(self, samples: NDArray[Any]) -> Floats:
        scores = np.zeros((len(self.classes_), len(samples)))
        for feature, table in enumerate(self.likelihoods_):
            known = self.values_[feature]
            extended, places = _encode(samples[:, feature], feature, known)
            if len(extended) > len(known) and not self.class_counts_.any():
                raise SettingError(f"table {feature} has no value {extended[len(known)]!r}")
            logs = np.zeros((len(table), len(extended)))
            logs[:, : len(known)] = np.log(table)
            scores += logs.take(places, axis=1)
        return scores

    def _restore(self) -> None:
        shapes = [(len(self.classes_), len(values)) for values in self.values_]
        if [tally.shape for tally in self.tallies_] != shapes or len(shapes) != self.n_features_in_:
            raise ValueError("the tables do not match the features")


def _encode(
    column: NDArray[Any], feature: int, known: list[Value]
) -> tuple[list[Value], NDArray[np.intp]]:
    """`known` followed by the column's new values, and where each entry stands in that list."""
    if column.dtype.kind == "O":
        found = [_value(entry, feature) for entry in column]
        inverse = np.arange(len(column))
    else:
        column = np.ascontiguousarray(column)
        distinct = np.unique(column)
        found = [_value(entry, feature) for entry in distinct.tolist()]
        inverse = np.searchsorted(distinct, column)
    places = {value: place for place, value in enumerate(known)}
    codes = np.array([places.setdefault(value, len(places)) for value in found])
    kinds = {type(value) for value in known}
    for value in list(places)[len(known) :] if known else ():
        if type(value) not in kinds:
            raise SettingError(
                f"column {feature} of X has {value!r}, where {known[0]!r} was learnt"
            )
    return list(places), codes[inverse]


def _value(entry: Any, feature: int) -> Value:
    if isinstance(entry, str):
        return str(entry)
    number: Any = entry
    if isinstance(entry, numbers.Real | np.bool_) and float(number).is_integer():
        return int(number)
    raise SettingError(
        f"column {feature} of X has {entry}, but discrete values are text or whole numbers: fill "
        "in NaN and infinity, and put measurements into bins or use GaussianClassifier"
    )
