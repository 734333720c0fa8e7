import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import FACE, is_hidden, json_lines, portrait
from skimage.data import lfw_subset

from keeneye import Detector
from keeneye.detection.boxes import iou
from keeneye.detection.classic import ClassicFinder
from keeneye.detection.classic.scan import Network
from keeneye.errors import ModelError

SAVED = Path(__file__).parents[2] / "saved/face-classic-1.npz"


def overlap(found, box=FACE):
    return iou(found.xyxy[:1], np.float32([box]))[0, 0]


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("side", [128, 300, 512])
def test_the_portrait_has_a_face(side, mode):
    found = Detector("face-classic")(portrait(side).convert(mode))
    assert overlap(found, np.multiply(FACE, side / 512)) > 0.6
    assert len(found) == 1


def test_a_face_in_dim_slanting_light_is_found(astronaut):
    dim = astronaut * 0.25 + np.linspace(0, 180, 512)[:, None]
    assert overlap(Detector("face-classic")(dim.astype(np.uint8))) > 0.6


def test_a_face_that_fills_the_picture_is_found():
    assert overlap(Detector("face-classic")(portrait().crop(FACE)), (0, 0, 90, 108)) > 0.6


def test_a_large_file_is_searched_at_a_smaller_size(tmp_path):
    portrait().resize((2048, 2048)).save(tmp_path / "large.jpg")
    found = Detector("face-classic", min_size="10%")(tmp_path / "large.jpg")
    assert overlap(found, np.multiply(FACE, 4)) > 0.6


@pytest.mark.parametrize("shape", [(1, 1), (3, 400), (19, 300), (21, 21), (27, 23), (200, 200)])
def test_blank_and_noisy_pictures_have_no_face(shape):
    detector = Detector("face-classic", min_size=1)
    assert not detector(np.full((*shape, 3), 90, np.uint8))
    assert not detector(np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8))


def test_the_shipped_judge_has_twenty_units_and_one_is_like_a_face():
    model = ClassicFinder().model
    assert model.judge.hidden.shape == (20, 20 * 20 + 1)
    assert model.polarities().max() > 0.3


def test_polarity_is_the_correlation_with_the_mean_face():
    model = ClassicFinder().model
    face = np.append(model.mean_face, 7)
    judge = Network(np.float32([3 * face + 1, -face]), np.ones(3, np.float32))
    np.testing.assert_allclose(model._replace(judge=judge).polarities(), [1, -1], atol=1e-5)


def test_a_detector_survives_saving_and_other_processes(astronaut, tmp_path):
    detector = Detector("face-classic")
    detector.save(tmp_path / "copy.npz")
    for copy in (
        Detector(ClassicFinder(tmp_path / "copy.npz")),
        pickle.loads(pickle.dumps(detector)),
    ):
        np.testing.assert_array_equal(copy(astronaut).xyxy, detector(astronaut).xyxy)
        assert copy.training == detector.training


def test_a_file_of_format_1_opens():
    detector = Detector(SAVED)
    assert detector.training["hidden"] == 2
    scene = Image.new("L", (90, 80), 120)
    face = Image.fromarray(np.uint8(255 * lfw_subset()[99]))
    scene.paste(face.resize((40, 40)), (30, 20))
    assert overlap(detector(scene), (30, 20, 70, 60)) > 0.6


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model._replace(mean_face=np.zeros((30, 30), np.float32)),
        lambda model: model._replace(calibration=np.float32([1, np.nan, 0])),
        lambda model: model._replace(screen=model.judge),
        lambda model: model._replace(judge=Network(model.judge.hidden, model.judge.output[1:])),
        lambda model: model._replace(mean_face=np.float32(1)),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    damage(ClassicFinder().model).save(tmp_path / "bad.npz")
    with pytest.raises(ModelError, match=r"bad\.npz: is damaged"):
        ClassicFinder(tmp_path / "bad.npz")


def test_every_command_takes_the_model(cli, here):
    portrait().crop((100, 0, 356, 256)).save("a.png")
    (here / "faces.info").write_text("a.png 1 81 66 90 108\n")
    model = ("--model", "face-classic")
    (line,) = json_lines(cli("detect", "a.png", *model, "--format", "jsonl"))
    assert [each["label"] for each in line["detections"]] == ["face"]
    assert json_lines(cli("evaluate", "faces.info", *model, "--format", "jsonl"))[0]["recall"] == 1
    cli("crop", "a.png", *model, "-o", "faces")
    assert len(list((here / "faces").iterdir())) == 1
    cli("redact", "a.png", *model, "-o", "b.png")
    assert is_hidden(Image.open("a.png"), Image.open("b.png"), (81, 66, 171, 174))


def test_detecting_does_not_import_scikit_learn():
    code = (
        "import keeneye, sys; keeneye.Detector('face-classic'); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
