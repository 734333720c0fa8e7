"""From a picture to its blobs."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from keeneye.errors import SettingError
from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource, open_picture
from keeneye.media.pixels import array_to_rgb
from keeneye.media.reading import read_pages
from keeneye.shapes.background import Mask
from keeneye.shapes.blob import Blob
from keeneye.shapes.segmentation import Bytes, foreground


def find_blobs(
    picture: PictureSource | Picture | Page, min_area: float | None = None
) -> list[Blob]:
    """The objects in a picture, or the true regions of a boolean array, largest first.

    `min_area` is in pixels: by default a ten-thousandth of the picture, and at least 25.
    """
    if min_area is not None and not min_area >= 0:
        raise SettingError(f"min_area must be 0 or more, not {min_area}")
    pixels, mask = _segment(picture)
    speck = max(25, mask.size / 10_000)
    min_area = speck if min_area is None else min_area
    blobs = [
        Blob(part, origin, pixels, min(min_area, speck) / 2)
        for part, origin in _components(mask, min_area)
    ]
    return sorted(blobs, key=lambda blob: -blob.area)


def _segment(picture: PictureSource | Picture | Page) -> tuple[Bytes, Mask]:
    if isinstance(picture, np.ndarray) and picture.dtype == bool and picture.ndim == 2:
        return open_picture(picture * np.uint8(255)).rgb(), picture
    page = picture if isinstance(picture, Page) else next(read_pages(open_picture(picture)))
    is_plain = page.pixels.dtype == np.uint8 and page.mode in ("L", "RGB")
    pixels = page.pixels if is_plain else page.rgb()
    if page.mode.endswith("A"):
        alpha = array_to_rgb(page.pixels[..., -1:])[..., 0]
        opaque = alpha > alpha.max() // 2
        border = np.concatenate([opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]])
        if border.mean() < 0.5:
            # What transparency hides is arbitrary, so it gives way to a colour that stands out.
            is_light = opaque.any() and pixels[opaque].mean() > 127
            return np.where(opaque[..., None], pixels, np.uint8(0 if is_light else 255)), opaque
        return pixels, foreground(pixels) & opaque
    return pixels, foreground(pixels)


def _components(mask: Mask, min_area: float) -> Iterator[tuple[Mask, tuple[int, int]]]:
    """Each connected part with its origin. Empty rows and columns are never labelled."""
    for top, bottom in _stretches(mask.any(axis=1)):
        for left, right in _stretches(mask[top:bottom].any(axis=0)):
            if (bottom - top) * (right - left) < min_area:
                continue
            labels, count = ndimage.label(mask[top:bottom, left:right], np.ones((3, 3)))
            for label, (rows, columns) in enumerate(ndimage.find_objects(labels, count), 1):
                window = labels[rows, columns]
                if (
                    window.size >= min_area
                    and np.count_nonzero(part := window == label) >= min_area
                ):
                    yield part, (left + columns.start, top + rows.start)


def _stretches(flags: Mask) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
