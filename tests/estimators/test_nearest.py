import numpy as np
import pytest
from scipy.spatial.distance import cdist

from keeneye.estimators.nearest import NearestSearch


def assert_exact(references, queries, power, count):
    table = cdist(queries, references, "minkowski", p=power)
    distances, rows = NearestSearch(references, power).nearest(queries, count)
    np.testing.assert_allclose(distances, np.sort(table)[:, :count], rtol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(table, rows, 1), distances, rtol=1e-12)
    assert all(len(set(found)) == count for found in rows.tolist())


@pytest.mark.parametrize("power", [1, 2, 3, np.inf])
@pytest.mark.parametrize("shape", [(5, 3, 4), (300, 2, 40), (530, 9, 530), (600, 60, 20)])
def test_every_path_agrees_with_scipy(shape, power):
    size, features, queries = shape
    points = np.random.default_rng(0).normal(size=(size + queries, features))
    assert_exact(points[:size], points[size:], power, 4)
    assert_exact(points[:size].round(), points[size : size + 20].round(), power, 1)


@pytest.mark.parametrize("power", [1, 2, np.inf])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda points: points + 1e9,
        lambda points: points * 1e100,
        lambda points: points * 1e-100,
        lambda points: points * np.logspace(-9, 9, 20),
        lambda points: 1e-5 * points + 1e3 * (points[:, :1] > 0),
        lambda points: points * np.where(np.arange(350) % 107 == 1, 1e60, 1)[:, None],
    ],
)
def test_single_precision_bounds_never_lose_a_neighbour(spoil, power):
    points = spoil(np.random.default_rng(1).normal(size=(350, 20)))
    assert_exact(points[:300], points[300:], power, 3)


def test_a_high_power_does_not_overflow():
    search = NearestSearch(np.array([[3e4, 0], [2e4, 2e4]]), 1000)
    distances, rows = search.nearest(np.zeros((1, 2)))
    assert (distances.item(), rows.item()) == (pytest.approx(2e4 * 2**0.001), 1)
