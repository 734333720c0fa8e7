import random
from contextlib import suppress

import pytest
from label_samples import coco, csv_text, pictures, save_voc, save_yolo, write

from keeneye.errors import LabelError
from keeneye.labels import parsing, read_labels


@pytest.mark.parametrize(
    ("name", "text", "encoding", "message"),
    [
        ("l.json", "[" * 100_000, "utf-8", "nested too deeply"),
        ("l.yaml", "names: " + "[" * 100, "utf-8", "nested more than 20"),
        ("l.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', "utf-8", "never expanded"),
        ("l.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', "utf-16", "never expanded"),
        ("l.yaml", "names: !!python/name:os.getcwd ''\ntrain: x", "utf-8", "no YOLO label files"),
        ("l.csv", csv_text().replace("dog", "bär"), "cp1252", "line 3: is not UTF-8"),
    ],
)
def test_files_are_only_data(tmp_path, name, text, encoding, message):
    with pytest.raises(LabelError, match=message):
        read_labels(write(tmp_path / name, text, encoding))


def test_the_size_limit(tmp_path):
    file = write(tmp_path / "l.yaml", "#" * (parsing.MAX_YAML_BYTES + 1))
    with pytest.raises(LabelError, match="larger than the limit of 1 MB"):
        read_labels(file)


def test_damaged_files_give_sound_boxes_or_a_label_error(tmp_path):
    pictures(tmp_path)
    save_voc(tmp_path)
    save_yolo(tmp_path)
    write(tmp_path / "l.json", coco())
    write(tmp_path / "l.csv", csv_text())
    write(tmp_path / "l.yaml", "train: .\nnames: [cat, dog]\n")
    write(tmp_path / "l.info", "a.jpg 1 1 2 30 40\nb.jpg 1 5 5 20 20\n")
    write(tmp_path / "l.txt", "a.jpg\n1\n1 2 30 40 0 0 0 0 0 0\n")
    generator, read = random.Random(0), 0
    for name in ("l.json", "l.csv", "l.yaml", "l.info", "l.txt", "a.xml", "a.txt"):
        sound = (tmp_path / name).read_bytes()
        for _ in range(60):
            at = generator.randrange(len(sound))
            junk = generator.choice([b"", b"-", b'"', b"\0", b"\n", b"e99", b"[]", b"\xff", b" "])
            (tmp_path / name).write_bytes(sound[:at] + junk + sound[at + generator.randrange(3) :])
            with suppress(LabelError):
                for picture in read_labels(tmp_path / name).pictures:
                    near, far = picture.xyxy[:, :2], picture.xyxy[:, 2:]
                    assert ((near >= 0) & (near < far) & (far <= (100, 80))).all()
                read += 1
        (tmp_path / name).write_bytes(sound)
    assert read > 50
