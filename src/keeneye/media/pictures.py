"""A picture from any source, as upright 8-bit RGB for a detector."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from keeneye.errors import MediaError
from keeneye.media.formats import allowing, check_size, decoding, is_paged, opened
from keeneye.media.pixels import (
    RGB,
    Pixels,
    array_to_rgb,
    image_to_rgb,
    orientation_of,
    upright_size,
)

PictureSource: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Pixels

_ARRAY = "the array"


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    """A picture of known upright size that is decoded on demand. It holds no open file."""

    source: Path | bytes | Image.Image | Pixels
    name: str
    width: int
    height: int
    format: str | None = None
    paged: bool = False
    """Whether the file has more pages or frames than the first, which `rgb` gives."""

    def rgb(self, reduction: int = 1) -> RGB:
        """The upright pixels, C-contiguous; an RGB array that was given is returned as it is.

        A JPEG is decoded up to `reduction` (a power of two) times smaller, which is much faster.
        """
        if isinstance(self.source, np.ndarray):
            return array_to_rgb(self.source)
        if isinstance(self.source, Image.Image):
            with decoding(self.name), allowing(self.width * self.height):
                return image_to_rgb(self.source, orientation_of(self.source))
        with opened(self.source, self.name) as image:
            if reduction > 1 and image.format in ("JPEG", "MPO"):
                width, height = (max(1, side // reduction) for side in image.size)
                image.draft(None, (width, height))
            return image_to_rgb(image, orientation_of(image))


def open_picture(source: PictureSource | Picture, name: str | None = None) -> Picture:
    """Read the header of a path or of bytes, or check a PIL image or an array.

    Errors call the picture `name`, by default its path.
    """
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source, name or _ARRAY)
    if isinstance(source, Image.Image):
        name = name or str(getattr(source, "filename", "") or "the image")
        if 0 in source.size:
            raise MediaError(f"{name}: has no pixels")
        check_size(*source.size, name)
        return Picture(source, name, *upright_size(source.size, orientation_of(source)))
    stored: Path | bytes
    if isinstance(source, bytes | bytearray | memoryview):
        stored, name = bytes(source), name or "the bytes given"
    elif isinstance(source, str | os.PathLike):
        stored, name = Path(source), name or os.fspath(source)
    else:
        raise MediaError(
            f"a picture is a path, bytes, a PIL image or an array, not {type(source).__name__}"
        )
    with opened(stored, name) as image:
        width, height = upright_size(image.size, orientation_of(image))
        return Picture(stored, name, width, height, image.format, is_paged(image))


@contextmanager
def decoded_from(name: str) -> Iterator[None]:
    """Around work on arrays that the user never saw, so that its errors name their source."""
    try:
        yield
    except MediaError as error:
        subject, _, cause = str(error).partition(": ")
        if subject != _ARRAY:
            raise
        raise MediaError(f"{name}: {cause}") from error


def _from_array(array: Pixels, name: str) -> Picture:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
        raise MediaError(
            f"{name} has shape {array.shape}: a picture is height x width x 3 (RGB), "
            "height x width x 4 (RGBA) or height x width (grey), with at least one pixel"
        )
    if pixels.dtype.kind != "u" or pixels.dtype.itemsize > 2:
        raise MediaError(
            f"{name} has type {array.dtype}: scale it to 0..255 and convert it to uint8"
        )
    height, width = pixels.shape[:2]
    check_size(width, height, name)
    return Picture(pixels, name, width, height)
