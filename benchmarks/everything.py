"""Time every feature as a whole process, on a small input and a tenfold one. See README.md."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "examples"))

from processes import measured  # noqa: E402
from timing import machine, print_table  # noqa: E402
from wide.features import FEATURES, Feature  # noqa: E402

KEENEYE = [sys.executable, "-m", "keeneye"]


def cell(command: list[str], folder: Path, repeats: int = 1, **variables: str) -> str:
    """The best time in seconds and, in brackets, the peak in megabytes."""
    environment = os.environ | {"PYTHONPATH": str(HERE), "ORT_DISABLE_TELEMETRY": "1"} | variables
    runs = []
    for _ in range(repeats):
        shutil.rmtree(folder / "out", ignore_errors=True)
        runs.append(measured(command, cwd=folder, env=environment))
    seconds, megabytes = min(runs)
    return f"{seconds:.2f} ({megabytes:.0f})"


def rows(name: str, feature: Feature, scratch: Path, repeats: int) -> dict[str, dict[str, str]]:
    # An empty cache makes Numba compile, as on the first use after installing.
    cache = {"NUMBA_CACHE_DIR": str(scratch / f"numba-{name}")}
    ways = {
        "library": [sys.executable, "-c", f"import keeneye\n{feature.library}"],
        "command": feature.command and [*KEENEYE, *feature.command.split()],
        "baseline": [sys.executable, "-c", feature.baseline],
    }
    table = {}
    for scale in (1, 10):
        folder = scratch / f"{feature.make.__name__}-{scale}"
        if not folder.exists():
            folder.mkdir()
            feature.make(folder, scale)
        if feature.needs:
            subprocess.run([*KEENEYE, *feature.needs.split()], cwd=folder, capture_output=True)
        row = {"first ever": cell(ways["library"], folder, **cache) if scale == 1 else ""}
        row |= {way: cell(each, folder, repeats, **cache) for way, each in ways.items() if each}
        label = name if scale == 1 else f"{name} x10"
        table[label] = row | {"baseline is": feature.against if scale == 1 else ""}
    print(name, "is done", file=sys.stderr)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    table = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.features:
            table |= rows(name, FEATURES[name], Path(scratch), arguments.repeats)
    print_table(f"{machine()}. Seconds (peak MB)", table)


if __name__ == "__main__":
    main()
