"""Bounded listings of the folders that hold labels and pictures."""

import os
from collections.abc import Iterator
from pathlib import Path

from keeneye.labels.parsing import fault
from keeneye.media.formats import FORMAT_OF_SUFFIX

MAX_FILES = 2_000_000
MAX_DEPTH = 8


def suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def is_picture(name: str) -> bool:
    return "." in name and f".{suffix(name)}" in FORMAT_OF_SUFFIX


def stem(name: str) -> str:
    """A picture's name without its suffix; any other name is left whole."""
    return name.rpartition(".")[0] if is_picture(name) else name


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `root` with its files' names, sorted, without hidden ones or link loops."""
    seen, count = set(), 0
    for name, children, files in os.walk(root, followlinks=True):
        folder = Path(name)
        real = folder.resolve()
        if real in seen:
            children.clear()
            continue
        seen.add(real)
        count += len(files) + 1
        if count > MAX_FILES:
            raise fault(root, "", f"holds more than the limit of {MAX_FILES:,} files")
        if len(folder.parts) - len(root.parts) > MAX_DEPTH:
            raise fault(root, "", f"has folders more than {MAX_DEPTH} levels deep")
        children[:] = sorted(child for child in children if not child.startswith((".", "__")))
        yield folder, sorted(file for file in files if not file.startswith("."))


def pictures_under(root: Path) -> list[Path]:
    return [folder / name for folder, names in walk(root) for name in names if is_picture(name)]
