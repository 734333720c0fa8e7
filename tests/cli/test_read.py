import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from digit_samples import written
from PIL import Image

from keeneye.batch.digit_reading import read_digit_files


@pytest.fixture
def scans(here):
    (here / "in").mkdir()
    written("007\n42").save(here / "in/a.png")
    Image.new("L", (80, 40), 255).save(here / "in/blank.png")
    return here / "in"


def test_json_lines(cli, scans):
    lines = cli("read", "in", "--format", "jsonl", "--workers", 1).stdout.splitlines()
    first, blank = map(json.loads, lines)
    assert (first["text"], blank["text"], blank["digits"]) == ("007\n42", "", [])
    assert [digit["digit"] for digit in first["digits"]] == list("00742")
    assert first["digits"][0].keys() == {"digit", "box", "confidence", "doubtful"}
    assert [page.to_record() for page in read_digit_files("in", workers=1)] == [first, blank]


def test_table_and_csv_keep_leading_zeros_and_blank_pictures(cli, scans):
    rows = csv.DictReader(cli("read", "in", "--format", "csv").stdout.splitlines())
    assert [(row["line"], row["text"]) for row in rows] == [("0", "007"), ("1", "42"), ("", "")]
    table = cli("read", "in", "--workers", 1).stdout.splitlines()
    assert [line.split()[0] for line in table] == ["written", "007", "42", "(none)"]


def test_a_decimal_point_is_kept_beside_the_bare_digits(cli, here):
    written("12.50").save("price.png")
    line = json.loads(cli("read", "price.png", "--format", "jsonl").stdout)
    (row,) = csv.DictReader(cli("read", "price.png", "--format", "csv").stdout.splitlines())
    assert (line["text"], line["written"]) == (row["text"], row["written"]) == ("1250", "12.50")
    assert "12.50" in cli("read", "price.png").stdout


def test_every_page_is_read_and_drawn(cli, here):
    written("12").save("two.tif", save_all=True, append_images=[written("345")])
    lines = cli("read", "two.tif", "--format", "jsonl", "--draw", "out").stdout.splitlines()
    assert [(row["frame"], row["text"]) for row in map(json.loads, lines)] == [
        (0, "12"),
        (1, "345"),
    ]
    with Image.open("out/two.tif") as drawn:
        drawn.seek(1)
        assert (np.asarray(drawn) == (0, 230, 118)).all(axis=2).any()


def test_a_bad_file_fails_alone(cli, scans):
    (scans / "0.jpg").write_bytes(b"not a picture")
    (scans / "1.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(40))
    result = cli("read", "in", "--workers", 1, status=1)
    assert "007" in result.stdout
    assert "0.jpg: " in result.stderr and "1.mp4: is a video" in result.stderr


def test_drawing_never_replaces_an_input(cli, scans):
    before = (scans / "a.png").read_bytes()
    cli("read", "in/a.png", "--draw", "in", status=1)
    assert (scans / "a.png").read_bytes() == before


def test_the_plain_install_is_enough(scans):
    absent = (
        "import sys; sys.modules.update(dict.fromkeys(['numba', 'scipy', 'skimage', 'sklearn']))"
    )
    script = f"{absent}; from keeneye.cli import main; main()"
    output = subprocess.check_output([sys.executable, "-c", script, "read", "in/a.png"], text=True)
    assert "007" in output
