from dataclasses import replace

import numpy as np
import pytest

from keeneye.labels import read_labels
from keeneye.training.plan import plan_augmentation, plan_settings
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
