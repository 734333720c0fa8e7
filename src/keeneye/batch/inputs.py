"""From the files and folders that a user names to a stream of files, in a stable order."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from keeneye.errors import OutputError, SettingError
from keeneye.media.formats import CONTAINER_OF_SUFFIX, FORMAT_OF_SUFFIX, suffix_for

if TYPE_CHECKING:
    from keeneye.batch.findings import ReviewedFile

Location: TypeAlias = str | os.PathLike[str]
Locations: TypeAlias = Location | Iterable[Location]
STANDARD_STREAM = "-"


class Item(NamedTuple):
    """One file to work on."""

    source: str
    """Its name in results and messages."""
    path: Path
    """Absolute, so that another machine can open it."""
    relative: PurePath
    """Its place in an output folder; no two items share one."""
    reviewed: "ReviewedFile | None" = None
    """Boxes to use instead of detecting."""


class Failure(NamedTuple):
    """A file that could not be done. The message names it."""

    source: str
    error: str


class Inputs:
    """Walks folders anew for each iteration, so it holds no list of their files."""

    def __init__(self, given: dict[str, Path]) -> None:
        self.given = given
        self.excluded: set[str] = set()
        """Real paths of outputs that lie among the inputs."""
        self.ignored = 0
        """How many files of other kinds the last walk passed over."""

    @property
    def only_file(self) -> Path | None:
        first, *others = self.given.values()
        return None if others or first.is_dir() else first

    def __iter__(self) -> Iterator[Item | Failure]:
        self.ignored = 0
        for (source, path), place in zip(self.given.items(), self._places(), strict=True):
            if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises if access is denied
                yield Item(source, path, place)
                continue
            empty = True
            for entry in self._walk(Item(source, path, place), frozenset()):
                empty = False
                yield entry
            if empty:
                yield Failure(source, f"{source}: the folder holds no pictures or videos")

    def real_paths(self) -> set[Path]:
        """Where the named inputs really lie, and where the links in their folders lead."""
        found = {Path(os.path.realpath(path)) for path in self.given.values()}
        waiting = list(found)
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(Path(entry))
                    elif entry.is_symlink():
                        real = Path(os.path.realpath(entry))
                        if real not in found and (is_media_name(Path(entry)) or entry.is_dir()):
                            found.add(real)
                            waiting.append(real)
        return found

    def _places(self) -> list[PurePath]:
        paths = list(self.given.values())
        if len(paths) == 1 and self.only_file is None:
            return [PurePath()]
        if len({path.name.casefold() for path in paths}) == len(paths):
            return [PurePath(path.name) for path in paths]
        if len({path.anchor for path in paths}) > 1:
            return [PurePath(path.drive.strip(":\\"), *path.parts[1:]) for path in paths]
        common = os.path.commonpath(paths)
        return [path.relative_to(common) for path in paths]

    def _walk(self, folder: Item, ancestors: frozenset[str]) -> Iterator[Item | Failure]:
        real = os.path.realpath(folder.path)
        if real in ancestors or real in self.excluded:
            return
        try:
            with os.scandir(folder.path) as entries:
                # macOS writes "._name" beside each file on a foreign disk.
                names = sorted(entry.name for entry in entries if not entry.name.startswith("._"))
        except OSError as error:
            yield Failure(folder.source, f"{folder.source}: cannot be read: {error.strerror}")
            return
        for name in names:
            item = Item(str(Path(folder.source, name)), folder.path / name, folder.relative / name)
            if os.path.isdir(item.path):  # noqa: PTH112
                yield from self._walk(item, ancestors | {real})
            elif is_media_name(item.path):
                yield item
            elif not name.startswith("."):
                self.ignored += 1


def is_media_name(path: PurePath) -> bool:
    suffix = path.suffix.lower()
    return suffix in FORMAT_OF_SUFFIX or suffix in CONTAINER_OF_SUFFIX


@contextmanager
def open_inputs(locations: Locations) -> Iterator[Inputs]:
    """The inputs, each once. "-" is standard input, which is kept in a file for the duration."""
    named = [locations] if isinstance(locations, str | os.PathLike) else list(locations)
    if not named:
        raise SettingError("no files or folders were given")
    sources = {os.path.abspath(name): os.fspath(name) for name in named}  # noqa: PTH100
    folders = {path for path in sources if os.path.isdir(path)}  # noqa: PTH112
    with ExitStack() as stack:
        given = {}
        for absolute, source in sources.items():
            path = Path(absolute)
            if source == STANDARD_STREAM:
                given[source] = _spool(stack)
            elif folders.isdisjoint(map(str, path.parents)) or not os.path.exists(path):  # noqa: PTH110
                given[source] = path if ".." not in source else _through_links(source)
        yield Inputs(given)


def _through_links(source: str) -> Path:
    """`link/..` is the parent of the link's target, which dropping both parts would miss."""
    path = Path(source)
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def _spool(stack: ExitStack) -> Path:
    import shutil
    import tempfile

    try:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="keeneye-")), "stdin")
        with path.open("w+b") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
            file.seek(0)
            suffix = suffix_for(file)
    except OSError as error:
        raise OutputError(f"standard input cannot be kept in a temporary file: {error}") from error
    return path.rename(path.with_suffix(suffix))
