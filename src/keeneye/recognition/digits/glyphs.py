"""Single digits as bitmaps of ten by ten, classified by a small feed-forward network."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from keeneye.errors import MediaError, SettingError
from keeneye.extras import require
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.recognition.digits.grey import only_page, to_grey

SIDE = 10
MODEL = Path(__file__).parent / "models" / "glyphs.npz"
_WORKING_SIDE = 400
_SPECK = 0.1
"""A patch of ink under this share of the largest is dirt."""


class Guess(NamedTuple):
    digit: str
    confidence: float


def glyph_bitmap(picture: PictureSource) -> NDArray[np.bool_]:
    """A picture of one glyph, dark or light, as 10 x 10 booleans that are true on the ink."""
    require("learn", "making a glyph's bitmap", "scipy", "skimage")
    from scipy import ndimage
    from skimage.filters import threshold_otsu

    opened = open_picture(picture)
    image = to_grey(only_page(opened))
    grey = np.asarray(image.reduce(max(1, min(image.size) // _WORKING_SIDE)))
    if grey.min() == grey.max():
        raise MediaError(f"{opened.name}: is blank, so it shows no glyph")
    ink = grey <= threshold_otsu(grey)
    # Paper has most of the corners, even where a bold glyph has most of the picture.
    border = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]])
    if border.mean() + ink[np.ix_((0, -1), (0, -1))].mean() > 1:
        ink = ~ink
    patches, _ = ndimage.label(ink, np.ones((3, 3)))
    sizes = np.bincount(patches.ravel())
    return to_bitmap(ink & (sizes >= _SPECK * sizes[1:].max())[patches])


def to_bitmap(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Centred and scaled to touch two opposite sides, in its own proportions."""
    rows, columns = ink.nonzero()
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    height, width = (max(1, round(SIDE * side / max(ink.shape))) for side in ink.shape)
    # Whole pixels would cover the cells unevenly in a small picture.
    fine = np.kron(ink, np.ones((4, 4))) if len(ink) < 4 * SIDE else ink
    cover = np.asarray(
        Image.fromarray(fine.astype(np.float32)).resize((width, height), Image.Resampling.BOX)
    )
    # A thin pen covers little of any cell, so the bar is set by the typical inked one.
    bitmap = np.zeros((SIDE, SIDE), bool)
    top, left = (SIDE - height) // 2, (SIDE - width) // 2
    bitmap[top : top + height, left : left + width] = cover >= 0.6 * cover[cover > 0].mean()
    return bitmap


def classify_glyph(bitmap: ArrayLike) -> Guess:
    """The digit in 10 x 10 booleans (or zeros and ones) that are true on the ink."""
    return classify_glyphs([bitmap])[0]


def classify_glyphs(bitmaps: ArrayLike | Sequence[ArrayLike]) -> list[Guess]:
    """Many at once, shape (n, 10, 10)."""
    advice = "`glyph_bitmap` makes one from a picture"
    try:
        cells = np.asarray(bitmaps)
    except ValueError as error:
        raise SettingError(f"a bitmap has shape {SIDE, SIDE}, not uneven rows; {advice}") from error
    if cells.shape == (0,):
        return []
    if cells.shape[1:] != (SIDE, SIDE):
        raise SettingError(f"a bitmap has shape {SIDE, SIDE}, not {cells.shape[1:]}; {advice}")
    if not np.isin(cells, (0, 1)).all():
        raise SettingError(f"a bitmap holds only zeros and ones; {advice}")
    rows = cells.reshape(-1, SIDE * SIDE).astype(np.float32)
    if len(plain := np.flatnonzero(rows.min(axis=1) == rows.max(axis=1))):
        raise SettingError(f"bitmap {plain[0]} is all ink or all paper, so it shows no glyph")
    chances = _network().predict_proba(rows) if len(rows) else []
    return [Guess(str(row.argmax()), float(row.max())) for row in chances]


@cache
def _network() -> Any:
    from keeneye.neural import BackpropClassifier

    return BackpropClassifier.load(MODEL)
