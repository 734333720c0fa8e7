import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB

from keeneye import KeeneyeError
from keeneye.classify import DiscreteBayesClassifier, GaussianClassifier, MinimumLossClassifier

X, Y = (part[:130] for part in load_iris(return_X_y=True))
KINDS = pytest.mark.parametrize("covariance", ["class", "shared"])
KNOWN = GaussianClassifier.from_parameters([[1, 1], [2, 2]], np.eye(2), classes=[1, 2])
TABLE = {"seen": [1 / 5, 4 / 5], "unseen": [4 / 5, 1 / 5]}


def test_the_worked_posteriors():
    model = DiscreteBayesClassifier.from_tables([TABLE], [3 / 4, 1 / 4], [1, 2])
    np.testing.assert_allclose(model.predict_proba([["seen"]]), [[3 / 7, 4 / 7]])


@pytest.mark.parametrize(("ratio", "decision"), [(3.999, 2), (4.001, 1)])
def test_the_decision_flips_at_a_prior_ratio_of_four(ratio, decision):
    priors = {1: ratio / (ratio + 1), 2: 1 / (ratio + 1)}
    model = DiscreteBayesClassifier.from_tables([TABLE], priors, [1, 2])
    assert model.predict([["seen"]]) == decision


@pytest.mark.parametrize(
    ("model", "total"),
    [
        (KNOWN, 3),
        (MinimumLossClassifier.from_fitted(KNOWN, [[0, 4], [1, 0]]), 1.6137),
        (MinimumLossClassifier.from_fitted(KNOWN, {1: {2: 4}}), 1.6137),
    ],
)
def test_the_worked_boundaries(model, total):
    x1 = np.linspace(-5, 5, 11)
    assert (model.predict(np.c_[x1, total - x1 - 1e-4]) == 1).all()
    assert (model.predict(np.c_[x1, total - x1 + 1e-4]) == 2).all()


@KINDS
def test_posteriors_agree_with_scipy(covariance):
    groups = [X[index == Y] for index in range(3)]
    means, spreads = [each.mean(0) for each in groups], [np.cov(each.T) for each in groups]
    if covariance == "shared":
        spreads = [np.average(spreads, 0, [49, 49, 29])] * 3
    priors = np.array([50, 50, 30]) / 130
    densities = map(multivariate_normal, means, spreads)
    joint = np.transpose([density.pdf(X) for density in densities]) * priors
    backwards = means[::-1], spreads[::-1], priors[::-1], [2, 1, 0]
    for model in GaussianClassifier(covariance).fit(X, Y), KNOWN.from_parameters(*backwards):
        np.testing.assert_allclose(model.predict_proba(X), joint / joint.sum(1, keepdims=True))


@KINDS
@pytest.mark.parametrize("rows", [np.s_[:], np.s_[::16]], ids=["regular", "singular"])
def test_online_learning_equals_a_batch_fit(covariance, rows):
    samples, labels = X[rows] + 1e4, Y[rows]
    batch, online = (
        GaussianClassifier(covariance).fit(samples, labels),
        GaussianClassifier(covariance),
    )
    for chunk in np.split(np.random.default_rng(0).permutation(len(labels)), [1, 2, 3, 4, 7]):
        online.partial_fit(samples[chunk], labels[chunk], [0, 1, 2])
        unseen = online.class_counts_ == 0
        assert not online.predict_proba(samples)[:, unseen].any()
    np.testing.assert_allclose(online.means_, batch.means_)
    np.testing.assert_allclose(online.covariances_, batch.covariances_, atol=1e-10)
    np.testing.assert_allclose(online.predict_proba(samples), batch.predict_proba(samples), 0, 1e-7)


def test_priors_follow_the_running_shares():
    model = GaussianClassifier(priors=[0.9, 0.1], prior_weight=10)
    np.testing.assert_allclose(model.partial_fit([[0]], [1], [0, 1]).priors_, [9 / 11, 2 / 11])
    np.testing.assert_allclose(model.partial_fit([[1]] * 9, [1] * 9).priors_, [9 / 20, 11 / 20])
    assert model.set_params(prior_weight=None).fit([[0], [1]], [0, 1]).priors_[0] == 0.9


