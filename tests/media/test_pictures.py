import io
import shlex
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from samples import ASTRONAUT, portrait

from keeneye.errors import MediaError, MissingExtraError
from keeneye.media import pixels
from keeneye.media.pictures import open_picture


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_agrees_with_pillow(kind, orientation, monkeypatch):
    monkeypatch.setattr(pixels, "_STRIP_PIXELS", 1)
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(portrait(64).crop((0, 0, 60, 38)), kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    for source in (content, Image.open(io.BytesIO(content))):
        picture = open_picture(source)
        assert (picture.height, picture.width) == expected.shape[:2]
        assert np.array_equal(picture.rgb(), expected)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("RGBA", "PNG"), ("RGB", "BMP")],
)
def test_colour_modes_give_the_same_picture(mode, kind):
    original = portrait(128)
    image = original.quantize() if mode == "P" else original.convert(mode)
    rgb = open_picture(encoded(image, kind)).rgb()
    assert rgb.flags.c_contiguous
    assert np.abs(rgb - np.asarray(original, float)).mean() < 8


@pytest.mark.parametrize(
    ("scale", "dtype", "kind"),
    [(257, "u2", "PNG"), (16, "u2", "TIFF"), (257, "u2", "PPM"), (1 / 255, "f4", "TIFF")],
)
def test_deep_grey_is_scaled_and_not_clipped(scale, dtype, kind):
    grey = np.arange(256).reshape(16, 16)
    rgb = open_picture(encoded(Image.fromarray((grey * scale).astype(dtype)), kind)).rgb()
    assert np.abs(rgb - grey[..., None]).max() <= 1


def test_an_rgb_array_is_not_copied(astronaut):
    assert np.shares_memory(open_picture(astronaut).rgb(), astronaut)
    assert open_picture(astronaut[:, ::-1]).rgb().flags.c_contiguous


def test_only_a_jpeg_is_reduced():
    assert open_picture(ASTRONAUT).rgb(4).shape == (128, 128, 3)
    assert open_picture(encoded(portrait(64), "PNG")).rgb(4).shape == (64, 64, 3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 40, 40), np.uint8), "shape"),
        (np.zeros((0, 4, 3), np.uint8), "shape"),
        (np.zeros((1, 4, 4, 3), np.uint8), "shape"),
        (np.zeros((4, 4, 3), np.float32), "float32"),
        ([[1]], "not list"),
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a picture"),
        (ASTRONAUT.read_bytes()[:9000], "truncated"),
        ("absent.jpg", "absent.jpg.*No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(MediaError, match=cause):
        open_picture(source).rgb()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "PPM", "AVIF"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_never_raises_anything_else(kind):
    content, random = encoded(portrait(32), kind), np.random.default_rng(0)
    refused = 0
    for _ in range(30):
        damaged = np.frombuffer(content, np.uint8)[: random.integers(8, 2 * len(content))].copy()
        damaged[random.integers(len(damaged), size=2)] = random.integers(256)
        try:
            open_picture(damaged.tobytes()).rgb()
        except MediaError:
            refused += 1
    assert refused


def png_claiming(width, height):
    content = encoded(portrait(8), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.filterwarnings("error")
def test_the_pixel_limit_is_ours_and_pillows_stays_as_it_was():
    before = Image.MAX_IMAGE_PIXELS
    assert open_picture(png_claiming(20_000, 12_500)).width == 20_000
    with pytest.raises(MediaError, match="limit of 300 megapixels"):
        open_picture(png_claiming(20_000, 16_000))
    assert before == Image.MAX_IMAGE_PIXELS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["TIFF", "WEBP", "PNG"])
def test_pictures_past_pillows_limit_are_decoded(kind, monkeypatch):
    content = encoded(portrait(64), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert open_picture(content).rgb().shape == (64, 64, 3)
    assert Image.MAX_IMAGE_PIXELS == 100


def test_heic_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr("keeneye.extras.find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"a\.heic.*'heic' extra") as caught:
        open_picture(b"\0\0\0\x18ftypheic" + bytes(40), "a.heic")
    command = shlex.split(str(caught.value).partition(", run ")[2])
    assert command == [sys.executable, "-m", "pip", "install", ".[heic]"]
