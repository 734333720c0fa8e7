import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import (
    ASTRONAUT,
    FACE,
    SMALL_FACE,
    inside,
    is_hidden,
    json_lines,
    portrait,
    read_video,
    walk,
    write_review,
    write_video,
)


def test_each_file_is_counted_and_a_bad_one_gets_no_copy(cli):
    Path("in").mkdir()
    portrait().save("in/a.jpg")
    Image.new("RGB", (64, 64), "grey").save("in/b.png")
    Path("in/c.jpg").write_bytes(ASTRONAUT.read_bytes()[:9000])
    Path("in/d.mp4").write_text("not a video")
    Path("in/e.cr2").write_text("raw")
    result = cli("redact", "in", "-o", "out", "--format", "jsonl", status=1)
    lines = json_lines(result)
    assert [line["status"] for line in lines] == ["done", "nothing found", "failed", "failed"]
    assert lines[0]["count"] >= 1
    assert f"Nothing was found in:\n  {Path('in/b.png')}" in result.stderr
    assert "neither picture nor video: 1" in result.stderr
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.jpg", "b.png"]
    assert is_hidden(portrait(), Image.open("out/a.jpg"), FACE)


def test_standard_input_to_standard_output(cli):
    result = cli("redact", "-", "-o", "-", stdin=ASTRONAUT.read_bytes())
    assert is_hidden(portrait(), Image.open(io.BytesIO(result.stdout_bytes)), FACE)
    write_video("a.mp4", [portrait(128)] * 2)
    result = cli("redact", "-", "-o", "-", stdin=Path("a.mp4").read_bytes())
    Path("b.mp4").write_bytes(result.stdout_bytes)
    assert is_hidden(portrait(128), read_video("b.mp4")[1][1], SMALL_FACE)


def test_a_face_that_enters_and_passes_behind_a_post_shows_in_no_frame(cli):
    frames, faces = walk()
    write_video("walk.mp4", frames)
    cli("redact", "walk.mp4", "-o", "out.mp4", "--method", "solid")
    for frame, face in zip(read_video("out.mp4")[1], faces, strict=True):
        assert inside(frame, face).max(initial=0) < 24


def test_a_reviewer_removes_a_track_and_adds_a_box(cli):
    write_video("a.mp4", [portrait(256)] * 4)
    lines = json_lines(cli("detect", "a.mp4", "--format", "jsonl"))
    assert all(line["detections"] for line in lines)
    badge = [140, 165, 170, 195]
    edited = [line | {"detections": []} for line in lines]
    edited.append({"source": "./a.mp4", "frame": 1, "detections": [{"box": badge}]})
    text = "".join(f"{json.dumps(line)}\r\n\r\n" for line in edited)
    Path("review.jsonl").write_text(text, "utf-8-sig", newline="")
    cli("redact", "a.mp4", "-o", "b.mp4", "--detections", "review.jsonl")
    for frame in read_video("b.mp4")[1]:
        assert is_hidden(portrait(256), frame, badge)
        assert not is_hidden(portrait(256), frame, np.divide(FACE, 2))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"source": "other.jpg", "detections": []}', "has no line for it"),
        ('{"source": "a.jpg", "width": 9, "height": 9, "detections": []}', "says 9x9"),
        ('{"source": "a.jpg", "detections": [{"box": [0.1, 0.1, 0.4, 0.4]}]}', "in pixels"),
        ('{"source": "a.jpg", "detections": [{"box": [9, 9, 5, 5]}]}', "line 1: box"),
        ('{"source": "a.jpg", "detections": [{"bbox": [1, 1, 5, 5]}]}', "line 1: each"),
        ('{"source": "a.jpg"}', "line 1: needs"),
        ('{"source": "a.jpg", "frame": -1, "detections": []}', "line 1: needs"),
        ('{"source": "a.jpg", "detections": [], "box": [1, 1, 9, 9]}', "belongs in"),
        ('{"source": "a.jpeg", "detections": [{"box": [1, 1, 9, 9]}]}', "no file a.jpeg"),
        ("source,x1", "line 1: each line must be one JSON object"),
        ("[" * 100_000, "line 1"),
    ],
    ids=range(11),
)
def test_a_review_that_does_not_fit_gives_no_copy(cli, line, cause):
    portrait(64).save("a.jpg")
    Path("r.jsonl").write_text(line)
    assert (
        cause in cli("redact", "a.jpg", "-o", "b.jpg", "--detections", "r.jsonl", status=1).stderr
    )
    assert not Path("b.jpg").exists()


def test_a_review_of_part_of_a_video_gives_no_copy(cli):
    write_video("a.mp4", [portrait(64)] * 4)
    write_review("r.jsonl", "a.mp4", [[], []])
    result = cli("redact", "a.mp4", "-o", "b.mp4", "--detections", "r.jsonl", status=1)
    assert "no line for frame 2" in result.stderr
    assert not Path("b.mp4").exists()


@pytest.mark.parametrize(
    ("name", "frames", "place", "cause"),
    [
        ("a.mp4", 2, {"frame": 2}, "last frame is 1"),
        ("a.mp4", 2, {}, 'names no "frame"'),
        ("a.png", 1, {"frame": 1}, "last frame is 0"),
    ],
)
def test_an_added_box_that_is_in_no_frame_gives_no_copy(cli, name, frames, place, cause):
    write_video("a.mp4", [portrait(64)] * 2)
    portrait(64).save("a.png")
    write_review("r.jsonl", name, [[]] * frames)
    with Path("r.jsonl").open("a") as file:
        json.dump({"source": name, "detections": [{"box": [1, 1, 9, 9]}], **place}, file)
    assert cause in cli("redact", name, "-o", "out", "--detections", "r.jsonl", status=1).stderr
    assert not list(Path().glob("out/*"))


def test_the_contact_sheet_shows_each_region_and_stays_out_of_the_output(cli):
    Image.new("RGB", (64, 64), "red").save("a.png")
    write_review("r.jsonl", "a.png", [[{"box": [20, 20, 40, 40]}] * 121])
    arguments = ("redact", "a.png", "-o", "out", "--detections", "r.jsonl", "--method", "solid")
    cli(*arguments, "--review", "sheet.png")
    red = [
        (np.asarray(Image.open(f)) == (255, 0, 0)).all(2).sum()
        for f in ("sheet.png", "sheet-2.png")
    ]
    assert red == [120 * 128**2, 128**2]
    assert "shows the faces" in cli(*arguments, "--review", "out/s.png", status=1).stderr
    assert "inputs" in cli(*arguments, "--review", "a.png", status=1).stderr
