import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from keeneye.errors import LabelError, SettingError
from keeneye.estimators import check_labels, check_number, check_samples, check_seed, class_indices


@pytest.mark.parametrize(
    ("samples", "dtype", "cause"),
    [
        ([[1, 2], [3, np.nan]], np.float64, "NaN in row 1, column 1"),
        ([[1, None]], np.float64, "NaN in row 0, column 1"),
        (np.array([[-np.inf]], np.float32), np.float64, "-inf in row 0"),
        (np.array([[1e200]]), np.float64, "1e.200 in row 0, column 0: scale it down"),
        (np.array([[1e60]]), np.float32, "scale it down"),
        (np.ma.masked_equal([[1, -999]], -999), np.float64, "masked"),
        ([["1", "2"], ["3", "4,5"]], np.float64, "'4,5' in row 1, column 1"),
        (pd.DataFrame({"size": [1, 2], "lot": ["7", "n/a"]}), np.float64, "row 1, column 'lot'"),
        (pd.DataFrame({"size": [1], "day": pd.Timestamp(0)}), np.float64, "row 0, column 'day'"),
    ],
)
def test_unusable_samples(samples, dtype, cause):
    with pytest.raises(SettingError, match=cause):
        check_samples(BaseEstimator(), samples, reset=True, dtype=dtype)


@pytest.mark.parametrize("labels", [["a", np.nan], ["a", None], ["a", 1], [1, np.nan], [1, None]])
def test_a_missing_label_is_no_class(labels):
    with pytest.raises(LabelError, match="row 1"):
        check_labels(labels, 2)


def test_a_masked_label_is_no_class():
    with pytest.raises(LabelError, match="masked"):
        check_labels(np.ma.masked_equal([1, -999], -999), 2)


def test_labels_may_be_strings_of_any_length():
    assert check_labels(np.array(["a", "bc"], "T"), 2).tolist() == ["a", "bc"]


def test_every_kind_of_seed_repeats():
    for seed in (int, np.random.RandomState, np.random.default_rng):
        first, again, other = (check_seed(seed(number)).rand() for number in (1, 1, 2))
        assert first == again != other


@pytest.mark.parametrize("label", [3, "1"])
def test_unknown_labels(label):
    with pytest.raises(LabelError, match=f"label {label!r} is not one of the classes"):
        class_indices(np.array([1, 2]), np.array([label]))


@pytest.mark.parametrize("value", [0, 1.5, True, "2", None, np.nan])
def test_unusable_settings(value):
    with pytest.raises(SettingError, match="count must be a whole number of at least 1"):
        check_number("count", value, 1, whole=True)
