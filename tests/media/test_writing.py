"""What a redacted copy keeps of its source, and what it must not."""

import io
import struct
import zlib
from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin
from samples import SMALL_FACE, detail, inside, is_hidden, portrait, write_review

import keeneye
from keeneye.media.avif import Coding
from keeneye.media.page import Page
from keeneye.media.writing import write_pages

pytestmark = pytest.mark.usefixtures("here")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
BELOW = (0, 80, 128, 128)


def redacted(name, pages=1, output="out", **options):
    write_review("review.jsonl", name, [[{"box": SMALL_FACE, "label": "face"}]] * pages)
    (report,) = keeneye.redact_files(name, output, detections="review.jsonl", **options)
    assert report.error is None
    return report.outputs[0]


def in_mode(mode):
    image = portrait(128)
    if mode in ("I;16", "F"):
        grey = np.asarray(image.convert("L"))
        return Image.fromarray(grey.astype("u2") * 251 if mode == "I;16" else grey.astype("f") / 9)
    image = image.quantize() if mode == "P" else image.convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *(("a.png", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")),
        *(("a.tif", mode, {}) for mode in ("L", "P", "RGBA", "CMYK", "I;16", "F")),
        ("a.tif", "1", {"compression": "group4"}),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
        ("a.png", "P", {"transparency": 3}),
        ("a.gif", "P", {"transparency": 3}),
        ("a.bmp", "RGB", {}),
        ("a.bmp", "P", {}),
        ("a.pgm", "L", {}),
        ("a.pgm", "I;16", {}),
        ("a.webp", "RGBA", {"lossless": True}),
    ],
)
def test_lossless_formats_change_nothing_but_the_head(name, mode, options):
    in_mode(mode).save(name, **options)
    before, after = Image.open(name), Image.open(redacted(name))
    assert (after.format, after.mode, after.size) == (before.format, before.mode, before.size)
    assert after.info.get("compression") == before.info.get("compression")
    if mode == "P":
        before, after = before.convert("RGBA"), after.convert("RGBA")
    assert np.array_equal(inside(before, BELOW), inside(after, BELOW))
    assert is_hidden(before, after, SMALL_FACE)
    if mode.endswith("A"):
        assert after.getchannel("A") == before.getchannel("A")


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "RGB"), ("a.jpg", "L"), ("a.jpg", "CMYK"), ("a.webp", "RGBA"), ("a.avif", "RGBA")],
)
def test_lossy_formats_stay_close(name, mode):
    in_mode(mode).save(name, quality=85)
    before, after = Image.open(name), Image.open(redacted(name))
    assert (after.format, after.mode) == (before.format, before.mode)
    assert np.abs(inside(before, BELOW).astype(float) - inside(after, BELOW)).mean() < 3
    assert is_hidden(before, after, SMALL_FACE)
    assert getattr(after, "quantization", None) == getattr(before, "quantization", None)


def ffmpeg_pixels(path, layout):
    with av.open(str(path)) as container:
        frame = next(container.decode(video=0))
        assert frame.format.components[0].bits == 16
        return frame.to_ndarray(format=layout)


@pytest.mark.parametrize(
    ("name", "codec", "stored"),
    [
        ("a.png", "png", "rgb48be"),
        ("a.png", "png", "rgba64be"),
        ("a.png", "png", "ya16be"),
        ("a.tif", "tiff", "rgb48le"),
        ("a.tif", "tiff", "rgba64le"),
        ("a.ppm", "ppm", "rgb48be"),
    ],
)
def test_sixteen_bit_colour_keeps_every_bit_as_ffmpeg_reads_it(name, codec, stored):
    low = np.random.default_rng(0).integers(256, size=(128, 128, 4), dtype=np.uint16)
    deep = np.asarray(in_mode("RGBA"), np.uint16) * 256 + low
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 128, 128, stored
    frame = av.VideoFrame.from_ndarray(deep, format="rgba64le").reformat(format=stored)
    Path(name).write_bytes(b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None))))
    before, after = (ffmpeg_pixels(path, "rgba64le") for path in (name, redacted(name)))
    assert np.array_equal(inside(before, BELOW), inside(after, BELOW))
    assert is_hidden(before[..., :3], after[..., :3], SMALL_FACE)


