"""What the faces of one picture say about each of its colours.

Colours are compared as logarithms of ratios, and with the faces' own. Dimmer light, a tinted lamp
and darker skin then shift the faces and the rest of the skin alike, and cancel out.
"""

import numpy as np
from numpy.typing import NDArray

from keeneye.color.filters import gaussian_matrix
from keeneye.color.pictures import TINT, at_shares
from keeneye.color.spaces import Floats
from keeneye.media.pixels import RGB

_MOST_FACES = 24
_MIDDLE = np.mgrid[0.22:0.78:18j, 0.25:0.72:18j].reshape(2, -1).astype(np.float32)
_EVERYWHERE = np.mgrid[0:1:160j, 0:1:160j].reshape(2, -1).astype(np.float32)
_PEDESTAL = 12  # keeps the ratios of dark, noisy colours in bounds
_AXES = np.array([[0.3, 1, 0], [0.6, -1, -1], [0.1, 0, 1]], np.float32)  # light, R/G, B/G
_LEAST_SPREAD = np.array([0.2, 0.03, 0.03], np.float32)
_BINS, _BIN_SIZE = np.array([24, 40, 40]), np.array([0.2, 0.035, 0.035], np.float32)


def usable_faces(rgb: RGB, boxes: Floats) -> Floats:
    """The largest boxes, without grey faces, such as that of a poster in a colour photo."""
    tints = np.ptp(at_shares(rgb, boxes, *_MIDDLE), axis=2)
    boxes = boxes[(tints.mean(axis=1) > 3) & (tints.max(axis=1) > 2 * TINT)]
    return boxes[np.argsort(boxes[:, 0] - boxes[:, 2], kind="stable")[:_MOST_FACES]]


def clues(colours: RGB, rgb: RGB, boxes: Floats) -> Floats:
    """What the adaptive network is told of each colour.

    That is its offset and distance from the face most like it, and how common it is on the faces,
    in the whole picture, and away from people.
    """
    samples, wanted = _ratios(at_shares(rgb, boxes, *_MIDDLE)), _ratios(colours)
    centres = np.median(samples, axis=1)
    spreads = np.hypot(1.5 * np.median(np.abs(samples - centres[:, None]), axis=1), _LEAST_SPREAD)
    distances = wanted**2 @ (spreads**-2).T - 2 * wanted @ (centres / spreads**2).T
    distances += ((centres / spreads) ** 2).sum(axis=1)
    nearest = distances.argmin(axis=1)

    height, width = rgb.shape[:2]
    whole = np.array([[0, 0, width, height]], np.float32)
    scene = _ratios(at_shares(rgb, whole, *_EVERYWHERE)[0])
    away = ~near_people(boxes, _EVERYWHERE[0] * width, _EVERYWHERE[1] * height)
    origin = centres.mean(axis=0)
    bins = _bins(wanted - origin)
    densities = [
        _log_density(_bins(points - origin))[bins]
        for points in (samples.reshape(-1, 3), scene, scene[away])
    ]

    return np.column_stack(
        [
            np.tanh((wanted - centres[nearest]) / (_LEAST_SPREAD * 8)),
            np.log1p(distances.min(axis=1).clip(0)),
            *densities,
        ]
    ).astype(np.float32)


def near_people(boxes: Floats, x: Floats, y: Floats) -> NDArray[np.bool_]:
    """Whether each point lies where the head or the body of one of the faces may be."""
    x1, y1, x2, y2 = boxes.T[:, :, None]
    sideways = np.abs(x - (x1 + x2) / 2) / (x2 - x1)
    down = (y - y1) / (y2 - y1)
    return (((sideways < 0.8) & (down > -0.2)) | ((sideways < 2) & (down > 0.9))).any(axis=0)


def _ratios(rgb: RGB) -> Floats:
    return np.log(rgb + np.float32(_PEDESTAL)) @ _AXES


def _bins(offsets: Floats) -> NDArray[np.intp]:
    places = (offsets / _BIN_SIZE + _BINS / 2).astype(np.intp)
    return np.asarray(np.ravel_multi_index(tuple(places.T), _BINS, mode="clip"))


def _log_density(bins: NDArray[np.intp]) -> Floats:
    counts = np.bincount(bins, minlength=_BINS.prod()).reshape(_BINS).astype(np.float32)
    for size in _BINS[::-1].tolist():
        counts = np.moveaxis(counts @ gaussian_matrix(size, 0.9), 2, 0)
    return np.log(counts.ravel() / max(len(bins), 1) + 1e-5)
