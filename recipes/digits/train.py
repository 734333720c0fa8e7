"""Trains the networks of `keeneye read` and `classify_glyph`. docs/read.md is their card.

    python recipes/digits/train.py --digits DIGITS --fonts FONTS --photos PHOTOS

DIGITS holds usps/zip.train.bz2 and cheque-amounts (train and train.coco.json). PHOTOS holds WebP
pictures without writing. FONTS holds a folder for each typeface. The shipped model had the Debian
packages of fonts.txt, each unpacked by `apt-get download NAME` and `dpkg -x NAME_*.deb FONTS/NAME`,
and the default settings. To ship a run, copy its three files to keeneye/recognition/digits/models.
"""

import argparse
import time
from pathlib import Path

import torch
from export import export
from material import Material, gather
from networks import Finder, Reader
from scenes import Painter
from train_glyphs import train_glyphs

from keeneye.training.learner import Learner

RATE = 0.03


def train(kind: type[Finder | Reader], material: Material, steps: int) -> Finder | Reader:
    torch.manual_seed(0)
    learner, painter = Learner(kind(), torch.device("cpu")), Painter(material, seed=0)
    start, total = time.process_time(), 0.0
    for step in range(1, steps + 1):
        pixels, wanted = kind.batch(painter)
        with learner.precision():
            given = learner.network(learner.network.scaled(pixels))
        loss = kind.loss(given, wanted)
        learner.step(loss, RATE * (1.01 - step / steps))
        total += loss.item()
        if step % 200 == 0:
            seconds = time.process_time() - start
            print(f"{kind.__name__} step {step}: {total / 200:.3f}, {seconds:.0f} s", flush=True)
            total = 0.0
    return learner.network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("digits", "fonts", "photos"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--held-out", type=int, default=30, help="cheque strings to leave out")
    parser.add_argument("--finder-steps", type=int, default=5000)
    parser.add_argument("--reader-steps", type=int, default=6500)
    parser.add_argument("--output", type=Path, default=Path("runs/digits"))
    arguments = parser.parse_args()
    material = gather(arguments.digits, arguments.fonts, arguments.photos, arguments.held_out)
    arguments.output.mkdir(parents=True, exist_ok=True)
    train_glyphs(material).save(arguments.output / "glyphs.npz")
    for kind, steps in ((Finder, arguments.finder_steps), (Reader, arguments.reader_steps)):
        if steps:
            path = arguments.output / f"{kind.__name__.lower()}.onnx"
            export(train(kind, material, steps), Painter(material, seed=1), path)


if __name__ == "__main__":
    main()
