import math
from dataclasses import replace

import numpy as np
from PIL import Image

from keeneye.labels import read_labels
from keeneye.training.store import PictureStore


def test_pictures_take_turns_in_a_small_buffer_and_stay_whole(signs):
    pictures = read_labels(signs, "train").pictures
    store, seen = PictureStore(pictures, 3_000_000, np.random.default_rng(0)), set()
    for _ in range(15):
        store.load(math.inf, share=0.25)
        held = np.flatnonzero(store.resident)
        assert 0 < len(held) < 11
        for index in held:
            assert np.array_equal(store.pixels(index), Image.open(pictures[index].path))
        seen.update(held)
    assert len(seen) == len(pictures)


def test_a_picture_too_large_for_the_buffer_is_reduced(signs):
    store = PictureStore(read_labels(signs, "train").pictures, 200_000, np.random.default_rng(0))
    store.load(deadline=0)
    assert store.resident.sum() == 1
    assert store.pixels(store.resident.argmax()).shape == (60, 80, 3)


def test_labelled_pictures_are_not_crowded_out_by_backgrounds(signs):
    one, other = read_labels(signs, "train").pictures[:2]
    empty = {
        name: getattr(other, name)[:0] for name in ("xyxy", "class_id", "ignored", "keypoints")
    }
    store = PictureStore(
        [one] + [replace(other, **empty)] * 60, 3_000_000, np.random.default_rng(0)
    )
    for deadline in [0, math.inf] * 8:
        store.load(deadline, share=0.5)
        assert store.resident[0]
