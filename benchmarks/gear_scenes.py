"""Rendered scenes with known teeth, for `measuring.py`."""

import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from make_gears import PROFILES, Wheel, render

SIZE = (440, 400)
KINDS = (
    *("plain", "damaged", "slanted", "thick", "shadowed", "blurred"),
    *("busy ground", "clutter", "meshed", "cut off", "no gear", "sharp shadow"),
)


def scene(kind, seed):
    """A picture, and the wheels in it whose counts would be right answers."""
    random = np.random.default_rng([KINDS.index(kind), seed])
    uniform = random.uniform
    dark, light = (tuple(random.integers(low, low + 70, 3).tolist()) for low in (20, 175))
    colour, ground = (dark, light) if seed % 3 else (light, dark)
    wheel = Wheel(
        round(np.exp(uniform(np.log(7), np.log(100)))),
        *(uniform(205, 235), uniform(190, 210), uniform(110, 170)),
        profile=random.choice(list(PROFILES)),
        colour=colour,
        spin=uniform(0, 7),
        slant=uniform(0, 15),
        heading=uniform(0, 7),
        windows=random.choice([0, 0, 3, 5, 6]),
    )
    wheels, shadow = [wheel], 0
    if kind == "damaged":
        wheel.teeth = max(12, min(wheel.teeth, 60))
        places = random.choice(wheel.teeth, random.integers(1, 2 + wheel.teeth // 10), False)
        cut = random.integers(len(places) + 1)
        wheel.missing, wheel.broken = tuple(places[:cut]), tuple(places[cut:])
    elif kind == "slanted":
        wheel.slant = uniform(25, 62)
    elif kind == "thick":
        wheel.slant, wheel.thickness = uniform(15, 55), uniform(0.06, 0.35)
        wheel.radius *= 0.9
    elif kind == "shadowed":
        shadow, wheel.thickness = uniform(0.25, 0.7), 0.1
    elif kind == "busy ground":
        cells = random.integers(8, 120, 2)
        blotches = ground + random.normal(0, 28, (*cells, 1)) + random.normal(0, 8, (*cells, 3))
        ground, shadow = Image.fromarray(blotches.clip(0, 255).astype(np.uint8)), 0.3
    elif kind == "clutter":
        ground = Image.new("RGB", SIZE, ground)
        for _ in range(7):
            place, tint = uniform(0, 420, 2), tuple(random.integers(0, 256, 3).tolist())
            corners = place + uniform(-130, 130, (4, 2))
            ImageDraw.Draw(ground).polygon(corners.ravel().tolist(), tint)
    elif kind == "meshed":
        counts = random.integers(12, 45, 2).tolist()
        module = uniform(170, 200) / (sum(counts) + 2)
        x = 25 + module * (counts[0] + 2)
        second = x + module * sum(counts)
        wheels = [
            Wheel(counts[0], x, 200, module * (counts[0] + 2), colour=colour),
            Wheel(counts[1], second, 200, module * (counts[1] + 2), colour=colour),
        ]
        wheels[1].spin = np.pi + np.pi / counts[1]
    elif kind == "cut off":
        wheel.x = uniform(0, 0.85) * wheel.radius
    elif kind == "no gear":
        ground, wheels = _toothless(random, colour, ground, seed), []
    elif kind == "sharp shadow":
        shift = uniform(0.02, 0.2) * wheel.radius * np.exp(1j * uniform(0, 7))
        shade = tuple(int(value) for value in np.multiply(ground, uniform(0.2, 0.6)))
        cast = replace(wheel, x=wheel.x + shift.real, y=wheel.y + shift.imag, colour=shade)
        ground = render([cast], SIZE, ground)
    image = render(wheels, SIZE, ground, shadow, uniform(0, 0.5), uniform(0, 5), seed)
    if kind == "blurred":
        image = image.filter(ImageFilter.GaussianBlur(uniform(1, 3)))
    return as_jpeg(image, int(uniform(50, 95))), wheels


def as_jpeg(image, quality):
    image.save(saved := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(saved)


def _toothless(random, colour, ground, seed):
    """A disc, a polygon, a flange with bolt holes, a dial or a stone."""
    canvas = Image.new("RGB", (880, 800), ground)
    pen, centre = ImageDraw.Draw(canvas), 440 + 400j
    sides = int(random.integers(3, 13)) if seed % 5 == 1 else 200
    radii = np.full(sides, 320.0)
    if seed % 5 == 4:
        spectrum = random.normal(0, 1, (40, 2)) @ [1, 1j] * 900 / (3 + np.arange(40))
        radii += np.fft.irfft(spectrum, sides)
    around = np.exp(2j * np.pi * (np.arange(sides) / sides + random.uniform()))
    pen.polygon((centre + radii * around).view(float).tolist(), colour)
    marks = int(random.integers(8, 40))
    for way in np.exp(2j * np.pi * np.arange(marks) / marks):
        inner, outer = centre + 265 * way, centre + 305 * way
        if seed % 5 == 2:
            pen.circle((inner.real, inner.imag), min(35, 500 / marks), ground)
        elif seed % 5 == 3:
            pen.line([inner.real, inner.imag, outer.real, outer.imag], ground, 12)
    return canvas


def altered(image, random):
    """A copy that is turned, rescaled and recompressed."""
    image = image.convert("RGBA")
    corner = image.getpixel((0, 0))
    image = image.rotate(random.uniform(0, 360), Image.BICUBIC, expand=True, fillcolor=corner)
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    scale = random.uniform(0.5, 1.4)
    resized = flat.resize([round(side * scale) for side in flat.size])
    return as_jpeg(resized, int(random.uniform(40, 90)))
