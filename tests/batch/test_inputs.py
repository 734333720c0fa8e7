from contextlib import suppress
from pathlib import Path

import pytest
from samples import SMALL_FACE, portrait, write_review

import keeneye
from keeneye.errors import OutputError, SettingError

pytestmark = pytest.mark.usefixtures("here")


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        portrait(16).save(name)


def listing(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def redact(inputs, output, **options):
    return keeneye.redact_files(inputs, output, workers=1, **options)


def test_a_folder_is_mirrored_in_any_letter_case_and_script():
    names = ["A.JPG", "b/c/顔 1.Png", "b/лицо.webp"]
    make(*names, "._A.JPG")
    Path("notes.txt").write_text("private")
    Path("b/loop").symlink_to(Path.cwd())
    assert [Path(report.source).as_posix() for report in redact(".", "../out")] == names
    assert listing("../out") == names


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (["a/x.jpg", "b/y.jpg"], ["x.jpg", "y.jpg"]),
        (["a/x.jpg", "b/x.jpg"], ["a/x.jpg", "b/x.jpg"]),
        (["a", "b"], ["a/x.jpg", "b/x.jpg", "b/y.jpg"]),
        (["a", "a/x.jpg", "./a"], ["x.jpg"]),
    ],
)
def test_outputs_never_collide(inputs, outputs):
    make("a/x.jpg", "b/x.jpg", "b/y.jpg")
    assert len(redact(inputs, "out")) == len(outputs)
    assert listing("out") == outputs


@pytest.mark.parametrize(
    ("inputs", "output"),
    [
        ("a", "a"),
        ("a/x.jpg", "a/x.jpg"),
        ("a/x.jpg", "a"),
        ("a/x.jpg", "link"),
        ("a", "a/a"),
        ("a/a/x.jpg a/x.jpg", "a"),
        ("aliases", "a"),
    ],
)
def test_an_input_is_never_overwritten(inputs, output):
    make("a/x.jpg", "a/a/x.jpg")
    Path("link").symlink_to("a")
    Path("aliases").mkdir()
    Path("aliases/x.jpg").symlink_to("../a/x.jpg")
    before = {name: Path("a", name).stat().st_ino for name in listing("a")}
    try:
        assert any(report.error for report in redact(inputs.split(), output))
    except OutputError as error:
        assert "input" in str(error)
    assert {name: Path("a", name).stat().st_ino for name in before} == before


def test_an_output_folder_inside_the_input_is_not_read_again():
    make("x.jpg")
    for _ in range(2):
        assert [report.source for report in redact(".", "out")] == ["x.jpg"]


def test_several_inputs_do_not_go_into_one_file():
    make("a/x.jpg")
    with pytest.raises(SettingError, match="need a folder"):
        redact("a", "one.jpg")


def test_a_missing_file_and_an_empty_folder_fail():
    Path("empty").mkdir()
    assert [report.status for report in redact(["absent.jpg", "empty"], "out")] == ["failed"] * 2


def test_resume_keeps_finished_outputs_but_not_a_plain_copy():
    make("in/a.png", "out/b.jpg")
    portrait().save("in/a.png")
    redact("in", "out")
    portrait().save("in/b.jpg")
    Path("out/b.jpg").write_bytes(Path("in/b.jpg").read_bytes())
    assert [report.status for report in redact("in", "out", resume=True)] == ["skipped", "done"]


def test_resume_keeps_an_output_that_is_as_large_as_its_source():
    portrait(128).save("a.bmp")
    write_review("r.jsonl", "a.bmp", [[{"box": SMALL_FACE}]])
    runs = [redact("a.bmp", "out", detections="r.jsonl", resume=True)[0] for _ in range(2)]
    assert [report.status for report in runs] == ["done", "skipped"]


@pytest.mark.parametrize(
    ("link", "goal"), [("more", "../originals"), ("y.jpg", "../originals/x.jpg")]
)
def test_an_input_behind_a_link_in_a_folder_is_not_overwritten(link, goal):
    make("in/x.jpg", "originals/x.jpg")
    Path("in", link).symlink_to(goal)
    before = Path("originals/x.jpg").stat().st_ino
    with suppress(OutputError):
        redact("in", "originals")
    assert Path("originals/x.jpg").stat().st_ino == before
