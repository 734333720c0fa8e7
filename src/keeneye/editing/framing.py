"""Cutting an object out of a picture, at a chosen margin, shape, size and angle."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from keeneye.detection.boxes import areas
from keeneye.detection.detections import Detections
from keeneye.errors import SettingError
from keeneye.media.formats import MAX_PIXELS, allowing
from keeneye.media.page import Page
from keeneye.media.pixels import Pixels

Padding = Literal["edge", "mirror", "black"]
PADDINGS = ("edge", "mirror", "black")
DEFAULT_MARGIN = 0.3
_MAX_SIDE = 16384


@dataclass(frozen=True)
class Framing:
    """The arguments are those of `keeneye.crop`."""

    largest: bool = False
    margin: float = DEFAULT_MARGIN
    size: int | tuple[int, int] | None = None
    aspect: float | None = None
    align: bool = False
    padding: Padding = "edge"

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= 10:
            raise SettingError(f"margin must be from 0 to 10, not {self.margin!r}")
        if self.aspect is not None and not 0.05 <= self.aspect <= 20:
            raise SettingError(
                f"aspect (width / height) must be from 0.05 to 20, not {self.aspect}"
            )
        if self.padding not in PADDINGS:
            raise SettingError(f"padding must be one of {', '.join(PADDINGS)}: {self.padding!r}")
        if self.size is None:
            return
        sides = np.asarray(self.size)
        whole = sides.shape in ((), (2,)) and sides.dtype.kind in "iu"
        if not (whole and sides.min() >= 1 and sides.max() <= _MAX_SIDE):
            raise SettingError(f"size must be 1 to {_MAX_SIDE} pixels, or two such: {self.size!r}")
        if sides.shape and self.aspect is not None:
            raise SettingError("a size with both width and height already sets the aspect")

    def choose(self, found: Detections) -> Detections:
        return found[int(areas(found.xyxy).argmax())] if self.largest and len(found) else found

    def cut(self, page: Page, one: Detections) -> Page:
        """The crop of the first object of `one`."""
        left, top, right, bottom = one.xyxy[0].tolist()
        width, height = (
            max(1, side * (1 + 2 * self.margin)) for side in (right - left, bottom - top)
        )
        size = self._output_size()
        if aspect := size[0] / size[1] if size else self.aspect:
            width, height = max(width, height * aspect), max(height, width / aspect)
        width, height = round(width), round(height)

        angle = _eye_angle(one) if self.align else 0.0
        cos, sin = math.cos(angle), math.sin(angle)
        outer_width = math.ceil(width * abs(cos) + height * abs(sin)) + 4 * bool(angle)
        outer_height = math.ceil(width * abs(sin) + height * abs(cos)) + 4 * bool(angle)
        if outer_width * outer_height > MAX_PIXELS:
            raise SettingError(f"a crop of {width}x{height} pixels is too large: lower the margin")
        x, y = round((left + right - outer_width) / 2), round((top + bottom - outer_height) / 2)
        pixels = self._patch(page, x, y, outer_width, outer_height)
        if not (angle or size):
            return page.with_pixels(pixels)

        # From each pixel of the level crop to its place in the patch, centre to centre.
        turn = (
            *(cos, -sin, (outer_width - cos * width + sin * height) / 2),
            *(sin, cos, (outer_height - sin * width - cos * height) / 2),
        )
        channels = []
        with allowing(outer_width * outer_height):
            for channel in np.moveaxis(pixels, 2, 0):
                image = Image.fromarray(
                    channel if channel.dtype == np.uint8 else channel.astype("f")
                )
                if angle:
                    image = image.transform(
                        (width, height), Image.Transform.AFFINE, turn, Image.Resampling.BICUBIC
                    )
                channels.append(
                    np.asarray(image.resize(size or image.size, Image.Resampling.LANCZOS))
                )
        resampled = np.stack(channels, axis=2)
        if pixels.dtype == np.uint16:
            resampled = resampled.round().clip(0, 65535)
        return page.with_pixels(resampled.astype(pixels.dtype, copy=False))

    def _output_size(self) -> tuple[int, int] | None:
        if self.size is None:
            return None
        if isinstance(self.size, tuple | list):
            return self.size[0], self.size[1]
        aspect = self.aspect or 1
        return max(1, round(self.size * min(1, aspect))), max(1, round(self.size / max(1, aspect)))

    def _patch(self, page: Page, x: int, y: int, width: int, height: int) -> Pixels:
        rows, columns = np.arange(y, y + height), np.arange(x, x + width)
        down, across = self._inside(rows, page.height), self._inside(columns, page.width)
        nearby = page.pixels[down.min() : down.max() + 1, across.min() : across.max() + 1]
        patch = nearby.take(down - down.min(), axis=0).take(across - across.min(), axis=1)
        if self.padding == "black":
            patch[down != rows] = patch[:, across != columns] = page.black
        return patch

    def _inside(self, places: Pixels, length: int) -> Pixels:
        if self.padding == "mirror":
            folded = places % (2 * length)
            places = np.minimum(folded, 2 * length - 1 - folded)
        inside: Pixels = places.clip(0, length - 1)
        return inside


def _eye_angle(one: Detections) -> float:
    if one.landmarks.shape[1] < 2:
        raise SettingError("aligning needs a model whose first two landmarks are the eyes")
    across, down = np.nan_to_num(one.landmarks[0, 1] - one.landmarks[0, 0]).tolist()
    return math.atan2(down, across)
