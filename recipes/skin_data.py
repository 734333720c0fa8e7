"""The data behind the skin model, with the one split that its recipe and its benchmark share.

DATA holds skin/pratheepan, skin/uci, and faces/train as recipes/face/train.py describes it.
"""

import lzma
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.color.pictures import thinned
from keeneye.labels import read_labels
from keeneye.labels.dataset import LabelledPicture
from keeneye.media.pictures import open_picture

Array = NDArray[Any]

# Left, top, right, bottom, where the eyes are (0, 0) and (1, 0) and the mouth is (0.5, 1).
_CHEEKS, _NOSE, _FOREHEAD = (-0.1, 0.28, 1.1, 0.62), (0.38, -0.3, 0.62, 0.3), (0.2, -0.6, 0.8, -0.4)


def pratheepan(data: Path, held_out: bool) -> list[tuple[Array, Array]]:
    """Photos and their masks. Every second one of each folder, by name, is held out."""
    pairs = []
    for name in ("FacePhoto", "FamilyPhoto"):
        folder = data / "skin/pratheepan" / name
        for path in sorted(folder.iterdir())[int(held_out) :: 2]:
            mask = open_picture(folder.with_name(f"{name}_masks") / f"{path.stem}.png").rgb()
            pairs.append((open_picture(path).rgb(), mask[..., 0] > 127))
    return pairs


def uci(data: Path, held_out: bool) -> tuple[Array, Array]:
    """Colours and whether each is skin. Rows repeat, so 30% of distinct colours are held out."""
    with lzma.open(data / "skin/uci/Skin_NonSkin.txt.xz", "rt") as file:
        rows = np.loadtxt(file, np.uint8)
    distinct, colour = np.unique(rows[:, :3] @ [1, 1 << 8, 1 << 16], return_inverse=True)
    rows = rows[(np.random.default_rng(0).random(len(distinct)) < 0.3)[colour] == held_out]
    return np.ascontiguousarray(rows[:, 2::-1]), rows[:, 3] == 1


def backgrounds(data: Path, held_out: bool) -> list[Array]:
    """Some colours of each picture without people. Every second one is held out."""
    paths = sorted((data / "faces/train/backgrounds").iterdir())[int(held_out) :: 2]
    return [thinned(open_picture(path).rgb(), 400) for path in paths]


def faces(data: Path, name: str, held_out: bool) -> list[LabelledPicture]:
    """The pictures of "wider" or "fairface". Every fifth is held out."""
    pictures = _labelled(data / "faces/train" / name / "annotations.json")
    return [one for index, one in enumerate(pictures) if (index % 5 == 0) == held_out]


@cache
def _labelled(path: Path) -> tuple[LabelledPicture, ...]:
    return read_labels(path).pictures


def frontal(picture: LabelledPicture, least_width: float) -> tuple[Array, Array]:
    """The boxes of the faces that show both eyes, and for each its eyes and its mouth's middle."""
    points = picture.keypoints
    widths = picture.xyxy[:, 2] - picture.xyxy[:, 0]
    kept = (widths >= least_width) & (points[:, 1, 0] - points[:, 0, 0] > 0.33 * widths)
    kept &= ~picture.ignored & np.isfinite(points).all(axis=(1, 2))
    three = np.stack([points[:, 0], points[:, 1], points[:, 3:].mean(axis=1)], axis=1)
    return picture.xyxy[kept], three[kept]


def face_skin(rgb: Array, points: Array, rng: np.random.Generator, count: int) -> Array:
    """Model-labelled skin: colours from the cheeks, nose and forehead that the landmarks imply."""
    zones = np.array([_CHEEKS, _NOSE, _FOREHEAD])[rng.choice(3, count, p=[0.7, 0.12, 0.18])]
    across, down = rng.uniform(zones[:, :2], zones[:, 2:]).T[:, :, None]
    left, right, mouth = points
    x, y = (left + across * (right - left) + down * (mouth - (left + right) / 2)).astype(int).T
    return rgb[y.clip(0, len(rgb) - 1), x.clip(0, rgb.shape[1] - 1)]
