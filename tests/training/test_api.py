import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import onnx
import pytest

import keeneye
from keeneye.detection.model_file import locate, seal
from keeneye.errors import MediaError, MissingExtraError, ModelError, OutputError, SettingError
from keeneye.labels import read_labels
from keeneye.training.networks import WIDE
from keeneye.training.run import Run
from keeneye.training.warm_start import design_of


@pytest.fixture(scope="module")
def trained(signs, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "signs.onnx"
    keeneye.train(signs, steps=250, quiet=True).save(path)
    return path


@pytest.fixture(autouse=True)
def ctrl_c_works():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_after(monkeypatch, rounds):
    advance = Run.advance

    def advance_or_stop(run, *arguments):
        if len(run.rounds) == rounds:
            signal.raise_signal(signal.SIGINT)
        advance(run, *arguments)

    monkeypatch.setattr(Run, "advance", advance_or_stop)


def test_learns_long_shapes_and_tells_mirror_images_apart(signs, trained):
    scores = keeneye.evaluate(read_labels(signs, "test"), trained).classes
    assert {name: each.ap50 > 0.9 for name, each in scores.items()} == dict.fromkeys(
        ["left", "right", "plate"], True
    )


def test_the_model_records_its_training_but_no_path(signs, trained):
    record = keeneye.Detector(trained).training
    assert (record["training_pictures"], record["held_out_pictures"]) == (26, 4)
    assert signs.name not in json.dumps(record)


def test_continuing_on_some_classes_keeps_the_others(signs, trained):
    arrows = read_labels(signs, "train")
    plate = arrows.class_names.index("plate")
    pictures = tuple(picture for picture in arrows.pictures if plate not in picture.class_id)
    more = keeneye.train(
        replace(arrows, pictures=pictures), steps=30, start_from=trained, quiet=True
    )
    assert more.class_names == keeneye.Detector(trained).class_names
    assert keeneye.evaluate(read_labels(signs, "test"), more).classes["plate"].ap50 > 0.8


def test_an_interrupted_run_keeps_a_model_and_resumes_to_the_same_bytes(signs, here, monkeypatch):
    options = {"steps": 8, "seed": 3, "start_from": None, "quiet": True}
    keeneye.train(signs, output="whole.onnx", threads=1, **options)
    with monkeypatch.context() as patch:
        interrupt_after(patch, rounds=1)
        assert keeneye.train(signs, checkpoint="run.checkpoint", threads=2, **options).training[
            "interrupted"
        ]
    with pytest.raises(ModelError, match=r"run\.checkpoint: saved by a run with other"):
        keeneye.train(signs, checkpoint="run.checkpoint", **options | {"seed": 4})
    keeneye.train(signs, output="resumed.onnx", checkpoint="run.checkpoint", threads=2, **options)
    assert (here / "resumed.onnx").read_bytes() == (here / "whole.onnx").read_bytes()


def test_an_interruption_before_any_learning_replaces_no_model(signs, here, monkeypatch):
    interrupt_after(monkeypatch, rounds=0)
    with pytest.raises(KeyboardInterrupt):
        keeneye.train(signs, output="model.onnx", quiet=True)
    assert not list(here.iterdir())


def test_ctrl_c_while_closing_loses_nothing(signs, here, monkeypatch):
    def interrupted(_searched, settings):
        signal.raise_signal(signal.SIGINT)
        return settings

    monkeypatch.setattr("keeneye.training.held_out.calibrate", interrupted)
    keeneye.train(signs, steps=2, output="model.onnx", quiet=True)
    assert not keeneye.Detector("model.onnx").training["interrupted"]


def test_a_picture_that_cannot_be_decoded_stops_the_start_or_is_left_out(signs, here):
    dataset = read_labels(signs, "train")
    gone = replace(dataset.pictures[0], path=here / "gone.jpg")
    held, dataset = (
        replace(dataset, pictures=p) for p in (dataset.pictures[:1], (gone, *dataset.pictures[1:4]))
    )
    with pytest.raises(MediaError, match=r"gone\.jpg"):
        keeneye.train(dataset, steps=2, validation=held, quiet=True)
    with pytest.warns(match=r"gone\.jpg"):
        detector = keeneye.train(dataset, steps=2, validation=held, skip_faulty=True, quiet=True)
    assert (detector.training["training_pictures"], detector.training["unused_pictures"]) == (3, 1)


def test_one_picture_with_keypoints_trains_without_a_score(signs, here):
    dataset = read_labels(signs, "train")
    first = replace(dataset.pictures[0], keypoints=dataset.pictures[0].xyxy[:, None, :2])
    one = replace(dataset, pictures=(first,), keypoint_names=("corner",))
    detector = keeneye.train(one, steps=4, report="report.html", quiet=True)
    assert detector.training["held_out_ap50"] is None
    assert np.isfinite(detector.verify(first.path, first.xyxy).landmarks).sum() == 6
    assert "there is no score" in (here / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"minutes": 0}, SettingError, "minutes"),
        ({"minutes": 1, "steps": 5}, SettingError, "not both"),
        ({"seed": -1}, SettingError, "seed"),
        ({"output": "labels.csv"}, OutputError, "ends in .onnx"),
        ({"report": "001.jpg"}, OutputError, "ends in .html"),
        ({"output": "old.onnx/new.onnx"}, OutputError, "cannot be written"),
        ({"output": "./old.onnx", "start_from": "old.onnx"}, OutputError, "model to start from"),
    ],
)
def test_mistakes_are_caught_before_training(signs, here, options, error, message):
    shutil.copy(locate("face"), "old.onnx")
    with pytest.raises(error, match=message):
        keeneye.train(signs, **options)


def test_a_missing_extra_is_named(signs, monkeypatch):
    monkeypatch.setattr("keeneye.extras.find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[train\]"'):
        keeneye.train(signs)


def test_a_run_keeps_the_widths_that_it_began_with_even_if_the_shipped_model_changes(
    signs, here, monkeypatch
):
    def design(model):
        return design_of(onnx.load(model))

    options = {"steps": 8, "checkpoint": "run.checkpoint", "quiet": True}
    with monkeypatch.context() as patch:
        interrupt_after(patch, rounds=1)
        keeneye.train(signs, output="first.onnx", **options)
    assert design("first.onnx") == design(locate("face"))
    other = WIDE._replace(deep=WIDE.deep[:1])
    monkeypatch.setattr("keeneye.training.run.starting_design", lambda _: other)
    keeneye.train(signs, output="resumed.onnx", **options)
    assert design("resumed.onnx") == design("first.onnx")


def test_a_model_whose_nodes_are_not_the_trainers_is_refused(signs, here):
    unsealed = locate("face").read_bytes()[: -len(seal(b""))]
    (here / "foreign.onnx").write_bytes(seal(unsealed.replace(b"coarse.", b"course.")))
    with pytest.raises(ModelError, match=r"foreign\.onnx: its networks differ"):
        keeneye.train(signs, start_from="foreign.onnx")
