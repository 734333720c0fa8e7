"""Sheets of small pictures of what was covered, for a person to check."""

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from keeneye.editing.drawing import font
from keeneye.media.formats import FORMAT_OF_SUFFIX, allowing
from keeneye.media.page import Page
from keeneye.media.pixels import RGB
from keeneye.media.writing import write_pages

_TILE, _CAPTION, _GAP = 128, 28, 6
_COLUMNS, _ROWS = 10, 12


def tile(rgb: RGB, region: Iterable[float]) -> RGB:
    """A small picture of a region, which may overhang the picture."""
    left, top, right, bottom = (max(0, round(edge)) for edge in region)
    patch = rgb[top : max(bottom, top + 1), left : max(right, left + 1)]
    if not patch.size:
        return np.zeros((1, 1, 3), np.uint8)
    with allowing(patch.size // 3):
        scale = _TILE / max(patch.shape[:2])
        size = (max(1, round(patch.shape[1] * scale)), max(1, round(patch.shape[0] * scale)))
        return np.asarray(Image.fromarray(patch).resize(size, reducing_gap=2))


class ContactSheets:
    """Fills `path`, then `name-2.jpg` and so on, holding one sheet at a time."""

    def __init__(self, path: Path, check: Callable[[Path], None]) -> None:
        """`check` may raise to refuse a sheet's path."""
        self._check = check
        self._kind = FORMAT_OF_SUFFIX[path.suffix.lower()]
        self._paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
        self._tiles: list[tuple[RGB, str, str]] = []
        self.written: list[Path] = []

    def add(self, picture: RGB, source: str, note: str) -> None:
        self._tiles.append((picture, source, note))
        if len(self._tiles) == _COLUMNS * _ROWS:
            self._write()

    def finish(self) -> None:
        if self._tiles or not self.written:
            self._write()

    def _write(self) -> None:
        columns = min(_COLUMNS, max(1, len(self._tiles)))
        rows = max(1, -(-len(self._tiles) // columns))
        across, down = _TILE + _GAP, _TILE + _CAPTION + _GAP
        sheet = Image.new("RGB", (columns * across + _GAP, rows * down + _GAP), "white")
        pen = ImageDraw.Draw(sheet)
        for index, (picture, source, note) in enumerate(self._tiles):
            x, y = _GAP + index % columns * across, _GAP + index // columns * down
            sheet.paste(Image.fromarray(picture), (x, y))
            name = source[-40:].encode(errors="replace").decode().replace("\n", " ")
            while pen.textlength(name, font(11)) > _TILE:
                name = name[1:]
            pen.text((x, y + _TILE), f"{name}\n{note}", fill="black", font=font(11), spacing=2)
        self._check(path := next(self._paths))
        write_pages([Page(np.asarray(sheet), "RGB")], path, self._kind)
        self.written.append(path)
        self._tiles.clear()
