from dataclasses import replace

import numpy as np
import pytest

from keeneye.detection.model_file import ModelFile
from keeneye.errors import LabelError
from keeneye.labels import Dataset, read_labels
from keeneye.training.plan import continues, plan_augmentation, plan_settings
from keeneye.training.store import Objects


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (("Left eye", "nose", "Right eye"), (2, 1, 0)),
        (("l_ear", "r_ear", "tail"), (1, 0, 2)),
        (("1", "2", "3"), None),
        (("left eye", "nose"), None),
    ],
)
def test_keypoints_swap_in_a_mirror_only_if_their_names_say_how(signs, names, order):
    dataset = read_labels(signs, "train").with_keypoints(names)
    assert plan_augmentation(dataset, Objects(dataset.pictures)).mirrored_keypoints == order


def test_crowded_objects_loosen_suppression(signs):
    dataset = read_labels(signs, "train")
    boxes = np.float32([[0, 0, 90, 30], [30, 0, 120, 30], [200, 0, 290, 30]])
    crowded = replace(dataset.pictures[0], xyxy=boxes, class_id=np.zeros(3, int))
    settings = plan_settings(replace(dataset, pictures=(crowded,)))
    assert (settings.overlap, settings.aspect, settings.min_size) == (0.5, 3, 45)
    assert plan_settings(dataset).overlap < 0.5


def test_thin_objects_among_square_ones_set_the_smallest_size(signs):
    dataset = read_labels(signs, "train")
    boxes = np.float32([[0, 0, 200, 200], [0, 0, 200, 200], [0, 210, 200, 218]])
    mixed = replace(dataset, pictures=(replace(dataset.pictures[0], xyxy=boxes),) * 40)
    assert plan_settings(mixed).min_size == 20
    specks = replace(dataset, pictures=(replace(dataset.pictures[0], xyxy=boxes / 400),))
    with pytest.raises(LabelError, match="one pixel"):
        plan_settings(specks)


@pytest.mark.parametrize(("names", "expected"), [(("face",), True), (("face", "plate"), False)])
def test_only_face_labels_continue_the_face_model(names, expected):
    assert continues(ModelFile.open("face"), Dataset((), names)) == expected
