"""Render gears with known teeth. `python examples/make_gears.py` writes belt.jpg and gear.jpg."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

# A tooth's height at even steps from one gap to the next.
PROFILES = {
    "spur": [0, 0, 0.55, 0.9, 1, 1, 0.9, 0.55, 0, 0],
    "square": [0, 0, 0, 1, 1, 1, 1, 1, 0, 0],
    "sprocket": [0, 0.04, 0.2, 0.6, 1, 1, 0.6, 0.2, 0.04, 0],
    "saw": [0, 0.2, 0.4, 0.55, 0.7, 0.82, 0.92, 1, 1, 0],
}
FINE = 2  # Drawn this much larger, then reduced, for soft edges.


@dataclass
class Wheel:
    teeth: int
    x: float
    y: float
    radius: float
    profile: str = "spur"
    colour: tuple[int, int, int] = (70, 74, 82)
    spin: float = 0
    slant: float = 0
    """Degrees from face on, seen from five radii away."""
    heading: float = 0
    thickness: float = 0
    """As a share of the radius."""
    windows: int = 0
    missing: tuple[int, ...] = ()
    broken: tuple[int, ...] = ()

    def edge(self):
        heights = np.tile(PROFILES[self.profile], (self.teeth, 1)).astype(float)
        heights[list(self.missing)] = 0
        heights[list(self.broken)] = heights[list(self.broken)].clip(0, 0.55)
        depth = min(0.3, (4.5 if self.profile == "spur" else 3.5) / (self.teeth + 2))
        angles = np.linspace(0, 2 * np.pi, heights.size, endpoint=False)
        return (1 - depth * (1 - heights.ravel())) * np.exp(1j * angles)

    def holes(self):
        circle = np.exp(2j * np.pi * np.arange(40) / 40)
        around = np.exp(2j * np.pi * np.arange(self.windows) / max(1, self.windows))
        return [0.16 * circle, *(0.46 * place + 0.14 * circle for place in around)]

    def project(self, points, below=0.0):
        points, slant = points * np.exp(1j * self.spin), np.radians(self.slant)
        down = points.imag * np.cos(slant) + below * np.sin(slant)
        distance = 5 - points.imag * np.sin(slant) + below * np.cos(slant)
        seen = (points.real + 1j * down) * 5 / distance * np.exp(1j * self.heading)
        return FINE * (complex(self.x, self.y) + self.radius * seen)

    def mask(self, size, below=0.0):
        layer = Image.new("L", size)
        for index, points in enumerate([self.edge(), *self.holes()]):
            corners = self.project(points, below).view(float).tolist()
            ImageDraw.Draw(layer).polygon(corners, 0 if index else 255)
        return layer

    def paint(self, canvas, shadow):
        if shadow:
            shade = self.mask(canvas.size, self.thickness).point(lambda value: value * shadow)
            shift = round(0.04 * FINE * self.radius)
            canvas.paste("black", (shift, shift), shade.filter(ImageFilter.BoxBlur(shift)))
        if self.thickness:
            edge = self.edge()
            upper, lower = self.project(edge), self.project(edge, self.thickness)
            facing = np.cos(np.angle(np.roll(upper, -1) - upper) - 1)
            for here in np.argsort((edge * np.exp(1j * self.spin)).imag):
                there = (here + 1) % len(edge)
                side = np.array([upper[here], upper[there], lower[there], lower[here]])
                colour = tuple(int(value * (0.6 + 0.25 * facing[here])) for value in self.colour)
                ImageDraw.Draw(canvas).polygon(side.view(float).tolist(), colour)
        canvas.paste(self.colour, mask=self.mask(canvas.size))


def render(wheels, size=(400, 400), ground=(225, 222, 215), shadow=0, uneven=0, noise=0, seed=0):
    """`ground` is a colour or a picture. With `uneven`, that share of the light fades away."""
    fine = (FINE * size[0], FINE * size[1])
    canvas = (
        ground.resize(fine) if isinstance(ground, Image.Image) else Image.new("RGB", fine, ground)
    )
    for wheel in wheels:
        wheel.paint(canvas, shadow)
    random = np.random.default_rng(seed)
    rows, columns = np.ogrid[: size[1], : size[0]]
    x, y = random.uniform(0, 1, 2)
    lamp = np.exp(-4 * ((columns / size[0] - x) ** 2 + (rows / size[1] - y) ** 2))
    light = 1 - uneven * (1 - lamp)
    grain = noise * random.standard_normal(light.shape)
    pixels = np.asarray(canvas.reduce(FINE)) * light[..., None] + grain[..., None]
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


if __name__ == "__main__":
    parts = [
        Wheel(28, 150, 150, 120, windows=5, missing=(3,), broken=(17,)),
        Wheel(20, 395, 130, 95, colour=(170, 120, 40), slant=35, heading=0.5, thickness=0.05),
        Wheel(13, 565, 205, 62, "sprocket", colour=(30, 90, 150)),
    ]
    render(parts, (660, 300), shadow=0.15, uneven=0.4, noise=2).save("belt.jpg", quality=90)
    render([Wheel(20, 200, 200, 150)], uneven=0.4, noise=2).save("gear.jpg", quality=90)
