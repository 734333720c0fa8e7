import shutil
import subprocess
import sys

import pytest
from make_parts import PARTS, make_parts
from PIL import Image
from samples import json_lines

from keeneye.recognition import learn

TABLE = "size,mass,label\n1.5,10,a\n1.25,12,a\n1.75,11,a\n5.5,30,=b\n5.25,33,=b\n5.75,31,=b\n"


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    make_parts(folder, 2)
    learn(folder / "known", folder / "m.npz", method="distance", workers=1)
    return folder


def test_learn_compares_all_methods_and_saves_the_best(cli, parts):
    scores = json_lines(cli("learn", parts / "known", "-o", "m.npz", "--format", "jsonl"))
    assert [s["method"] for s in scores] == ["distance", "bayes", "network", "grammar", "graph"]
    assert [(s["tested"], s["accuracy"]) for s in scores if s["saved"]] == [(10, 1)]
    found = json_lines(
        cli("recognize", parts / "belt.png", "--model", "m.npz", "--each", "--format", "jsonl")
    )
    assert [r["label"] for r in sorted(found, key=lambda r: r["box"])] == [*PARTS, "unknown"]


def test_a_bad_file_does_not_stop_the_others(cli, parts, here):
    (here / "empty.png").touch()
    Image.new("L", (40, 40)).save("blank.png")
    nut, gear = (Image.open(parts / f"known/{name}/1.png") for name in ("nut", "gear"))
    nut.save("pages.tif", save_all=True, append_images=[gear])
    names = "empty.png", "blank.png", "pages.tif"
    result = cli("recognize", *names, "--model", parts / "m.npz", "--format", "jsonl", status=1)
    assert [(r["source"], r.get("frame"), r["label"]) for r in json_lines(result)] == [
        ("blank.png", None, "unknown"),
        ("pages.tif", 0, "nut"),
        ("pages.tif", 1, "gear"),
    ]
    assert "empty.png: cannot be read" in result.stderr


def test_a_spreadsheets_table_gives_what_the_clean_one_does(cli, here):
    rows = [line.replace(".", "_").split(",")[::-1] for line in TABLE.upper().splitlines()]
    lines = [";".join([str(i or "ID"), *row]).replace("_", ",") for i, row in enumerate(rows)]
    (here / "clean.csv").write_text(TABLE.upper())
    (here / "saved.csv").write_text("\ufeffParts;;;\n;;;\n" + "\n".join(lines), "utf-8")
    outputs = []
    for name in ("clean.csv", "saved.csv"):
        scores = cli("learn", name, "-o", "m.npz").stdout
        options = "--model", "m.npz", "--explain", "--format", "csv"
        outputs.append(
            (scores, cli("recognize", "-", *options, stdin=(here / name).read_bytes()).stdout)
        )
    assert outputs[0] == outputs[1]
    assert outputs[0][1].splitlines()[4].startswith("-,4,'=B,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("known/nut -o m.npz", "holds no folders"),
        (". -o m.npz", "at least two classes, and found only 'known'"),
        ("gone -o m.npz", "gone: no such file"),
        ("known -o known/nut/1.png", "named like a picture"),
        ("known -o rules --rules rules", "rules: is an input"),
        ("known -o m.npz --rules rules", "line 1, column 4: 'hole' is not measured"),
        ("known -o m.npz --method rules", "needs a file of rules"),
        ("known -o m.npz --loss t.csv", "t.csv: has no header with the columns decided"),
        ("t.csv -o m.npz --method graph", "needs pictures"),
        ("t.csv -o m.npz --label grade", "no header with 'grade'"),
    ],
)
def test_misuse_is_named_and_nothing_is_written(cli, parts, here, arguments, message):
    shutil.copytree(parts / "known", "known")
    (here / "t.csv").write_text(TABLE)
    (here / "rules").write_text("IF hole == 1 THEN nut")
    before = {path: path.stat().st_mtime_ns for path in here.rglob("*")}
    assert message in cli("learn", *arguments.split(), status=1).stderr
    assert {path: path.stat().st_mtime_ns for path in here.rglob("*")} == before


def test_faulty_folders(cli, parts, here):
    shutil.copytree(parts / "known", "data/train")
    shutil.copytree(parts / "known", "data/test")
    assert "test and train are no classes" in cli("learn", "data", "-o", "m", status=1).stderr
    (here / "data/train/pin").mkdir()
    assert (
        "pin: this class has no pictures" in cli("learn", "data/train", "-o", "m", status=1).stderr
    )
    Image.new("L", (40, 40)).save("data/train/pin/1.png")
    assert "1.png: no object" in cli("learn", "data/train", "-o", "m", status=1).stderr


def test_rules_and_help_need_no_library_of_the_learn_extra():
    code = """import sys, keeneye.cli.learn, keeneye.cli.recognize
from keeneye.recognition import Rules
assert not {"sklearn", "skimage", "scipy", "numba"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_recognising_by_vectors_loads_neither_scikit_learn_nor_numba(parts):
    code = """import sys
from keeneye.recognition import recognize
assert recognize("known/nut/1.png", "m.npz")[0].label == "nut"
assert not {"sklearn", "numba", "networkx"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=parts)
