import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from classic_study import Study
from make_face_scenes import make
from PIL import Image

from keeneye import Detector, evaluate
from keeneye.detection.classic import Plan, train_classic
from keeneye.detection.classic.samples import Scene, face_squares, other_views
from keeneye.errors import LabelError, SettingError
from keeneye.labels import LabelledPicture, read_labels

QUICK = Plan(samples=600, epochs=8)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return make(tmp_path_factory.mktemp("scenes"))


def picture(xyxy, keypoints=None, ignored=None):
    count = len(xyxy)
    points = np.empty((count, 0, 2)) if keypoints is None else keypoints
    flags = np.array(ignored or [False] * count)
    return LabelledPicture(
        Path("a.png"), 200, 200, np.float32(xyxy), np.zeros(count, int), flags, np.float32(points)
    )


@pytest.mark.parametrize("window", [20, 30, 40])
def test_a_trained_detector_finds_new_faces(labels, window):
    every = read_labels(labels)
    finder = train_classic(
        replace(every, pictures=every.pictures[:36]), replace(QUICK, window=window)
    )
    scores = evaluate(replace(every, pictures=every.pictures[36:]), Detector(finder))
    assert finder.model.judge.hidden.shape == (20, window**2 + 1)
    assert scores.ap50 > 0.8 and scores.curve.precision_above(0.5) > 0.7


def test_a_seed_fixes_the_model_and_bias_can_be_off(labels):
    plan = replace(QUICK, hidden=10, bias=False, negatives="scenes")
    first, again, other = (
        train_classic(labels, replace(plan, seed=seed)).model.judge for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first.hidden, again.hidden)
    assert first.hidden.shape == (10, 401) and not np.allclose(first.hidden, other.hidden)
    assert not first.hidden[:, -1].any() and first.output[-1] == 0


def test_the_study_shows_what_negatives_are_worth(labels):
    changes = [{"negatives": kind} for kind in ("noise", "black", "scenes", "bootstrapped")]
    rows = list(Study(labels, QUICK).rows([*changes, {"hidden": 0}]))
    noise, black, scenes, bootstrapped, linear = (row[2] for row in rows)
    assert min(noise, black) > 2 * scenes and scenes > bootstrapped
    assert bootstrapped < linear < noise
    assert all(faces > others for _, faces, others, *_ in rows)


def test_a_lone_unit_learns_the_face_in_either_polarity(labels):
    _, polarities, votes = zip(*Study(labels, QUICK).lone_units(), strict=True)
    assert min(polarities) < -0.2 and max(polarities) > 0.2  # chance gives about 0.05
    np.testing.assert_array_equal(np.sign(polarities), np.sign(votes))


def test_negatives_keep_clear_of_faces():
    grey = Image.new("L", (200, 200))
    grey.paste(255, (60, 50, 140, 150))
    scene = Scene(grey, picture([(60, 50, 140, 150)], ignored=[True]))
    views = other_views([scene], 500, 20, np.random.default_rng(0))
    assert len(views) == 500
    assert 0 < views[:, 2:-2, 4:-4].mean(axis=(1, 2)).max() < 0.25 * 255


def test_landmarks_align_a_face_and_rule_out_others():
    frontal = [(30, 40), (70, 40), (50, 60), (35, 77), (65, 77)]
    profile = [(48, 40), (52, 40), *frontal[2:]]
    tilted = [(30, 25), (70, 55), *frontal[2:]]
    points = [frontal, profile, tilted, [(np.nan, np.nan)] * 5]
    squares = face_squares(picture([(0, 0, 80, 90)] * 4, points))
    # The box says (40, 45, 90), and the landmarks (50, 53.5, 100).
    np.testing.assert_allclose(squares, [(47, 50.95, 97)], rtol=1e-5)
    plain = picture([(0, 0, 80, 90), (0, 0, 9, 9), (0, 0, 50, 50)], ignored=[False, False, True])
    np.testing.assert_array_equal(face_squares(plain), [(40, 45, 90)])


@pytest.mark.parametrize(
    "setting",
    [{"hidden": -1}, {"window": 24}, {"negatives": "white"}, {"samples": 10**9}, {"epochs": 0}],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        Plan(**setting)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["0.png,face,9,9,49,49"], "needs 8 pictures and 10 upright faces"),
        (["0.png,face,9,9,49,49", "1.png,cat,9,9,49,49"], "has the classes"),
        (
            [f"{number}.png,face,0,0,120,120" for number in range(20)],
            "every face fills its picture",
        ),
    ],
)
def test_unfit_labels_are_refused(labels, rows, cause):
    path = labels.with_name("unfit.csv")
    path.write_text("\n".join(["filename,class,xmin,ymin,xmax,ymax", *rows]))
    with pytest.raises(LabelError, match=rf"unfit\.csv.*{cause}"):
        train_classic(path)


@pytest.mark.parametrize("absent", ["numba", "sklearn"])
def test_training_names_the_missing_extra(absent):
    script = (
        f"import sys; sys.modules['{absent}'] = None; import keeneye.detection.classic as c; c.Plan"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "needs the 'learn' extra" in result.stderr.splitlines()[-1]
