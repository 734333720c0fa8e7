"""Training a skin model on pictures with masks, or on a few swatches."""

import os
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.color.filters import gaussian_matrix
from keeneye.color.model import RG_BINS, SkinModel, rg_bins
from keeneye.color.network import Network
from keeneye.color.pictures import GREY, TINT, colours_of, is_grey
from keeneye.color.spaces import Floats, rgb_to_ycbcr
from keeneye.color.tables import Mask
from keeneye.errors import LabelError, MediaError
from keeneye.extras import require
from keeneye.media.pictures import PictureSource, open_picture
from keeneye.media.pixels import RGB
from keeneye.media.reading import read_pages

_PER_PICTURE, _MOST_SAMPLES = 20_000, 100_000
_STEPS, _BATCH = 4000, 256
_SHADES = (0.7, 1.2)  # how much darker and lighter than its swatches skin may be


def train_skin(pictures: Iterable[PictureSource], masks: Iterable[PictureSource]) -> SkinModel:
    """Learn from pictures and their masks, in which skin is white, true or 1, and the rest 0."""
    require("learn", "training a skin model", "numba", "scipy", "sklearn")
    rng = np.random.default_rng(0)
    colours, skin = [], []
    pairs = zip_longest(_several(pictures, "pictures"), _several(masks, "masks"))
    for number, (picture, mask) in enumerate(pairs, 1):
        if picture is None or mask is None:
            shorter = "masks" if mask is None else "pictures"
            raise LabelError(
                f"each picture needs one mask, but the {shorter} end before number {number}"
            )
        name, rgb = _name(picture, f"picture {number}"), colours_of(picture)
        if not rgb.size:
            raise MediaError(f"{name}: has no pixels")
        if is_grey(rgb):
            raise MediaError(f"{name}: {GREY}")
        marked = _marked(mask, _name(mask, f"mask {number}"))
        if marked.shape != rgb.shape[:-1]:
            raise LabelError(f"{name}: has shape {rgb.shape[:-1]}, but its mask {marked.shape}")
        rows = rng.integers(marked.size, size=_PER_PICTURE)
        colours.append(rgb.reshape(-1, 3)[rows])
        skin.append(marked.ravel()[rows])
    if not colours or len(np.unique(np.concatenate(skin))) < 2:
        raise LabelError("the masks must mark some pixels as skin, and leave others unmarked")
    rows = rng.permutation(len(colours) * _PER_PICTURE)[:_MOST_SAMPLES]
    return _balanced_fit(np.concatenate(colours)[rows], np.concatenate(skin)[rows], rng)


def train_skin_from_swatches(
    swatches: Iterable[PictureSource], others: Iterable[PictureSource] = ()
) -> SkinModel:
    """Learn from small pictures that show nothing but skin, and any `others` that show none.

    The swatches' shades count as skin too, and every colour unlike them as not.
    """
    require("learn", "training a skin model", "numba", "scipy", "sklearn")
    rng, count = np.random.default_rng(0), _MOST_SAMPLES // 5
    skin = _drawn(_several(swatches, "swatches"), count, rng)
    if not len(skin):
        raise LabelError("at least one swatch of skin is needed")
    if (np.ptp(skin, axis=1) <= TINT).all():
        raise MediaError(f"every swatch {GREY}")
    shaded = skin * rng.uniform(*_SHADES, (len(skin), 1)) + rng.normal(0, 2, skin.shape)
    anything = rng.uniform(0, 256, (4 * count, 3))
    grey = rng.uniform(0, 256, (len(anything), 1))
    muted = grey + (anything - grey) * rng.random(grey.shape) ** 2  # as most things are
    given = _drawn(_several(others, "others"), count, rng)
    colours = np.concatenate([shaded, muted, given]).clip(0, 255).astype(np.uint8)
    return fit(colours, np.arange(len(colours)) < len(skin))


