from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from make_parts import PARTS, STAR, mask, photo
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.covariance import empirical_covariance

from keeneye.archive import load_archive, save_archive
from keeneye.classify import GaussianClassifier
from keeneye.errors import LabelError, MediaError, ModelError, SettingError
from keeneye.neural import BackpropClassifier
from keeneye.recognition import Recognizer, Rules, learn, recognize
from keeneye.recognition.comparison import Study
from keeneye.recognition.methods import METHODS, View
from keeneye.recognition.metric import Metric
from keeneye.recognition.neighbours import Neighbours
from keeneye.recognition.samples import Examples, Samples, describe
from keeneye.shapes import find_blobs

SAVED = Path(__file__).parents[1] / "saved"
THREE = {name: PARTS[name] for name in ("bolt", "bracket", "nut")}


def gaussians(file, count, apart):
    """Unit Gaussians round (1, 1) and (1 + apart, 1 + apart)."""
    rng = np.random.default_rng(0)
    rows = [(*rng.normal(1 + apart * (i % 2), 1, 2), "ab"[i % 2]) for i in range(count)]
    file.write_text("x,y,label\n" + "".join(f"{x},{y},{label}\n" for x, y, label in rows))
    return file


@pytest.mark.parametrize(
    ("method", "fact"),
    [
        ("distance", "nearest_example"),
        ("bayes", "posteriors"),
        ("network", "posteriors"),
        ("grammar", "derivation"),
        ("graph", "mapping"),
    ],
)
def test_each_method_learns_from_one_example_and_survives_saving(tmp_path, method, fact):
    model = learn({name: [mask(part)] for name, part in THREE.items()}, method=method)
    model.save(tmp_path / "m.npz")
    rng = np.random.default_rng(1)
    pictures = [photo([part], rng) for part in (*THREE.values(), STAR)]
    found = recognize(pictures, model, explain=True)
    assert [result.label for result in found] == [*THREE, "unknown"]
    assert all(result.confidence > 0.5 and result.reason[fact] for result in found[:3])
    assert found[3].reason["distance"] > found[3].reason["limit"]
    assert recognize(pictures, tmp_path / "m.npz", explain=True) == found


def test_mirror_images_are_told_apart_only_if_they_are_classes():
    flag = np.array([-6 - 9j, 8 - 7j, 1 - 3j, -3 - 3j, -3 + 9j, -6 + 9j]) / 11
    left, right, turned = mask([flag]), mask([flag.conj()]), mask([flag.conj()], 70, 100)
    for other, label in ((right, "other"), (mask(STAR), "left")):
        model = learn({"left": [left], "other": [other]}, method="distance")
        assert recognize(turned, model)[0].label == label


def test_rules_go_first_or_alone():
    examples = {name: [mask(part)] for name, part in THREE.items()}
    model = learn(examples, method="distance", rules=Rules("IF holes == 2 THEN drilled"))
    parts = [mask(PARTS["bracket"]), mask(PARTS["nut"])]
    assert [result.label for result in recognize(parts, model)] == ["drilled", "nut"]
    alone = replace(model, method="rules")
    assert [result.label for result in recognize(parts, alone)] == ["drilled", "unknown"]
    with pytest.raises(LabelError, match="line 1: the class 'Nut' is spelled 'nut'"):
        learn(examples, rules=Rules("IF holes == 1 THEN Nut"))


def test_costs_move_the_boundary_to_its_worked_value(tmp_path):
    table = gaussians(tmp_path / "t.csv", 4000, apart=1)
    half = np.linspace(0, 3, 301)
    for loss, boundary in ((None, 3), ({("a", "b"): 4}, 3 - np.log(4))):
        found = recognize({"X": half, "Y": half}, learn(table, method="bayes", loss=loss))
        first = [result.label for result in found].index("b")
        assert 2 * half[first] == pytest.approx(boundary, abs=0.15)


def test_scores_and_confidence_are_near_the_bayes_rate(tmp_path):
    model = learn(gaussians(tmp_path / "t.csv", 600, apart=1))
    assert [score.method for score in model.comparison] == ["distance", "bayes", "network"]
    best = max(model.comparison, key=lambda score: score.accuracy)
    assert (best.method, best.accuracy) == (model.method, pytest.approx(0.76, abs=0.05))
    x, y = np.random.default_rng(1).normal(1, 1, (2, 1000))
    found = recognize({"x": x, "y": y}, model)
    assert np.mean([result.confidence for result in found]) == pytest.approx(0.76, abs=0.05)
    assert np.mean([result.label == "unknown" for result in found]) < 0.01
    assert recognize({"x": 30, "y": -30}, model)[0].label == "unknown"
    with pytest.raises(SettingError, match="row 2 has no number for y"):
        recognize({"x": [1, 2], "y": [1, None]}, model)
    with pytest.raises(SettingError, match="columns named x, y"):
        recognize(np.ones((3, 2)), model)


