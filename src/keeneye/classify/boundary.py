"""The exact boundary of the nearest-sample rule in the plane."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import QhullError, Voronoi
from sklearn.base import BaseEstimator

from keeneye.errors import SettingError
from keeneye.estimators import check_labelled

Floats = NDArray[np.float64]

_CLOSE = 1e-12  # of the points' extent
_UNRESOLVED = (
    "some points are too close together, beside the extent of the rest, for an exact boundary: "
    "round them, or bring the two features to one scale"
)


class Boundary(NamedTuple):
    """Straight pieces, each of shape (2, 2). A whole line is two opposite rays."""

    segments: Floats  # the two ends of each
    rays: Floats  # the origin and the unit direction of each


def exact_boundary(points: ArrayLike, labels: ArrayLike) -> Boundary:
    """Where the two nearest points, by Euclidean distance, have different labels.

    A point that is given more than once keeps its first label.
    """
    given, classes = check_labelled(BaseEstimator(), points, labels)
    if given.shape[1] != 2:
        raise SettingError(f"an exact boundary needs 2 features, not {given.shape[1]}")
    centre = given.mean(0)
    extent = np.abs(given - centre).max() or 1.0
    sites = (given - centre) / extent
    _, first = np.unique(np.round(sites / _CLOSE), axis=0, return_index=True)
    sites, classes = sites[first], classes[first]
    if (classes == classes[0]).all():
        return Boundary(np.empty((0, 2, 2)), np.empty((0, 2, 2)))
    _, _, (along, across) = np.linalg.svd(sites - sites.mean(0), full_matrices=False)
    order = np.argsort(sites @ along)
    steps = np.diff(sites[order], axis=0)
    if (np.abs(steps @ across) <= 1e-7 * (steps @ along)).all():
        segments, rays = _bisectors(sites[order], classes[order])
    else:
        segments, rays = _ridges(sites, classes)
    rays[:, 0] = rays[:, 0] * extent + centre
    return Boundary(segments * extent + centre, rays)


def _halfway(pairs: Floats) -> tuple[Floats, Floats]:
    """The midpoint of each pair, and the direction of its bisector."""
    normals = (pairs[:, 1] - pairs[:, 0])[:, ::-1] * (-1, 1)
    return pairs.mean(1), normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _bisectors(sites: Floats, classes: NDArray[np.intp]) -> Boundary:
    """For points in order along a line, which have no Voronoi vertices."""
    changes = np.flatnonzero(np.diff(classes))
    middles, normals = _halfway(sites[changes[:, None] + (0, 1)])
    rays = np.stack([middles, normals, middles, -normals], 1).reshape(-1, 2, 2)
    return Boundary(np.empty((0, 2, 2)), rays)


def _ridges(sites: Floats, classes: NDArray[np.intp]) -> Boundary:
    try:
        diagram = Voronoi(sites)
    except QhullError as error:
        raise SettingError(_UNRESOLVED) from error
    pairs, ends = diagram.ridge_points, np.sort(diagram.ridge_vertices, axis=1)
    # Qhull gives points that it cannot tell apart one region between them.
    regions = diagram.point_region[: len(sites)]
    if len(np.unique(regions * len(sites) + classes)) > len(np.unique(regions)):
        raise SettingError(_UNRESOLVED)
    between = classes[pairs[:, 0]] != classes[pairs[:, 1]]
    unbounded = ends[:, 0] < 0
    segments = diagram.vertices[ends[between & ~unbounded]]
    segments = segments[np.abs(segments[:, 0] - segments[:, 1]).max(1) > _CLOSE]
    middles, normals = _halfway(sites[pairs[between & unbounded]])
    normals *= np.sign(((middles - sites.mean(0)) * normals).sum(1, keepdims=True))  # outwards
    origins = diagram.vertices[ends[between & unbounded, 1]]
    return Boundary(segments, np.stack([origins, normals], 1))
