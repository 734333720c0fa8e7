"""Eye and mouth maps (Hsu, Abdel-Mottaleb and Jain), and the triangle that their peaks form."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from keeneye.color.filters import close, dilate, erode, gaussian_matrix
from keeneye.color.pictures import GREY, boxes_in, colours_of, is_grey
from keeneye.color.spaces import Floats, rgb_to_ycbcr
from keeneye.errors import MediaError
from keeneye.media.pictures import PictureSource
from keeneye.media.pixels import RGB

_WIDTH, _HEIGHT = 32, 40  # every face is searched at this size
_REACH = 1 / 32  # of the morphology, as a share of the face's width
_PEAKS = 4  # tried for each eye and for the mouth
# The left eye, the right eye and the mouth of a typical face, as shares of its box.
USUAL = np.array([[0.28, 0.37], [0.72, 0.37], [0.5, 0.73]], np.float32)
# How far from there they are looked for, across and down.
_DRIFT = np.array([0.12, 0.08], np.float32)
# Usual value and spread of: the eyes' distance, their tilt, the mouth's offset, its drop.
_SHAPE = np.array([[0.44, 0, 0, 0.36], [0.055, 0.06, 0.07, 0.06]], np.float32)
_EYE_SIZE, _MOUTH_SIZE = (1.0, 1.5), (1.5, 4.0)  # sigmas in pixels, down and across
_HOLLOW = 5  # the radius of the largest dark patch that may be a feature
# How much each map and the dark patches count against the geometry.
_TRUST = np.array([[1.5, 3.0], [1.5, 3.0], [1.3, 2.0]], np.float32)
_PLACES = ((np.indices((_WIDTH, _HEIGHT)).T + 0.5) / (_WIDTH, _HEIGHT)).astype(np.float32)


class Triangles(NamedTuple):
    """The best two eyes and mouth of each face."""

    points: Floats
    """Shape (n, 3, 2), as shares of the box."""
    strengths: Floats
    """Shape (n, 3, 2): how far each point stands out in its map, and as a dark patch."""
    oddities: Floats
    """Shape (n, 4): how many spreads the triangle is from the usual shape, in four ways."""


def eye_map(face: PictureSource) -> Floats:
    """0 to 1 for each pixel of a picture that one face fills: high where eyes are likely."""
    return _eye_maps(_planes(_one_face(face)))[0]


def mouth_map(face: PictureSource) -> Floats:
    """0 to 1 for each pixel of a picture that one face fills: high where lips are likely."""
    return _mouth_maps(_planes(_one_face(face)))[0]


def eyes_and_mouth(image: PictureSource, faces: ArrayLike) -> Floats:
    """Shape (n, 3, 2): x and y of each face's image-left eye, image-right eye and mouth.

    `faces` are `Detections`, or rows of x1, y1, x2, y2, of faces that are roughly upright.
    """
    rgb = colours_of(image)
    boxes = boxes_in(rgb, faces).clip(0, rgb.shape[1::-1] * 2).astype(np.float32)
    if len(boxes) and is_grey(rgb):
        raise MediaError(f"the array: {GREY}")
    return in_picture(triangles(face_crops(Image.fromarray(rgb), boxes)).points, boxes)


def in_picture(shares: Floats, boxes: Floats) -> Floats:
    return boxes[:, None, :2] + shares * (boxes[:, None, 2:] - boxes[:, None, :2])


def face_crops(image: Image.Image, boxes: Floats) -> RGB:
    """The boxes, which must lie within the picture, at the size that is searched."""
    crops = np.empty((len(boxes), _HEIGHT, _WIDTH, 3), np.uint8)
    for crop, box in zip(crops, boxes.tolist(), strict=True):
        crop[:] = np.asarray(image.resize((_WIDTH, _HEIGHT), Image.Resampling.BILINEAR, tuple(box)))
    return crops


def triangles(crops: RGB) -> Triangles:
    """Among the highest peaks of the maps, the three that best weigh height against shape.

    Compression leaves a small face little chroma, so dark patches in the luma vote too.
    """
    planes = _planes(crops)
    hollows = close(planes[0], _HOLLOW) - planes[0]
    eyes = [_standing_out(maps, _EYE_SIZE) for maps in (_eye_maps(planes), hollows)]
    mouths = [_standing_out(maps, _MOUTH_SIZE) for maps in (_mouth_maps(planes), hollows)]
    strengths = np.array([eyes, eyes, mouths])
    drift = (((_PLACES - USUAL[:, None, None]) / _DRIFT) ** 2).sum(axis=3)
    merits = np.einsum("fv,fvnyx->nfyx", _TRUST, strengths) - drift / 2
    merits -= (merits < dilate(merits, 1)) * np.float32(100)  # Only peaks compete.
    merits = merits.reshape(len(crops), 3, _HEIGHT * _WIDTH)

    faces, features = np.arange(len(crops)), np.arange(3)
    peaks = merits.argpartition(-_PEAKS)[..., -_PEAKS:]
    choices = peaks[:, features, np.indices((_PEAKS,) * 3).reshape(3, -1).T]
    points = _PLACES.reshape(-1, 2)[choices]
    left, right, mouth = np.moveaxis(points, 2, 0)
    shapes = np.concatenate([right - left, mouth - (left + right) / 2], axis=2)
    oddities = (shapes - _SHAPE[0]) / _SHAPE[1]
    heights = merits[faces[:, None, None], features, choices].sum(axis=2)
    best = (faces, (heights - (oddities**2).sum(axis=2) / 2).argmax(axis=1))
    y, x = np.divmod(choices[best], _WIDTH)
    return Triangles(points[best], strengths[features, :, faces[:, None], y, x], oddities[best])


def _standing_out(maps: Floats, size: tuple[float, float]) -> Floats:
    """The logarithm of the mean over a patch of that size, against the whole face's."""
    patches = gaussian_matrix(_HEIGHT, size[0]) @ maps @ gaussian_matrix(_WIDTH, size[1])
    return np.log(patches / (maps.mean(axis=(1, 2), keepdims=True) + 1e-9) + 0.5)


