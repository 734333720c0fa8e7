"""Reading every page of a picture for editing, and choosing which metadata its copy keeps."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.errors import MediaError
from keeneye.media import avif, deep
from keeneye.media.formats import (
    MAX_PIXELS_OF_ALL_PAGES,
    allowing,
    check_size,
    decoding,
    is_paged,
    opened,
)
from keeneye.media.page import Page
from keeneye.media.pictures import Picture
from keeneye.media.pixels import orientation_of, upright_array

_ARRAY_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_TIFF_SUBFILE_TYPE = 254
_TIFF_COMPRESSIONS = ("raw", "tiff_lzw", "packbits", "jpeg", "group3", "group4", "lzma", "zstd")
_PNG_COLOUR_CHUNKS = (b"cHRM", b"cICP", b"gAMA", b"sRGB")


def read_pages(picture: Picture) -> Iterator[Page]:
    """Each page or frame in turn, as pixels of its own. Previews and thumbnails are left out."""
    source, name = picture.source, picture.name
    if isinstance(source, np.ndarray):
        yield Page(
            source.astype(source.dtype.newbyteorder("="), "C"), _ARRAY_MODES[source.shape[2]]
        )
    elif isinstance(source, Image.Image):
        with decoding(name), allowing(picture.width * picture.height):
            page = _page(source, None, _colour_options(source))
        yield page
    elif picture.paged or picture.format == "HEIF":
        yield from _read_many(source, name)
    else:
        with opened(source, name) as image:
            page = _read_page(image, source, name)
        del image  # A big picture should not be held twice.
        yield page


def _read_many(source: Path | bytes, name: str) -> Iterator[Page]:
    with opened(source, name) as image:
        if image.format == "HEIF":
            yield from deep.read_heif(source, name)
            return
        pages = getattr(image, "n_frames", 1)
        if pages * image.width * image.height > MAX_PIXELS_OF_ALL_PAGES:
            limit = MAX_PIXELS_OF_ALL_PAGES // 10**9
            raise MediaError(f"{name}: its {pages} pages are past the limit of {limit} gigapixels")
        # An animated PNG may start with a still for viewers that cannot animate.
        for index in range(1 if image.info.get("default_image") else 0, pages):
            image.seek(index)
            if index and getattr(image, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & 1:
                continue
            check_size(*image.size, name)
            with allowing(image.width * image.height):
                page = _read_page(image, source, name)
            yield page


def _read_page(image: Image.Image, source: Path | bytes, name: str) -> Page:
    kind = "JPEG" if image.format == "MPO" else image.format
    options = _colour_options(image) | _format_options(image, source)
    if kind == "AVIF" and not is_paged(image):
        coding = avif.special_coding(_start(source, 2**20), "icc_profile" in options)
        if coding:
            return avif.read(_start(source, None), coding, orientation_of(image), options)
    if found := deep.read_colour(image, source, name):
        return Page(*found, kind, options)
    return _page(image, kind, options)


def _page(image: Image.Image, kind: str | None, options: dict[str, Any]) -> Page:
    orientation = orientation_of(image)
    image.load()
    animated = kind in _ANIMATED and is_paged(image)
    palette = None
    if image.mode[0] in "IF":
        mode, conversion = "L", None
    elif image.mode in ("L", "LA", "RGB", "RGBA", "CMYK") and kind != "GIF":
        mode = conversion = image.mode
    elif image.mode == "1":
        mode = conversion = "L"
        options["bilevel"] = True
    else:
        mode = conversion = "RGBA" if image.has_transparency_data else "RGB"
        if kind == "GIF" or (image.mode == "P" and kind and not animated):
            palette = _palette(image)
    pixels = upright_array(image, orientation, conversion)
    if kind == "PPM" and image.mode == "I":
        pixels = pixels.astype(np.uint16)
    duration = float(image.info.get("duration", 0)) if animated else None
    return Page(pixels, mode, kind, options, palette, duration)


def _palette(image: Image.Image) -> NDArray[np.uint8] | None:
    used = image.convert("RGBA").getcolors(256)
    return None if used is None else np.array([colour for _, colour in used], np.uint8)


def _colour_options(image: Image.Image) -> dict[str, Any]:
    options = {key: image.info[key] for key in ("icc_profile", "dpi") if image.info.get(key)}
    if image.mode == "LAB":  # It becomes RGB, which its profile does not describe.
        options.pop("icc_profile", None)
    if not all(1 < float(dots) < 65536 for dots in options.get("dpi", ())):
        del options["dpi"]
    return options


def _format_options(image: Any, source: Path | bytes) -> dict[str, Any]:
    looping = {"loop": image.info["loop"]} if "loop" in image.info else {}
    match image.format:
        case "JPEG" | "MPO":
            from PIL.JpegImagePlugin import get_sampling

            return {"qtables": image.quantization, "subsampling": get_sampling(image)}
        case "PNG":
            return {"chunks": _png_colour_chunks(source), **_png_colour_key(image), **looping}
        case "WEBP":
            coding = re.search(rb"VP8[ L]", _start(source, 2**22))
            return {"lossless": coding is not None and coding[0] == b"VP8L", **looping}
        case "TIFF":
            compression = image.info.get("compression")
            known = compression in _TIFF_COMPRESSIONS
            return {"compression": compression if known else "tiff_adobe_deflate"}
    return looping


def _png_colour_key(image: Any) -> dict[str, Any]:
    """The one colour that stands for transparency, in a PNG without alpha or a palette."""
    if image.mode == "P" or "transparency" not in image.info:
        return {}
    key = image.info["transparency"]
    # Pillow widens samples of 2 or 4 bits to 8, but not this one.
    scale = {"L;2": 85, "L;4": 17}.get(image.png.im_rawmode if image.png else "")
    return {"transparency": key * scale if scale and key * scale < 256 else key}


def _png_colour_chunks(source: Path | bytes) -> list[tuple[bytes, bytes]]:
    start, position, chunks = _start(source, 2**20), 8, []
    while (kind := start[position + 4 : position + 8]) not in (b"IDAT", b""):
        end = position + 8 + int.from_bytes(start[position : position + 4])
        if kind in _PNG_COLOUR_CHUNKS:
            chunks.append((kind, start[position + 8 : end]))
        position = end + 4
    return chunks


def _start(source: Path | bytes, size: int | None) -> bytes:
    if isinstance(source, bytes):
        return source[:size]
    with source.open("rb") as file:
        return file.read(size)
