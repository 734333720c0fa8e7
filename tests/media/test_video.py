import io
from fractions import Fraction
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
        ("a.wmv", "wmv2", "yuv420p", 128),
    ],
)
def test_codecs_keep_size_frames_and_colours(name, codec, pix_fmt, width):
    write_video(name, [FRAME[:, :width]] * 6, codec=codec, pix_fmt=pix_fmt)
    report = redact(name, 6, method="solid")
    assert report.error is None
    before, (times, after) = read_video(name)[1], read_video(report.outputs[0])
    assert np.diff(times) == pytest.approx([0.04] * 5)
    for old, new in zip(before, after, strict=True):
        assert inside(new, SMALL_FACE).mean() < 3
        assert np.abs(old[70:].astype(float) - new[70:]).mean() < 9


@pytest.mark.parametrize(("degrees", "flip"), [(90, False), (-90, False), (180, False), (0, True)])
def test_rotation_depth_and_colour_tags_survive(degrees, flip):
    def tag(_, stream):
        stream.set_display_rotation(degrees, hflip=flip)
        context = stream.cctx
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


@pytest.mark.parametrize(
    ("codec", "display", "content"),
    [("x264", "mastering-display", "cll"), ("x265", "master-display", "max-cll")],
)
def test_hdr_light_levels_survive(codec, display, content):
    def grade(_, stream):
        screen = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        stream.cctx.options[f"{codec}-params"] = f"{display}={screen}:{content}=900,300"

    def levels(path):
        with av.open(str(path)) as container:
            side_data = next(container.decode(video=0)).side_data
            kinds = ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL")
            return [bytes(side_data[kind]) for kind in kinds]

    write_video("a.mp4", [FRAME] * 4, codec=f"lib{codec}", pix_fmt="yuv420p10le", prepare=grade)
    assert levels(redact("a.mp4", 4).outputs[0]) == levels("a.mp4")


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_hevc_copies_keep_their_times(frames):
    write_video("a.mp4", [FRAME] * 4, codec="libx265")
    (copy,) = redact("a.mp4", 4, end=0.04 * frames - 0.01).outputs
    assert read_video(copy)[0] == pytest.approx([0, 0.04, 0.08][:frames])


def test_prores_keeps_its_alpha():
    write_video("a.mov", [FRAME] * 2, codec="prores_ks", pix_fmt="yuva444p10le")
    with av.open(str(redact("a.mov", 2).outputs[0])) as copy:
        assert next(copy.decode(video=0)).format.name.startswith("yuva444")


def write_captioned(name, texts):
    """A second of video with two chapters, and a subtitle stream for each text."""

    def caption(output, _):
        tick = Fraction(1, 1000)
        output.set_chapters(
            [
                {
                    "id": n,
                    "start": 480 * n,
                    "end": 480 * (n + 1),
                    "time_base": tick,
                    "metadata": tags,
                }
                for n, tags in enumerate([{"title": "Arrival"}, {"title": "At 48.8577 2.2950"}])
            ]
        )
        packets = []
        for text in texts:
            if name.endswith(".mp4"):
                stream = output.add_stream("mov_text")
                stream.cctx.subtitle_header = b"[Script Info]\n"
                stream.time_base = stream.cctx.time_base = tick
                content = len(text.encode()).to_bytes(2) + text.encode()
            else:
                cues = io.BytesIO(b"1\n00:00:00,000 --> 00:00:01,000\nx\n")
                with av.open(cues, format="srt") as template:
                    stream = output.add_stream_from_template(template.streams[0], opaque=True)
                content = text.encode()
            packet = av.Packet(content)
            packet.stream, packet.time_base = stream, tick
            packet.pts, packet.dts, packet.duration = 600, 600, 200
            packets.append(packet)
        return lambda: output.mux(packets)

    write_video(name, [FRAME] * 24, prepare=caption)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("start", [0, 0.48])
def test_subtitles_and_chapters_survive_unless_they_hold_a_position(name, start):
    logs = ["[latitude: 48.8577]", "GPS(2,48,19)", "$GPRMC,1,A,4851.46,N", "48°51'27 N"]
    write_captioned(name, [*logs, "It's 20°C, and 1,000 people came."])
    report = redact(name, 24, start=start)
    assert report.error is None
    with av.open(str(report.outputs[0])) as copy:
        (stream,) = copy.streams.subtitles
        (cue,) = (packet for packet in copy.demux(stream) if packet.size > 2)
        assert bytes(cue).endswith(b"people came.")
        assert cue.pts * cue.time_base == pytest.approx(0.6 - start)
        marks = [
            (c["start"] * c["time_base"], c["metadata"].get("title", "")) for c in copy.chapters()
        ]
    assert marks == ([(0, "")] if start else [(0, "Arrival"), (Fraction(48, 100), "")])
    assert b"48.8577" not in report.outputs[0].read_bytes()


def test_titles_that_are_not_utf8_do_not_fail_the_copy():
    write_captioned("a.mkv", [])
    Path("a.mkv").write_bytes(Path("a.mkv").read_bytes().replace(b"Arrival", b"Arriv\xe9e"))
    with av.open(str(redact("a.mkv", 24).outputs[0])) as copy:
        assert [chapter["metadata"].get("title", "") for chapter in copy.chapters()] == ["", ""]


def test_subtitles_that_another_container_cannot_hold_do_not_fail_the_copy():
    write_captioned("a.mkv", ["Hello"])
    assert redact("a.mkv", 24, "b.mp4").error is None


def test_interlaced_video_stays_interlaced():
    def interlace(_, stream):
        stream.cctx.options["flags"] = "+ildct+ilme"

    write_video("a.ts", [FRAME] * 3, prepare=interlace)
    with av.open(str(redact("a.ts", 3).outputs[0])) as container:
        assert [frame.interlaced_frame for frame in container.decode(video=0)] == [True] * 3


def test_cover_art_further_pictures_and_the_position_are_dropped():
    def add_more(output, _):
        output.metadata["location"] = "+48.8577+002.2950/"
        streams = [output.add_stream(codec, rate=25) for codec in ("mjpeg", "mpeg4")]
        streams[0].disposition, streams[0].cctx.pix_fmt = Disposition.attached_pic, "yuvj420p"
        for stream, side in zip(streams, (256, 64), strict=True):
            stream.cctx.width = stream.cctx.height = side

        def finish():
            for stream in streams:
                output.mux(stream.encode(av.VideoFrame.from_image(portrait(64))) + stream.encode())

        return finish

    write_video("a.mp4", [FRAME] * 3, prepare=add_more)
    with av.open("a.mp4") as source, av.open(str(redact("a.mp4", 3).outputs[0])) as copy:
        assert len(source.streams) == 3 and "location" in source.metadata
        assert [stream.cctx.width for stream in copy.streams] == [128]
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
