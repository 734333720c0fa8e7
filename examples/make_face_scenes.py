"""Pastes small faces on textures, for trying the classic detector's training in seconds.

`python examples/make_face_scenes.py FOLDER` writes the pictures and FOLDER/faces.csv. The faces are
scikit-image's sample of Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller).
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

SIDE, COUNT = 120, 48


def make(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    faces = (data.lfw_subset()[: 2 * COUNT] * 255).astype(np.uint8).reshape(COUNT, 2, 25, 25)
    textures = [data.brick(), data.grass(), data.gravel(), data.coins(), data.coffee()[..., 1]]
    rows = ["filename,class,xmin,ymin,xmax,ymax"]
    for number, pair in enumerate(faces):
        texture = Image.fromarray(textures[number % len(textures)])
        left, top = random.integers(np.subtract(texture.size, SIDE)).tolist()
        scene = texture.crop((left, top, left + SIDE, top + SIDE))
        for half, face in enumerate(pair):
            size = int(random.integers(28, 50))
            x = half * SIDE // 2 + int(random.integers(SIDE // 2 - size))
            y = int(random.integers(SIDE - size))
            scene.paste(Image.fromarray(face).resize((size, size)), (x, y))
            rows.append(f"{number}.png,face,{x},{y},{x + size},{y + size}")
        scene.save(folder / f"{number}.png")
    (folder / "faces.csv").write_text("\n".join(rows) + "\n")
    return folder / "faces.csv"


if __name__ == "__main__":
    make(Path(sys.argv[1]))
