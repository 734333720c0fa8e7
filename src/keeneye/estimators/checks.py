"""Checks on samples, labels and settings.

They hold to scikit-learn's conventions, and hand it everything but plain arrays: on a small array
its own checks take longer than the whole prediction.
"""

import datetime
import functools
import math
import numbers
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from keeneye.errors import LabelError, SettingError

_LARGEST = {"float32": 1e18, "float64": 1e150}  # squares, and sums of them, must stay finite

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit: Method) -> Method:
    """Makes a `fit` that raises put the model's attributes back, so that none is half fitted."""

    @functools.wraps(fit)
    def guarded(model: Any, *arguments: Any, **options: Any) -> Any:
        before = dict(vars(model))
        try:
            return fit(model, *arguments, **options)
        except BaseException:
            model.__dict__ = before
            raise

    return cast("Method", guarded)


def check_samples(
    model: Any, X: ArrayLike, *, reset: bool = False, dtype: type[np.floating[Any]] = np.float64
) -> NDArray[Any]:
    """`X` as a finite, C-ordered array with a sample in each row; not a copy if it is one already.

    With `reset`, `model` notes the number and names of the features. Without it, `model` must have
    been fitted, and on the same features.
    """
    if not reset and not hasattr(model, "n_features_in_"):
        raise NotFittedError(f"this {type(model).__name__} is not fitted yet: call fit first")
    if np.ma.is_masked(X):
        raise SettingError("X has masked values: fill them in, or drop those samples")
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size
        and X.dtype.kind in "biuf"
        and not hasattr(model, "feature_names_in_")
        and (reset or X.shape[1] == model.n_features_in_)
    ):
        model.n_features_in_ = X.shape[1]
        given = X
    else:
        try:
            given = validate_data(
                model, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
            )
        except (TypeError, ValueError):
            _refuse_non_numbers(X)
            raise
    with np.errstate(over="ignore"):
        samples = np.ascontiguousarray(given, dtype)
    if given.dtype.kind == "f" and not math.isfinite(np.vdot(samples, samples)):
        _refuse_unusable(model, given, _LARGEST[samples.dtype.name])
    return samples


def _refuse_non_numbers(X: Any) -> None:
    """Name the cell of text or the date, which scikit-learn's errors do not."""
    cells = np.asarray(X, object)
    for (row, column), cell in np.ndenumerate(cells) if cells.ndim == 2 else ():
        if isinstance(cell, str | datetime.date | datetime.time | datetime.timedelta):
            try:
                float(str(cell))
            except ValueError:
                name = X.columns.tolist()[column] if hasattr(X, "columns") else column
                raise SettingError(
                    f"X contains {str(cell)!r} in row {row}, column {name!r}: turn that column "
                    "into numbers, or drop it"
                ) from None


def _refuse_unusable(model: Any, samples: NDArray[Any], largest: float) -> None:
    unusable = np.argwhere(~(np.abs(samples, dtype=np.float64) <= largest))
    if len(unusable):
        row, column = unusable[0]
        value = samples[row, column]
        found = "NaN" if np.isnan(value) else f"{value:g}"
        name = repr(model.feature_names_in_[column]) if hasattr(model, "feature_names_in_") else ""
        remedy = "scale it down" if np.isfinite(value) else "fill it in, or drop the sample"
        raise SettingError(f"X contains {found} in row {row}, column {name or column}: {remedy}")


def check_labels(y: ArrayLike | None, count: int) -> NDArray[Any]:
    """`y` as a flat array of `count` class labels."""
    if y is None:
        raise LabelError("a classifier requires y to be passed, but the target y is None")
    if np.ma.is_masked(y):
        raise LabelError("y has masked values: label every sample")
    if isinstance(y, np.ndarray) and y.dtype.kind == "T":  # scikit-learn knows no StringDType
        y = y.astype(object)
    labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
    if len(labels) != count:
        raise LabelError(f"inconsistent numbers of samples and labels: {count} and {len(labels)}")
    if labels.dtype.kind == "O" or (labels.dtype.kind == "U" and isinstance(y, list | tuple)):
        # NumPy would quietly turn a missing label among strings into the class "nan".
        given = np.asarray(y, object).ravel().tolist()
        texts = [isinstance(label, str) for label in given]
        if all(texts):
            return labels
        if any(texts):
            row = texts.index(False)
            raise LabelError(f"y holds text, but row {row} has {given[row]!r}: label every sample")
    if labels.dtype.kind == "O":
        labels = np.array([math.nan if label is None else label for label in labels])
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        row = int(np.isfinite(labels).argmin())
        raise LabelError(f"y contains NaN or infinity in row {row}: label every sample")
    if labels.dtype.kind not in "biuU":
        check_classification_targets(labels)
    return labels


def check_labelled(
    model: Any, X: ArrayLike, y: ArrayLike | None, *, dtype: type[np.floating[Any]] = np.float64
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Begin a fit: set `model.classes_`, and give the samples and the index of each one's class."""
    samples = check_samples(model, X, reset=True, dtype=dtype)
    labels = check_labels(y, len(samples))
    model.classes_ = np.unique(labels)
    return samples, np.searchsorted(model.classes_, labels)


def class_indices(classes: NDArray[Any], labels: NDArray[Any]) -> NDArray[np.intp]:
    """Where each label stands in the sorted `classes`."""
    known = np.isin(labels, classes) if _is_text(labels) == _is_text(classes) else np.False_
    if not known.all():
        unknown = labels.tolist()[known.argmin()]
        raise LabelError(f"the label {unknown!r} is not one of the classes {classes.tolist()}")
    return np.searchsorted(classes, labels)


def _is_text(labels: NDArray[Any]) -> bool:
    return isinstance(labels[0], str)


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = math.inf,
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse a setting outside `low` to `high`. With `above`, `low` itself is refused too."""
    kind = numbers.Integral if whole else numbers.Real
    usable = isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)
    if not (usable and low <= value <= high and not (above and value == low)):
        limits = f"above {low:g}" if above else f"of at least {low:g}"
        limits += f" and at most {high:g}" if high < math.inf else ""
        raise SettingError(f"{name} must be a {'whole ' * whole}number {limits}, not {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise SettingError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_seed(random_state: Any) -> np.random.RandomState:
    """As scikit-learn's `check_random_state`, but NumPy's newer generators will do too."""
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    if not isinstance(random_state, np.random.RandomState | None):
        check_number("random_state", random_state, 0, 2**32 - 1, whole=True)
    return cast("np.random.RandomState", check_random_state(random_state))


def by_label(setting: Any) -> Any:
    """A pandas series as a dict, and a data frame as a dict of rows: labels count, not order."""
    if not hasattr(setting, "to_dict"):
        return setting
    return setting.to_dict("index") if setting.ndim == 2 else setting.to_dict()
