"""Measures every figure of docs/skin.md.

    python benchmarks/skin.py --data DATA [--parts PART...]

DATA is as recipes/skin_data.py describes it, with FDDB in faces/dev/fddb. Only the held-out side
of that file's split is scored. Times are CPU time; set OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from face_sets import Fddb
from PIL import Image
from processes import SAMPLE, cpu_seconds
from skimage.color import rgb2ycbcr
from timing import machine, print_table

import keeneye
from keeneye import color
from keeneye.color.features import USUAL, in_picture
from keeneye.color.pictures import is_grey
from keeneye.color.skin import FIXED_METHODS
from keeneye.detection.skin_finder import SkinFinder
from keeneye.media.pictures import open_picture

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
import skin_data

TINTS = np.array([(1, 0.85, 0.6), (0.75, 0.9, 1), (0.85, 1, 0.8)], np.float32)  # warm, cold, green


def scores(name, pairs):
    """Over all pixels together."""
    hits, taken, skin = np.sum([((a & b).sum(), a.sum(), b.sum()) for a, b in pairs], axis=0)
    values = {"precision": hits / taken, "recall": hits / skin, "F1": 2 * hits / (taken + skin)}
    return {f"{name} {key}": float(value) for key, value in values.items()}


def pixels(data):
    photos = skin_data.pratheepan(data, held_out=True)
    tinted = [((rgb * TINTS[i % 3]).astype(np.uint8), mask) for i, (rgb, mask) in enumerate(photos)]
    colours, skin = skin_data.uci(data, held_out=True)
    ways = {method: partial(color.skin_mask, method=method) for method in FIXED_METHODS}
    ways["network, compensated"] = partial(color.skin_mask, compensate=True)
    ways["adaptive"] = lambda rgb: color.skin_mask(rgb, "adaptive", faces=keeneye.detect(rgb))
    rows = {}
    for name, way in ways.items():
        rows[name] = scores("UCI", [(way(colours), skin)]) if name in FIXED_METHODS else {}
        rows[name] |= scores("photos", ((way(rgb), mask) for rgb, mask in photos))
        rows[name]["tinted F1"] = scores("", ((way(rgb), mask) for rgb, mask in tinted))[" F1"]
    print_table(f"{len(skin)} UCI pixels and {len(photos)} Pratheepan photos", rows)


def held_out_faces(data, name, least_width):
    for picture in skin_data.faces(data, name, held_out=True):
        boxes, points = skin_data.frontal(picture, least_width)
        if len(boxes) and not is_grey(rgb := open_picture(picture.path).rgb()):
            yield rgb, boxes, points


def shares(data):
    """F1 depends on how much of a set is skin, so weigh other sources' pixels in several ways."""
    rng = np.random.default_rng(0)
    faces = [
        skin_data.face_skin(rgb, three, rng, 40)
        for rgb, _, points in held_out_faces(data, "wider", 24)
        for three in points[:3]
    ]
    sides = np.concatenate(faces), np.concatenate(skin_data.backgrounds(data, held_out=True))
    rows = {}
    for method in FIXED_METHODS:
        recall, alarms = (float(color.skin_mask(side, method).mean()) for side in sides)
        rows[method] = {
            f"{share:.0%} skin": 2 * recall / (1 + recall + alarms * (1 - share) / share)
            for share in (0.1, 0.25, 0.5)
        }
    print_table(f"F1 on {len(faces)} WIDER faces against pictures without people", rows)


def tones(data):
    rng, light, recalls = np.random.default_rng(0), [], []
    for rgb, boxes, points in held_out_faces(data, "fairface", 24):
        skin = skin_data.face_skin(rgb, points[0], rng, 100)
        light.append(np.median(skin.mean(axis=1)))
        recalls.append([color.skin_mask(skin, method).mean() for method in FIXED_METHODS])
        # The samples join the picture as a last row, where they get its table.
        both = np.vstack([rgb, np.resize(skin, (1, *rgb.shape[1:]))])
        recalls[-1].append(color.skin_mask(both, "adaptive", faces=boxes)[-1].mean())
    quarters = np.array_split(np.array(recalls)[np.argsort(light)], 4)
    rows = {
        method: {"darkest": float(dark), "lightest": float(pale)}
        for method, dark, pale in zip(
            color.METHODS, quarters[0].mean(axis=0), quarters[3].mean(axis=0), strict=True
        )
    }
    print_table(f"Recall by quarter of {len(light)} FairFace faces", rows)


def landmarks(data):
    errors = {"eye and mouth maps": [], "the usual places in the box": []}
    for rgb, boxes, points in held_out_faces(data, "wider", 32):
        apart = np.linalg.norm(points[:, 0] - points[:, 1], axis=1, keepdims=True)
        guesses = color.eyes_and_mouth(rgb, boxes), in_picture(USUAL, boxes)
        for kept, guess in zip(errors.values(), guesses, strict=True):
            kept += list(np.linalg.norm(guess - points, axis=2) / apart)
    rows = {
        name: {
            f"{part} {average.__name__}": float(average(np.array(values)[:, columns]))
            for part, columns in (("eyes", [0, 1]), ("mouth", 2))
            for average in (np.median, np.mean)
        }
        for name, values in errors.items()
    }
    count = len(errors["eye and mouth maps"])
    print_table(f"Error over the distance between the eyes, {count} WIDER faces", rows)


