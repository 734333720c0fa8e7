import pytest
from label_samples import SCENE, coco, contents, csv_text, pictures, write
from PIL import Image

from keeneye.errors import LabelError
from keeneye.labels import read_labels, summarize


def test_what_has_one_reading_is_mended_and_listed(tmp_path):
    pictures(tmp_path)
    boxes = [[10, 20, 50, 60], [10, 20, 50, 60], [5, 5, 5, 9], [90, 70, 120, 90], [0, 0, 101, 9]]
    dataset = read_labels(
        write(tmp_path / "l.csv", csv_text({"a.jpg": [("cat", b) for b in boxes]}))
    )
    assert dataset.pictures[0].xyxy.tolist() == [
        [10, 20, 50, 60],
        [90, 70, 100, 80],
        [0, 0, 100, 9],
    ]
    text = summarize(dataset)
    assert "l.csv, line 3: box (10, 20, 50, 60) is a duplicate of line 2; dropped" in text
    assert "l.csv, line 4: box (5, 5, 5, 9) is empty; dropped" in text
    assert "l.csv, line 5: box (90, 70, 120, 90) reaches outside the 100x80 picture" in text
    assert "cat 3 1 10 / 40 / 100 9 / 10 / 40" in " ".join(text.split())
    assert len(dataset.problems) == 3


def test_faults_are_listed_together_or_their_pictures_skipped(tmp_path):
    pictures(tmp_path, ["a.jpg", "outside.jpg", "backwards.jpg"])
    pictures(tmp_path, ["resized.jpg"], (50, 40))
    write(tmp_path / "broken.jpg", "not a picture")
    scene = {
        "a.jpg": SCENE["a.jpg"],
        "gone.jpg": [],
        "outside.jpg": [("cat", [200, 0, 300, 9])],
        "backwards.jpg": [("cat", [50, 0, 30, 9])],
        "resized.jpg": [],
        "broken.jpg": [],
    }
    file = write(tmp_path / "l.csv", csv_text(scene))
    with pytest.raises(LabelError) as raised:
        read_labels(file)
    for expected in (
        "5 faults",
        "line 4: picture gone.jpg is missing",
        "line 5: box (200, 0, 300, 9) is outside",
        "line 6: box (50, 0, 30, 9) ends before it begins",
        "line 7: resized.jpg is 50x40 but its recorded size is 100x80",
        "line 8: ",
    ):
        assert expected in str(raised.value)
    dataset = read_labels(file, skip_faulty=True)
    assert contents(dataset) == {"a.jpg": SCENE["a.jpg"]}
    assert len(dataset.problems) == 5


def test_boxes_are_in_the_upright_picture(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    file = write(tmp_path / "l.csv", csv_text())
    pictures(tmp_path, size=(80, 100), exif=exif)
    assert contents(read_labels(file)) == SCENE
    pictures(tmp_path, size=(100, 80), exif=exif)
    with pytest.raises(LabelError, match=r"is 80x100 but its recorded size is 100x80.*EXIF"):
        read_labels(file)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_picture_that_was_cut_short_is_a_fault_but_appended_data_is_not(tmp_path, name):
    pictures(tmp_path, ["b.jpg"])
    Image.effect_noise((100, 80), 60).save(tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    file = write(tmp_path / "l.csv", csv_text({name: [], "b.jpg": []}))
    (tmp_path / name).write_bytes(whole + b"a motion photo's clip")
    assert list(contents(read_labels(file))) == [name, "b.jpg"]
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(LabelError, match=r"line 2: .*damaged"):
        read_labels(file)
    assert list(contents(read_labels(file, skip_faulty=True))) == ["b.jpg"]


def test_files_that_disagree_about_a_picture_are_not_joined(tmp_path):
    pictures(tmp_path, ["a.jpg"])
    cat, dog = SCENE["a.jpg"]
    write(tmp_path / "one.csv", csv_text({"a.jpg": [cat]}))
    write(tmp_path / "two.csv", csv_text({"a.jpg": [cat, dog]}))
    assert contents(read_labels(tmp_path)) == {"a.jpg": [cat, dog]}
    write(tmp_path / "one.csv", csv_text({"a.jpg": [("cat", [14, 20, 50, 60])]}))
    with pytest.raises(LabelError, match=r"two\.csv, line 2: .*other 'cat' boxes in .*one\.csv"):
        read_labels(tmp_path)


def test_fractions_are_not_taken_for_pixels(tmp_path):
    pictures(tmp_path)
    file = write(tmp_path / "l.json", coco({"a.jpg": [("cat", [0.1, 0.25, 0.5, 0.75])]}))
    with pytest.raises(LabelError, match=r"l\.json: its boxes look like fractions"):
        read_labels(file)
