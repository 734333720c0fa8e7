"""Timing detectors side by side, and printing what was measured."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keeneye import Detections
from keeneye.media.pictures import open_picture


class Run(NamedTuple):
    results: list[Detections]
    seconds: list[float]

    @property
    def milliseconds(self) -> float:
        return 1000 * sum(self.seconds) / len(self.seconds)


def interleave(
    finders: Mapping[str, Callable[[Any], Detections]], paths: Sequence[Path], decode: bool = True
) -> dict[str, Run]:
    """Give each picture to every finder in turn, so that the machine's moods hit all alike.

    The turn to go first rotates, since whoever does finds the picture in the cache.
    """
    runs = {name: Run([], []) for name in finders}
    names = list(finders)
    for index, path in enumerate(paths):
        given = open_picture(path).rgb() if decode else path
        for name in names[index % len(names) :] + names[: index % len(names)]:
            if index == 0:
                finders[name](given)
            start = time.perf_counter()
            found = finders[name](given)
            runs[name].seconds.append(time.perf_counter() - start)
            runs[name].results.append(found)
    return runs


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.processor()}, {os.cpu_count()} logical cores"


def print_table(title: str, rows: Mapping[str, Mapping[str, Any]]) -> None:
    """Markdown, to paste into the docs."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [["", *columns], ["---"] * (len(columns) + 1)]
    cells += [[name, *(_cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}\n")
    for line in cells:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if value != value else f"{value:.3f}" if value < 1.0005 else f"{value:.2f}"