@pytest.mark.parametrize(
    ("bits", "mode", "layout"),
    [(10, "RGB", "rgb48le"), (12, "RGBA", "rgb48le"), (10, "L", "gray16le"), (8, "RGB", "rgb48le")],
)
def test_avif_keeps_its_depth_alpha_and_colour_tags_as_ffmpeg_reads_them(bits, mode, layout):
    imagecodecs = pytest.importorskip("imagecodecs")
    pixels = np.asarray(in_mode(mode), np.uint16 if bits > 8 else np.uint8) << (bits - 8)
    content = imagecodecs.avif_encode(pixels, 90, bitspersample=bits, primaries=9, transfer=16)
    Path("a.avif").write_bytes(content)
    copy, seen = redacted("a.avif"), []
    for path in ("a.avif", copy):
        with av.open(str(path)) as container:
            frame = next(container.decode(video=0))
        tags = (frame.format.components[0].bits, frame.color_primaries, frame.color_trc)
        assert tags == (bits, 9, 16)
        seen.append(frame.reformat(format=layout).to_ndarray() / 257)
    assert np.abs(inside(seen[0], BELOW) - inside(seen[1], BELOW)).mean() < 3
    assert is_hidden(*seen, SMALL_FACE)
    assert Image.open(copy).mode == Image.open("a.avif").mode


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_deep_avif_keeps_its_profile(mode):
    pytest.importorskip("imagecodecs")
    options = {"coding": Coding(10, 1, 13), "icc_profile": PROFILE}
    pixels = np.asarray(in_mode(mode), np.uint16) * 257
    write_pages([Page(pixels, mode, "AVIF", options)], Path("a.avif"))
    after = Image.open(redacted("a.avif"))
    assert after.info["icc_profile"] == PROFILE
    assert np.abs(inside(pixels, BELOW) / 257 - inside(after, BELOW)).mean() < 4


@pytest.mark.parametrize(
    ("bits", "colour_type", "key", "expected"),
    [(4, 0, [15], 255), (8, 0, [9], 9), (16, 0, [0], 0), (16, 2, [1, 2, 3], (1, 2, 3))],
)
def test_a_pngs_transparent_colour_survives(bits, colour_type, key, expected):
    with Path("a.png").open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in (
            (b"IHDR", struct.pack(">IIBB3x", 128, 128, bits, colour_type)),
            (b"tRNS", np.array(key, ">u2").tobytes()),
            (b"IDAT", zlib.compress(bytes(128 * (1 + 16 * bits * len(key))))),
            (b"IEND", b""),
        ):
            PngImagePlugin.putchunk(file, *chunk)
    assert Image.open(redacted("a.png")).info["transparency"] == expected


@pytest.mark.parametrize("compression", ["none", "lzw"])
def test_a_tiff_whose_depth_cannot_be_kept_gets_no_copy(compression):
    imagecodecs = pytest.importorskip("imagecodecs")
    planes = np.zeros((3, 8, 8), np.uint16)
    options = {"planarconfig": 2, "photometric": 2, "compression": compression}
    Path("a.tif").write_bytes(imagecodecs.tiff_encode(planes, **options))
    assert "interleaved" in keeneye.redact_files("a.tif", "out")[0].error


def test_a_format_without_alpha_does_not_show_what_alpha_hid():
    hidden = portrait(128)
    hidden.putalpha(0)
    hidden.save("a.png")
    assert np.asarray(Image.open(redacted("a.png", output="b.jpg"))).min() == 255


