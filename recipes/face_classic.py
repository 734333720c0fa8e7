"""Trains the shipped `face-classic` model. docs/face-classic.md describes the data and the result.

    python recipes/face_classic.py --data FACES

FACES holds train, as recipes/face/train.py describes it, and classic, with the AT&T faces in
orl.tar.xz and the CBCL training windows in cbcl-train.tar.xz.
"""

import argparse
import tarfile
from pathlib import Path

import numpy as np
from PIL import Image

from keeneye.detection.classic.calibration import calibrated
from keeneye.detection.classic.finder import SHIPPED_FILE
from keeneye.detection.classic.samples import ROOM, Scene, portrait
from keeneye.detection.classic.training import Plan, bootstrap, split, with_judge
from keeneye.labels import read_backgrounds, read_labels
from keeneye.media.pictures import open_picture

PLAN = Plan(samples=80_000, epochs=32)
# The centre and size of the window, from the eyes and mouth of each set's mean face.
ATT_WINDOW, CBCL_WINDOW = (46, 64, 97), (9.5, 8.4, 29.5)


def unpacked(archive: Path, folder: str) -> list[np.ndarray]:
    with tarfile.open(archive) as files:
        pictures = (each for each in files if each.isfile() and each.name.startswith(folder))
        return [open_picture(files.extractfile(each).read()).rgb()[..., 0] for each in pictures]


def grafted(face: np.ndarray, host: Image.Image) -> Image.Image:
    """CBCL's windows end at the brows and the lips, so another portrait lends each a head."""
    x, y, size = CBCL_WINDOW
    inner, outer = (np.asarray(each, float) for each in (portrait(face, x, y, size), host))
    steps = (np.arange(host.width) + 0.5 - host.width / 2) * ROOM * size / host.width
    across, down = (np.interp(steps + middle, (0, 3, 16, 19), (0, 1, 1, 0)) for middle in (x, y))
    share = np.outer(down, across)
    mine, theirs = inner[share > 0], outer[share > 0]
    inner = (inner - mine.mean()) * theirs.std() / mine.std() + theirs.mean()
    return Image.fromarray((outer + share * (inner - outer)).clip(0, 255).astype(np.uint8))


def classic_portraits(folder: Path, hosts: list[Image.Image]) -> list[Image.Image]:
    att = [portrait(face, *ATT_WINDOW) for face in unpacked(folder / "orl.tar.xz", "orl/")]
    cbcl = unpacked(folder / "cbcl-train.tar.xz", "cbcl/face/")
    chosen = np.random.default_rng(0).integers(len(hosts), size=len(cbcl))
    return att + [grafted(face, hosts[row]) for face, row in zip(cbcl, chosen, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder FACES")
    parser.add_argument("--output", type=Path, default=SHIPPED_FILE)
    arguments = parser.parse_args()
    train = arguments.data / "train"
    wider = read_labels(train / "wider/annotations.json").pictures
    scenes, held_out = split([Scene.read(picture) for picture in wider])
    portraits = [face for scene in scenes for face in scene.portraits()]
    portraits += classic_portraits(arguments.data / "classic", portraits)
    # FairFace evens out skin tones. All of it would teach the edges of its tight crops.
    for picture in read_labels(train / "fairface/annotations.json").pictures[::4]:
        portraits += Scene.read(picture).portraits()
    scenes += map(Scene.read, read_backgrounds(train / "backgrounds").pictures)
    model = calibrated(with_judge(bootstrap(scenes, portraits, PLAN), PLAN), held_out)
    model.save(arguments.output)
    print(model.training)


if __name__ == "__main__":
    main()
