"""Trains the shipped `face` model. docs/face-model.md describes the data and the result.

    python recipes/face.py --data FACES
    python recipes/face.py --labels WIDER_train/label.txt --backgrounds SCENES

FACES holds the folders wider, mafa and fairface, each with COCO labels in annotations.json, and
backgrounds. For the full WIDER FACE, label.txt is RetinaFace's: the official file has no landmarks.
Stop it at any time; the same command goes on from the last round.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import keeneye
from keeneye.labels import read_training

SETS = ("wider", "mafa", "fairface")
HELD_OUT = 500
STEPS = 50_000


def split(labels, backgrounds):
    """The pictures to train on, and those kept out for calibration and for scoring landmarks."""
    faces, _ = read_training(labels, backgrounds=backgrounds, skip_faulty=True)
    order = np.random.default_rng(0).permutation(len(faces.pictures))
    count = min(HELD_OUT, len(order) // 8)
    return faces, replace(
        faces, pictures=tuple(faces.pictures[i] for i in order[:count]), problems=()
    )


def sources(data):
    return [data / name / "annotations.json" for name in SETS], [data / "backgrounds"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--data", type=Path, help=f"a folder with {', '.join(SETS)} and backgrounds"
    )
    parser.add_argument("--labels", type=Path, nargs="*", default=[], help="other face labels")
    parser.add_argument("--backgrounds", type=Path, nargs="*", default=[], help="face-free folders")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--output", type=Path, default=Path("runs/face.onnx"))
    arguments = parser.parse_args()
    if bool(arguments.data) == bool(arguments.labels):
        parser.error("give either --data or --labels")
    labels, backgrounds = sources(arguments.data) if arguments.data else ([], [])
    faces, held_out = split(labels + arguments.labels, backgrounds + arguments.backgrounds)
    if not faces.keypoint_names:
        print("These labels have no landmarks, so the model will give none.")
    keeneye.train(
        faces,
        steps=arguments.steps,
        validation=held_out,
        start_from=None,
        min_size=12,
        output=arguments.output,
        report=arguments.output.with_suffix(".html"),
        checkpoint=arguments.output.with_suffix(".checkpoint"),
        threads=2,
        memory_gb=6,
    )


if __name__ == "__main__":
    main()
