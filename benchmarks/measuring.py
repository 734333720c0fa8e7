"""The figures of docs/measure.md: `python benchmarks/measuring.py [PART...] [--data GEARS]`.

GEARS is a folder of photos with a `labels.csv` of `file`, `teeth` and `defective`.
"""

import argparse
import csv
import tempfile
import time
from collections import Counter
from pathlib import Path

import measuring_peer as peer
import numpy as np
from gear_scenes import KINDS, SIZE, Wheel, altered, render, scene
from PIL import Image
from processes import cpu_seconds
from timing import machine, print_table

from keeneye.shapes import find_blobs

# The method was developed on seeds below this one.
FIRST_SEED = 2000


def score(cases):
    """Each case is a picture, its gears' counts, and its number of damaged teeth if known."""
    tally = Counter(dict.fromkeys(("right", "unknown", "wrong"), 0))
    for picture, counts, damaged in cases:
        gears = [blob for blob in find_blobs(picture, teeth=True) if blob.teeth]
        found, true = Counter(blob.teeth for blob in gears), Counter(counts)
        tally["wrong" if found - true else "right" if found == true else "unknown"] += 1
        if gears and found == true and damaged is not None:
            seen = [blob.defects for blob in gears]
            verdict = "unclear" if None in seen else "right" if sum(seen) == damaged else "wrong"
            tally[f"defects {verdict}"] += 1
    return tally


def photos(folder):
    with (folder / "labels.csv").open() as file:
        labels = [
            (folder / row["file"], [int(row["teeth"])], int(row["defective"] or -1))
            for row in csv.DictReader(file)
        ]
    cases = [(path, counts, None if damaged < 0 else damaged) for path, counts, damaged in labels]
    random = np.random.default_rng(FIRST_SEED)
    copies = ((altered(Image.open(path), random), *truth) for path, *truth in cases * 5)
    return {"photos": score(cases), "turned, rescaled, recompressed": score(copies)}


def rendered(repeats):
    def cases(kind):
        for seed in range(FIRST_SEED, FIRST_SEED + repeats):
            picture, wheels = scene(kind, seed)
            damaged = sum(len(wheel.missing + wheel.broken) for wheel in wheels)
            yield picture, [wheel.teeth for wheel in wheels], damaged

    return {kind: score(cases(kind)) for kind in KINDS}


def areas(repeats):
    """Four parts under uneven light: are four found, each with its area within 3%?"""
    right = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + repeats):
        random = np.random.default_rng(seed)
        ground, low = ((220, 220, 215), 10) if seed % 2 else ((35, 35, 40), 130)
        parts = [
            Wheel(
                12, x, y, random.uniform(35, 90), colour=tuple(random.integers(low, low + 125, 3))
            )
            for x in (110, 330)
            for y in (100, 300)
        ]
        picture = render(
            parts, SIZE, ground, 0, random.uniform(0, 0.75), random.uniform(0, 8), seed
        )
        true = sorted(np.mean(part.mask((880, 800))) / 255 * 440 * 400 for part in parts)
        for name, found in (
            ("keeneye", [blob.area for blob in find_blobs(picture)]),
            ("scikit-image", [row[0] for row in peer.measure(np.asarray(picture), ["area"])]),
        ):
            right[name] += len(found) == 4 and bool(np.allclose(sorted(found), true, rtol=0.03))
    return {name: {"right": count, "of": repeats} for name, count in right.items()}


def speed():
    def parts(size, rows):
        pitch = size[1] / rows
        places = [(x, y) for x in range(int(size[0] / pitch)) for y in range(rows)]
        wheels = [Wheel(24, (x + 0.5) * pitch, (y + 0.5) * pitch, 0.38 * pitch) for x, y in places]
        return render(wheels, size, uneven=0.2, noise=2)

    pictures = {
        "0.3 MP, 1 gear": parts((640, 480), 1),
        "0.3 MP, 1 gear, grey": parts((640, 480), 1).convert("L"),
        "3 MP, 12 gears": parts((2000, 1500), 3),
        "3 MP, 300 gears": parts((2000, 1500), 15),
        "12 MP, 12 gears": parts((2000, 1500), 3).resize((4000, 3000)),
    }
    jobs = {
        "place": lambda pixels: [(b.area, b.centre, b.box) for b in find_blobs(pixels)],
        "peer's place": lambda pixels: peer.measure(pixels, peer.PLACE),
        "everything": lambda pixels: [blob.to_record() for blob in find_blobs(pixels)],
        "peer's everything": peer.measure,
        "with teeth": lambda pixels: [b.to_record(True) for b in find_blobs(pixels, teeth=True)],
    }
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "belt.jpg")
        commands = {
            "command": ["-m", "keeneye", "measure", path],
            "peer's script": [peer.__file__, path],
        }
        for title, picture in pictures.items():
            pixels = np.asarray(picture)
            picture.save(path, quality=90)
            row = rows[title] = dict.fromkeys([*jobs, *commands], np.inf)
            for _ in range(3):
                for name, job in jobs.items():
                    start = time.process_time()
                    job(pixels)
                    row[name] = min(row[name], 1000 * (time.process_time() - start))
                for name, command in commands.items():
                    row[name] = min(row[name], 1000 * cpu_seconds(*command))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rendered", "areas", "speed"])
    parser.add_argument("--data", type=Path, metavar="GEARS")
    parser.add_argument("--repeats", type=int, default=50)
    given = parser.parse_args()
    print(machine())
    if given.data:
        print_table("Teeth in photos", photos(given.data))
    if "rendered" in given.parts:
        print_table("Teeth in rendered scenes", rendered(given.repeats))
    if "areas" in given.parts:
        print_table("Counts and areas", areas(given.repeats))
    if "speed" in given.parts:
        print_table("Milliseconds of CPU, best of three", speed())


if __name__ == "__main__":
    main()