@KINDS
def test_redundant_features_and_units_change_nothing(covariance):
    expected = GaussianClassifier(covariance).fit(X, Y).predict_proba(X)
    padded = np.c_[X, X[:, 0], X @ [1, 2, 3, 4], np.full(130, 0.1)] * np.logspace(-9, 9, 7)
    model = GaussianClassifier(covariance).fit(padded, Y)
    np.testing.assert_allclose(model.predict_proba(padded), expected, atol=1e-8)


@KINDS
def test_a_feature_that_is_constant_within_each_class_decides(covariance):
    telling = np.c_[np.random.default_rng(0).normal(size=(130, 2)), Y]
    assert GaussianClassifier(covariance).fit(telling, Y).score(telling, Y) == 1


@KINDS
@pytest.mark.parametrize("count", [10, 70, 200])
def test_few_samples_of_many_features(covariance, count):
    pixels, digits = load_digits(return_X_y=True)
    scaled = pixels * np.logspace(-5, 5, 64)
    plain, rescaled = (
        GaussianClassifier(covariance).fit(each[:count], digits[:count]).predict(each[1500:])
        for each in (pixels, scaled)
    )
    assert (plain == rescaled).all()
    assert np.mean(plain == digits[1500:]) > (0.5 if count == 10 else 0.7)


def test_tables_agree_with_scikit_learn_in_batch_and_online():
    bins = np.transpose([np.unique(column.round(), return_inverse=True)[1] for column in X.T])
    expected = CategoricalNB().fit(bins, Y).predict_proba(bins)
    np.testing.assert_allclose(DiscreteBayesClassifier().fit(bins, Y).predict_proba(bins), expected)
    mixed = [[f"size {first}", *rest] for first, *rest in bins.tolist()]
    online = DiscreteBayesClassifier().partial_fit(mixed[:9], Y[:9], [0, 1, 2])
    np.testing.assert_allclose(online.partial_fit(mixed[9:], Y[9:]).predict_proba(mixed), expected)
    np.testing.assert_allclose(online.predict_proba([["new", 77, 77, 77]])[0], online.priors_)


def test_minimum_loss_over_another_library_s_model():
    inner, loss = LogisticRegression(C=0.01), np.array([[0, 1, 1], [1, 0, 9], [1, 1, 0]])
    model = MinimumLossClassifier(inner, loss).fit(X, Y)
    posteriors = inner.fit(X, Y).predict_proba(X)
    expected = [min(range(3), key=lambda decided: loss[decided] @ row) for row in posteriors]
    assert model.predict(X).tolist() == expected != inner.predict(X).tolist()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (
            lambda: GaussianClassifier(shrinkage=0).fit(X[:101], Y[:101]),
            r"class 2 is singular \(1 ",
        ),
        (lambda: GaussianClassifier(priors=[0.5, 0.5]).fit(X, Y), "priors must be 3 probabilities"),
        (lambda: GaussianClassifier().partial_fit(X, Y, [0, 1]), "label 2 is not one"),
        (lambda: GaussianClassifier().fit(np.ones((2, 20_000)), [0, 1]), "fewer features"),
        (lambda: KNOWN.from_parameters([[0, 0]], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: GaussianClassifier().fit(X * 1e-170, Y), "scale it up"),
        (lambda: KNOWN.partial_fit([[0, 0]], [1]), "known parameters"),
        (lambda: MinimumLossClassifier.from_fitted(KNOWN, [[0, 1]]), "a row and a column"),
        (lambda: MinimumLossClassifier.from_fitted(KNOWN, {0: {1: 2}}), "loss names 0"),
        (lambda: DiscreteBayesClassifier().fit(X, Y), "into bins"),
        (lambda: DiscreteBayesClassifier().fit([[1]], [0]).predict([["1"]]), "where 1 was learnt"),
        (
            lambda: DiscreteBayesClassifier.from_tables([TABLE]).predict([["sean"]]),
            "no value 'sean'",
        ),
        (
            lambda: DiscreteBayesClassifier.from_tables([{1: [0, 0]}]).predict([[1]]),
            "zero in every",
        ),
    ],
)
def test_errors_name_the_cause(attempt, cause):
    with pytest.raises(KeeneyeError, match=cause):
        attempt()
