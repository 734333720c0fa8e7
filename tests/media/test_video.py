from pathlib import Path

import av
import numpy as np
import pytest
from av.stream import Disposition
from samples import SMALL_FACE, inside, is_hidden, portrait, read_video, write_review, write_video

import keeneye
from keeneye.errors import SettingError
from keeneye.media.span import Span

pytestmark = pytest.mark.usefixtures("here")
FRAME = np.asarray(portrait(128))[:96]


def redact(name, frames, output="out", **options):
    write_review("review.jsonl", name, [[{"box": SMALL_FACE, "label": "face"}]] * frames)
    return keeneye.redact_files(name, output, detections="review.jsonl", **options)[0]


def audio_packets(path):
    with av.open(str(path)) as container:
        packets = [packet for packet in container.demux(audio=0) if packet.size]
        return [(float(packet.pts * packet.time_base), bytes(packet)) for packet in packets]


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv"])
def test_uneven_times_and_audio_survive(name):
    write_video(name, [FRAME] * 8, [0, 40, 80, 300, 310, 700, 740, 1000], audio=True)
    (copy,) = redact(name, 8).outputs
    times, frames = read_video(copy)
    assert times == read_video(name)[0]
    assert audio_packets(copy) == audio_packets(name)
    assert all(is_hidden(FRAME, frame, SMALL_FACE) for frame in frames)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt", "width"),
    [
        ("a.webm", "libvpx-vp9", "yuv420p", 127),
        ("a.webm", "libvpx", "yuv420p", 128),
        ("a.mp4", "libx265", "yuv420p10le", 128),
        ("a.avi", "mjpeg", "yuvj422p", 128),
        ("a.avi", "mpeg4", "yuv420p", 127),
        ("a.avi", "libx264", "yuv420p", 128),
        ("a.mov", "prores_ks", "yuv422p10le", 128),
        ("a.mov", "png", "rgb24", 128),
        ("a.mkv", "ffv1", "gray", 128),
        ("a.mkv", "ffv1", "bgr0", 128),
        ("a.ts", "libx264", "yuv420p", 128),
    ],
)
def test_codecs_keep_size_frames_and_colours(name, codec, pix_fmt, width):
    write_video(name, [FRAME[:, :width]] * 6, codec=codec, pix_fmt=pix_fmt)
    report = redact(name, 6, method="solid")
    assert report.error is None
    before, (times, after) = read_video(name)[1], read_video(report.outputs[0])
    assert np.diff(sorted(times)) == pytest.approx([0.04] * 5)
    for old, new in zip(before, after, strict=True):
        assert inside(new, SMALL_FACE).mean() < 3
        assert np.abs(old[70:].astype(float) - new[70:]).mean() < 9


@pytest.mark.parametrize(("degrees", "flip"), [(90, False), (-90, False), (180, False), (0, True)])
def test_rotation_depth_and_colour_tags_survive(degrees, flip):
    def tag(_, stream):
        stream.set_display_rotation(degrees, hflip=flip)
        context = stream.codec_context
        context.color_trc, context.color_primaries, context.colorspace = 18, 9, 9

    stored = np.rot90(FRAME[:, ::-1] if flip else FRAME, -degrees // 90)
    write_video("a.mp4", [stored] * 3, pix_fmt="yuv420p10le", prepare=tag)
    with av.open(str(redact("a.mp4", 3).outputs[0])) as container, av.open("a.mp4") as source:
        frame = next(container.decode(video=0))
        assert frame.rotation == next(source.decode(video=0)).rotation
    assert frame.format.name == "yuv420p10le"
    assert (frame.color_trc, frame.color_primaries, frame.colorspace) == (18, 9, 9)
    shown = np.rot90(frame.to_ndarray(format="rgb24"), degrees // 90)
    assert is_hidden(FRAME, shown[:, ::-1] if flip else shown, SMALL_FACE)


def test_interlaced_video_stays_interlaced():
    def interlace(_, stream):
        stream.codec_context.options["flags"] = "+ildct+ilme"

    write_video("a.ts", [FRAME] * 3, prepare=interlace)
    with av.open(str(redact("a.ts", 3).outputs[0])) as container:
        assert [frame.interlaced_frame for frame in container.decode(video=0)] == [True] * 3


def test_cover_art_further_pictures_and_the_position_are_dropped():
    def add_more(output, _):
        output.metadata["location"] = "+48.8577+002.2950/"
        streams = [output.add_stream(codec, rate=25) for codec in ("mjpeg", "mpeg4")]
        streams[0].disposition, streams[0].pix_fmt = Disposition.attached_pic, "yuvj420p"
        for stream, side in zip(streams, (256, 64), strict=True):
            stream.width = stream.height = side

        def finish():
            for stream in streams:
                output.mux(stream.encode(av.VideoFrame.from_image(portrait(64))) + stream.encode())

        return finish

    write_video("a.mp4", [FRAME] * 3, prepare=add_more)
    with av.open("a.mp4") as source, av.open(str(redact("a.mp4", 3).outputs[0])) as copy:
        assert len(source.streams) == 3 and "location" in source.metadata
        assert [stream.width for stream in copy.streams] == [128]
        assert "location" not in copy.metadata


def test_a_time_range_keeps_frame_numbers_and_trims_the_copy():
    write_video("a.mp4", [np.full((32, 32, 3), 5 * n, np.uint8) for n in range(40)], audio=True)
    findings = list(keeneye.detect_files("a.mp4", start=0.5, end="0:01"))
    assert [finding.frame for finding in findings] == list(range(13, 25))
    assert [finding.time for finding in findings] == pytest.approx(np.arange(13, 25) * 0.04)
    (copy,) = keeneye.redact_files("a.mp4", "b.mp4", start=0.52, end=1)[0].outputs
    times, frames = read_video(copy)
    assert times == pytest.approx(np.arange(12) * 0.04)
    assert [frame.mean() for frame in frames] == pytest.approx(5 * np.arange(13, 25), abs=2)
    assert len(audio_packets(copy)) == 3
    assert "no frames" in keeneye.redact_files("a.mp4", "c.mp4", start=9)[0].error


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_that_was_cut_short_gets_no_copy(name):
    def put_the_index_first(output, _):
        output.container_options["movflags"] = "faststart"

    noise = np.random.default_rng(0).integers(256, size=(60, 64, 64, 3), dtype=np.uint8)
    write_video(name, noise, prepare=put_the_index_first if name == "a.mp4" else None)
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    assert redact(name, 60).error.startswith(f"{name}: cannot be read")
    assert not list(Path().glob("out/*"))


def test_a_playlist_is_not_followed():
    write_video("private.mp4", [FRAME] * 2)
    Path("a.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    assert "cannot be read" in redact("a.mp4", 2).error


def test_times_are_read_as_people_write_them():
    assert Span.between("1:30.5", "1:00:00") == Span(90.5, 3600)
    for start, end in (("soon", None), (-1, None), (5, 5), ("nan", None)):
        with pytest.raises(SettingError):
            Span.between(start, end)
