"""Finding the pictures that labels name, when the names come from another machine.

Names that share a written folder are placed together. Looking for each alone would let a missing
`train/1.jpg` be taken for `test/1.jpg`.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from keeneye.errors import LabelError
from keeneye.labels.draft import Entry
from keeneye.labels.folders import is_picture, stem, walk
from keeneye.labels.parsing import fault
from keeneye.labels.splits import split_named, words

PICTURE_WORDS = {"image", "images", "img", "imgs", "jpegimages", "photos", "pictures", "frames"}
_LABEL_WORDS = {"ann", "annotation", "annotations", "json", "label", "labels", "xml", "xmls"}
_LOCAL_FILES = "/local-files/?d="  # how Label Studio names a picture that was not uploaded


def portable(name: str) -> str:
    """A written path with forward slashes. Of a URL only the path is used; nothing is fetched."""
    if _LOCAL_FILES in name:
        name = unquote(name.partition(_LOCAL_FILES)[2])
    elif "://" in name:
        name = unquote(name.partition("://")[2].partition("?")[0])
    name = name.strip().replace("\\", "/").replace("\0", "")
    return "/" + name.lstrip("/") if name.startswith("//") else name


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class _Listing:
    """The pictures of one folder, by exact name, then in any letter case, then by stem."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: set[str] = set()
        with suppress(OSError, ValueError), os.scandir(folder) as found:
            self.names = {item.name for item in found if item.is_file()}
        self.by_stem: dict[str, list[str]] = defaultdict(list)
        for name in filter(is_picture, self.names):
            self.by_stem[folded(stem(name))].append(name)

    def find(self, name: str) -> Path | None:
        if name in self.names:
            return self.folder / name
        similar = self.by_stem.get(folded(stem(name)), [])
        if len(similar) > 1:
            similar = [other for other in similar if folded(other) == folded(name)]
        return self.folder / similar[0] if len(similar) == 1 else None


class Locator:
    """Remembers the folders that it has listed, so use one for one reading."""

    def __init__(self) -> None:
        self._listing = cache(_Listing)
        self._children = cache(_children)
        self._tree = cache(_tree)

    def locate(self, entries: Sequence[Entry]) -> list[Path | None]:
        """The absolute path of each entry's picture, or None."""
        paths: list[Path | None] = [None] * len(entries)
        for attribute in ("name", "other_name"):
            groups: dict[tuple[str, str, str | None], dict[int, str]] = defaultdict(dict)
            for index, entry in enumerate(entries):
                if paths[index] is None and getattr(entry, attribute):
                    written, _, name = portable(getattr(entry, attribute)).rpartition("/")
                    home = str(entry.file).rpartition(os.sep)[0]
                    groups[home, written, entry.split][index] = name
            for (_, written, _), names in groups.items():
                first = entries[next(iter(names))]
                found = self._place(list(names.values()), written, first)
                for index, path in zip(names, found, strict=True):
                    paths[index] = path
        return paths

    def _place(self, names: list[str], written: str, entry: Entry) -> list[Path | None]:
        home = entry.file.parent.resolve()
        direct = self._listing(Path(os.path.realpath(home / written)))
        paths = [direct.find(name) for name in names]
        if all(paths) or (written and any(paths)):
            return paths

        parts = [part for part in written.split("/") if part not in ("", ".", "..")]
        stems = [folded(stem(name)) for name in names]
        counts = (
            self._search(stems, [home], parts[-1:])
            or self._search(stems, self._neighbours(home, parts), (parts or [home.name])[-1:])
            or self._holding(stems, [home.parent])
        )
        if not counts:
            return paths
        split = entry.split or split_named([*home.parts[-2:], entry.file.stem])
        enough = max(counts.values()) / 2
        ranks = {
            listing: (count >= enough, *_likeness(listing.folder, home, parts, split), count)
            for listing, count in counts.items()
        }
        best, *others = sorted(ranks, key=ranks.__getitem__, reverse=True)
        overlapping = [
            other for other in others if not best.by_stem.keys().isdisjoint(other.by_stem)
        ]
        if overlapping and ranks[overlapping[0]] == ranks[best]:
            raise fault(
                entry.file,
                entry.place,
                f"its pictures could be those in {best.folder} or in {overlapping[0].folder}; "
                "write the folder into the pictures' names, or move one of the two away",
            )
        # Bare names may be spread over folders, so long as names do not repeat between them.
        listings = [best]
        for other in others if not written else ():
            if all(other.by_stem.keys().isdisjoint(taken.by_stem) for taken in listings):
                listings.append(other)
        return [next(filter(None, (each.find(name) for each in listings)), None) for name in names]

    def _holding(self, stems: list[str], folders: list[Path]) -> dict[_Listing, int]:
        """How many of the pictures each folder has, for those that have any."""
        counts = {
            each: sum(name in each.by_stem for name in stems)
            for each in map(self._listing, folders)
        }
        return {listing: count for listing, count in counts.items() if count}

    def _search(
        self, stems: list[str], roots: Iterable[Path], likely: list[str]
    ) -> dict[_Listing, int]:
        """Folders of the likely name come first, which spares a scan of all for each."""
        trees = [self._tree(root) for root in roots]
        namesakes = [
            each for tree in trees for name in likely for each in tree.get(folded(name), ())
        ]
        return self._holding(stems, namesakes) or self._holding(
            stems, [each for tree in trees for group in tree.values() for each in group]
        )

    def _neighbours(self, home: Path, parts: list[str]) -> Iterator[Path]:
        """Where tools keep pictures outside the labels' folder. Other folders are other data."""
        for branch in (home, *list(home.parents)[:2]):
            for_labels = _is_only(branch.name, _LABEL_WORDS)
            for sibling, for_pictures in self._children(branch.parent):
                if sibling != branch and (
                    sibling.name in parts[-3:]
                    or (for_pictures and (for_labels or branch == home))
                    or (for_labels and branch == home)
                ):
                    yield sibling


def _is_only(name: str, vocabulary: set[str]) -> bool:
    """Whether a name is made of these words, and perhaps that of a split."""
    rest = {word for word in words(name) if not split_named([word])}
    return bool(rest) and rest <= vocabulary


def _children(folder: Path) -> list[tuple[Path, bool]]:
    """Its folders, each with whether its name says that it is for pictures."""
    with suppress(OSError):
        return [
            (each, _is_only(each.name, {*PICTURE_WORDS, "jpeg", "wider"}))
            for each in sorted(folder.iterdir())
            if each.is_dir()
        ]
    return []


def _tree(root: Path) -> dict[str, list[Path]]:
    """The folders that hold pictures, by name, as far as the limits of a walk allow."""
    folders: dict[str, list[Path]] = {}
    with suppress(LabelError):
        for folder, names in walk(root):
            if any(map(is_picture, names)):
                folders.setdefault(folded(folder.name), []).append(folder.resolve())
    return folders


def _likeness(folder: Path, home: Path, parts: list[str], split: str | None) -> tuple[int, ...]:
    """Reasons to take `folder` for the one that was written as `parts`, strongest first."""
    shared = _common_length(folder.parts, home.parts)
    below = folder.parts[shared:]
    own_split = split_named(below)
    return (
        _common_length(
            [folded(part) for part in folder.parts[::-1]], [folded(part) for part in parts[::-1]]
        ),
        0 if None in (split, own_split) else 1 if own_split == split else -1,
        shared,
        _common_length(folder.parts[::-1], home.parts[::-1]),
        any(PICTURE_WORDS.intersection(words(part)) for part in below),
    )


def _common_length(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