def fddb(data):
    """A grey picture counts as one in which nothing was found."""
    faces = Fddb(data / "faces/dev/fddb", 1)
    detectors = {
        (method, check): keeneye.Detector(SkinFinder(method, eyes_and_mouth=check), 0.02)
        for method in FIXED_METHODS
        for check in (True, False)
    }
    results, seconds = {key: [] for key in detectors}, dict.fromkeys(detectors, 0.0)
    grey = 0
    for path in faces.paths:
        rgb = open_picture(path).rgb()
        grey += (refused := is_grey(rgb))
        for key, detector in detectors.items():
            start = time.process_time()
            results[key].append(keeneye.Detections.from_records([]) if refused else detector(rgb))
            seconds[key] += time.process_time() - start
    rows = {
        f"{method}, {'with' if check else 'without'} the check": faces.score(found, 0)
        | {"ms": 1000 * seconds[method, check] / (len(found) - grey)}
        for (method, check), found in results.items()
    }
    print_table(f"face-skin on {len(faces.paths)} FDDB pictures, {grey} of them grey", rows)


def peer(rgb):
    ycbcr = rgb2ycbcr(rgb)
    cb, cr = ycbcr[..., 1], ycbcr[..., 2]
    return (cr > 132) & (cr < 173) & (cb > 76) & (cb < 126)


def best_times(jobs, rounds):
    """The jobs take turns."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - start)
    return best


def enlarged(width, height):
    """The sample with a camera's noise, which scatters the look-ups."""
    smooth = np.asarray(Image.open(SAMPLE).resize((width, height)))
    noise = np.random.default_rng(0).integers(-4, 5, smooth.shape, np.int16)
    return (smooth + noise).clip(0, 255).astype(np.uint8)


def speed(data):
    ways = {"scikit-image": peer} | {m: partial(color.skin_mask, method=m) for m in FIXED_METHODS}
    photos = [rgb for rgb, _ in skin_data.pratheepan(data, held_out=True)]
    rows = {name: {} for name in ways}
    for title, pictures in (("photos", photos), ("3 MP", [enlarged(2000, 1500)])):
        # Each way goes through all the pictures in a round, so it meets none in the cache.
        jobs = {(n, i): partial(ways[n], rgb) for n in ways for i, rgb in enumerate(pictures)}
        times, count = best_times(jobs, 9), sum(rgb.size // 3 for rgb in pictures)
        best = {name: sum(times[name, i] for i in range(len(pictures))) for name in ways}
        for name, seconds in best.items():
            rows[name][f"{title}, ns a pixel"] = 1e9 * seconds / count
            rows[name][f"{title}, times as fast"] = best["scikit-image"] / seconds
    print_table("Masks", rows)


def process_milliseconds(*arguments):
    return 1000 * min(cpu_seconds(*arguments) for _ in range(3))


def start(_data):
    read = f"import numpy, PIL.Image; rgb = numpy.asarray(PIL.Image.open({str(SAMPLE)!r}))"
    codes = {"reading only": "", "scikit-image": "import skimage.color as c; c.rgb2ycbcr(rgb)"}
    codes |= {m: f"import keeneye.color as c; c.skin_mask(rgb, {m!r})" for m in FIXED_METHODS}
    rows = {n: {"ms": process_milliseconds("-c", f"{read}\n{code}")} for n, code in codes.items()}
    print_table("A new process, to its first mask", rows)


def sizes(_data):
    rows = {}
    for width, height in ((640, 480), (2000, 1536)):
        rgb = enlarged(width, height)
        faces = keeneye.detect(rgb, min_size="10%")
        jobs = {
            "skin_mask": partial(color.skin_mask, rgb),
            "skin_probability": partial(color.skin_probability, rgb),
            "skin_mask, compensated": partial(color.skin_mask, rgb, compensate=True),
            "skin_mask, adaptive": partial(color.skin_mask, rgb, "adaptive", faces=faces),
            "eyes_and_mouth": partial(color.eyes_and_mouth, rgb, faces),
            "face-skin": partial(keeneye.Detector("face-skin"), rgb),
        }
        times = {name: 1000 * seconds for name, seconds in best_times(jobs, 3).items()}
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(rgb).save(path := Path(folder, "in.jpg"))
            for options in ("", "--write overlay", "--write maps", "--method adaptive"):
                command = ("-m", "keeneye", "skin", path, "-o", folder, *options.split())
                times[f"keeneye skin {options}"] = process_milliseconds(*command)
        for name, milliseconds in times.items():
            rows.setdefault(name, {})[f"{width}x{height}, ms"] = milliseconds
    print_table("A small picture, and one ten times as large", rows)


def main():
    every = (pixels, shares, tones, landmarks, fddb, speed, start, sizes)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    print(machine())
    for name in arguments.parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
