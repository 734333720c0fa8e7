import copy
from pathlib import Path

import numpy as np
import pytest
from networks import XOR, chevrons, circle, circle_network, thirteen_points
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from keeneye.errors import LabelError, ModelError, SettingError
from keeneye.neural import BackpropClassifier, BackpropRegressor, DivergenceError, sweep_sizes

SAVED = Path(__file__).parents[1] / "saved"
X, Y = load_iris(return_X_y=True)
TEXTBOOK = {
    "activation": "sigmoid",
    "loss": "squared_error",
    "output_coding": "binary",
    "solver": "sgd",
    "learning_rate": "constant",
    "learning_rate_init": 2,
    "tol": 0.005,
}


def classifier(*sizes, **settings):
    return BackpropClassifier(*sizes, **{"random_state": 0, "max_iter": 60} | settings)


def regressor(*sizes, **settings):
    return BackpropRegressor(*sizes, **{"random_state": 0, "max_iter": 100} | settings)


@pytest.fixture(scope="module")
def digits():
    pixels, labels = load_digits(return_X_y=True)
    return pixels[::2], labels[::2], pixels[1::2], labels[1::2]


@parametrize_with_checks([classifier(20, max_iter=25), regressor(20, max_iter=25)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_5_4_2_3_network_has_43_weights():
    samples = np.random.default_rng(0).random((6, 5)), [0, 1, 2] * 2
    assert classifier((4, 2), max_iter=1).fit(*samples).n_weights_ == 43
    assert classifier((4, 2), max_iter=1, bias=False).fit(*samples).n_weights_ == 34


@pytest.mark.parametrize("settings", [{}, TEXTBOOK], ids=["defaults", "textbook"])
def test_xor_needs_hidden_units(settings):
    assert classifier(8, max_iter=600, **settings).fit(*XOR).score(*XOR) == 1
    assert classifier((), max_iter=600, **settings).fit(*XOR).score(*XOR) < 1


def test_a_circle_is_learnt_roughly_from_13_points_and_closely_from_many():
    rough, close = circle_network().fit(*thirteen_points()), circle_network().fit(*circle(1000))
    assert rough.n_weights_ == 2 * 8 + 8 + 8 + 1
    assert rough.score(*thirteen_points()) == 1
    assert 0.85 < rough.score(*circle(3000, 1)) < 0.97 < close.score(*circle(3000, 1))


def test_chevrons_are_told_apart():
    assert classifier(6).fit(*chevrons(100)).score(*chevrons(100, 1)) > 0.97


@pytest.mark.parametrize(
    "settings",
    [
        {"batch_size": "full", "solver": "sgd", "learning_rate": "adaptive"},
        {"batch_size": 1, "solver": "sgd", "max_iter": 10},
        {"batch_size": 1, "max_iter": 20},
        {"batch_size": 32, "learning_rate": "constant"},
        {"init": "he", "hidden_layer_sizes": (9, 9), "activation": ("relu", "tanh")},
        {"init": (0, 0.5), "hidden_layer_sizes": 5},
        {"output_coding": "binary"},
        {"output_activation": "sigmoid"},
        {"loss": "squared_error"},
        {"scale": False},
        {"bias": False},
    ],
    ids=str,
)
def test_each_way_of_training_learns(settings):
    model = classifier(**settings).fit(X, Y)
    assert model.score(X, Y) > 0.93
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.bias or not any(each.any() for each in model.intercepts_)


def test_binary_coding_writes_the_class_index(digits):
    model = classifier(output_coding="binary").fit(*digits[:2])
    bits = model.outputs(digits[0]).round()
    assert np.mean(bits @ [8, 4, 2, 1] == digits[1]) > 0.97


def test_a_uniform_start_and_a_rate_for_each_layer():
    first, last = classifier(init=(0, 0.5), learning_rate_init=(0, 0.05)).fit(X, Y).weights_
    assert 0 <= first.min() < 0.01 < 0.49 < first.max() <= 0.5
    assert last.min() < 0


def test_a_self_adjusting_rate_recovers_from_a_poor_start():
    def cost(rate):
        settings = {"solver": "sgd", "batch_size": "full", "learning_rate_init": 1e-4}
        return classifier(learning_rate=rate, max_iter=150, **settings).fit(X, Y).cost(X, Y)

    assert cost("adaptive") < cost("constant") / 4


def test_restarts_keep_the_best_and_count_those_that_converged():
    model = classifier(2, n_init=6, max_iter=300, **TEXTBOOK).fit(*XOR)
    assert 0 < model.n_converged_ == np.sum(model.restart_errors_ < 0.005) < 6
    assert model.loss_curve_[-1] == model.restart_errors_.min()
    assert (model.stopped_by_, model.score(*XOR)) == ("tol", 1)


def test_jostling_leaves_a_plateau():
    settings = TEXTBOOK | {"init": (0, 1e-6), "max_iter": 400}
    assert classifier(4, **settings).fit(*XOR).stopped_by_ == "max_iter"
    model = classifier(4, jostle=0.5, **settings).fit(*XOR)
    assert model.jostled_
    assert model.score(*XOR) == 1


def test_early_stopping_restores_the_best_weights():
    noisy, seen = np.where(np.arange(150) % 3, Y, (Y + 1) % 3), []
    model = classifier(early_stopping=True, alpha=0, max_iter=300)
    model.fit(X, noisy, callback=lambda now: seen.append(now.predict_proba(X)))
    assert model.stopped_by_ == "early_stopping"
    assert model.best_epoch_ == np.argmin(model.validation_loss_curve_) + 1 == len(seen) - 10
    assert_array_equal(model.predict_proba(X), seen[model.best_epoch_ - 1])


def test_pruned_weights_stay_at_zero(digits):
    model = classifier(max_iter=30).fit(*digits[:2])
    score = model.score(*digits[2:])
    model.prune(*digits[:2], 0.9).partial_fit(*digits[:2])
    assert sum(map(np.count_nonzero, model.coefs_)) == (6400 + 1000) // 10 == model.n_weights_ - 110
    assert model.score(*digits[2:]) > score - 0.03


def test_pruning_a_narrow_network_leaves_it_connected():
    model = classifier().fit(X, Y)
    with pytest.raises(SettingError, match="whole layer"):
        model.prune(X, Y, 0.999)
    assert model.prune(X, Y, 0.9).score(X, Y) > 0.95


def test_outliers_are_reported_and_dropped():
    wrong = Y.copy()
    wrong[[3, 60, 120]] = 2, 0, 0
    model = classifier(drop_outliers=True).fit(X, wrong)
    assert {3, 60, 120} == set(np.argsort(model.sample_errors_)[-3:]) <= set(model.outliers_)
    assert len(model.outliers_) <= 5
    without = classifier().fit(*(np.delete(each, model.outliers_, 0) for each in (X, wrong)))
    assert_array_equal(model.predict_proba(X), without.predict_proba(X))


def test_adapting_learns_the_new_and_keeps_the_old(digits):
    pixels, labels, tests, truth = digits
    old = (labels != 3) | (np.cumsum(labels == 3) == 1)
    model = classifier(max_iter=30).fit(pixels[old], labels[old])
    assert model.score(tests[truth == 3], truth[truth == 3]) < 0.5
    model.adapt(pixels[~old][:30], labels[~old][:30])
    assert model.score(tests[truth == 3], truth[truth == 3]) > 0.8
    assert model.score(tests[truth != 3], truth[truth != 3]) > 0.93


def test_a_stream_of_single_unscaled_samples_is_learnt():
    wide, numbers = X * [1e4, 1, 1e-4, 1] + 1e5, 1e6 + 1e3 * X[:, 2]
    labeller, estimator = classifier(), regressor()
    for row in np.random.default_rng(0).integers(150, size=400):
        labeller.partial_fit(wide[[row]], Y[[row]], classes=[0, 1, 2])
        estimator.partial_fit(wide[[row]], numbers[[row]])
    assert labeller.score(wide, Y) > 0.85
    assert estimator.score(wide, numbers) > 0.95


@pytest.mark.parametrize("bias", [True, False])
def test_widening_the_scaling_changes_no_answer(bias):
    model = regressor(bias=bias).fit(X[:, :3], X[:, 3])
    before = model.predict(X[:, :3])
    model.set_params(learning_rate_init=0).partial_fit(X[:, :3] + 1, X[:, 3] * 2)
    assert_allclose(model.predict(X[:, :3]), before, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_units_offsets_and_constant_features_change_nothing(seed):
    random = np.random.default_rng(seed)
    units = 10 ** random.uniform(-30, 30, 4)
    plain, odd = np.c_[X, np.zeros(150)], np.c_[(X + 1e6) * units, np.full(150, 0.1)]
    model = classifier(max_iter=10).fit(odd, Y)
    expected = classifier(max_iter=10).fit(plain, Y).predict_proba(plain)
    odd[:, -1] = 1e9
    assert_allclose(model.predict_proba(odd), expected, atol=1e-3)


@pytest.mark.parametrize("wild", [999, -1e9, 1e100])
def test_a_wild_value_does_not_flatten_its_feature(wild):
    petals, spoilt = X[:, 2:], X[:, 2:].copy()
    spoilt[7] = wild
    assert classifier().fit(spoilt, Y).score(petals, Y) > 0.93
    assert classifier().fit(petals, Y).partial_fit(spoilt[7:8], Y[7:8]).score(petals, Y) > 0.93


@pytest.mark.parametrize("batch", [1, "auto"])
def test_plain_descent_is_stable_on_many_features_that_move_together(batch):
    random = np.random.default_rng(0)
    wide = random.normal(size=(100, 1)) + random.normal(0, 0.1, (100, 500))
    model = regressor(20, solver="sgd", batch_size=batch).fit(wide, wide[:, 0])
    assert model.score(wide, wide[:, 0]) > 0.95


@pytest.mark.parametrize("coding", ["binary", "one_hot"])
def test_saturation_is_divergence(coding):
    with pytest.raises(DivergenceError, match="no better than a constant"):
        classifier(**TEXTBOOK | {"learning_rate_init": 1000, "output_coding": coding}).fit(X, Y)


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("features", [X + 1000, X * 1e-6], ids=["offset", "tiny"])
def test_learning_nothing_from_unscaled_features_is_an_error(features, activation):
    with pytest.raises(DivergenceError, match="scale=True"):
        classifier(scale=False, solver="sgd", activation=activation).fit(features, Y)


def test_the_plain_weights_apply_to_raw_samples():
    raw = X * 255 + 40
    model = classifier().fit(raw, Y)
    (first, last), (first_bias, last_bias) = model.coefs_, model.intercepts_
    expected = softmax(np.maximum(raw @ first + first_bias, 0) @ last + last_bias, axis=1)
    assert_allclose(model.predict_proba(raw), expected, atol=1e-12)


def test_no_hidden_layer_is_least_squares():
    targets = X[:, 2:] * [1e5, 1e-5] + 7
    model = regressor((), alpha=0, batch_size="full", max_iter=400).fit(X[:, :2], targets)
    assert_allclose(model.coefs_[0].T, LinearRegression().fit(X[:, :2], targets).coef_, rtol=1e-3)


def test_defaults_neither_memorise_noise_nor_blur_detail():
    table, progress = load_diabetes(return_X_y=True)
    model = regressor(max_iter="auto")
    assert model.fit(table[::2], progress[::2]).score(table[1::2], progress[1::2]) > 0.35
    line = np.linspace(0, 10, 25)[:, None]
    assert model.fit(line, np.sin(line)).score(line, np.sin(line)) > 0.95
    bits = np.arange(32)[:, None] >> np.arange(5) & 1
    parity = bits, bits.sum(axis=1) % 2
    assert classifier(max_iter="auto").fit(*parity).score(*parity) == 1


@pytest.mark.parametrize("settings", [{}, {"early_stopping": True}, {"drop_outliers": True}])
def test_a_class_of_one_sample_is_kept(settings):
    model = classifier(max_iter="auto", **settings).fit(X[:51], Y[:51])
    assert model.score(X[:51], Y[:51]) == 1


def test_one_class_one_value_and_no_information():
    assert set(classifier().fit(X, ["a"] * 150).predict(X)) == {"a"}
    assert_allclose(regressor().fit(X, np.full(150, 7.5)).predict(X + 9), 7.5)
    blind = classifier(max_iter=200).fit(np.ones((8, 2)), [0, 0, 1, 1, 1, 1, 1, 1])
    assert_allclose(blind.predict_proba([[5, 5]]), [[0.25, 0.75]], atol=0.02)


def test_augmentation_gets_raw_copies():
    def mirrored(samples, random):
        samples *= random.choice([-1, 1], (len(samples), 1))
        return samples

    line = np.linspace(0, 2, 40)[:, None]
    model = regressor(max_iter=300).fit(line, line[:, 0], augment=mirrored)
    assert line.min() == 0
    assert model.score(-line, line[:, 0]) > 0.98


@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "sgd", "learning_rate_init": 1e3},
        {"solver": "sgd", "learning_rate_init": 1e3, "batch_size": 1},
        {"solver": "sgd", "learning_rate_init": 1e3, "activation": "sigmoid"},
        {"learning_rate_init": 1e9},
        {"solver": "sgd", "scale": False},
    ],
    ids=str,
)
def test_divergence_is_named_and_leaves_the_earlier_fit(settings):
    model = regressor().fit(X * 1e3, Y)
    before = model.predict(X * 1e3)
    with pytest.raises(DivergenceError, match=r"diverged by epoch \d+.*learning_rate_init"):
        model.set_params(**settings).fit(X * 1e3, Y)
    assert_array_equal(model.predict(X * 1e3), before)


