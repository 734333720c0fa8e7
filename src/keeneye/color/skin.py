"""Skin masks and skin probabilities, by each method."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from keeneye.color import adaptive, tables
from keeneye.color.lighting import compensate_lighting
from keeneye.color.model import SkinModel, adaptive_network, rg_bins, shipped_model
from keeneye.color.network import chances
from keeneye.color.pictures import boxes_in, colours_of
from keeneye.color.spaces import Floats, rgb_to_ycbcr
from keeneye.color.tables import Bits, Mask
from keeneye.errors import SettingError
from keeneye.media.pictures import PictureSource
from keeneye.media.pixels import RGB

FIXED_METHODS = ("network", "gated", "ycbcr", "rg", "combined")
METHODS = (*FIXED_METHODS, "adaptive")
_BOXED = {"gated": "network", "combined": "rg"}


def skin_mask(
    rgb: PictureSource,
    method: str = "network",
    *,
    faces: ArrayLike | None = None,
    model: SkinModel | None = None,
    compensate: bool = False,
) -> Mask:
    """True for each pixel that has the colour of skin: where `skin_probability` is above 0.5.

    Args:
        rgb: a uint8 array with R, G and B on its last axis, a path, a file's bytes or a PIL image.
        method: "network", "gated", "ycbcr", "rg" or "combined", each a function of one pixel;
            or "adaptive", which learns the colour from `faces`.
        faces: for "adaptive", `Detections` or rows of x1, y1, x2, y2. With no face among them,
            the answer is that of "network".
        model: your own model, in place of the shipped one.
        compensate: take the colour cast out first, with `compensate_lighting`.
    """
    colours, learnt = _prepared(rgb, method, faces, model, compensate)
    bits = _bits(method, model) if learnt is None else tables.bits_of_cells(learnt > 0.5)
    return tables.look_up_bits(bits, colours, of_cells=method not in ("ycbcr", *_BOXED))


def skin_probability(
    rgb: PictureSource,
    method: str = "network",
    *,
    faces: ArrayLike | None = None,
    model: SkinModel | None = None,
    compensate: bool = False,
) -> Floats:
    """From 0 to 1 for each pixel; 0 outside the chroma box where a method has one.

    The arguments are those of `skin_mask`.
    """
    colours, learnt = _prepared(rgb, method, faces, model, compensate)
    if method == "ycbcr":
        return tables.look_up_bits(tables.chroma_box(), colours).astype(np.float32)
    cells = _cells(_BOXED.get(method, method), model) if learnt is None else learnt
    found = tables.look_up_cells(cells, colours)
    if method in _BOXED:
        found *= tables.look_up_bits(tables.chroma_box(), colours)
    return found


def check_method(method: str, model: SkinModel | None, choices: tuple[str, ...] = METHODS) -> None:
    if not isinstance(method, str) or method not in choices:
        raise SettingError(f"the skin method must be one of {', '.join(choices)}, not {method!r}")
    if model is not None and not isinstance(model, SkinModel):
        raise SettingError(f"model must be a SkinModel, as SkinModel.load(path) gives: {model!r}")
    if model is not None and method in ("ycbcr", "adaptive"):
        raise SettingError(f"the {method} method takes no skin model")


def _prepared(
    image: PictureSource,
    method: str,
    faces: ArrayLike | None,
    model: SkinModel | None,
    compensate: bool,
) -> tuple[RGB, Floats | None]:
    """The colours to look up, and the chance of each cell if it was learnt from the faces."""
    check_method(method, model)
    if (faces is None) == (method == "adaptive"):
        raise SettingError(
            'method="adaptive" and faces go together: give both, as in '
            'skin_mask(rgb, "adaptive", faces=keeneye.detect(rgb)), or neither'
        )
    rgb = compensate_lighting(image) if compensate else colours_of(image)
    if faces is None or not len(boxes := adaptive.usable_faces(rgb, boxes_in(rgb, faces))):
        return rgb, None
    used, learnt = tables.used_cells(rgb), np.zeros(tables.CELLS, np.float32)
    clues = adaptive.clues(tables.cell_colours()[used], rgb, boxes)
    learnt[used] = chances(adaptive_network().logits(clues))
    learnt[0] = 0  # Black says nothing, and stands for transparent pixels.
    return rgb, learnt


@lru_cache(maxsize=8)
def _bits(method: str, model: SkinModel | None) -> Bits:
    if method == "ycbcr":
        return tables.chroma_box()
    bits = tables.bits_of_cells(_cells(_BOXED.get(method, method), model) > 0.5)
    return bits & tables.chroma_box() if method in _BOXED else bits


@lru_cache(maxsize=8)
def _cells(part: str, model: SkinModel | None) -> Floats:
    model, colours = model or shipped_model(), tables.cell_colours()
    if part == "rg":
        found = chances(model.histogram.take(rg_bins(colours)))
    else:
        found = chances(model.network.logits(rgb_to_ycbcr(colours)))
    found[0] = 0
    return found
