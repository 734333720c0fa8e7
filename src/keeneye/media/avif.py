"""Still AVIF of 10 or 12 bits or in a wide colour space, of which Pillow would keep neither."""

import re
import struct
from typing import IO, Any, NamedTuple

import numpy as np

from keeneye.extras import require
from keeneye.media.page import Page
from keeneye.media.pixels import upright_view

# Code points of ITU-T H.273, in which 2 is "unspecified".
_SRGB_PRIMARIES, _SRGB_TRANSFERS = (1, 2), (2, 13)


class Coding(NamedTuple):
    bits: int
    primaries: int
    transfer: int


def special_coding(header: bytes, has_profile: bool) -> Coding | None:
    """How the first picture is coded; None if Pillow alone can copy it."""
    depth = re.search(rb"av1C..(.)", header, re.DOTALL)
    flags = depth[1][0] if depth else 0
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    tags = re.search(rb"colrnclx(....)", header, re.DOTALL)
    primaries, transfer = struct.unpack(">HH", tags[1]) if tags else (2, 2)
    is_srgb = primaries in _SRGB_PRIMARIES and transfer in _SRGB_TRANSFERS
    return None if bits == 8 and (is_srgb or has_profile) else Coding(bits, primaries, transfer)


def read(content: bytes, coding: Coding, orientation: int, options: dict[str, Any]) -> Page:
    require("avif", "keeping an AVIF's depth and colour space", "imagecodecs")
    from imagecodecs import avif_decode

    stored = np.atleast_3d(avif_decode(content, numthreads=1))
    pixels = np.ascontiguousarray(upright_view(stored, orientation))
    if coding.bits > 8:  # Repeating the top bits takes white to 65535.
        pixels = pixels << (16 - coding.bits) | pixels >> (2 * coding.bits - 16)
    mode = ("L", "LA", "RGB", "RGBA")[pixels.shape[2] - 1]
    return Page(pixels, mode, "AVIF", options | {"coding": coding})


def write(page: Page, quality: int, file: IO[bytes]) -> None:
    from imagecodecs import avif_encode

    bits, primaries, transfer = page.options["coding"]
    content = avif_encode(
        page.pixels >> (8 * page.pixels.itemsize - bits),
        quality,
        speed=8,
        bitspersample=bits,
        primaries=primaries,
        transfer=transfer,
        numthreads=1,
    )
    profile = page.options.get("icc_profile")
    file.write(_with_profile(bytearray(content), profile) if profile else content)


def _with_profile(content: bytearray, profile: bytes) -> bytearray:
    """The encoder takes no profile: put it in place of the colour tags, which AV1 repeats."""
    start = content.index(b"colrnclx") - 4
    (old_size,) = struct.unpack_from(">I", content, start)
    box = struct.pack(">I", 12 + len(profile)) + b"colrprof" + profile
    # What must grow: the sizes of the boxes around it, and the offsets of the colours and alpha.
    fields = [content.index(name) - 4 for name in (b"meta", b"iprp", b"ipco")]
    locations = content.index(b"iloc")
    (items,) = struct.unpack_from(">H", content, locations + 10)
    fields += [locations + 18 + 14 * item for item in range(items)]
    for field in fields:
        (value,) = struct.unpack_from(">I", content, field)
        struct.pack_into(">I", content, field, value + len(box) - old_size)
    content[start : start + old_size] = box
    return content