def _one_face(face: PictureSource) -> RGB:
    rgb = colours_of(face)
    if rgb.ndim != 3 or not rgb.size:
        raise MediaError(f"the array has shape {rgb.shape}: a face is height x width x 3 (RGB)")
    if is_grey(rgb):
        raise MediaError(f"the array: {GREY}")
    return rgb[None]


def _planes(crops: RGB) -> Floats:
    return np.ascontiguousarray(np.moveaxis(rgb_to_ycbcr(crops), 3, 0))


def _eye_maps(planes: Floats) -> Floats:
    luma, blue, red = planes
    reach = _reach(luma)
    chroma = (_scaled(blue**2) + _scaled((255 - red) ** 2) + _scaled(blue / red)) / 3
    contrast = dilate(luma, reach) / (erode(luma, reach) + 1)
    return _scaled(close(_scaled(chroma) * _scaled(contrast), reach), 1)


def _mouth_maps(planes: Floats) -> Floats:
    _, blue, red = planes
    square, ratio = _scaled(red**2), _scaled(red / blue)
    means = [term.mean(axis=(1, 2), keepdims=True) for term in (square, ratio)]
    eta = 0.95 * means[0] / (means[1] + 1e-9)
    return _scaled(close(square * (square - eta * ratio) ** 2, _reach(red)), 1)


def _scaled(maps: NDArray[Any], top: int = 255) -> Floats:
    """Each map stretched to run from 0 to `top`."""
    raised = maps - maps.min(axis=(1, 2), keepdims=True)
    return raised / np.maximum(raised.max(axis=(1, 2), keepdims=True), 1e-9) * top


def _reach(maps: Floats) -> int:
    return max(1, round(maps.shape[-1] * _REACH))
