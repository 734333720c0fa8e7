import pytest
from label_samples import contents, pictures, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels

TEXT = """0--Parade/a.jpg
2
10 20 30 40 0 0 0 0 0 0
1 1 5 5 2 0 0 1 0 0
0--Parade/b.jpg
0
0 0 0 0 0 0 0 0 0 0
"""


@pytest.fixture
def file(tmp_path):
    pictures(tmp_path / "WIDER_train/images/0--Parade")
    return tmp_path / "wider_face_split/wider_face_train_bbx_gt.txt"


def test_the_official_text(file):
    dataset = read_labels(write(file, TEXT))
    faces = [("face", [10, 20, 40, 60]), ("face", [1, 1, 6, 6])]
    assert contents(dataset) == {"a.jpg": faces, "b.jpg": []}
    assert dataset.pictures[0].ignored.tolist() == [False, True]
    with pytest.raises(LabelError, match="line 1: 3 faces are announced, 2 follow"):
        read_labels(write(file, TEXT.replace("\n2\n", "\n3\n")))


def test_the_variant_with_landmarks(file):
    points = " ".join(f"{x} 30 0.0" for x in range(11, 16))
    dataset = read_labels(write(file, f"# 0--Parade/a.jpg\n10 20 30 40 {points} 0.8\n"))
    assert dataset.pictures[0].keypoints.tolist() == [[[x, 30] for x in range(11, 16)]]
