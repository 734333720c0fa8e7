"""Which files are pictures or videos, and opening a picture with just the decoder it needs."""

import io
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

from PIL import Image, ImageFile

from keeneye.errors import KeeneyeError, MediaError, MissingExtraError
from keeneye.extras import require

MAX_PIXELS = 300_000_000
MAX_PIXELS_OF_ALL_PAGES = 20_000_000_000

PICTURE_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png", ".apng"),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "PPM": (".pgm", ".ppm", ".pbm", ".pnm"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
}
FORMAT_OF_SUFFIX = {suffix: name for name, known in PICTURE_SUFFIXES.items() for suffix in known}
CONTAINER_OF_SUFFIX = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".3gp": "3gp",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
    ".ts": "mpegts",
    ".mts": "mpegts",
    ".m2ts": "mpegts",
    ".mpg": "vob",
    ".mpeg": "vob",
    ".flv": "flv",
    ".wmv": "asf",
}

# Only these decoders ever see a user's bytes; some of Pillow's others run outside programs.
_DECODERS = {
    "JPEG": (rb"\xff\xd8\xff", "Jpeg"),
    "PNG": (rb"\x89PNG", "Png"),
    "WEBP": (rb"RIFF....WEBP", "WebP"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "Tiff"),
    "GIF": (rb"GIF8[79]a", "Gif"),
    "BMP": (rb"BM", "Bmp"),
    "PPM": (rb"P[1-6]\s", "Ppm"),
    "AVIF": (rb"....ftyp(?:....){0,6}?avi[fs]", "Avif"),
    "HEIF": (rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)", ""),
}
_DAMAGE = (
    EOFError,
    LookupError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
    Image.DecompressionBombError,
)


def picture_format(file: IO[bytes]) -> str | None:
    """The format that the file's first bytes announce, whatever its name says."""
    start = file.read(48)
    file.seek(0)
    known = (name for name, (magic, _) in _DECODERS.items() if re.match(magic, start, re.DOTALL))
    return next(known, None)


def suffix_for(file: IO[bytes]) -> str:
    """The ending for a nameless file. What is no picture is taken for a video."""
    if kind := picture_format(file):
        return PICTURE_SUFFIXES[kind][0]
    start = file.read(8)
    return ".mp4" if start[4:] == b"ftyp" else ".mkv" if start else ""


def is_video(path: Path) -> bool:
    return path.suffix.lower() in CONTAINER_OF_SUFFIX


def is_paged(image: Image.Image) -> bool:
    # The further pictures in a JPEG are previews and depth maps, not pages.
    return image.format != "MPO" and getattr(image, "is_animated", False)


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise MediaError(
            f"{name}: {width}x{height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels"
        )


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an error that names the file."""
    try:
        yield
    except MissingExtraError as error:
        raise MissingExtraError(f"{name}: {error}") from None
    except KeeneyeError:
        raise
    except _DAMAGE as error:
        cause = (
            getattr(error, "strerror", None) or f"it is damaged or of an unsupported kind ({error})"
        )
        raise MediaError(f"{name}: cannot be read: {cause}") from error


@contextmanager
def opened(source: Path | bytes, name: str) -> Iterator[ImageFile.ImageFile]:
    """The picture with its header read and its size checked, but not yet decoded."""
    with decoding(name), ExitStack() as stack:
        if isinstance(source, Path) and source.is_fifo():  # Opening it would wait for a writer.
            raise MediaError(f"{name}: cannot be read: it is a pipe; use standard input (-)")
        file: IO[bytes] = (
            io.BytesIO(source)
            if isinstance(source, bytes)
            else stack.enter_context(source.open("rb"))
        )
        image = _read_header(file, name)
        check_size(*image.size, name)
        stack.enter_context(allowing(image.width * image.height))
        yield image


def _read_header(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    kind = picture_format(file)
    if kind is None:
        cause = "the file is empty" if not file.read(1) else "it is not a picture in a known format"
        raise MediaError(f"{name}: cannot be read: {cause}")
    if kind == "HEIF":
        require("heic", "reading HEIC", "pillow_heif")
        from pillow_heif import HeifImageFile

        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    import_module(f"PIL.{_DECODERS[kind][1]}ImagePlugin")
    # `Image.open` would apply Pillow's own, lower, limit on size.
    read = Image.OPEN[kind][0]
    try:
        return read(file, "")
    except Image.DecompressionBombError:
        file.seek(0)
        with allowing(MAX_PIXELS):
            return read(file, "")


_limit_lock = threading.RLock()


@contextmanager
def allowing(pixels: int) -> Iterator[None]:
    """Let Pillow handle `pixels`. Its limit is global, so it is raised only when it must be."""
    limit = Image.MAX_IMAGE_PIXELS
    # A limit equal to ours may be another thread's, about to be put back.
    if limit is None or pixels <= (limit if limit != MAX_PIXELS else 2**26):
        yield
        return
    with _limit_lock:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit
