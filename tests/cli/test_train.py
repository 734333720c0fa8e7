import signal
import subprocess
import sys

import make_signs

from keeneye import Detector


def test_ctrl_c_keeps_the_model_and_the_report(here):
    make_signs.write(here / "signs", 10, seed=0)
    command = [sys.executable, "-m", "keeneye", "train", "signs", "-o", "out/signs.onnx"]
    with subprocess.Popen(
        [*command, "--steps", "400"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("Round 1 of") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "kept the best model so far" in process.stderr.read()
    assert process.returncode == 0
    assert Detector(here / "out/signs.onnx").training["interrupted"]
    assert "interrupted" in (here / "out/signs.html").read_text()


def test_faulty_labels_stop_the_training_before_it_starts(cli, here):
    make_signs.write(here / "signs", 3, seed=0)
    (here / "signs/001.jpg").unlink()
    result = cli("train", "signs/labels.csv", "-o", "signs.onnx", status=1)
    assert "labels.csv, line 5" in result.stderr
    assert not (here / "signs.onnx").exists()
