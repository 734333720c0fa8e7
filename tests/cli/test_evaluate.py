import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from label_samples import write

from keeneye.cli import main


@pytest.fixture
def labels(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "examples/astronaut.jpg", tmp_path)
    return write(tmp_path / "faces.info", "astronaut.jpg 1 178 62 94 114\n")


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


def test_each_format(labels):
    rows = [json.loads(line) for line in run(labels, "--format", "jsonl").stdout.splitlines()]
    assert [(row["label"], row["ap50"], row["recall"]) for row in rows] == [
        ("face", 1, 1),
        ("all", 1, 1),
    ]
    assert run(labels, "--format", "csv").stdout.startswith("source,label,pictures,objects,ap50,")
    assert run(labels).stdout.splitlines()[1].split()[:4] == ["face", "1", "1", "1.0"]


def test_a_fault_fails_unless_skipped(labels):
    write(labels, labels.read_text() + "gone.jpg 1 0 0 9 9\n")
    failed, skipped = run(labels), run(labels, "--skip-faulty")
    assert (failed.exit_code, failed.stdout, skipped.exit_code) == (1, "", 0)
    for result in (failed, skipped):
        assert "faces.info, line 2: picture gone.jpg is missing" in result.stderr
