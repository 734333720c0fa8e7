"""Writing pages as a new file that holds their pixels, their colour profile and nothing else."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from keeneye.errors import KeeneyeError, OutputError
from keeneye.extras import require
from keeneye.media import avif, deep
from keeneye.media.formats import FORMAT_OF_SUFFIX, MAX_PIXELS
from keeneye.media.page import Page
from keeneye.storage import atomic_write

_QUALITY = {"JPEG": 92, "WEBP": 90, "AVIF": 85}
_DEEP_WRITERS = {"PNG": deep.write_png, "TIFF": deep.write_tiff, "PPM": deep.write_ppm}
_MODES = {
    "JPEG": ("L", "RGB", "CMYK"),
    "TIFF": ("L", "LA", "RGB", "RGBA", "CMYK"),
    "PPM": ("L", "RGB"),
    "BMP": ("L", "RGB", "RGBA"),
    "GIF": ("RGB", "RGBA"),
    "WEBP": ("RGB", "RGBA"),
    "AVIF": ("L", "RGB", "RGBA"),
}


def output_format(source: Path, target: Path) -> str | None:
    """The format that `target`'s name asks for, or None to keep that of the source's content."""
    asked = FORMAT_OF_SUFFIX.get(target.suffix.lower())
    return None if asked == FORMAT_OF_SUFFIX.get(source.suffix.lower()) else asked


def write_pages(pages: Iterable[Page], target: Path, kind: str | None = None) -> None:
    """Write the pages atomically, in the format `kind`, by default the one they came from."""
    remaining = iter(pages)
    first = next(remaining)
    kind = kind or first.format or "PNG"
    fitted = (_fit(page, kind) for page in chain([first], remaining))
    with atomic_write(target) as temporary:
        try:
            if kind in ("TIFF", "GIF"):
                with temporary.open("w+b") as file:
                    (_write_tiff if kind == "TIFF" else _write_gif)(fitted, file)
            else:
                # Encoding in memory keeps the unfinished file on disk for the shortest time.
                encoded = io.BytesIO()
                _write_at_once(_collect(fitted, target), kind, encoded)
                temporary.write_bytes(encoded.getbuffer())
        except KeeneyeError:
            raise
        except (RuntimeError, ValueError) as error:
            raise OutputError(f"{target}: cannot be written as {kind}: {error}") from error


def _fit(page: Page, kind: str) -> Page:
    """The page with only the channels, depth and options that the format can hold."""
    if page.format != kind:
        options = {key: page.options[key] for key in page.options.keys() & {"icc_profile", "dpi"}}
        page = replace(page, options=options, palette=None)
        if page.pixels.dtype.kind != "u" and kind != "TIFF":
            page = page.in_colour()
    modes = _MODES.get(kind, ("L", "LA", "RGB", "RGBA"))
    if page.mode not in modes:
        page = page.in_colour()
    if page.mode not in modes:
        page = _on_white(page)
    holds_depth = kind in (*_DEEP_WRITERS, "HEIF") or "coding" in page.options
    if page.pixels.dtype == np.uint16 and not holds_depth:
        page = replace(page, pixels=(page.pixels >> 8).astype(np.uint8))
    return page


def _on_white(page: Page) -> Page:
    """Without alpha, and without the colours that it hid."""
    opacity = page.pixels[..., 3:] / np.float32(page.full_scale)
    shown = page.pixels[..., :3] * opacity + page.full_scale * (1 - opacity)
    return replace(page, pixels=shown.round().astype(page.pixels.dtype), mode="RGB")


def _collect(pages: Iterator[Page], target: Path) -> list[Page]:
    held, pixels = [], 0
    for page in pages:
        held.append(page)
        pixels += page.width * page.height
        if pixels > MAX_PIXELS:
            raise OutputError(
                f"{target}: its frames are past the limit of {MAX_PIXELS // 10**6} megapixels "
                "in all for this format; convert it to a GIF or a video first"
            )
    return held


def _write_at_once(pages: list[Page], kind: str, file: IO[bytes]) -> None:
    first = pages[0]
    if kind == "HEIF":
        require("heic", "writing HEIC", "pillow_heif")
        deep.write_heif(pages, file)
    elif len(pages) == 1:
        _write_still(first, kind, file)
    elif kind in ("PNG", "WEBP", "AVIF") and len({page.pixels.shape[:2] for page in pages}) == 1:
        images = [page.to_image() for page in pages]
        timing = {"duration": [round(page.duration or 0) for page in pages]}
        options = _save_options(first, kind) | timing
        images[0].save(file, kind, save_all=True, append_images=images[1:], **options)
    else:
        raise ValueError(f"it has {len(pages)} pages; keep its format, or choose TIFF")


def _write_still(page: Page, kind: str, file: IO[bytes]) -> None:
    if "coding" in page.options:
        avif.write(page, _QUALITY["AVIF"], file)
        return
    if deep.is_deep_colour(page):
        _DEEP_WRITERS[kind](page, file)
        return
    options = _save_options(page, kind)
    if page.palette is not None:
        image = _indexed(page)
        if page.mode == "RGBA":
            options["transparency"] = page.palette[:, 3].tobytes()
    else:
        image = page.to_image()
    if page.options.get("bilevel"):
        image = image.convert("1", dither=Image.Dither.NONE)
    elif options.get("compression") in ("group3", "group4"):  # These hold only black and white.
        options["compression"] = "tiff_lzw"
    image.save(file, kind, **options)


def _save_options(page: Page, kind: str) -> dict[str, Any]:
    options = {
        key: value for key, value in page.options.items() if key not in ("bilevel", "chunks")
    }
    if kind in _QUALITY and "qtables" not in options:
        options["quality"] = _QUALITY[kind]
    if options.get("compression") == "jpeg":
        options["quality"] = _QUALITY["JPEG"]
    if options.get("lossless"):
        options["quality"] = 25  # Here it is only the effort spent on a smaller file.
    if kind == "PNG":
        from PIL.PngImagePlugin import PngInfo

        options["pnginfo"] = PngInfo()
        for chunk in page.options.get("chunks", ()):
            options["pnginfo"].add(*chunk)
    return options


def _write_tiff(pages: Iterator[Page], file: IO[bytes]) -> None:
    from PIL.TiffImagePlugin import AppendingTiffWriter

    appender = AppendingTiffWriter(file)
    for page in pages:
        encoded = io.BytesIO()
        _write_still(page, "TIFF", encoded)
        appender.write(encoded.getbuffer())
        appender.newFrame()


def _write_gif(pages: Iterator[Page], file: IO[bytes]) -> None:
    """Frame by frame: Pillow's own loop holds every frame, and merges those that look alike."""
    from PIL.GifImagePlugin import getdata, getheader

    for index, page in enumerate(pages):
        if page.palette is None:
            page = replace(page, palette=_choose_palette(page))
        assert page.palette is not None
        image = _indexed(page)
        timing: dict[str, Any] = {"duration": page.duration or 0, "disposal": 2}
        clear = np.flatnonzero(page.palette[:, 3] == 0)
        if clear.size:
            timing["transparency"] = int(clear[0])
        if index == 0:
            image.info["version"] = b"89a"
            looping = {"loop": page.options["loop"]} if "loop" in page.options else {}
            file.writelines(getheader(image.copy(), info=looping)[0])
        file.writelines(getdata(image, include_color_table=True, **timing))
    file.write(b";")


