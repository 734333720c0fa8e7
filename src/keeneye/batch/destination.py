"""Where outputs go, and the guards that keep them off the inputs."""

import filecmp
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from keeneye.batch.inputs import Failure, Inputs, Item, Location, is_media_name
from keeneye.errors import OutputError, SettingError
from keeneye.media.formats import is_video
from keeneye.storage import atomic_write, remove_unfinished

_MARKER = ".keeneye-output"


@dataclass(frozen=True)
class Destination:
    """One output file, or a folder that mirrors the inputs."""

    path: Path
    is_file: bool
    resume: bool = False

    def target(self, item: Item) -> Path:
        return self.path if self.is_file else self.path / item.relative

    def is_done(self, item: Item, target: Path) -> bool:
        """Whether to resume past `target`. An output that exists at all is whole."""
        if not self.resume:
            return False
        try:
            output, source = target.stat(), item.path.stat()
            is_current = output.st_size > 0 and output.st_mtime >= source.st_mtime
            # Someone may have put a plain copy there.
            return is_current and not filecmp.cmp(target, item.path, shallow=False)
        except OSError:
            return False


class Guard:
    """Checks a destination against the inputs, before the work and then file by file."""

    def __init__(
        self, inputs: Inputs, output: Location, *, may_be_file: bool, resume: bool
    ) -> None:
        path = Path(output).absolute()
        is_file = may_be_file and is_media_name(path) and not path.is_dir()
        only = inputs.only_file
        if is_file and only is None:
            raise SettingError(f"{output}: several inputs need a folder as their output")
        if is_file and only and is_video(only) != is_video(path):
            raise SettingError(f"{output}: a video's output is a video, and a picture's a picture")
        if not is_file and os.path.isfile(path):  # noqa: PTH113
            raise OutputError(f"{output}: is a file, not a folder")
        self.destination = Destination(path, is_file, resume)
        self._inputs = inputs
        self._real_inputs = inputs.real_paths()
        self._real_output = path.resolve()
        self._folders: set[Path] = set()
        if self._real_output in self._real_inputs:
            raise OutputError(f"{output}: is an input; choose another place for the output")
        self._nested = not self._real_inputs.isdisjoint(self._real_output.parents)
        if self._nested:
            self._claim(output)

    def items(self, beside_inputs: bool = False) -> Iterator[Item | Failure]:
        """The inputs; one whose output would land on an input comes as a failure."""
        for item in self._inputs:
            if isinstance(item, Item):
                target = self.destination.target(item)
                self._folders.add(target.parent)
                if beside_inputs:  # Outputs have other names, so only the folder matters.
                    target = target.with_name(_MARKER)
                if self.is_input(target) or _same_file(target, item.path):
                    item = Failure(
                        item.source,
                        f"{item.source}: its output, in {target.parent}, could replace an input",
                    )
            yield item

    def is_input(self, path: Path) -> bool:
        """Whether `path` is an input, or lies among the files of an input folder."""
        real = Path(os.path.realpath(path))
        if real in self._real_inputs:
            return True
        if self._nested and real.is_relative_to(self._real_output):
            return False
        return not self._real_inputs.isdisjoint(real.parents)

    def tidy(self) -> None:
        """Remove what killed processes, of this run or an earlier one, left unfinished."""
        for folder in self._folders:
            remove_unfinished(folder)

    def _claim(self, output: Location) -> None:
        """Mark an output folder inside an input folder, to tell it later from one of originals."""
        marker = self._real_output / _MARKER
        if not marker.exists():
            if any(map(is_media_name, self._real_output.rglob("*"))):
                raise OutputError(
                    f"{output}: lies inside an input folder and already holds pictures or videos; "
                    "choose a new folder"
                )
            with atomic_write(marker) as temporary:
                temporary.touch()
        self._inputs.excluded.add(str(self._real_output))


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
