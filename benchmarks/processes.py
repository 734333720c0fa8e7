"""Whole processes: their time and their peak memory."""

import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

SAMPLE = Path(__file__).parents[1] / "examples/astronaut.jpg"

# A child's peak starts at its parent's size, so a small parent in between does the measuring.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measured(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """A command's wall time in seconds, and the peak of its largest process in megabytes."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *command], capture_output=True, text=True, **options
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def cpu_seconds(*arguments: Any, **options: Any) -> float:
    """The CPU time of a new Python process with these arguments."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, **options)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _detect(picture: Path, model: str) -> list[str]:
    return [sys.executable, "-m", "keeneye", "detect", str(picture), "--model", model]


def start_up(model: str, repeats: int = 9) -> dict[str, dict[str, float]]:
    """Median wall time, after one round that warms the file cache."""
    library = "import keeneye, sys; keeneye.detect(*sys.argv[1:])"
    commands = {
        "import onnxruntime, PIL.Image": [sys.executable, "-c", "import onnxruntime, PIL.Image"],
        "keeneye.detect": [sys.executable, "-c", library, str(SAMPLE), model],
        "keeneye detect": _detect(SAMPLE, model),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(repeats + 1):
        for name, command in commands.items():
            seconds[name].append(measured(command)[0])
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    floor = next(iter(medians.values()))
    return {
        name: {"ms": 1000 * median, "ratio": median / floor} for name, median in medians.items()
    }


def huge_picture(model: str) -> dict[str, dict[str, float]]:
    """`keeneye detect` on a 100 MP JPEG tiled from the sample picture."""
    with tempfile.TemporaryDirectory() as scratch, Image.open(SAMPLE) as tile:
        path, huge = Path(scratch, "huge.jpg"), Image.new("RGB", (12_500, 8_000))
        for x in range(0, huge.width, tile.width):
            for y in range(0, huge.height, tile.height):
                huge.paste(tile, (x, y))
        huge.save(path)
        huge.close()
        seconds, megabytes = measured(_detect(path, model))
    return {"keeneye detect": {"seconds": seconds, "peak MB": megabytes}}
