import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.stats import rankdata

from keeneye.detection.classic.scan import (
    FACE_SHAPE,
    Level,
    Network,
    equalised,
    grey_of,
    merged,
    pyramid,
    standardised,
)


def network(units, inputs, random):
    hidden = random.normal(0, 0.1, (units, inputs + 1)).astype(np.float32)
    return Network(hidden, random.normal(size=units + 1).astype(np.float32))


def logits_by_numpy(net, samples):
    units = np.maximum(samples @ net.hidden[:, :-1].T + net.hidden[:, -1], 0)
    return units @ net.output[:-1] + net.output[-1]


def equalised_window(window):
    return equalised(window.astype(np.uint8), np.zeros(1, np.intp), len(window))[0]


@pytest.mark.parametrize("side", [20, 30, 40])
def test_a_window_loses_its_plane_and_becomes_ranks(side):
    pixels = np.random.default_rng(side).integers(256, size=(50, 70), dtype=np.uint8)
    window = pixels[3 : 3 + side, 11 : 11 + side].ravel()
    plane = np.column_stack([*np.divmod(np.arange(side**2), side), np.ones(side**2)])
    left = window - plane @ np.linalg.lstsq(plane, window)[0]
    expected = (2 * rankdata(left.round()) - 1) / side**2 - 1
    found = equalised(pixels, np.array([3 * 70 + 11]), side)[0]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_lighting_does_not_change_a_window():
    window = np.random.default_rng(0).integers(50, size=(20, 20))
    y, x = np.mgrid[:20, :20]
    plain = equalised_window(window)
    np.testing.assert_allclose(equalised_window(window + 60 + 5 * x - 3 * y), plain, atol=1e-6)
    np.testing.assert_allclose(equalised_window(5 * window), plain, atol=0.05)
    np.testing.assert_allclose(equalised_window(7 * x + 4 * y), 0, atol=1e-6)


@pytest.mark.parametrize("units", [1, 2, 10, 20])
def test_the_judge_averages_a_window_and_its_mirror_image(units):
    random = np.random.default_rng(units)
    net, windows = network(units, 400, random), random.uniform(-1, 1, (9, 20, 20)).astype("f4")
    plain, mirrored = windows.reshape(9, 400), windows[..., ::-1].reshape(9, 400)
    expected = (logits_by_numpy(net, plain) + logits_by_numpy(net, mirrored)) / 2
    np.testing.assert_allclose(net.both_ways().logits(plain), expected, atol=1e-4)


@pytest.mark.parametrize("window", [20, 30])
def test_the_screen_scans_as_it_was_trained(window):
    random, cell = np.random.default_rng(window), window // 10
    screen = network(8, 144, random)
    screen.hidden[:, :-1] -= screen.hidden[:, :-1].mean(axis=1, keepdims=True)
    pixels = random.integers(256, size=(40 * cell, 45 * cell), dtype=np.uint8)
    views = sliding_window_view(pixels, (12 * cell,) * 2)[: 27 * cell : cell, : 32 * cell : cell]
    samples = standardised(views.reshape(-1, 12 * cell, 12 * cell))
    screen.output[-1] -= np.median(logits_by_numpy(screen, samples))
    expected = logits_by_numpy(screen, samples).reshape(27, 32)
    places, logits = Level(pixels, window, 24).screened(screen)
    y, x = np.nonzero(expected > 0)
    np.testing.assert_array_equal(places, (y + 1) * cell * pixels.shape[1] + (x + 1) * cell)
    np.testing.assert_allclose(logits, expected[y, x], atol=1e-3)


def test_every_level_of_the_pyramid_knows_where_it_is():
    y, x = np.mgrid[:300, :400]
    spot = 255 * np.exp(-((x + 0.5 - 230) ** 2 + (y + 0.5 - 140) ** 2) / 800)
    levels = list(pyramid(Image.fromarray(spot.astype(np.uint8)), 24, 20))
    sizes = np.sort([level.size for level in levels])
    np.testing.assert_allclose(sizes[1:] / sizes[:-1], 2**0.25)
    assert sizes[0] < 24 * 1.1 and sizes[-1] > 300
    for level in levels:
        height, width = level.pixels.shape
        corners = np.arange((height - 20) * width).reshape(-1, width)[:, :-20]
        # A window's middle is the corner that these four pixels share.
        weights = sliding_window_view(level.pixels, (2, 2))[9:-10, 9:-10].sum(axis=(2, 3))
        centre = np.average(level.squares(corners.ravel())[:, :2], 0, weights.ravel())
        np.testing.assert_allclose(centre, (230, 140), atol=0.5)


def test_overlapping_hits_merge_and_others_do_not():
    hits = [(50, 50, 40, 1, 30), (54, 52, 44, 5, 10), (50, 50, 90, 0, 20), (90, 50, 40, 2, -200)]
    boxes, evidence = merged(np.float32(hits))
    boxes, evidence = (each[np.argsort(-evidence[:, 0])] for each in (boxes, evidence))
    np.testing.assert_allclose(
        (boxes[:, :2] + boxes[:, 2:]) / 2, [(51, 50.5), (50, 50), (90, 50)], 1e-5
    )
    np.testing.assert_allclose(
        boxes[:, 3] - boxes[:, 1], np.multiply([41, 90, 40], FACE_SHAPE[1]), 1e-5
    )
    np.testing.assert_allclose(evidence[:2], [(np.log(40), 2), (np.log(20), 0)], atol=1e-5)


def test_a_large_picture_turns_grey_as_a_whole_one_does():
    rgb = np.random.default_rng(0).integers(256, size=(1100, 1000, 3), dtype=np.uint8)
    np.testing.assert_array_equal(grey_of(rgb), Image.fromarray(rgb).convert("L"))
