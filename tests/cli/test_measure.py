import csv
import io

import numpy as np
import pytest
from make_gears import Wheel, render
from PIL import Image, ImageDraw
from samples import json_lines


@pytest.fixture
def parts(here):
    render([Wheel(20, 90, 90, 75)], (200, 180)).save("good.png")
    render([Wheel(20, 90, 90, 75, missing=(4,))], (200, 180)).save("bad.png")
    Image.new("L", (80, 60), 200).save("empty.png")
    plates = Image.new("L", (120, 80), 255)
    ImageDraw.Draw(plates).rectangle([10, 10, 39, 29], 0)
    ImageDraw.Draw(plates).rectangle([70, 50, 79, 59], 0)
    plates.save("plates.png")


def test_json_lines(cli, parts):
    plates, empty = json_lines(
        cli("measure", "plates.png", "empty.png", "--format=jsonl", "--workers=1")
    )
    assert (plates["source"], plates["count"], empty["blobs"]) == ("plates.png", 2, [])
    first = plates["blobs"][0]
    assert (first["area"], first["box"], first["centre"]) == (600, [10, 10, 40, 30], [25, 20])
    assert first["moments"]["mu20"] == 600 * (30**2 - 1) / 12
    assert first["teeth"] is None
    assert (
        json_lines(cli("measure", "plates.png", "--min-area=101", "--format=jsonl"))[0]["count"]
        == 1
    )


def test_table_and_csv_list_empty_pictures_too(cli, parts):
    arguments = ("measure", "bad.png", "plates.png", "empty.png", "--teeth", "--workers=1")
    rows = list(csv.DictReader(io.StringIO(cli(*arguments, "--format=csv").stdout)))
    assert [(row["count"], row["teeth"], row["defects"]) for row in rows] == [
        ("1", "20", "1"),
        *[("2", "", "")] * 2,
        ("0", "", ""),
    ]
    table = cli(*arguments).stdout.splitlines()
    assert table[3].startswith("2 of 2") and "unknown" in table[3] and "too small" in table[3]
    assert table[4].split() == ["(none)", "empty.png"]


@pytest.mark.parametrize(
    ("name", "expected", "fault"),
    [
        ("good.png", 20, ""),
        ("good.png", 21, "blob 1 has 20"),
        ("bad.png", 20, "1 missing"),
        ("bad.png", 19, "blob 1 has 20"),
        ("plates.png", 20, "cannot be counted"),
        ("empty.png", 20, "no object"),
    ],
)
def test_expect(cli, parts, name, expected, fault):
    result = cli("measure", name, "--expect", expected, status=1 if fault else 0)
    assert fault in result.stderr
    assert (name in result.stderr) == bool(fault)


@pytest.mark.parametrize(("side", "status"), [(10, 0), (90, 1)])
def test_expect_passes_a_crumb_but_not_a_wreck(cli, side, status):
    picture = render([Wheel(20, 90, 90, 75)], (300, 180))
    ImageDraw.Draw(picture).rectangle([190, 40, 190 + side, 40 + side], "black")
    picture.save("belt.png")
    cli("measure", "belt.png", "--expect=20", status=status)


def test_drawing_marks_the_missing_tooth_and_spares_the_input(cli, parts, here):
    (record,) = json_lines(cli("measure", "bad.png", "--teeth", "--draw=out", "--format=jsonl"))
    (flaw,) = record["blobs"][0]["flaws"]
    amber = np.argwhere((np.asarray(Image.open("out/bad.png")) == (255, 196, 0)).all(axis=2))
    assert np.abs(amber[:, ::-1] - flaw["tip"]).max(axis=1).min() < 15
    before = (here / "bad.png").read_bytes()
    cli("measure", "bad.png", "--draw=.", status=1)
    assert (here / "bad.png").read_bytes() == before


def test_pages_and_bad_files(cli, parts, here):
    Image.open("plates.png").save("two.tif", append_images=[Image.open("empty.png")])
    (here / "broken.jpg").write_bytes(b"no picture")
    names = ("broken.jpg", "two.tif", "--format=jsonl", "--workers=1", "--draw=out")
    result = cli("measure", *names, status=1)
    assert [(line["frame"], line["count"]) for line in json_lines(result)] == [(0, 2), (1, 0)]
    assert "broken.jpg" in result.stderr
    assert Image.open("out/two.tif").n_frames == 2
    cli("measure", "good.png", "--min-area=nan", status=2)
