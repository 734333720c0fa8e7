"""No label file at all: pictures that are each one object, beside pictures that hold none."""

from collections.abc import Sequence
from pathlib import Path

from keeneye.labels.dataset import Problem
from keeneye.labels.draft import UNNAMED_CLASS, Box, Draft, Entry
from keeneye.labels.folders import stem
from keeneye.labels.locating import PICTURE_WORDS
from keeneye.labels.splits import split_named, words

_POSITIVE = {"pos", "positive", "positives", "crops"}
_NEGATIVE = {"neg", "negative", "negatives", "bg", "background", "backgrounds"}


def _is_negative(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (
        parts[0] in _NEGATIVE or (len(parts) > 1 and parts[0] in ("non", "not"))
    )


def _is_positive(name: str) -> bool:
    return not _POSITIVE.isdisjoint(words(name)[:1])


def read(root: Path, pictures: Sequence[Path]) -> Draft | None:
    """Crops are in `pos/`, in `pos/CLASS/`, or else in `CLASS/` beside the backgrounds."""
    names = {path: path.parts[len(root.parts) :] for path in pictures}
    marked = any(_is_positive(part) for parts in names.values() for part in _marks(parts))
    entries = []
    for path, parts in names.items():
        marks = _marks(parts)
        entry = Entry(path.name, path, fractions=True, split=split_named(parts[:-1]))
        if any(map(_is_negative, marks)):
            entries.append(entry)
        elif label := (_marked_class(marks) if marked else _folder_class(parts[:-1])):
            entry.boxes.append(Box(label, (0, 0, 1, 1), ""))
            entries.append(entry)
    both = len({bool(entry.boxes) for entry in entries}) == 2
    unused = len(pictures) - len(entries)
    message = f"{unused:,} pictures are in no folder of crops or of backgrounds; left out"
    notes = [Problem(root, "", message)] if unused else []
    return Draft("crops", entries, notes=notes) if both else None


def _marks(parts: Sequence[str]) -> list[str]:
    """The folders' names, or the file's own (`pos-1.pgm`) where they only name a split."""
    return [part for part in parts[:-1] if not split_named([part])] or [stem(parts[-1])]


def _marked_class(marks: list[str]) -> str | None:
    for index, part in enumerate(marks):
        if _is_positive(part):
            return _folder_class(marks[index + 1 :]) or UNNAMED_CLASS
    return None


def _folder_class(folders: Sequence[str]) -> str | None:
    own = (name for name in folders if not split_named([name]))
    return next((name for name in own if PICTURE_WORDS.isdisjoint(words(name))), None)
