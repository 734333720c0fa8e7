import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from keeneye import Detector
from keeneye.detection import model_file
from keeneye.detection.model_file import ModelFile, Stage, locate, seal
from keeneye.errors import ModelError
from keeneye.runtime import start_session

CONTENT = locate("face").read_bytes()


def test_the_shipped_model_is_small_valid_onnx():
    assert len(CONTENT) < 2_000_000
    onnx.checker.check_model(onnx.load_from_string(CONTENT))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_still_opens(version):
    picture = np.full((120, 160, 3), 40, np.uint8)
    picture[30:70, 90:130] = 230
    found = Detector(Path(__file__).parents[1] / f"saved/detector-{version}.onnx")(picture)
    assert found.labels == ["square"]
    assert found.xyxy[0] == pytest.approx([90, 30, 130, 70], abs=3)
    assert found.landmarks[0, 0] == pytest.approx([90, 30], abs=4)


def test_the_whole_file_runs_in_any_onnx_runtime_as_its_stages_do():
    rng = np.random.default_rng(0)
    shapes = {
        "halve": (2, 1, 48),
        "fine": (16, 4, 12),
        "coarse": (32, 8, 12),
        "verify": (48, 12, 12),
    }
    given = {name: rng.integers(0, 256, (1, *shape), np.uint8) for name, shape in shapes.items()}
    whole, model = start_session(CONTENT).run(None, given), ModelFile.open("face")
    for stage, result, pixels in zip(Stage, whole, given.values(), strict=True):
        assert np.array_equal(model.run(stage, pixels), result)


def foreign():
    model = onnx.load_from_string(CONTENT)
    del model.metadata_props[:]
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a keeneye detector"),
        (foreign(), "not a keeneye detector"),
        (CONTENT[:-1000], "cut short"),
        (CONTENT[:99_999] + bytes([CONTENT[99_999] ^ 1]) + CONTENT[100_000:], "checksum"),
        (CONTENT[:-19] + b"0099" + CONTENT[-15:], "format 99 by a newer keeneye"),
        (seal(b"no graph"), "cannot be loaded"),
        (seal(foreign()), "cannot be loaded"),
    ],
    ids=["empty", "foreign", "cut", "one bit", "newer", "no graph", "no settings"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "thing.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=f"thing.onnx: .*{cause}"):
        Detector(tmp_path / "thing.onnx")


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(ModelError, match=r"faces: No such file.*one of: face"):
        Detector("faces")


def test_an_oversized_file_is_not_read(monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ModelError, match="over"):
        Detector()


def test_telemetry_is_off_before_onnxruntime_loads_and_nothing_heavy_is_imported():
    program = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
    assert not event.startswith("socket."), event
sys.addaudithook(watch)
import keeneye, numpy
keeneye.detect(numpy.zeros((40, 40, 3), "uint8"))
print({"torch", "onnx", "numba", "matplotlib", "click", "av", "tqdm"} & set(sys.modules))
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["1", "set()"]
