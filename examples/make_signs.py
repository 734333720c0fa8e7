"""Draws labelled pictures of signs to train on: python examples/make_signs.py FOLDER [COUNT]

There are three classes. Two are mirror images of each other, and one is five times as wide as high.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 320, 240
ARROW = np.array(
    [(0.1, 0.5), (0.5, 0.15), (0.5, 0.38), (0.9, 0.38), (0.9, 0.62), (0.5, 0.62), (0.5, 0.85)]
)


def scene(rng):
    """A cluttered picture, and the class and box of each sign in it."""
    blotches = Image.fromarray(rng.integers(50, 200, (6, 8, 3), np.uint8))
    picture = blotches.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for _ in range(12):
        corner = rng.uniform(0, (WIDTH, HEIGHT))
        shape = (pen.ellipse, pen.rectangle, pen.line)[rng.integers(3)]
        shape([*corner, *(corner + rng.uniform(8, 60, 2))], tuple(rng.integers(0, 256, 3)))
    signs = []
    for row in range(3):
        label = str(rng.choice(["left", "right", "plate"]))
        size = rng.integers(16, 34) * np.array([5, 1] if label == "plate" else [2, 2])
        corner = rng.integers(0, (WIDTH, HEIGHT // 3) - size) + np.array([0, row * HEIGHT // 3])
        box = [*corner.tolist(), *(corner + size).tolist()]
        if label == "plate":
            pen.rectangle(box, "#f2d33c", "black")
            text = "".join(rng.choice(list("ACEHKMPRTX23457"), 6))
            pen.text(tuple(corner + size / 2), text, "black", font_size=size[1], anchor="mm")
        else:
            pen.ellipse(box, "#1856b5", "white")
            points = ARROW if label == "left" else [1, 0] + ARROW * [-1, 1]
            pen.polygon((corner + points * size).ravel().tolist(), "white")
        signs.append((label, box))
    return picture, signs


def write(folder, count, seed):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["filename", "class", "xmin", "ymin", "xmax", "ymax"])
        for number in range(count):
            picture, signs = scene(rng)
            picture.save(folder / f"{number:03}.jpg", quality=90)
            table.writerows([f"{number:03}.jpg", label, *box] for label, box in signs)


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 60
    write(Path(sys.argv[1], "train"), count, seed=0)
    write(Path(sys.argv[1], "test"), max(1, count // 3), seed=1)
