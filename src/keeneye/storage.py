"""Writing files so that a reader sees the whole of the new one or nothing of it."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keeneye.errors import OutputError

_UNFINISHED = ".keeneye-{target}-{writer}.part"


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds.

    Missing folders are made. The temporary name is hidden and does not end as `path` does, so that
    what a killed process leaves is never taken for a result: name the format when you write to it.
    """
    target = Path(path)
    temporary = target.parent / _UNFINISHED.format(target=_tag(target), writer=os.urandom(8).hex())
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"{target}: cannot be written: it is a folder or a device")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise OutputError(f"{target}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_unfinished(folder: Path) -> None:
    """Delete the temporary files in `folder` whose targets have been written since.

    Killed processes left those. Any other may belong to a run that is still writing it.
    """
    leftovers: dict[str, list[Path]] = {}
    for leftover in folder.glob(_UNFINISHED.format(target="*", writer="*")):
        leftovers.setdefault(leftover.name.split("-")[1], []).append(leftover)
    for finished in folder.iterdir() if leftovers else ():
        for leftover in leftovers.get(_tag(finished), ()):
            with suppress(OSError):
                if leftover.stat().st_mtime_ns <= finished.stat().st_mtime_ns:
                    leftover.unlink()


def _tag(target: Path) -> str:
    """Stands for the name, which may already be as long as a name can be."""
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"