@pytest.mark.parametrize("wild", ["99999,1,a", "99999,1,b"])
def test_one_wild_value_spoils_neither_its_column_nor_the_limit(tmp_path, wild):
    table = gaussians(tmp_path / "t.csv", 80, apart=8)
    table.write_text(f"{table.read_text()}{wild}\n")
    found = recognize({"x": [1, 9, 60], "y": [1, 9, 1]}, learn(table, method="distance"))
    assert [result.label for result in found] == ["a", "b", "unknown"]


@pytest.mark.parametrize("width", [5, 80])
def test_the_metric_is_a_shrunk_mahalanobis_distance(width):
    rng, classes = np.random.default_rng(0), np.arange(42) % 2
    points = rng.normal(size=(42, width)) @ rng.normal(size=(width, width)) + 5 * classes[:, None]
    within = sum(empirical_covariance(points[classes == c]) for c in (0, 1)) * 21 / 40
    shrunk = within + np.eye(width) * within.trace() / width * min(3, 0.2 + 2 * width / 40)
    placed = Metric.learn(points, classes, standardise=False).place(points)
    step = points[0] - points[1]
    assert np.sum((placed[0] - placed[1]) ** 2) == pytest.approx(
        step @ np.linalg.solve(shrunk, step)
    )


@pytest.fixture(scope="module")
def objects():
    return [describe(find_blobs(mask(part))[0], ()) for part in THREE.values()]


def test_no_fold_learns_from_what_it_is_tested_on(objects):
    classes = np.array([0, 1, 1, 2, 2, 2])
    study = Study(
        Examples(Samples.of_objects([objects[c] for c in classes]), [], []), classes, None
    )
    assert sorted(study.scored_rows) == [1, 2, 3, 4, 5]
    for fold in study._folds:
        assert set(fold.held_out.rows).isdisjoint(study.sources[fold.training.rows])
        assert set(study.classes[fold.training.rows]) == {0, 1, 2}


def test_on_a_large_set_a_slow_method_stops_unless_it_is_ahead(objects):
    classes = np.arange(210) % 3
    study = Study(
        Examples(Samples.of_objects([objects[c] for c in classes]), [], []), classes, None
    )
    perfect = study.trial("distance", None)
    assert len(study.trial("grammar", perfect).rows) < 100
    hopeless = perfect._replace(decisions=perfect.decisions * 0 - 1)
    assert len(study.trial("grammar", hopeless).rows) == 210


def test_models_of_version_1_still_open_and_shapes_are_still_described_alike():
    found = recognize(
        [mask(PARTS["bolt"]), mask(PARTS["bracket"])], SAVED / "recognizer-1.npz", explain=True
    )
    assert [result.label for result in found] == ["bolt", "bracket"]
    assert max(result.reason["distance"] for result in found) < 0.5
    assert found[1].reason["string"] == found[1].reason["derived"]
    rows = {"x": [0, 1.9, 9], "y": [0, 1.9, 9]}
    found = recognize(rows, SAVED / "recognizer-1-table.npz")
    assert [result.label for result in found] == ["a", "b", "huge"]
    found = recognize(rows, SAVED / "recognizer-1-network.npz")
    assert [result.label for result in found] == ["a", "b", "unknown"]


@pytest.mark.parametrize(
    ("method", "count", "reference"),
    [
        ("bayes", 24, GaussianClassifier("shared")),
        ("bayes", 90, GaussianClassifier("class")),
        ("network", 90, BackpropClassifier(random_state=0)),
    ],
)
def test_plain_arrays_give_the_classifiers_posteriors(method, count, reference):
    classes = np.arange(count) % 5 % 3
    vectors = np.random.default_rng(0).normal(classes[:, None], 1 + classes[:, None], (count, 3))
    view = View.of(Samples(vectors, {}), np.arange(count), Metric.learn(vectors, classes, True))
    scores = METHODS[method].scores(METHODS[method].fit(view, classes), view)
    expected = reference.fit(view.leading, classes).predict_proba(view.leading)
    assert softmax(scores, axis=1) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("few", [0, 10**6])
def test_distances_to_classes_agree_with_scipy(few, monkeypatch):
    monkeypatch.setattr("keeneye.recognition.neighbours._FEW_PAIRS", few)
    points, classes = np.random.default_rng(0).normal(size=(30, 4)), np.arange(20) % 3
    found = Neighbours(points[:20], classes).class_distances(points)
    expected = [cdist(points, points[:20][classes == c]).min(axis=1) for c in range(3)]
    assert pytest.approx(np.array(expected), abs=1e-6) == found.T


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"descriptors": 2}, "newer keeneye"),
        ({"classes": ["a"]}, "damaged"),
        ({"method": "os"}, "damaged"),
        ({"examples": None}, "damaged"),
    ],
)
def test_unusable_models_are_refused(tmp_path, change, message):
    facts, arrays = load_archive(SAVED / "recognizer-1.npz", "recognizer")
    save_archive(tmp_path / "m.npz", "recognizer", facts | change, arrays)
    with pytest.raises(ModelError, match=rf"m\.npz: .*{message}"):
        Recognizer.load(tmp_path / "m.npz")


def test_the_library_raises_on_a_file_that_it_cannot_read(tmp_path):
    with pytest.raises(MediaError, match=r"gone\.png"):
        recognize(tmp_path / "gone.png", SAVED / "recognizer-1.npz")
