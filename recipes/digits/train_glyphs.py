"""Trains the network behind `classify_glyph`, on the material of train.py."""

import numpy as np
from material import Material
from numpy.typing import NDArray
from PIL import Image

from keeneye.neural import BackpropClassifier
from keeneye.recognition.digits.glyphs import SIDE, to_bitmap


def train_glyphs(material: Material, count: int = 200_000) -> BackpropClassifier:
    rng = np.random.default_rng(0)
    digits = rng.integers(10, size=count)
    bitmaps = [_bitmap(material, str(digit), rng).ravel() for digit in digits]
    network = BackpropClassifier((128, 64), max_iter=20, random_state=0)
    network.fit(np.array(bitmaps, np.float32), digits)
    # Classifying needs none of these, and they would be nine tenths of the file.
    network.moments_ = None
    network.sample_errors_, network.outliers_ = network.sample_errors_[:0], network.outliers_[:0]
    return network


def _bitmap(material: Material, digit: str, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Half as `glyph_bitmap` makes them, and half as people do: wider, smaller or off centre."""
    family = material.families[rng.integers(len(material.families))]
    sources = [material.postal[:1], material.postal, material.pens, family, family]
    alphabets = sources[rng.integers(len(sources))]
    glyphs = alphabets[rng.integers(len(alphabets))][digit]
    image = Image.fromarray(glyphs[rng.integers(len(glyphs))].ink)
    slant, wide = rng.normal(0.05, 0.17), np.exp(rng.normal(0, 0.15))
    affine = (1 / wide, slant, image.width / 2 - 40 / wide - slant * image.height / 2, 0, 1, 0)
    ink = np.asarray(image.transform((80, image.height), Image.Transform.AFFINE, affine))
    ink = ink >= ink.max() * rng.uniform(0.15, 0.6)
    if rng.random() < 0.5:
        return to_bitmap(ink)
    glyph = Image.fromarray(ink).crop(Image.fromarray(ink).getbbox()).convert("F")
    height = rng.integers(7, SIDE + 1)
    natural = height * glyph.width / glyph.height
    width = int(np.clip(round(natural * rng.uniform(0.9, 1.5)), 1, SIDE))
    cover = np.asarray(glyph.resize((width, height), Image.Resampling.BOX))
    top, left = (rng.binomial(SIDE - side, 0.5) for side in (height, width))
    bitmap = np.zeros((SIDE, SIDE), bool)
    bitmap[top : top + height, left : left + width] = cover >= cover.max() * rng.uniform(0.3, 0.55)
    return bitmap ^ (rng.random(bitmap.shape) < rng.choice([0, 0, 0.03]))
