"""Draws machine parts to learn from: python examples/make_parts.py FOLDER [COUNT]

FOLDER/known has a folder for each of five classes. FOLDER/belt.png shows one of each, and a star.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw


def polygon(corners, radius=1.0, centre=0):
    return centre + radius * np.exp(2j * np.pi * np.arange(corners) / corners)


def toothed(teeth, radii):
    return polygon(teeth * len(radii)) * np.tile(radii, teeth)


# An outline and its holes, as points x + iy.
PARTS = {
    "bolt": [
        np.array([-10 - 4j, -6 - 4j, -6 - 2j, 9 - 2j, 9 + 2j, -6 + 2j, -6 + 4j, -10 + 4j]) / 10
    ],
    "bracket": [
        np.array([-7 - 7j, 7 - 7j, 7 - 1j, -1 - 1j, -1 + 7j, -7 + 7j]) / 10,
        *(polygon(24, 0.14, centre) for centre in (0.4 - 0.4j, -0.4 + 0.4j)),
    ],
    "gear": [toothed(12, [1, 1, 0.78, 0.78]), polygon(24, 0.25)],
    "nut": [polygon(6), polygon(40, 0.5)],
    "washer": [polygon(60), polygon(40, 0.5)],
}
STAR = [toothed(5, [1, 0.45])]


def mask(part, radius=50, degrees=0):
    """The part, turned, in the middle of a boolean array."""
    side = round(2.4 * radius)
    image = Image.new("L", (3 * side, 3 * side))
    for index, curve in enumerate(part):
        points = 3 * (curve * radius * np.exp(1j * np.radians(degrees)) + side * (0.5 + 0.5j))
        ImageDraw.Draw(image).polygon([(z.real, z.imag) for z in points], 0 if index else 255)
    return np.array(image.reduce(3)) > 127


def photo(parts, rng):
    """The parts in a row, each at any size and angle, on an unevenly lit belt."""
    covered = np.zeros((160, 160 * len(parts)), bool)
    for index, part in enumerate(parts):
        shape = mask(part, rng.uniform(35, 60), rng.uniform(0, 360))
        top, left = rng.integers(0, 160 - len(shape), 2) + np.array([0, 160 * index])
        covered[top : top + len(shape), left : left + len(shape)] = shape
    light = np.linspace(*rng.uniform(170, 235, 2), covered.shape[1])
    grey = light * np.where(covered, 0.3, 1) + rng.normal(0, 3, covered.shape)
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8))


def make_parts(folder, count=4):
    rng = np.random.default_rng(0)
    for name, part in PARTS.items():
        (folder / "known" / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            photo([part], rng).save(folder / "known" / name / f"{number}.png")
    photo([*PARTS.values(), STAR], rng).save(folder / "belt.png")


if __name__ == "__main__":
    make_parts(Path(sys.argv[1]), *map(int, sys.argv[2:]))
