"""The two colour spaces in which skin is told from the rest."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keeneye.errors import MediaError

Floats = NDArray[np.float32]

# BT.601: thousandths of Y, Cb and Cr (columns) for full red, green and blue (rows).
YCBCR_WEIGHTS = np.array(
    [[65481, -37797, 112000], [128553, -74203, -93786], [24966, 112000, -18214]]
)
YCBCR_SCALE = 255_000
_BLACK = np.array([16, 128, 128], np.float32)


def rgb_to_ycbcr(rgb: ArrayLike) -> Floats:
    """8-bit RGB, on the last axis, as BT.601 studio range: Y is 16 to 235, chroma 16 to 240."""
    return _checked(rgb) @ (YCBCR_WEIGHTS / YCBCR_SCALE).astype(np.float32) + _BLACK


def rgb_to_rg(rgb: ArrayLike) -> Floats:
    """The shares of red and of green in R + G + B. Black counts as grey: a third each."""
    values = _checked(rgb)
    total = values @ np.ones((3, 1), np.float32)
    return np.divide(values[..., :2], total, np.full_like(values[..., :2], 1 / 3), where=total > 0)


def _checked(rgb: ArrayLike) -> Floats:
    values: NDArray[Any] = np.asarray(rgb)
    if values.shape[-1:] != (3,):
        raise MediaError(f"the array has shape {values.shape}: its last axis must be R, G and B")
    if values.dtype != np.uint8 and (values.dtype.kind not in "iu" or (values >> 8).any()):
        raise MediaError(
            f"the array has type {values.dtype}: scale it to 0..255 and convert it to uint8"
        )
    return values.astype(np.float32)
