"""The one format for saved things other than detectors: named arrays plus JSON, in a NumPy zip."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import ModelError
from keeneye.storage import atomic_write

FORMAT_VERSION = 1
MAX_ARCHIVE_BYTES = 1 << 30
_HEADER = "keeneye"


def save_archive(
    path: Path, kind: str, facts: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    header = json.dumps({"format": FORMAT_VERSION, "kind": kind, "facts": facts})
    entries: dict[str, Any] = {**arrays, _HEADER: np.frombuffer(header.encode(), np.uint8)}
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **entries)


def load_archive(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The facts and arrays of a saved `kind`. Nothing in the file is ever run."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_ARCHIVE_BYTES:
                raise ValueError(f"it unpacks to over {MAX_ARCHIVE_BYTES >> 20} MB")
            arrays = dict(archive)
        header = json.loads(arrays.pop(_HEADER).tobytes())
        newer, found, facts = header["format"] > FORMAT_VERSION, header["kind"], header["facts"]
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except Exception as error:  # damage surfaces as a dozen kinds of error in zipfile and NumPy
        raise ModelError(f"{path}: not a keeneye {kind}, or a damaged one") from error
    if newer:
        raise ModelError(f"{path}: saved by a newer keeneye; upgrade keeneye to open it")
    if found != kind:
        raise ModelError(f"{path}: holds a {found}, not a {kind}")
    return facts, arrays
