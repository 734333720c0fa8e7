"""What a dataset holds and what was wrong with it, as text for people."""

from collections.abc import Sequence

import numpy as np

from keeneye.labels.dataset import Dataset, Problem
from keeneye.text import printable

_SHOWN_OF_A_KIND = 10
_FEW_OBJECTS = 5


def listed(problems: Sequence[Problem]) -> list[str]:
    """Indented lines for the first few of each kind, so that a common kind hides no other."""
    kinds: dict[tuple[str, ...], int] = {}
    lines = []
    for problem in problems:
        words = problem.message.replace(";", "").split()
        kind = (words[0], words[-1], *{"duplicate", "outside"}.intersection(words))
        kinds[kind] = kinds.get(kind, 0) + 1
        if kinds[kind] <= _SHOWN_OF_A_KIND:
            lines.append(f"  {printable(str(problem))}")
    if len(lines) < len(problems):
        lines.append(f"  and {len(problems) - len(lines):,} more like these")
    return lines


def summarize(dataset: Dataset) -> str:
    """Counts and sizes per class, then whatever was mended or left out, by file and line."""
    pictures = dataset.pictures
    xyxy = np.concatenate([np.empty((0, 4)), *(picture.xyxy for picture in pictures)])
    class_id = np.concatenate([np.empty(0), *(picture.class_id for picture in pictures)])
    ignored = np.concatenate([np.empty(0, bool), *(picture.ignored for picture in pictures)])
    owner = np.repeat(np.arange(len(pictures)), [len(picture.xyxy) for picture in pictures])

    empty = len(pictures) - len(np.unique(owner[~ignored]))
    headline = (
        f"Pictures: {len(pictures):,} ({empty:,} without objects). Objects: {(~ignored).sum():,}."
    )
    if ignored.any():
        headline += f" Ignored regions: {ignored.sum():,}."
    if dataset.keypoint_names:
        headline += f" Keypoints: {len(dataset.keypoint_names)}."

    rows = [("class", "objects", "pictures", "width", "height", "")]
    for index, name in enumerate(dataset.class_names):
        own = (class_id == index) & ~ignored
        if own.any():
            spread = np.percentile(xyxy[own, 2:] - xyxy[own, :2], [0, 50, 100], axis=0)
            width, height = (" / ".join(f"{value:.0f}" for value in side) for side in spread.T)
            remark = "very few" if own.sum() < _FEW_OBJECTS else ""
            counts = f"{own.sum():,}", f"{len(np.unique(owner[own])):,}"
            rows.append((printable(name), *counts, width, height, remark))
    lines = [f"Read as {printable(dataset.origin)}."] * bool(dataset.origin) + [headline]
    if len(rows) > 1:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *cells in rows:
            padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
            lines.append("  ".join(["", name.ljust(widths[0]), *padded]).rstrip())
        lines.append("  Sizes are least / median / greatest, in pixels.")
    if dataset.problems:
        lines += ["Mended or left out:", *listed(dataset.problems)]
    return "\n".join(lines)