@pytest.mark.parametrize("deep", [False, True])
def test_heic_keeps_its_depth_and_loses_its_thumbnail(deep):
    pixels = np.asarray(portrait(128), np.uint16) * 257 if deep else np.asarray(portrait(128))
    source = pillow_heif.from_bytes("RGB;16" if deep else "RGB", (128, 128), pixels.tobytes())
    source.info.update(thumbnails=[64], icc_profile=PROFILE)
    source.save("a.heic", quality=90)
    copy = pillow_heif.open_heif(redacted("a.heic"), convert_hdr_to_8bit=False)
    assert (copy.info["bit_depth"], copy.info["thumbnails"]) == (10 if deep else 8, [])
    assert copy.info["icc_profile"] == PROFILE
    assert is_hidden(pixels, np.asarray(copy), SMALL_FACE)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "a.avif"])
def test_only_the_colour_profile_survives_and_the_copy_is_upright(name):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "SECRET"
    exif.get_ifd(0x8825)[1] = "N"
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "SECRET")
    text.add(b"gAMA", (45455).to_bytes(4))
    upright = portrait(128).crop((0, 0, 128, 96))
    upright.rotate(90, expand=True).save(
        name, exif=exif, xmp=b"<SECRET/>", comment="SECRET", pnginfo=text, icc_profile=PROFILE
    )
    with Path(name).open("ab") as file:
        file.write(b"\0\0\0\x0efreeSECRET")
    copy = redacted(name)
    after = Image.open(copy)
    assert b"SECRET" not in copy.read_bytes()
    assert not {0x0112, 0x8825} & set(after.getexif())
    assert (after.size, after.info["icc_profile"]) == (upright.size, PROFILE)
    assert after.info.get("gamma") == (0.45455 if name == "a.png" else None)
    assert is_hidden(upright, after, SMALL_FACE)


def test_a_jpegs_thumbnail_and_further_pictures_are_dropped():
    thumbnail = io.BytesIO()
    portrait(32).save(thumbnail, "JPEG")
    exif = Image.Exif().tobytes() + thumbnail.getvalue()
    portrait(128).save("a.jpg", "MPO", save_all=True, append_images=[portrait(64)], exif=exif)
    assert Path("a.jpg").read_bytes().count(b"\xff\xd8\xff") >= 3
    assert redacted("a.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_a_face_under_transparency_or_in_alpha_is_covered():
    hidden, drawn = portrait(128), Image.new("L", (128, 128))
    hidden.putalpha(0)
    drawn.putalpha(portrait(128).convert("L"))
    for image, band in ((hidden, "G"), (drawn, "A")):
        image.save("a.png")
        after = Image.open(redacted("a.png"))
        assert is_hidden(image.getchannel(band), after.getchannel(band), SMALL_FACE)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.avif", "a.tif"])
def test_every_frame_is_covered_and_keeps_its_duration(name):
    frames = [portrait(128).rotate(0, translate=(shift, 0)) for shift in range(3)]
    timing = {} if name == "a.tif" else {"duration": [50, 120, 70], "loop": 2}
    frames[0].save(name, save_all=True, append_images=frames[1:], **timing)
    before, after = (ImageSequence.all_frames(Image.open(p)) for p in (name, redacted(name, 3)))
    assert len(after) == 3
    for old, new in zip(before, after, strict=True):
        for key in ("duration", "loop"):
            assert new.info.get(key) == old.info.get(key)
        old, new = old.convert("RGB"), new.convert("RGB")
        assert is_hidden(old, new, SMALL_FACE)
        assert np.abs(inside(old, BELOW).astype(float) - inside(new, BELOW)).mean() < 4


def test_a_tiffs_thumbnail_page_is_dropped():
    thumbnail = portrait(32)
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    portrait(128).save("a.tif", save_all=True, append_images=[thumbnail])
    assert Image.open(redacted("a.tif")).n_frames == 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "gif", "bmp", "ppm", "heic"])
@pytest.mark.parametrize("mode", ["RGBA", "I;16", "CMYK"])
def test_the_outputs_name_chooses_its_format(mode, suffix):
    in_mode(mode).save("a.tiff")
    copy = keeneye.draw(
        redacted("a.tiff", output=f"b.{suffix}"), keeneye.Detections.from_json("[]")
    )
    assert copy.size == (128, 128)
    assert detail(inside(copy, BELOW)) > 3 * detail(inside(copy, SMALL_FACE))
