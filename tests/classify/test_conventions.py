import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keeneye import KeeneyeError, classify

MODELS = [
    classify.MinimumDistanceClassifier(3),
    classify.NearestMeanClassifier(),
    classify.VectorQuantizationClassifier(2, epochs=2),
    classify.GaussianClassifier(),
    classify.GaussianClassifier("shared"),
    classify.DiscreteBayesClassifier(),
    classify.MinimumLossClassifier(classify.GaussianClassifier()),
]
X, Y = load_iris(return_X_y=True)
X = np.round(X * 10)


@parametrize_with_checks(MODELS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline():
    model = classify.MinimumLossClassifier(classify.GaussianClassifier())
    grid = {"minimumlossclassifier__estimator__shrinkage": [0, 1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=3).fit(X, Y)
    assert list(search.best_params_.values()) == [0]
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_awkward_but_usable_samples(model):
    expected = clone(model).fit(X, Y).predict(X)
    for changed in (np.c_[X, np.full(150, 7.0)], X + 2.0**40, X * 2.0**200):
        assert (clone(model).fit(changed, Y).predict(changed) == expected).mean() > 0.99


@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
def test_a_class_of_one_sample_is_learnt_or_outweighed_by_priors(model):
    fitted = clone(model).fit(X[:101], Y[:101])
    assert fitted.score(X[:100], Y[:100]) > 0.95
    if not isinstance(model, classify.DiscreteBayesClassifier):
        assert fitted.predict(X[100:101]) == 2


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_failed_fit_names_the_cause_and_keeps_the_model(model):
    fitted = clone(model).fit(X, Y)
    expected, holed = fitted.predict(X), X[:, :3].copy()
    holed[5, 2] = np.nan
    with pytest.raises(KeeneyeError, match=r"NaN in row 5, column 2|column 2 of X has nan"):
        fitted.fit(holed, Y)
    assert (fitted.predict(X) == expected).all()
