"""A picture with its objects told from its background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource, open_picture
from keeneye.media.pixels import array_to_rgb
from keeneye.media.reading import read_pages
from keeneye.shapes.background import Mask
from keeneye.shapes.segmentation import Bounds, Bytes, background_bounds


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: Bytes
    """Height x width x channels, grey or RGB."""
    mask: Mask
    bounds: Bounds | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.mask.shape[1], self.mask.shape[0]

    def looks_like_background(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Mask:
        """Whether pixels outside the mask are well outside it."""
        if self.bounds is None:
            return np.ones(len(rows), bool)
        return self.bounds.deviation(self.pixels, rows, columns) < 0.4


def read_scene(picture: PictureSource | Picture | Page) -> Scene:
    if isinstance(picture, np.ndarray) and picture.dtype == bool and picture.ndim == 2:
        open_picture(picture.view(np.uint8))  # Refuses an empty or huge array.
        return Scene(picture[..., None] * np.uint8(255), picture)
    page = picture if isinstance(picture, Page) else _first_page(open_picture(picture))
    is_plain = page.pixels.dtype == np.uint8 and page.mode in ("L", "RGB")
    pixels = page.pixels if is_plain else page.rgb()
    opaque = None
    if page.mode.endswith("A"):
        alpha = array_to_rgb(page.pixels[..., -1:])[..., 0]
        opaque = alpha > alpha.max() // 2
        border = np.concatenate([opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]])
        if border.mean() < 0.5:
            # What transparency hides is arbitrary, so it gives way to a colour that stands out.
            is_light = opaque.any() and pixels[opaque].mean() > 127
            hidden = np.uint8(0 if is_light else 255)
            return Scene(np.where(opaque[..., None], pixels, hidden), opaque)
    bounds = background_bounds(pixels)
    mask = bounds.outside(pixels)
    return (
        Scene(pixels, mask, bounds)
        if opaque is None or opaque.all()
        else Scene(pixels, mask & opaque)
    )


def _first_page(picture: Picture) -> Page:
    source = picture.source
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2] != 4:
        return Page(source, "RGB" if source.shape[2] == 3 else "L")  # Read only, so not copied.
    return next(read_pages(picture))