def _choose_palette(page: Page) -> Any:
    colours = Image.fromarray(page.rgb()).quantize(255).getpalette("RGBA") or []
    return np.array(colours + [0, 0, 0, 0] * (page.mode == "RGBA"), np.uint8).reshape(-1, 4)


def _indexed(page: Page) -> Image.Image:
    """The page in its palette: colours that are in it stay exact, others take the nearest."""
    assert page.palette is not None
    rgba = np.full((page.height, page.width, 4), 255, np.uint8)
    rgba[..., : len(page.mode)] = page.pixels
    packed = rgba.view(np.uint32)[..., 0]
    ordered = np.sort(packed, axis=None)
    used = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    # Transparency counts for more than any colour, so that no hole opens or closes.
    weights = np.array([1, 1, 1, 4], np.float32)
    entries = page.palette * weights
    nearest = np.concatenate(
        [
            ((entries**2).sum(axis=1) - 2 * (colours * weights) @ entries.T).argmin(axis=1)
            for colours in np.array_split(used.view(np.uint8).reshape(-1, 4), len(used) // 8192 + 1)
        ]
    )
    image = Image.fromarray(nearest.astype(np.uint8)[np.searchsorted(used, packed)])
    image.putpalette(page.palette[:, :3].tobytes())
    return image
