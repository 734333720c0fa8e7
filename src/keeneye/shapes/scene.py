"""A picture with its objects told from its background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keeneye.media.page import Page
from keeneye.media.pictures import Picture, PictureSource, open_picture
from keeneye.media.pixels import array_to_rgb
from keeneye.media.reading import read_pages
from keeneye.shapes.background import Mask
from keeneye.shapes.rails import between_rails
from keeneye.shapes.segmentation import Bounds, Bytes, background_bounds

_FRAME = 4
_INSIDE_FRAME = np.s_[_FRAME:-_FRAME, _FRAME:-_FRAME]


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: Bytes
    """Height x width x channels, grey or RGB."""
    mask: Mask
    bounds: Bounds | None = None
    corner: tuple[int, int] = (0, 0)
    """The row and column at which `bounds` begin."""

    @property
    def size(self) -> tuple[int, int]:
        return self.mask.shape[1], self.mask.shape[0]

    def looks_like_background(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Mask:
        """Whether pixels outside the mask are well outside it."""
        if self.bounds is None:
            return np.ones(len(rows), bool)
        top, left = self.corner
        return self.bounds.deviation(self.pixels[top:, left:], rows - top, columns - left) < 0.4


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
        if _share_of_border(opaque) < 0.5:
            # What transparency hides is arbitrary, so it gives way to a colour that stands out.
            is_light = opaque.any() and pixels[opaque].mean() > 127
            hidden = np.uint8(0 if is_light else 255)
            return Scene(np.where(opaque[..., None], pixels, hidden), opaque)
    scene = _segment(pixels)
    if not scene.mask.any() and pixels.max() == 1:  # A mask of zeros and ones.
        return read_scene(pixels[..., 0] > 0)
    if window := between_rails(scene.mask):
        belt, mask = _segment(np.ascontiguousarray(pixels[window])), np.zeros_like(scene.mask)
        mask[window] = belt.mask
        scene = Scene(pixels, mask, belt.bounds, (window[0].start, window[1].start))
    elif _is_framed(scene.mask):
        inner = np.pad(pixels[_INSIDE_FRAME], [(_FRAME, _FRAME)] * 2 + [(0, 0)], "edge")
        scene = unframed if (unframed := _segment(inner)).mask.any() else scene
    return scene if opaque is None or opaque.all() else Scene(pixels, scene.mask & opaque)


def _segment(pixels: Bytes) -> Scene:
    bounds = background_bounds(pixels)
    return Scene(pixels, bounds.outside(pixels), bounds)


def _is_framed(mask: Mask) -> bool:
    """Whether a thin line round the picture, as screenshots have, was taken for the background."""
    if min(mask.shape) < 50 * _FRAME:
        return False
    inner = mask[_INSIDE_FRAME]
    return _share_of_border(inner) > 0.97 and bool(inner[[0, 0, -1, -1], [0, -1, 0, -1]].all())


def _share_of_border(mask: Mask) -> float:
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def _first_page(picture: Picture) -> Page:
    source = picture.source
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2] != 4:
        return Page(source, "RGB" if source.shape[2] == 3 else "L")  # Read only, so not copied.
    return next(read_pages(picture))
