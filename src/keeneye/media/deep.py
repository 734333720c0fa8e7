"""Colour of more than 8 bits a channel, which Pillow alone would cut to 8."""

import io
import re
import struct
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from keeneye.errors import MediaError
from keeneye.media.formats import check_size, is_paged, opened
from keeneye.media.page import Page
from keeneye.media.pixels import Pixels, orientation_of, upright_array

_TIFF_BITS, _TIFF_PLANES = 258, 284
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def is_deep_colour(page: Page) -> bool:
    return page.pixels.dtype == np.uint16 and page.mode != "L"


def read_colour(image: Any, source: Path | bytes, name: str) -> tuple[Pixels, str] | None:
    """The 16-bit pixels and mode of a PNG, TIFF or PPM page not yet loaded; None if it has 8."""
    if image.format not in ("PNG", "TIFF", "PPM") or not image.tile:
        return None
    if image.format == "PNG" and is_paged(image):
        return None
    tile = image.tile[0]
    layout = tile.args if isinstance(tile.args, str) else tile.args[0]
    orientation = orientation_of(image)
    if tile.codec_name == "ppm" and image.mode == "RGB" and tile.args[1] > 255:
        image.fp.seek(tile.offset)
        stored = np.frombuffer(image.fp.read(image.width * image.height * 6), ">u2")
        scaled = stored.astype(np.uint32) * 65535 // tile.args[1]
        return scaled.astype(np.uint16).reshape(image.height, image.width, 3), "RGB"
    if layout == "LA;16B":
        _unpack_as(image, "RGBA")
        return upright_array(image, orientation).view(">u2").astype(np.uint16), "LA"
    is_interleaved = re.fullmatch(r"(RGB[AX]?|CMYK);16[BLN]", layout)
    if image.format == "TIFF" and len(image.getbands()) > 1:
        is_deep = max(image.tag_v2.get(_TIFF_BITS, (1,))) > 8
        if is_deep and (image.tag_v2.get(_TIFF_PLANES) == 2 or not is_interleaved):
            raise MediaError(
                f"{name}: cannot be read in 16 bits: save it with interleaved channels "
                "and alpha that is not premultiplied"
            )
    if not is_interleaved:
        return None
    # Pillow keeps each sample's high byte; told the opposite byte order, it keeps the low one.
    pixels = upright_array(image, orientation).astype(np.uint16)
    pixels <<= 8
    with opened(source, name) as again:
        again.seek(image.tell())
        _unpack_as(again, layout[:-1] + _OTHER_ORDER[layout[-1]])
        pixels |= upright_array(again, orientation)
    return pixels, image.mode


def _unpack_as(image: Any, layout: str) -> None:
    image.tile = [
        tile._replace(args=layout if isinstance(tile.args, str) else (layout, *tile.args[1:]))
        for tile in image.tile
    ]


def write_png(page: Page, file: IO[bytes]) -> None:
    from PIL.PngImagePlugin import putchunk

    colour_type = {"RGB": 2, "LA": 4, "RGBA": 6}[page.mode]
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBB3x", page.width, page.height, 16, colour_type))
    if profile := page.options.get("icc_profile"):
        putchunk(file, b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile))
    for kind, content in page.options.get("chunks", ()):
        putchunk(file, kind, content)
    if dpi := page.options.get("dpi"):
        putchunk(file, b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in dpi), 1))
    if colour_key := page.options.get("transparency"):
        putchunk(file, b"tRNS", struct.pack(">3H", *colour_key))
    packer = zlib.compressobj(3)
    above = np.zeros(page.pixels[0].nbytes, np.uint8)
    for row in page.pixels:
        stored = row.astype(">u2").view(np.uint8).ravel()
        # Filter 2 stores each byte's difference from the one above it.
        if packed := packer.compress(b"\2" + (stored - above).tobytes()):
            putchunk(file, b"IDAT", packed)
        above = stored
    putchunk(file, b"IDAT", packer.flush())
    putchunk(file, b"IEND", b"")


def write_tiff(page: Page, file: IO[bytes]) -> None:
    from PIL import TiffImagePlugin as tiff

    strip = zlib.compress(page.pixels.astype("<u2", "C", copy=False).data, 3)
    tags = tiff.ImageFileDirectory_v2()
    tags[tiff.IMAGEWIDTH], tags[tiff.IMAGELENGTH] = page.width, page.height
    tags[tiff.BITSPERSAMPLE] = (16,) * len(page.mode)
    tags[tiff.SAMPLESPERPIXEL] = len(page.mode)
    tags[tiff.COMPRESSION] = tiff.COMPRESSION_INFO_REV["tiff_adobe_deflate"]
    tags[tiff.PHOTOMETRIC_INTERPRETATION] = {"LA": 1, "CMYK": 5}.get(page.mode, 2)
    tags[tiff.ROWSPERSTRIP] = page.height
    tags[tiff.STRIPOFFSETS] = 0  # Pillow counts it from the end of the tags.
    tags[tiff.STRIPBYTECOUNTS] = len(strip)
    if page.mode.endswith("A"):
        tags[tiff.EXTRASAMPLES] = 2
    if profile := page.options.get("icc_profile"):
        tags[tiff.ICCPROFILE] = profile
    if dpi := page.options.get("dpi"):
        tags[tiff.X_RESOLUTION], tags[tiff.Y_RESOLUTION] = dpi
    tags.save(file)
    file.write(strip)


def write_ppm(page: Page, file: IO[bytes]) -> None:
    file.write(b"P6\n%d %d\n65535\n" % (page.width, page.height))
    file.write(page.pixels[..., :3].astype(">u2").tobytes())


def read_heif(source: Path | bytes, name: str) -> Iterator[Page]:
    """Every picture of a HEIC file, the primary one first."""
    import pillow_heif

    content = source if isinstance(source, bytes) else source.read_bytes()
    pictures = pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    for picture in sorted(pictures, key=lambda picture: not picture.info["primary"]):
        check_size(*picture.size, name)
        pixels = np.array(picture, ndmin=2, order="C")
        pixels = pixels.reshape(*pixels.shape[:2], -1)
        kept = ("icc_profile", "nclx_profile", "bit_depth", "chroma")
        options = {key: picture.info[key] for key in kept if picture.info.get(key)}
        yield Page(pixels, {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}[pixels.shape[2]], "HEIF", options)


def write_heif(pages: Sequence[Page], file: IO[bytes]) -> None:
    import pillow_heif

    pictures = pillow_heif.HeifFile()  # type: ignore[no-untyped-call]
    for page in pages:
        mode = page.mode
        if page.pixels.dtype == np.uint16:
            mode = "I;16" if mode == "L" else f"{mode};16"
        picture = pictures.add_frombytes(mode, (page.width, page.height), page.pixels.tobytes())
        kept = ("icc_profile", "nclx_profile")
        picture.info.update({key: page.options[key] for key in kept if key in page.options})
    options = {
        key: pages[0].options[key] for key in ("chroma", "bit_depth") if key in pages[0].options
    }
    pictures.save(file, quality=80, **options)
