"""`face-classic` beside Haar: faces and false alarms on CMU/MIT, and time by a picture's size.

FDDB is in faces.py. See docs/face-classic.md.
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from face_peers import PEERS
from face_sets import CmuMit
from PIL import Image
from processes import SAMPLE
from timing import interleave, machine, print_table

import keeneye


def false_alarms(found: keeneye.Detections, faces: list[np.ndarray]) -> int:
    """The boxes left when each face has taken one that is within its eyes' distance of it."""
    centres = (found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2
    for points in faces:
        distances = np.linalg.norm(centres - points.mean(axis=0), axis=1)
        if distances.min(initial=np.inf) < np.linalg.norm(points[0] - points[1]):
            centres = np.delete(centres, distances.argmin(), axis=0)
    return len(centres)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cmu_mit", type=Path, help="the pictures, and landmarks.txt")
    pictures = CmuMit(parser.parse_args().cmu_mit, 1)
    ours = keeneye.Detector("face-classic", threads=1)
    finders = {"face-classic": ours, "haar": PEERS["haar"].load(0)}
    usual = {"face-classic": ours.threshold, "haar": PEERS["haar"].threshold}
    print(machine())
    rows = {}
    for name, run in interleave(finders, pictures.paths).items():
        for threshold in (usual[name], 0.8):
            rows[f"{name} at {threshold}"] = {
                "ms": run.milliseconds,
                "detection rate": pictures.score(run.results, threshold)["recall"],
                "false alarms": sum(
                    false_alarms(found[found.confidence >= threshold], pictures.faces[path])
                    for found, path in zip(run.results, pictures.paths, strict=True)
                ),
            }
    faces = sum(map(len, pictures.faces.values()))
    print_table(f"CMU/MIT, {len(pictures.paths)} pictures with {faces} faces", rows)

    rows, sample = {}, np.asarray(Image.open(SAMPLE))
    for width, height in (160, 120), (1920, 1080), (4000, 3000):
        rgb = np.tile(sample, (6, 8, 1))[:height, :width].copy()
        rows[f"{width}x{height}"] = {
            name: 1000 * min(timeit.repeat(partial(finder, rgb), number=1, repeat=2))
            for name, finder in finders.items()
        }
    print_table("Milliseconds for the tiled sample picture", rows)


if __name__ == "__main__":
    main()
