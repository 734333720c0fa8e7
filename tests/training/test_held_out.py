from dataclasses import replace

import numpy as np
import pytest

from keeneye.labels import read_labels
from keeneye.training.held_out import _fit_logistic, hold_out


def names(dataset):
    return {picture.path.name for picture in dataset.pictures}


def test_the_split_is_disjoint_and_stays_as_the_set_grows(signs):
    dataset = read_labels(signs, "train")
    training, held = hold_out(dataset, seed=0)
    assert len(names(held)) == 4
    assert names(training) == names(dataset) - names(held)
    fewer = replace(dataset, pictures=training.pictures[2:] + held.pictures)
    assert names(hold_out(fewer, seed=0)[1]) <= names(held)
    assert names(hold_out(dataset, seed=1)[1]) != names(held)


def test_the_only_picture_is_not_held_out(signs):
    dataset = read_labels(signs, "train")
    training, held = hold_out(replace(dataset, pictures=dataset.pictures[:1]), seed=0)
    assert (len(training.pictures), len(held.pictures)) == (1, 0)


def test_calibration_recovers_known_weights_and_ignores_a_handful():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (40_000, 2))
    hits = rng.random(len(logits)) < 1 / (1 + np.exp(-(logits @ [0.4, 1.3] - 1)))
    assert _fit_logistic(logits, hits, (1, 1, 0)) == pytest.approx((0.4, 1.3, -1), abs=0.05)
    assert _fit_logistic(logits[:2], hits[:2], (1, 1, 0)) == pytest.approx((1, 1, 0), abs=0.5)
