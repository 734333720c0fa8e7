"""A picture's colours and its face boxes, refused where they cannot tell anything."""

import numpy as np
from numpy.typing import ArrayLike

from keeneye.color.spaces import Floats
from keeneye.errors import MediaError, SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.media.pixels import RGB
from keeneye.media.reading import read_pages

GREY = "is grey, and colour is needed to find skin"
TINT = 4  # how far compression may pull the channels of a grey pixel apart


def colours_of(image: PictureSource) -> RGB:
    """An array of 8-bit RGB, of any shape, is taken as it is. All else must be in colour."""
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[-1:] == (3,):
        return image
    picture = open_picture(image)
    return visible_colours(next(read_pages(picture)), picture.name)


def visible_colours(page: Page, name: str) -> RGB:
    """Transparent pixels turn black, so that what they hide is not taken for skin."""
    rgb = page.rgb()
    if page.mode.endswith("A"):
        rgb = rgb * (page.pixels[..., -1:] > 0)
    if is_grey(rgb):
        raise MediaError(f"{name}: {GREY}")
    return rgb


def is_grey(rgb: RGB) -> bool:
    """Whether there is something to see, but no colour. A blank picture is not called grey."""
    for rows in np.array_split(rgb, rgb.size // 2**17 + 1):
        if (np.abs(rows[..., ::2].astype(np.int16) - rows[..., 1:2]) > TINT).any():
            return False
    return bool(rgb.size and np.ptp(rgb) > 2 * TINT)


def boxes_in(rgb: RGB, faces: ArrayLike) -> Floats:
    """Rows of x1, y1, x2, y2, from such rows or from `Detections`."""
    if rgb.ndim != 3:
        raise MediaError(f"the array has shape {rgb.shape}: faces need height x width x 3 (RGB)")
    rule = "a face box is four numbers, x1, y1, x2, y2, with x1 < x2 and y1 < y2"
    try:
        boxes = np.array(getattr(faces, "xyxy", faces), np.float32)
    except (TypeError, ValueError):
        raise SettingError(rule) from None
    if boxes.size and boxes.shape[-1:] != (4,):
        raise SettingError(f"{rule}, but the boxes have shape {boxes.shape}")
    boxes = boxes.reshape(-1, 4)
    height, width = rgb.shape[:2]
    for box in boxes:
        if not (np.isfinite(box).all() and (box[:2] < box[2:]).all()):
            raise SettingError(f"{rule}, not {box.tolist()}")
        if (box[2:] <= 0).any() or (box[:2] >= (width, height)).any():
            raise SettingError(f"the face {box.tolist()} is outside the {width}x{height} picture")
    return boxes


def thinned(rgb: RGB, most: int) -> RGB:
    """About `most` evenly spread colours, as rows."""
    if rgb.ndim != 3:
        return rgb.reshape(-1, 3)[:: rgb.size // 3 // most + 1]
    step = int((rgb.size / 3 / most) ** 0.5) + 1
    return rgb[::step, ::step].reshape(-1, 3)


def at_shares(rgb: RGB, boxes: Floats, across: Floats, down: Floats) -> RGB:
    """For each box (first axis), the colours at the given shares of its width and height."""
    x1, y1, x2, y2 = boxes.T.reshape(4, -1, *[1] * across.ndim)
    x = (x1 + across * (x2 - x1)).clip(0, rgb.shape[1] - 1).astype(np.intp)
    y = (y1 + down * (y2 - y1)).clip(0, rgb.shape[0] - 1).astype(np.intp)
    return rgb[y, x]