@pytest.mark.parametrize(
    "setting",
    [
        {"hidden_layer_sizes": (5, 0)},
        {"hidden_layer_sizes": 2.5},
        {"hidden_layer_sizes": 10**9},
        {"activation": "logistic"},
        {"activation": ["relu", "relu"]},
        {"learning_rate": 0.1},
        {"learning_rate_init": [0.1]},
        {"learning_rate_init": np.nan},
        {"batch_size": "online"},
        {"max_iter": 0},
        {"momentum": 1},
        {"init": (1, 0)},
        {"init": 0.5},
        {"bias": "no"},
        {"random_state": "seed"},
        {"output_activation": "softmax", "loss": "squared_error"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        classifier(**setting).fit(X, Y)


def test_bad_samples_are_named():
    model = classifier(max_iter=1)
    with pytest.raises(NotFittedError):
        model.adapt(X, Y)
    with pytest.raises(SettingError, match="NaN in row 1, column 0"):
        model.fit([[0], [np.nan]], [0, 1])
    with pytest.raises(SettingError, match="sample_weight"):
        model.fit(X, Y, -np.ones(150))
    with pytest.raises(LabelError, match="label 7 is not one of"):
        model.fit(X, Y).adapt(X[:1], [7])
    with pytest.raises(SettingError, match="hidden_layer_sizes has changed"):
        model.set_params(hidden_layer_sizes=5).partial_fit(X, Y)
    with pytest.raises(SettingError, match="shapes"):
        model.set_weights([np.ones((4, 5)), np.ones((4, 2))], [np.ones(5), np.ones(2)], [0, 1])
    with pytest.raises(LabelError, match="from 0 to 1 for sigmoid"):
        regressor(output_activation="sigmoid").fit(X, Y)
    with pytest.raises(LabelError, match="NaN or infinity in row 1"):
        regressor().fit(X[:2], [0, np.nan])
    with pytest.raises(LabelError, match="masked"):
        regressor().fit(X[:2], np.ma.masked_equal([1, -999], -999))
    with pytest.raises(LabelError, match="use BackpropRegressor"):
        classifier().fit(np.zeros((100_000, 1)), np.arange(100_000))


def test_the_sweep_warns_of_too_few_equations():
    none, many = sweep_sizes(classifier(), *circle(150), [0, 60], seeds=2)
    assert (none.weights, many.weights, many.equations, many.fits) == (6, 302, 200, 6)
    assert none.score < 0.85 < many.score
    assert "poorly" in str(many)
    assert not none.underdetermined


@pytest.mark.parametrize("make", [classifier, regressor])
def test_a_saved_model_goes_on_as_if_never_saved(make, tmp_path):
    model = make((5, 4), max_iter=5).fit(X, Y).prune(X, Y, 0.3).partial_fit(X, Y)
    model.save(tmp_path / "model.npz")
    loaded = type(model).load(tmp_path / "model.npz")
    assert_array_equal(loaded.partial_fit(X, Y).outputs(X), model.partial_fit(X, Y).outputs(X))
    for name in "weights_", "kept_", "moments_":
        damaged = copy.deepcopy(model)
        getattr(damaged, name)[1] = getattr(damaged, name)[1][..., 1:]
        damaged.save(tmp_path / "damaged.npz")
        with pytest.raises(ModelError, match=r"damaged\.npz.*do not fit"):
            type(model).load(tmp_path / "damaged.npz")


def test_the_first_saved_format_opens():
    labeller = BackpropClassifier.load(SAVED / "backprop-classifier-1.npz")
    estimator = BackpropRegressor.load(SAVED / "backprop-regressor-1.npz")
    assert labeller.predict(XOR[0] * 10).tolist() == ["even", "odd", "odd", "even"]
    assert_allclose(estimator.predict(XOR[0] * 10), 100 + 50 * XOR[1], atol=1)
