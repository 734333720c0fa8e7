"""A picture, page or animation frame as editable pixels, with what its copy must keep."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.media.pixels import RGB, Pixels, array_to_rgb, image_to_rgb


class Plane(NamedTuple):
    """Writable, upright samples that span a whole picture, perhaps at a lower resolution."""

    samples: Pixels
    black: tuple[float, ...]
    """The value of each channel in opaque black."""
    is_alpha: bool = False


@dataclass(frozen=True, eq=False)
class Page:
    """Upright pixels at the depth of their file."""

    pixels: Pixels
    mode: str
    """What the channels are: "L", "LA", "RGB", "RGBA" or "CMYK". The array's type is the depth."""
    format: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """How to save it like its source. Only what is listed here can reach a copy."""
    palette: NDArray[np.uint8] | None = None
    """Rows of RGBA, if the file can hold only these colours."""
    duration: float | None = None
    """Milliseconds on screen, for a frame of an animation."""

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def full_scale(self) -> int:
        return 65535 if self.pixels.dtype == np.uint16 else 255

    @property
    def black(self) -> tuple[int, ...]:
        return tuple(self.full_scale if channel in "AK" else 0 for channel in self.mode)

    def rgb(self) -> RGB:
        if self.mode == "CMYK":
            return image_to_rgb(self.to_image(), 1)
        return array_to_rgb(self.pixels)

    def planes(self) -> list[Plane]:
        if not self.mode.endswith("A"):
            return [Plane(self.pixels, self.black)]
        return [
            Plane(self.pixels[..., :-1], self.black[:-1]),
            Plane(self.pixels[..., -1:], self.black[-1:], is_alpha=True),
        ]

    def with_pixels(self, pixels: Pixels) -> Self:
        """A still picture of this kind with other pixels, which may have any colours."""
        options = {key: value for key, value in self.options.items() if key != "bilevel"}
        return replace(self, pixels=pixels, options=options, palette=None, duration=None)

    def in_colour(self) -> Self:
        """The page as RGB or RGBA of 8 or 16 bits, free of its palette."""
        if self.mode.startswith("RGB"):
            return replace(self, palette=None)
        if self.mode == "CMYK" or self.pixels.dtype.kind != "u":
            pixels = self.rgb()
        else:
            pixels = self.pixels.take([0, 0, 0, 1][: len(self.mode) + 2], axis=2)
        # These describe grey or CMYK samples.
        stale = ("icc_profile", "transparency", "bilevel", "subsampling", "compression")
        options = {key: value for key, value in self.options.items() if key not in stale}
        mode = "RGBA"[: pixels.shape[2]]
        return replace(self, pixels=pixels, mode=mode, options=options, palette=None)

    def to_image(self) -> Image.Image:
        """The pixels and colour profile as a PIL image, which holds colour in 8 bits only."""
        pixels = self.pixels
        if self.mode == "L":
            image = Image.fromarray(pixels[..., 0])
        else:
            if pixels.dtype == np.uint16:
                pixels = (pixels >> 8).astype(np.uint8)
            size = (self.width, self.height)
            image = Image.frombytes(self.mode, size, np.ascontiguousarray(pixels).data)
        if "icc_profile" in self.options:
            image.info["icc_profile"] = self.options["icc_profile"]
        return image
