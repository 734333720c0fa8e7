"""A detector on disk: one ONNX file, with settings in its metadata and a seal at its end."""

import json
import math
import os
import re
import zlib
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.finder import Traits
from keeneye.errors import ModelError
from keeneye.runtime import start_session
from keeneye.storage import atomic_write

FORMAT_VERSION = 3
MAX_MODEL_BYTES = 64 << 20
SHIPPED = Path(__file__).parent / "models"
CLASSICAL = {
    "face-classic": ("classic", "ClassicFinder"),
    "face-skin": ("skin_finder", "SkinFinder"),
}
"""The module and class of each shipped finder that is no ONNX file."""

# The seal is one more ONNX metadata entry, written last so that it can be checked before
# anything parses the file. Its length is fixed; every later format must keep it.
_SEAL = b"r%%\n\x07keeneye\x12\x1aformat %04d crc32 %08x"
_SEAL_LENGTH = len(_SEAL % (0, 0))

# Protocol buffers laid end to end read as one. So the file is a valid model, and its head with any
# one stage is a model too, which costs far less to call than a graph that branches.
DIVIDER = b"2\x1cone of keeneye's four stages"
"""Stands before each stage: the model's `doc_string`, which it merely repeats."""


class Stage(IntEnum):
    """The parts of the graph, in the order of the file."""

    HALVE = 0
    FINE = 1
    COARSE = 2
    VERIFY = 3


@dataclass(frozen=True, kw_only=True)
class Settings(Traits):
    """What the runtime must know about a model; the trainer takes all of it from the data."""

    aspect: float
    """Width over height of a typical object."""
    context: float
    """How many times the object's size the verifier sees."""
    crop_size: int
    proposal_threshold: float = 0.25
    hint_threshold: float | None = None
    """If set, the full-size picture is scanned only near small proposals with this score."""
    company_threshold: float | None = None
    """If set, this score is enough for a proposal in a row of likely objects of its size."""
    proposal_nesting: float = 1.0
    """A proposal that shares more than this part of the smaller with a sure one is dropped."""
    glance: int | None = None
    """If set, only about this many samples of a picture are scanned, where `min_size` allows."""

    @cached_property
    def squareness(self) -> float:
        """A typical object's size (the square root of its area) over its longer side."""
        return math.sqrt(min(self.aspect, 1 / self.aspect))

    @classmethod
    def from_mapping(cls, fields: dict[str, Any]) -> Self:
        frozen: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in fields.items()
        }
        return cls(**frozen)


def is_classical(model: str | os.PathLike[str]) -> bool:
    """Whether this names a shipped finder without a graph, or a saved classic detector."""
    return model in CLASSICAL or Path(model).suffix.lower() == ".npz"


def locate(model: str | os.PathLike[str]) -> Path:
    """The file of a shipped model's name, or of a path."""
    return SHIPPED / f"{model}.onnx" if model in _shipped() else Path(model)


@cache
def _shipped() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.onnx"))


def seal(onnx_bytes: bytes) -> bytes:
    """Append the format version and a checksum. The result is still a valid ONNX file."""
    return onnx_bytes + _SEAL % (FORMAT_VERSION, zlib.crc32(onnx_bytes))


class ModelFile:
    """A checked model, ready to run from any thread and in any forked child."""

    def __init__(self, content: bytes, name: str) -> None:
        _check_seal(content, name)
        self.content = content
        self.name = name
        try:
            self._start_sessions()
            metadata = self._calls[0][0].get_modelmeta().custom_metadata_map
            self.settings = Settings.from_mapping(json.loads(metadata["settings"]))
            self.training: dict[str, Any] = json.loads(metadata["training"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"{name}: the model cannot be loaded: {error}") from error

    @classmethod
    def open(cls, model: str | os.PathLike[str]) -> Self:
        """Load a shipped model by its name, or any model by its path."""
        name, path = os.fspath(model), locate(model)
        if is_classical(model):
            raise ModelError(f"{name}: is a classical detector, with no network to train further")
        try:
            if path.stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{name}: over {MAX_MODEL_BYTES >> 20} MB, so not a keeneye model")
            return cls(path.read_bytes(), name)
        except OSError as error:
            names = ", ".join(sorted([*_shipped(), *CLASSICAL]))
            raise ModelError(
                f"{name}: {error.strerror}; give a model file, or one of: {names}"
            ) from error

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as temporary:
            temporary.write_bytes(self.content)

    def run(self, stage: Stage, pixels: NDArray[np.uint8]) -> NDArray[Any]:
        """Run one stage on pictures of shape (n, height, groups, 3 x pixels in a group)."""
        if self._process != os.getpid():
            self._start_sessions()
        session, outputs, name, others = self._calls[stage]
        return session.run(outputs, {name: pixels, **others})[0]

    def _start_sessions(self) -> None:
        head, *parts = self.content.split(DIVIDER)
        calls: list[tuple[Any, list[str], str, dict[str, Any]]]
        if parts:
            sessions = [start_session(head + part) for _, part in zip(Stage, parts, strict=True)]
            calls = [(s, [s.get_outputs()[0].name], s.get_inputs()[0].name, {}) for s in sessions]
        else:  # formats 1 and 2: one graph, whose input `stage` picks a branch
            whole = start_session(head)
            calls = [
                (whole, [output], "pixels", {"stage": np.array(stage, np.int64)})
                for stage, output in enumerate(("maps", "maps", "maps", "values"))
            ]
        self._calls, self._process = calls, os.getpid()

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, str]]:
        return type(self), (self.content, self.name)


def _check_seal(content: bytes, name: str) -> None:
    found = re.search(rb"keeneye..format (\d{4}) crc32 ([0-9a-f]{8})\Z", content[-_SEAL_LENGTH:])
    if not found:
        raise ModelError(f"{name}: not a keeneye detector, or a damaged one that was cut short")
    if int(found[1]) > FORMAT_VERSION:
        raise ModelError(
            f"{name}: saved in format {int(found[1])} by a newer keeneye; "
            f"this one reads up to format {FORMAT_VERSION}, so upgrade keeneye"
        )
    if zlib.crc32(content[:-_SEAL_LENGTH]) != int(found[2], 16):
        raise ModelError(f"{name}: the model is damaged (its checksum does not match)")
