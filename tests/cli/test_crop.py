from pathlib import Path

from PIL import Image
from samples import json_lines, portrait, write_video


def test_names_are_stable_and_never_collide(cli):
    pair = Image.new("RGB", (256, 110))
    pair.paste(portrait(256).crop((50, 0, 178, 110)))
    pair.paste(portrait(200).crop((40, 0, 140, 90)), (140, 0))
    Path("in").mkdir()
    for name in ("x.jpg", "x.png", "x.gif"):
        pair.save(f"in/{name}")
    write_video("in/x.mp4", [pair] * 2)
    arguments = ("crop", "in", "-o", "out", "--threshold", "0.9", "--format", "jsonl")
    cli(*arguments, "--size", "40x50", "--align")
    stems = ["x.gif", "x.jpg", "x.mp4_frame000000", "x.mp4_frame000001", "x.png"]
    suffixes = ["png", "jpg", "jpg", "jpg", "png"]
    crops = sorted(Path("out").iterdir())
    assert [crop.name for crop in crops] == [
        f"{stem}_{number}.{suffix}"
        for stem, suffix in zip(stems, suffixes, strict=True)
        for number in (1, 2)
    ]
    assert {Image.open(crop).size for crop in crops} == {(40, 50)}
    statuses = [line["status"] for line in json_lines(cli(*arguments, "--resume"))]
    assert statuses == ["skipped", "skipped", "done", "skipped"]


def test_a_crop_does_not_replace_an_input(cli):
    for name in ("x.jpg", "x.jpg_1.jpg"):
        portrait(256).save(name)
    assert "replace an input" in cli("crop", "x.jpg", "x.jpg_1.jpg", "-o", ".", status=1).stderr
    assert Image.open("x.jpg_1.jpg").size == (256, 256)
