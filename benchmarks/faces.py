"""Score and time keeneye's face detector beside its peers. See README.md."""

import os

# Both are read when their library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
from functools import partial
from pathlib import Path

import cv2
import processes
from face_peers import PEERS, Finder
from face_sets import CmuMit, Fddb, Labelled, Wider
from timing import interleave, machine, print_table

import keeneye

DATA = Path(__file__).parents[2] / "shared/data/faces/dev"
SETS = {"fddb": Fddb, "wider": Wider, "cmu-mit": CmuMit, "labelled": Labelled}
PARTS = (*SETS, "files", "start", "memory")
PICTURES = (".jpg", ".jpeg", ".png", ".webp")

Table = dict[str, dict[str, float]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--model", nargs="*", default=["face"], help="keeneye models, by name or path")
    add("--min-size", nargs="*", default=[], help="also run each model with these")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    for name in SETS:
        add(f"--{name}", type=Path, dest=name, default=None if name == "labelled" else DATA / name)
    add("--face-free", type=Path, nargs="*", default=[], help="folders of pictures without faces")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth picture")
    add("--floor", type=float, default=0.05, help="the lowest confidence asked of each detector")
    add("--chart", type=Path, help="draw recall against time into this PNG or SVG file")
    add("--json", type=Path, help="also write the tables to this file")
    return parser.parse_args()


def load(arguments: argparse.Namespace) -> tuple[dict[str, Finder], dict[str, float]]:
    """Each detector, and its everyday threshold."""
    finders: dict[str, Finder] = {}
    thresholds = {}
    for model in arguments.model:
        for min_size in (None, *arguments.min_size):
            name = "keeneye" + (f" {Path(model).stem}" if len(arguments.model) > 1 else "")
            name += f", min_size {min_size}" if min_size else ""
            finders[name] = keeneye.Detector(model, arguments.floor, min_size, threads=1)
            thresholds[name] = keeneye.Detector(model).threshold
    for name in arguments.peers:
        finders[name], thresholds[name] = PEERS[name].load(arguments.floor), PEERS[name].threshold
    return finders, thresholds


def from_file(finder: Finder, path: Path) -> keeneye.Detections:
    """keeneye reads files itself; peers get OpenCV's decoder, as their users would."""
    if isinstance(finder, keeneye.Detector):
        return finder(path)
    return finder(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def false_alarms(finders: dict[str, Finder], thresholds: dict[str, float], folders: list[Path]):
    table: Table = {name: {} for name in finders}
    for folder in folders:
        paths = [path for path in folder.rglob("*") if path.suffix.lower() in PICTURES]
        for name, run in interleave(finders, paths).items():
            counts = [int((found.confidence >= thresholds[name]).sum()) for found in run.results]
            table[name][f"{folder.name} ({len(paths)})"] = sum(counts)
    return table


def draw(tables: dict[str, Table], path: Path) -> None:
    from matplotlib.figure import Figure

    panels = [
        panel
        for panel in (
            ("fddb", "recall", "FDDB: recall at 0.1 false alarms a picture"),
            ("wider", "medium", "WIDER FACE medium: average precision"),
        )
        if panel[0] in tables
    ]
    figure = Figure((5.5 * len(panels), 4.4), dpi=110, layout="constrained")
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (name, column, title) in zip(grid, panels, strict=True):
        for family, color in (("keeneye", "C3"), ("yunet", "C0"), ("", "0.45")):
            members = {
                detector: (row["ms"], row[column])
                for detector, row in tables[name].items()
                if family == _family(detector)
            }
            for rank, (detector, point) in enumerate(sorted(members.items(), key=lambda m: m[1])):
                # Neighbours' names go to different sides, so that they do not collide.
                below = family == "yunet" or (not family and rank % 2 and "yunet" not in detector)
                axes.annotate(
                    detector.replace(", ", "\n").replace("keeneye ", "keeneye\n"),
                    point,
                    (
                        {"yunet": 4 * len(detector) - 15, "keeneye": -8}.get(family, 0),
                        -5 if below else 6,
                    ),
                    textcoords="offset points",
                    ha="center",
                    va="top" if below else "bottom",
                    color=color,
                    size=8,
                )
            if members:
                axes.plot(
                    *zip(*sorted(members.values()), strict=True),
                    "o-" if family else "o",
                    color=color,
                )
        axes.set(title=title, xscale="log", xlabel="milliseconds a picture, one thread")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.15, 0.12)
        axes.grid(alpha=0.25, which="both")
    figure.savefig(path)


def _family(detector: str) -> str:
    """Detectors of one family differ only in a setting, so a line joins them."""
    if detector == "yunet-opencv":
        return ""
    return next((name for name in ("keeneye", "yunet") if detector.startswith(name)), "")


def main() -> None:
    arguments = parse_arguments()
    finders, thresholds = load(arguments)
    tables: dict[str, Table] = {}

    def report(name: str, title: str, table: Table) -> None:
        tables[name] = table
        print_table(title, table)

    print(machine())
    for name, kind in SETS.items():
        location = getattr(arguments, name)
        if name not in arguments.parts or location is None:
            continue
        pictures = kind(location, arguments.every)
        if not pictures.paths:
            raise SystemExit(f"{location}: no pictures of {name} here; see README.md")
        table = {
            detector: {"ms": run.milliseconds, **pictures.score(run.results, thresholds[detector])}
            for detector, run in interleave(finders, pictures.paths).items()
        }
        if "files" in arguments.parts and name in ("fddb", "wider"):
            readers = {detector: partial(from_file, finder) for detector, finder in finders.items()}
            for detector, run in interleave(readers, pictures.paths, decode=False).items():
                table[detector]["ms from file"] = run.milliseconds
        report(name, f"{name}, {len(pictures.paths)} pictures", table)
    if arguments.face_free:
        table = false_alarms(finders, thresholds, arguments.face_free)
        report("face-free", "False alarms at the everyday threshold", table)
    for model in arguments.model[:1]:
        if "start" in arguments.parts:
            report("start", "Process start to first result", processes.start_up(model))
        if "memory" in arguments.parts:
            report("memory", "A 100 MP picture, all cores", processes.huge_picture(model))
    if arguments.json:
        arguments.json.write_text(json.dumps(tables, indent=1))
    if arguments.chart:
        draw(tables, arguments.chart)


if __name__ == "__main__":
    main()
