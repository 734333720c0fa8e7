import csv
import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from samples import ASTRONAUT, FACE, json_lines, portrait, read_video, write_video

from keeneye.labels import read_labels


def test_a_json_line_has_the_documented_fields(cli):
    (line,) = json_lines(cli("detect", ASTRONAUT, "--format", "jsonl"))
    assert (line["source"], line["width"], line["height"]) == (str(ASTRONAUT), 512, 512)
    face = line["detections"][0]
    assert face["box"] == pytest.approx(FACE, abs=12)
    assert (face["label"], len(face["landmarks"])) == ("face", 5)


def test_a_bad_file_is_named_and_the_rest_go_on(cli):
    Path("bad.jpg").write_bytes(ASTRONAUT.read_bytes()[:9000])
    Image.new("RGB", (1, 1)).save("dot.png")
    result = cli("detect", "bad.jpg", "-", "dot.png", stdin=ASTRONAUT.read_bytes(), status=1)
    assert result.stderr.startswith("Error: bad.jpg: cannot be read")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert (rows[1][0], rows[1][-1], rows[-1]) == ("face", "-", ["(none)", "dot.png"])


@pytest.mark.parametrize("name", ["=1+1.jpg", "@a.jpg", "+a,b.jpg", " =a.jpg"])
def test_a_csv_cell_is_never_a_formula(cli, name):
    portrait(256).save(name)
    row = next(csv.DictReader(cli("detect", name, "--format", "csv").stdout.splitlines()))
    assert row["source"] == f"'{name}"
    assert float(row["x1"]) == pytest.approx(FACE[0] / 2, abs=8)


@pytest.mark.parametrize(("kind", "output"), [("coco", "l.json"), ("voc", "l"), ("yolo", "l")])
def test_saved_labels_read_back(cli, kind, output):
    portrait().save("a.jpg")
    cli("detect", "a.jpg", "--format", kind, "-o", output)
    assert read_labels(output).pictures[0].xyxy[0] == pytest.approx(FACE, abs=12)


def test_coco_goes_to_standard_output_and_refuses_frames(cli):
    write_video("a.mp4", [portrait(64)] * 2)
    result = cli("detect", ASTRONAUT, "a.mp4", "--format", "coco", status=1)
    assert len(json.loads(result.stdout)["images"]) == 1
    assert result.stderr.count("a.mp4") == 1


def test_drawn_copies_are_upright(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    portrait().crop((0, 0, 512, 300)).rotate(90, expand=True).save("a.png", exif=exif)
    cli("detect", "a.png", "--threshold", "0.9", "--draw", "drawn")
    marks = np.asarray(Image.open("drawn/a.png")) != np.asarray(portrait())[:300]
    rows, columns = np.nonzero(marks.any(axis=2))
    assert (columns.min(), columns.max(), rows.max()) == pytest.approx((181, 271, 174), abs=12)


def test_a_video_has_frames_times_tracks_and_a_drawn_copy(cli):
    write_video("a.mp4", [portrait(256)] * 5)
    lines = json_lines(cli("detect", "a.mp4", "--format", "jsonl", "--draw", "b.mp4"))
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 25) for n in range(5)]
    assert {line["detections"][0]["track"] for line in lines} == {1}
    for before, after in zip(read_video("a.mp4")[1], read_video("b.mp4")[1], strict=True):
        change = np.abs(before.astype(float) - after)
        assert change[:100].max() > 80 and change[200:].mean() < 5


def test_a_camera_is_watched_until_the_end_time(cli, monkeypatch):
    write_video("camera.mp4", [portrait(256)] * 6)
    real_open = av.open
    monkeypatch.setattr(av, "open", lambda *_, **__: real_open("camera.mp4"))
    lines = json_lines(cli("detect", "--camera", "0", "--end", "0.1", "--format", "jsonl"))
    assert [line["frame"] for line in lines if line["detections"]] == [0, 1, 2]


def test_an_error_about_a_frame_names_its_source(cli, monkeypatch):
    grey = portrait(128).convert("L")
    grey.save("grey.gif", save_all=True, append_images=[grey.rotate(5)])
    write_video("grey.mp4", [grey.convert("RGB")] * 2)
    for name in ("grey.gif", "grey.mp4"):
        result = cli("detect", name, "--model", "face-skin", status=1)
        assert result.stderr.startswith(f"Error: {name}: is grey")
    real_open = av.open
    monkeypatch.setattr(av, "open", lambda *_, **__: real_open("grey.mp4"))
    result = cli("detect", "--camera", "0", "--model", "face-skin", status=1)
    assert result.stderr.startswith("Error: camera 0: is grey")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--model", "absent.onnx"], 1, "absent.onnx"),
        (["--min-size", "big"], 2, "big"),
        (["--min-size", "200%"], 1, "200%"),
        (["--start", "soon"], 1, "soon"),
        (["--format", "voc"], 2, "-o FOLDER"),
    ],
)
def test_wrong_options_are_named(cli, options, status, cause):
    assert cause in cli("detect", ASTRONAUT, *options, status=status).stderr


def test_one_jpeg_imports_nothing_it_does_not_use():
    command = [sys.executable, "-X", "importtime", "-m", "keeneye", "detect", str(ASTRONAUT)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "onnxruntime" in imported
    assert not imported & {"av", "tqdm", "multiprocessing", "PIL.PngImagePlugin", "PIL.ImageDraw"}


@pytest.mark.parametrize(("source", "output"), [("in", "in/a.jpg"), ("in/b", "in/b")])
def test_labels_never_replace_an_input(cli, source, output):
    Path("in").mkdir()
    portrait(32).save(output, "JPEG")
    cli("detect", source, "--format", "coco", "-o", output, status=2)
    assert Path(output).read_bytes().startswith(b"\xff\xd8")
