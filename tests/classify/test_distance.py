import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from keeneye.classify import (
    MinimumDistanceClassifier,
    NearestMeanClassifier,
    VectorQuantizationClassifier,
    exact_boundary,
)
from keeneye.errors import SettingError

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize(
    ("norm", "distances", "label"),
    [("euclidean", [5, 5.5], "a"), ("cityblock", [7, 5.5], "b"), ("chebyshev", [4, 5.5], "a")],
)
def test_discriminants_by_hand(norm, distances, label):
    model = MinimumDistanceClassifier(norm=norm).fit([[3, 4], [5.5, 0], [9, 9]], ["a", "b", "a"])
    np.testing.assert_allclose(model.discriminants([[0, 0]])[0], 1 / (1 + np.array(distances)))
    assert model.predict([[0, 0]]) == label


def test_votes_and_means_agree_with_scikit_learn():
    ours = MinimumDistanceClassifier(5, norm=3).fit(X[::2], Y[::2]).predict_proba(X[1::2])
    theirs = KNeighborsClassifier(5, p=3).fit(X[::2], Y[::2]).predict_proba(X[1::2])
    np.testing.assert_allclose(ours, theirs)
    means = NearestMeanClassifier().fit(X, Y)
    assert (means.predict(X) == NearestCentroid().fit(X, Y).predict(X)).all()


def test_a_tied_vote_goes_to_the_nearest():
    model = MinimumDistanceClassifier(2).fit([[0], [1]], [0, 1])
    assert model.predict([[0.4], [0.6]]).tolist() == [0, 1]
    assert model.predict_proba([[0.4], [0.6]]).argmax(1).tolist() == [0, 1]


def test_reusing_the_training_array_changes_nothing():
    buffer = X.copy()
    model = MinimumDistanceClassifier().fit(buffer, Y)
    buffer[:] = 0
    assert model.score(X, Y) == 1


def test_refining_a_codebook_beats_its_start():
    pixels, digits = load_digits(return_X_y=True)
    start, refined = (
        VectorQuantizationClassifier(1, epochs=epochs).fit(pixels[::2], digits[::2])
        for epochs in (0, 10)
    )
    means = [pixels[::2][digits[::2] == digit].mean(0) for digit in range(10)]
    np.testing.assert_allclose(start.prototypes_, means, atol=1e-9)
    held_out = pixels[1::2], digits[1::2]
    assert refined.score(*held_out) > start.score(*held_out) + 0.02


def test_two_samples_give_exactly_their_bisector():
    segments, rays = exact_boundary([[0, 0], [6, 8]], ["a", "b"])
    assert not len(segments)
    np.testing.assert_allclose(
        sorted(rays.tolist()), [[[3, 4], [-0.8, 0.6]], [[3, 4], [0.8, -0.6]]]
    )


def crossings(boundary, start, end):
    """How many pieces the segment from `start` to `end` crosses."""
    origins = np.vstack([boundary.segments[:, 0], boundary.rays[:, 0]])
    spans = np.vstack([np.diff(boundary.segments, axis=1)[:, 0], 1e6 * boundary.rays[:, 1]])
    systems = np.stack([spans, np.broadcast_to(start - end, spans.shape)], 2)
    shares = np.linalg.solve(systems, (start - origins)[..., None])
    return ((shares > 0) & (shares < 1)).all((1, 2)).sum()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda points: points,
        lambda points: points.round(),
        lambda points: points + 1e7,
        lambda points: points[:, :1] * (0.1, 0.3),
        lambda points: points[:, :1].round() * (0, 1),
        lambda points: points * (1, 1e-5),
        lambda points: points / np.linalg.norm(points, axis=1, keepdims=True),
        lambda points: points[:3],
    ],
    ids=["scattered", "grid", "far", "line", "repeats", "thin", "circle", "three"],
)
def test_the_decision_flips_at_the_boundary_and_nowhere_else(arrange):
    random = np.random.default_rng(0)
    points = arrange(random.normal(size=(150, 2)))
    model = MinimumDistanceClassifier().fit(points, np.arange(len(points)) % 2)
    boundary = model.boundary()
    for ends in points.mean(0) + 3 * random.normal(size=(60, 2, 2)):
        first, second = model.predict(ends)
        assert crossings(boundary, *ends) % 2 == (first != second)
    on_it = np.vstack([boundary.segments.mean(1), boundary.rays.sum(1)])
    nearest = [cdist(on_it, points[side::2]).min(1) for side in (0, 1)]
    np.testing.assert_allclose(*nearest, rtol=1e-6)


def test_a_repeated_point_keeps_its_first_label():
    segments, rays = exact_boundary([[0, 0], [0, 0], [1, 0]], [1, 2, 1])
    assert segments.shape == rays.shape == (0, 2, 2)


@pytest.mark.parametrize(
    ("model", "features", "cause"),
    [
        (MinimumDistanceClassifier(), 3, "2 features, not 3"),
        (MinimumDistanceClassifier(3), 2, "n_neighbors=1"),
        (NearestMeanClassifier(norm="cityblock"), 2, "Euclidean norm"),
        (NearestMeanClassifier(norm=0.5), 2, "norm must be a number of at least 1"),
    ],
)
def test_errors_name_the_cause(model, features, cause):
    with pytest.raises(SettingError, match=cause):
        model.fit(X[:, :features], Y).boundary()
