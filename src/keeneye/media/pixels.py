"""From Pillow's images to upright arrays, and from any depth to 8-bit RGB."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]
"""Height x width x channels, of any numeric type."""
RGB = NDArray[np.uint8]

_ORIENTATION_TAG = 0x0112
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_STRIP_PIXELS = 2**19


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is still to be applied to the decoded pixels."""
    if image.format == "TIFF":  # Pillow turns these as it decodes them.
        return 1
    try:
        # PNG's own method decodes the whole picture, in case a tag follows the pixels.
        value = Image.Image.getexif(image).get(_ORIENTATION_TAG)
    except (SyntaxError, ValueError, struct.error):  # Viewers show such pictures as stored.
        return 1
    return int(value) if value in _UPRIGHTING else 1


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return size if orientation < 5 else (size[1], size[0])


def upright_view(pixels: Pixels, orientation: int) -> Pixels:
    """The stored pixels seen upright, without a copy: writing to the view changes them."""
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def upright_array(image: Image.Image, orientation: int, mode: str | None = None) -> Pixels:
    """A new array of the image, upright and in `mode`.

    It is copied in strips, which stay in the cache and spare two full-size temporary copies.
    """
    image.load()
    width, height = upright_size(image.size, orientation)
    rows = max(16, _STRIP_PIXELS // width)
    pixels: Pixels | None = None
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        first, last = (
            (height - bottom, height - top) if orientation in (3, 4, 7, 8) else (top, bottom)
        )
        box = (0, first, width, last) if orientation < 5 else (first, 0, last, width)
        strip = image.crop(box) if rows < height else image
        if orientation != 1:
            strip = strip.transpose(_UPRIGHTING[orientation])
        if mode not in (None, strip.mode):
            # By way of RGBA, Pillow drops a palette's transparency without a warning.
            strip = (strip.convert("RGBA") if strip.mode == "P" else strip).convert(mode)
        values = np.atleast_3d(np.asarray(strip))
        if pixels is None:
            pixels = np.empty((height, width, values.shape[2]), values.dtype.newbyteorder("="))
        pixels[top:bottom] = values
    assert pixels is not None
    return pixels


def image_to_rgb(image: Image.Image, orientation: int) -> RGB:
    if image.mode[0] in "IF":  # Pillow would clip these to 255.
        return array_to_rgb(upright_array(image, orientation))
    return upright_array(image, orientation, "RGB")


def array_to_rgb(pixels: Pixels) -> RGB:
    """Grey or RGB of any depth as 8-bit RGB. Alpha is dropped, so what it hides can be found."""
    colour = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1]
    if colour.dtype != np.uint8:
        colour = _to_eight_bits(colour)
    return np.ascontiguousarray(colour) if colour.shape[2] == 3 else colour.repeat(3, axis=2)


def _to_eight_bits(values: Pixels) -> RGB:
    if values.dtype.kind in "iu" and values.min() >= 0:
        # Cameras store 10, 12 or 14 bits in 16, so the brightest value gives the depth.
        shift = max(0, int(values.max()).bit_length() - 8)
        return np.right_shift(values, shift, out=np.empty(values.shape, np.uint8), casting="unsafe")
    stretched = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    stretched -= stretched.min()
    stretched *= 255 / (float(stretched.max()) or 1)
    return stretched.astype(np.uint8)
