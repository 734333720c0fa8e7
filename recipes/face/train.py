"""Trains `face` and `face-fast`. docs/face-model.md describes the data and the result.

    python recipes/face/train.py --data FACES
    python recipes/face/train.py --labels WIDER_train/label.txt --backgrounds SCENES

FACES holds the folders wider, mafa and fairface, each with COCO labels in annotations.json, and
backgrounds. For the full WIDER FACE, label.txt is RetinaFace's: the official file has no landmarks.
The wide networks of `face` are trained first, then slimmed for `face-fast`. If it is stopped, the
same command goes on from the wide ones' last round; slimming begins anew.
"""

import argparse
import math
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from pictures import MEMORY_GB, SETS, sources, split
from slimming import slim

import keeneye
from keeneye.detection.model_file import ModelFile
from keeneye.detection.scoring import score
from keeneye.training.held_out import calibrate, paired, search_pictures
from keeneye.training.networks import WIDE
from keeneye.training.packaging import package
from keeneye.training.warm_start import design_of

STEPS, SLIMMING_STEPS = 140_000, 16_000
# How the networks are run, chosen on the development sets.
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
    "glance": 14_000,
    "proposal_threshold": 0.23,
    "company_threshold": None,
    "hint_threshold": None,
}
THRESHOLD = 0.35
# The trained boxes come out a little smaller than WIDER FACE's: factors for width and height.
LARGER = 1.02, 1.04


def enlarge(graph):
    """Add to the logarithms of width and height, in the bias of the verifier's last node."""
    (bias,) = [
        each for each in graph.graph.initializer if each.name == graph.graph.node[-1].input[2]
    ]
    values = numpy_helper.to_array(bias).copy()
    values[3:5] += np.log(LARGER)
    bias.CopyFrom(numpy_helper.from_array(values, bias.name))


def finish(graph, wide, held_out, changes, facts):
    """A model with these changes to its settings. It is calibrated as `face` is run, since most
    held-out faces are too small for `face-fast`."""
    enlarge(graph)
    settings = replace(wide.settings, **FACE)
    searched = search_pictures(package(graph, settings, {}), held_out.pictures, math.inf)
    settings = replace(calibrate(searched, settings), threshold=THRESHOLD)
    ap50 = score(paired(searched, settings), settings.class_names).ap50
    facts = facts | {"keeneye": version("keeneye"), "held_out_ap50": round(ap50, 4)}
    facts["box_factors"] = LARGER
    return package(graph, replace(settings, **changes), wide.training | facts)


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
    parser.add_argument("--slimming-steps", type=int, default=SLIMMING_STEPS)
    parser.add_argument("--wide", type=Path, help="an earlier run's trained.onnx, to skip training")
    parser.add_argument("--output", type=Path, default=Path("runs"), help="a folder")
    arguments = parser.parse_args()
    if bool(arguments.data) == bool(arguments.labels):
        parser.error("give either --data or --labels")
    if arguments.slimming_steps < 1:
        parser.error("--slimming-steps must be 1 or more")
    labels, backgrounds = sources(arguments.data) if arguments.data else ([], [])
    faces, held_out = split(labels + arguments.labels, backgrounds + arguments.backgrounds)
    if not faces.keypoint_names:
        print("These labels have no landmarks, so the model will give none.")
    if not arguments.wide:
        keeneye.train(
            faces,
            steps=arguments.steps,
            validation=held_out,
            start_from=None,
            min_size=12,
            output=arguments.output / "trained.onnx",
            report=arguments.output / "trained.html",
            checkpoint=arguments.output / "face.checkpoint",
            threads=2,
            memory_gb=MEMORY_GB,
        )
    wide = ModelFile.open(arguments.wide or arguments.output / "trained.onnx")
    if wide.training["interrupted"]:
        raise SystemExit("The training was stopped. The same command goes on with it.")
    graph = onnx.load_from_string(wide.content)
    if "box_factors" in wide.training or design_of(graph) != WIDE:
        parser.error(f"{wide.name} is not the trained.onnx of a run of this recipe")
    face = finish(graph, wide, held_out, {}, {})
    face.save(arguments.output / "face.onnx")
    steps = arguments.slimming_steps
    fast = finish(slim(wide, faces, steps), wide, held_out, FAST, {"slimming_steps": [steps] * 2})
    fast.save(arguments.output / "face-fast.onnx")


if __name__ == "__main__":
    main()
