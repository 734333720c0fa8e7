import itertools

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from keeneye.errors import SettingError
from keeneye.neural.art import ART1, FuzzyART
from keeneye.neural.hopfield import HopfieldMemory
from keeneye.neural.kohonen import KohonenMap

IRIS = load_iris().data


@parametrize_with_checks(
    [KohonenMap((3, 2)), ART1(threshold=0), FuzzyART(0.6), HopfieldMemory(threshold=0.5)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_kohonen_step_follows_the_definition():
    model = KohonenMap((3, 4), n_steps=5, final_radius=1.5).fit(IRIS)
    expected, places = model.prototypes_.copy(), np.indices((3, 4)).transpose(1, 2, 0)
    for sample in IRIS[::30]:
        winner = np.unravel_index(((expected - sample) ** 2).sum(2).argmin(), (3, 4))
        pull = 0.05 * np.exp(-((places - winner) ** 2).sum(2) / (2 * 1.5**2))
        expected += pull[..., None] * (sample - expected)
    np.testing.assert_allclose(model.partial_fit(IRIS[::30]).prototypes_, expected, atol=1e-5)


@pytest.mark.parametrize(("unit", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
def test_a_map_is_as_good_in_any_unit_and_at_any_offset(unit, offset):
    moved = IRIS * unit + offset
    expected = KohonenMap((3, 3)).fit(IRIS).quantization_error(IRIS)
    found = KohonenMap((3, 3)).fit(moved).quantization_error(moved)
    assert found / unit == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("steps", [1, 150, 4200, 10_001])
def test_a_map_takes_the_steps_asked_for(steps):
    assert KohonenMap((2, 2), n_steps=steps).fit(IRIS).n_steps_ == steps


def test_a_chain_orders_itself_along_a_line():
    line = np.linspace(0, 1, 200)[:, None]
    model = KohonenMap((1, 10)).fit(line)
    assert abs(np.sign(np.diff(model.prototypes_.ravel())).sum()) == 9
    assert model.topographic_error(line) == 0
    assert model.quantization_error(line) == pytest.approx(1 / 40, rel=0.15)
    assert (model.transform(line) == np.c_[np.zeros(200), model.predict(line)]).all()


def test_a_map_learnt_sample_by_sample_unfolds():
    square = np.random.default_rng(0).random((1000, 2))
    model = KohonenMap((4, 4), n_steps=1000)
    for rows in np.split(square, [1, 2, 3, 500]):
        model.partial_fit(rows)
    assert model.topographic_error(square) < 0.05
    assert model.quantization_error(square) < 0.11


def test_the_u_matrix_by_hand():
    model = KohonenMap((2, 3)).fit([[0.0], [1]])
    model.prototypes_ = np.array([[0.0, 1, 4], [2, 7, 4]])[..., None]
    np.testing.assert_allclose(model.u_matrix(), [[1.5, 10 / 3, 1.5], [3.5, 14 / 3, 1.5]])


def test_art1_by_hand():
    bits = [[1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 0, 1, 1], [0, 0, 0, 0, 0], [0, 0, 1, 1, 1]]
    model = ART1(0.6).fit(bits)
    assert model.labels_.tolist() == [0, 0, 1, 2, 1]
    assert model.templates_.tolist() == [[1, 1, 0, 0, 0], [0, 0, 0, 1, 1], [0, 0, 0, 0, 0]]
    assert model.predict([[1, 0, 1, 0, 1]]) == -1


@pytest.mark.parametrize(("kind", "samples"), [(ART1, IRIS.mean(0) < IRIS), (FuzzyART, IRIS)])
def test_higher_vigilance_gives_more_clusters(kind, samples):
    models = [kind(vigilance).fit(samples) for vigilance in (0.2, 0.7, 1)]
    assert models[0].n_clusters_ < models[1].n_clusters_ < models[2].n_clusters_
    assert models[2].n_clusters_ == len(np.unique(samples, axis=0))
    assert all((model.predict(samples) == model.labels_).all() for model in models)


def test_fuzzy_boxes_hold_their_samples_whatever_the_units():
    samples, truth = make_blobs(90, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    samples = np.c_[samples * (1e6, 1e-3), np.ones((90, 5))]
    model = FuzzyART().fit(samples)
    assert adjusted_rand_score(truth, model.labels_) == 1
    for cluster, box in enumerate(model.boxes_):
        members = samples[model.labels_ == cluster]
        np.testing.assert_allclose(box, [members.min(0), members.max(0)])
    assert model.predict(samples[:1] + 1e30) == -1
    online = FuzzyART(bounds=(0, 10))
    assert [online.partial_fit([[x]]).labels_[0] for x in (1, 3, 9, 4)] == [0, 0, 1, 2]


def test_hebbian_weights_by_hand():
    memory = HopfieldMemory("hebbian").fit([[1, 1, -1]]).partial_fit([[1, -1, 1]])
    np.testing.assert_allclose(3 * memory.weights_, [[0, 0, 0], [0, 0, -2], [0, -2, 0]], atol=1e-12)
    # The first unit has no input, so it keeps either state.
    assert memory.transform([[-1, 1, 1], [1, 1, 1]]).tolist() == [[-1, -1, 1], [1, -1, 1]]
    assert memory.predict([[-1, 1, 1], [1, 1, 1]]).tolist() == [-1, 1]


def test_energy_never_rises_and_recall_matches_a_plain_loop():
    random = np.random.default_rng(0)
    memory = HopfieldMemory("hebbian").fit(random.choice([-1, 1], (6, 20)))
    weights = np.round(20 * memory.weights_)
    for state in random.choice([-1, 1], (10, 20)):
        recall = memory.recall(state)
        for _, unit in itertools.product(range(10), range(20)):
            state[unit] = np.sign(weights[unit] @ state) or state[unit]
        assert (recall.states[-1] == state).all()
        assert (np.diff(recall.energies) < 0).all()
        assert recall.energies[-1] == pytest.approx(-state @ weights @ state / 40)


def test_a_synchronous_cycle_is_reported():
    memory = HopfieldMemory("hebbian", update="synchronous").fit([[1, -1]])
    recall = memory.recall([1, 1])
    assert (recall.cycled, recall.pattern, recall.states.tolist()) == (True, -1, [[1, 1], [-1, -1]])
    with pytest.warns(ConvergenceWarning, match="cycle"):
        memory.transform([[1, 1]])


def test_projection_keeps_similar_patterns_apart():
    random = np.random.default_rng(0)
    patterns = (random.random(200) < 0.5) ^ (random.random((8, 200)) < 0.2)
    assert not HopfieldMemory("hebbian").fit(patterns).stable_.any()
    memory = HopfieldMemory().fit(np.vstack([patterns, patterns[:1]]))
    assert (memory.transform(patterns ^ (random.random((8, 200)) < 0.1)) == patterns).all()


@pytest.mark.parametrize(
    ("model", "samples", "cause"),
    [
        (ART1(), [[0, 255]], "include 0, 255: give a threshold"),
        (HopfieldMemory(), [[-1, 0, 1]], "only -1 and 1"),
        (HopfieldMemory(), np.ones((1, 10_001)), "10,000 bits"),
        (FuzzyART(), [[1, 2]], "give bounds"),
        (FuzzyART(bounds=(1, 0)), [[1, 2]], "low below high"),
        (FuzzyART(75), IRIS, "vigilance"),
        (KohonenMap(10), IRIS, r"\(rows, columns\)"),
    ],
)
def test_errors_name_the_cause(model, samples, cause):
    with pytest.raises(SettingError, match=cause):
        model.partial_fit(samples)
