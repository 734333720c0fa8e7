"""Run this file as a program to add what is missing from tests/saved/models."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from keeneye import classify, neural
from keeneye.archive import save_archive
from keeneye.errors import ModelError
from keeneye.estimators import Saveable, load, pack, unpack

SAVED = Path(__file__).parents[1] / "saved" / "models"
X = np.array(
    [[0, 1, 9], [1, 0, 8], [2, 1, 5], [8, 9, 0], [9, 7, 2], [7, 8, 1], [0, 9, 9], [1, 8, 7]]
)
Y = np.array(["a", "a", "a", "é", "é", "é", "c", "c"])
QUERIES = np.vstack([X, X[:, ::-1]])
MODELS = {
    "art1": neural.ART1(threshold=4),
    "discrete-bayes": classify.DiscreteBayesClassifier(priors={"a": 0.5, "c": 0.25, "é": 0.25}),
    "fuzzy-art": neural.FuzzyART(bounds=(0, np.full(3, 9))),
    "gaussian": classify.GaussianClassifier(),
    "hopfield-memory": neural.HopfieldMemory("hebbian", threshold=4),
    "kohonen-map": neural.KohonenMap((2, 3), random_state=np.random.RandomState(0)),
    "minimum-distance": classify.MinimumDistanceClassifier(3, norm=np.inf),
    "minimum-loss": classify.MinimumLossClassifier(
        classify.GaussianClassifier("shared"), {"a": {"c": 9}}
    ),
    "nearest-mean": classify.NearestMeanClassifier(),
    "vector-quantization": classify.VectorQuantizationClassifier(2),
}


def fitted(name):
    return clone(MODELS[name]).fit(X, Y)


def answers(model):
    methods = [name for name in ("predict", "predict_proba", "transform") if hasattr(model, name)]
    return {name: getattr(model, name)(QUERIES).tolist() for name in methods}


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_answers_and_goes_on_learning_alike(name, tmp_path):
    model = fitted(name)
    model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    assert answers(loaded) == answers(model)
    if hasattr(model, "partial_fit"):
        more = X[:2] + 1, Y[:2]
        assert answers(loaded.partial_fit(*more)) == answers(model.partial_fit(*more))


@pytest.mark.parametrize("name", MODELS)
def test_files_of_format_1_give_the_answers_they_gave(name):
    found = answers(load(SAVED / f"{name}-1.npz"))
    for method, expected in json.loads((SAVED / f"{name}-1.json").read_text()).items():
        assert np.ravel(found[method]).tolist() == pytest.approx(
            np.ravel(expected).tolist(), abs=1e-5
        )


def test_a_new_process_finds_the_class():
    program = "import sys, keeneye.estimators as e; print([e.load(p) for p in sys.argv[1:]])"
    paths = [SAVED / "kohonen-map-1.npz", SAVED / "gaussian-1.npz"]
    shown = subprocess.check_output([sys.executable, "-c", program, *paths], text=True)
    assert "KohonenMap(" in shown
    assert "GaussianClassifier(" in shown


def test_feature_names_and_labels_of_a_data_frame(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, columns=["x", "y", "z"])
    clone(MODELS["minimum-loss"]).fit(frame, pandas.Series(Y)).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.predict(frame).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["z", "y", "x"]])


def test_labelled_tables_count_by_label_before_and_after_saving(tmp_path):
    pandas = pytest.importorskip("pandas")
    loss = pandas.DataFrame([[0, 4], [1, 0]], index=[1, 0], columns=[1, 0])
    inner = classify.GaussianClassifier(priors=pandas.Series({1: 0.75, 0: 0.25}))
    classify.MinimumLossClassifier(inner, loss).fit(X, Y == "a").save(tmp_path / "model")
    refitted = load(tmp_path / "model").fit(X, Y == "a")
    assert refitted.loss_.tolist() == [[0, 1], [4, 0]]
    assert refitted.estimator_.priors_.tolist() == [0.25, 0.75]


def test_two_models_share_an_archive():
    models = {name: fitted(name) for name in ("nearest-mean", "minimum-distance")}
    packed = {name: pack(model, name) for name, model in models.items()}
    arrays = {key: array for _, own in packed.values() for key, array in own.items()}
    for name, (facts, _) in packed.items():
        assert answers(unpack(json.loads(json.dumps(facts)), arrays)) == answers(models[name])


def test_what_cannot_be_saved_leaves_no_file(tmp_path):
    class Mine(classify.GaussianClassifier, saved_as="gaussian"):
        pass

    for model, cause in [
        (classify.GaussianClassifier(), "not fitted"),
        (classify.MinimumLossClassifier(LogisticRegression()).fit(X, Y), "LogisticRegression"),
        (Mine().fit(X, Y), "cannot save the Mine"),
    ]:
        with pytest.raises(ModelError, match=cause):
            model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda facts, _: facts.update(model="os.system"), "unknown kind 'os.system'"),
        (lambda facts, _: facts["settings"].update(colour=1), "damaged"),
        (lambda facts, _: facts["fitted"].update(predict=1), "damaged"),
        (lambda facts, _: facts["fitted"].update(n_features_in_=99), "3 features, not 99"),
        (lambda _, arrays: arrays.pop("model.classes_"), "damaged"),
        (lambda _, arrays: arrays["model.prototypes_"].fill(np.nan), "not finite"),
        (lambda _, arrays: arrays["model.prototype_classes_"].fill(7), "do not match"),
    ],
)
def test_unsound_contents_are_refused(spoil, cause, tmp_path):
    facts, arrays = pack(fitted("nearest-mean"))
    spoil(facts, arrays)
    save_archive(tmp_path / "spoilt", "model", facts, arrays)
    with pytest.raises(ModelError, match=f"spoilt: .*{cause}"):
        load(tmp_path / "spoilt")


def test_other_files_are_refused():
    with pytest.raises(ModelError, match="no such file"):
        load(SAVED / "absent")
    with pytest.raises(ModelError, match="not a keeneye model"):
        load(__file__)
    with pytest.raises(ModelError, match="holds a GaussianClassifier, not a KohonenMap"):
        neural.KohonenMap.load(SAVED / "gaussian-1.npz")


def test_every_model_class_has_a_saved_file():
    public = [getattr(package, name) for package in (classify, neural) for name in package.__all__]
    classes = {each for each in public if isinstance(each, type) and issubclass(each, Saveable)}
    paths = [*SAVED.glob("*.npz"), *SAVED.parent.glob("backprop-*.npz")]
    assert classes == {type(load(path)) for path in paths}


if __name__ == "__main__":
    for name in MODELS:
        if not (SAVED / f"{name}-1.npz").exists():
            model = fitted(name)
            model.save(SAVED / f"{name}-1.npz")
            (SAVED / f"{name}-1.json").write_text(json.dumps(answers(model)) + "\n")
