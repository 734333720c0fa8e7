"""Trains `face` and `face-fast`. docs/face-model.md describes the data and the result.

    python recipes/face.py --data FACES
    python recipes/face.py --labels WIDER_train/label.txt --backgrounds SCENES

FACES holds the folders wider, mafa and fairface, each with COCO labels in annotations.json, and
backgrounds. For the full WIDER FACE, label.txt is RetinaFace's: the official file has no landmarks.
Stop it at any time; the same command goes on from the last round.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import keeneye
from keeneye.detection.model_file import ModelFile
from keeneye.labels import read_training
from keeneye.training.held_out import calibrate, search_pictures
from keeneye.training.packaging import package

SETS = ("wider", "mafa", "fairface")
HELD_OUT = 500
STEPS = 140_000
# How the same networks are run, chosen on the development sets.
FACE = {
    "proposal_threshold": 0.26,
    "company_threshold": 0.17,
    "hint_threshold": 0.18,
    "proposal_nesting": 0.8,
    "overlap": 0.4,
    "nesting": 0.8,
}
FAST = {
    "min_size": 24,
    "min_share": 0.1,
    "glance": 16_000,
    "proposal_threshold": 0.25,
    "company_threshold": None,
    "hint_threshold": None,
}
THRESHOLD = 0.35
# The trained boxes come out a little smaller than WIDER FACE's: factors for width and height.
LARGER = 1.02, 1.04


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


def enlarge(graph):
    """Add to the logarithms of width and height, in the bias of the verifier's last node."""
    (bias,) = [
        each for each in graph.graph.initializer if each.name == graph.graph.node[-1].input[2]
    ]
    values = numpy_helper.to_array(bias).copy()
    values[3:5] += np.log(LARGER)
    bias.CopyFrom(numpy_helper.from_array(values, bias.name))


def finish(trained, held_out, folder):
    """Write both models, with the confidence calibrated for the way that `face` is run."""
    graph, settings = onnx.load_from_string(trained.content), replace(trained.settings, **FACE)
    enlarge(graph)
    searched = search_pictures(package(graph, settings, {}), held_out.pictures, math.inf)
    settings = replace(calibrate(searched, settings), threshold=THRESHOLD)
    package(graph, settings, trained.training).save(folder / "face.onnx")
    package(graph, replace(settings, **FAST), trained.training).save(folder / "face-fast.onnx")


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
    parser.add_argument("--start-from", help="a model to train further, such as face")
    parser.add_argument("--output", type=Path, default=Path("runs"), help="a folder")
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
        start_from=arguments.start_from,
        min_size=12,
        output=arguments.output / "trained.onnx",
        report=arguments.output / "trained.html",
        checkpoint=arguments.output / "face.checkpoint",
        threads=2,
        memory_gb=6,
    )
    finish(ModelFile.open(arguments.output / "trained.onnx"), held_out, arguments.output)


if __name__ == "__main__":
    main()