def fit(colours: RGB, skin: Mask, units: int = 16, steps: int = _STEPS) -> SkinModel:
    """The model whose logits are the odds of skin among these samples."""
    bins, smooth = rg_bins(colours), gaussian_matrix(RG_BINS, 0.8)
    yes, no = (
        smooth @ np.bincount(bins[rows], minlength=RG_BINS**2).reshape(RG_BINS, -1) @ smooth
        for rows in (skin, ~skin)
    )
    network = Network.train(
        rgb_to_ycbcr(colours),
        skin,
        units,
        batch_size=_BATCH,
        max_iter=max(1, steps * _BATCH // len(skin)),
    )
    return SkinModel(np.log((yes + 0.01) / (no + 1)).astype(np.float32), network)


def best_cut(logits: Floats, wanted: Mask) -> float:
    """The logit above which F1 is highest, placed midway between two samples."""
    values, places = np.unique(logits, return_inverse=True)
    if len(values) < 2:
        return 0.0
    hits, taken = (np.bincount(places, weights)[::-1].cumsum()[::-1] for weights in (wanted, None))
    best = int((hits / (taken + wanted.sum()))[1:].argmax())
    return float(values[best : best + 2].mean())


def _balanced_fit(colours: RGB, skin: Mask, rng: np.random.Generator) -> SkinModel:
    """Train on equal numbers, since skin may be rare; then cut where F1 is best on the real mix."""
    rows = np.concatenate([rng.choice(side.nonzero()[0], len(skin) // 2) for side in (skin, ~skin)])
    model = fit(colours[rows], skin[rows])
    return SkinModel(
        model.histogram - best_cut(model.histogram.take(rg_bins(colours)), skin),
        model.network.cut_at(best_cut(model.network.logits(rgb_to_ycbcr(colours)), skin)),
    )


def _several(sources: Iterable[PictureSource], what: str) -> Iterable[PictureSource]:
    one_array = isinstance(sources, np.ndarray) and sources.ndim < (3 if what == "masks" else 4)
    if one_array or isinstance(sources, str | bytes) or not isinstance(sources, Iterable):
        raise LabelError(f"{what} must be a list of pictures, even if there is only one")
    return sources


def _name(source: PictureSource, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _marked(mask: PictureSource, name: str) -> Mask:
    """Edges that antialiasing or JPEG blurred go to the nearer side."""
    if isinstance(mask, np.ndarray):
        values, has_alpha = (mask if mask.ndim == 3 else mask[..., None]), mask.shape[2:] == (4,)
    else:
        page = next(read_pages(open_picture(mask, name)))
        has_alpha = page.mode.endswith("A")
        values = page.pixels if has_alpha else page.rgb()
    values = _on_layer(values) if has_alpha else values.max(axis=-1)
    low, top = (float(values.min()), float(values.max())) if values.size else (0, 0)
    # Few levels are not blur but classes, as where 1 is skin and 255 is "unknown".
    start, most = (low, 0.03) if len(np.unique(values[::3])) <= 16 else (top / 4, 0.1)
    if not low >= 0 or ((values > start) & (values < top * 3 / 4)).mean() > most:
        raise LabelError(f"{name}: is not a mask, which is 0 but for one other value on skin")
    return values > top / 2


def _on_layer(pixels: NDArray[Any]) -> NDArray[Any]:
    """Paint of one colour on a transparent layer is the mask, whatever that colour."""
    levels, alpha = pixels[..., :-1].max(axis=-1), pixels[..., -1]
    half = float(alpha.max(initial=0)) / 2
    shown = alpha > half
    if alpha.all() or (shown.any() and np.ptp(levels[shown].astype(np.float32)) > 1.5 * half):
        return np.asarray(levels * (alpha > 0))
    return alpha


def _drawn(sources: Iterable[PictureSource], count: int, rng: np.random.Generator) -> RGB:
    """`count` colours, as many from each picture; none if there is no picture."""
    drawn = [np.empty((0, 3), np.uint8)]
    for source in sources:
        if isinstance(source, np.ndarray) and source.shape[-1:] == (3,):
            colours = colours_of(source).reshape(-1, 3)
        else:
            page = next(read_pages(open_picture(source)))
            shown = page.pixels[..., -1] > 0 if page.mode.endswith("A") else ...
            colours = page.rgb()[shown].reshape(-1, 3)
        if len(colours):
            drawn.append(rng.choice(colours, count))
    every = np.concatenate(drawn)
    return rng.choice(every, count) if len(every) else every
