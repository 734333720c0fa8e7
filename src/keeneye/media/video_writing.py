"""Writing an edited copy of a video: its main picture stream encoded anew, its sound and captions.

Nothing else is carried over. Cover art and further picture streams could show a face, and tags
and data streams often hold the position.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.frame import PictureType

from keeneye.errors import KeeneyeError, OutputError
from keeneye.media.captions import chapters, harmless_subtitles
from keeneye.media.formats import CONTAINER_OF_SUFFIX
from keeneye.media.video import Frame, Video
from keeneye.storage import atomic_write

_VPX = {"crf": "20", "deadline": "realtime", "cpu-used": "6"}
_FINE_QUANTISER = {"qmin": "2", "qmax": "3"}
# For each codec, the encoder and fast settings that lose little to the eye.
_ENCODERS = {
    "h264": ("libx264", {"crf": "19", "preset": "veryfast"}),
    "hevc": ("libx265", {"crf": "20", "preset": "superfast", "x265-params": "log-level=none"}),
    "vp8": ("libvpx", {**_VPX, "crf": "8", "b": "50M"}),
    "vp9": ("libvpx-vp9", {**_VPX, "b": "0", "row-mt": "1"}),
    "prores": ("prores_ks", {}),
    "ffv1": ("ffv1", {}),
    "mjpeg": ("mjpeg", _FINE_QUANTISER),
    "mpeg2video": ("mpeg2video", _FINE_QUANTISER),
    "wmv2": ("wmv2", _FINE_QUANTISER),
}
_COLOUR_TAGS = ("color_range", "color_primaries", "color_trc", "colorspace")


def rewrite(video: Video, target: Path, edit: Callable[[Frame], None]) -> None:
    """Write the video's span to `target`, calling `edit` on each frame first."""
    kind = CONTAINER_OF_SUFFIX.get(target.suffix.lower())
    if kind is None:
        raise OutputError(
            f"{target}: a video's name must end in one of {' '.join(CONTAINER_OF_SUFFIX)}"
        )
    with atomic_write(target) as temporary, video.opened() as (source, stream):
        with _writing(target):
            output = av.open(f"file:{temporary.absolute()}", "w", format=kind)
        try:
            with _writing(target):
                copy = _Copy(video, source, stream, output)
            for part in video.parts(source, stream):
                with _writing(target):
                    if isinstance(part, Frame):
                        copy.add_frame(part, edit)
                    else:
                        copy.add_packet(part)
            with _writing(target):
                copy.encode(None)
        finally:
            with _writing(target):
                output.close()


class _Copy:
    def __init__(self, video: Video, source: Any, stream: Any, output: Any) -> None:
        self._output = output
        self._picture = _add_picture_stream(video, stream, output)
        subtitles = [source.streams[index] for index in sorted(harmless_subtitles(video))]
        fitting = [each for each in subtitles if _holds(output, each)]
        self._copied = {}
        for kept in (*source.streams.audio, *fitting):
            self._copied[kept.index] = copy = output.add_stream_from_template(kept, opaque=True)
            copy.disposition = kept.disposition
            if kept.language:
                copy.metadata["language"] = kept.language
        self._shift = video.origin + Fraction(video.span.start) if video.span.start else Fraction(0)
        output.set_chapters(chapters(source, self._shift, video.origin + video.span.end))
        self._durations: dict[int, int] = {}
        self._frames = 0

    def add_frame(self, frame: Frame, edit: Callable[[Frame], None]) -> None:
        frame.stored = frame.stored.reformat(format=self._picture.cctx.pix_fmt)
        edit(frame)
        stored: Any = frame.stored
        stored.pts -= round(self._shift / stored.time_base)
        stored.pict_type = PictureType.NONE
        self._durations[stored.pts] = stored.duration
        self._frames += 1
        self.encode(stored)

    def encode(self, stored: av.VideoFrame | None) -> None:
        for packet in self._picture.encode(stored):
            # Encoders forget durations, and the last frame's sets the video's length.
            packet.duration = self._durations.pop(packet.pts, 0)
            if stored is None and self._frames <= 2:  # x265 leaves it unset in so short a video.
                packet.dts = packet.pts
            self._output.mux(packet)

    def add_packet(self, packet: Any) -> None:
        if packet.stream.index not in self._copied:
            return
        if packet.pts is not None and packet.dts is not None:
            shift = round(self._shift / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        packet.stream = self._copied[packet.stream.index]
        self._output.mux(packet)


def _holds(output: Any, subtitles: Any) -> bool:
    """Whether the output's container takes these subtitles as they are."""
    codec = subtitles.cctx.codec.canonical_name
    if codec == "mov_text":
        return output.format.name in ("mp4", "mov", "3gp")
    return bool(
        output.format.name == "matroska" or (output.format.name, codec) == ("webm", "webvtt")
    )


def _add_picture_stream(video: Video, stream: Any, output: Any) -> Any:
    codec = stream.cctx.codec.canonical_name
    if output.format.name == "webm" and codec != "vp8":
        codec = "vp9"
    elif output.format.name == "asf":
        codec = "wmv2"
    elif codec == "wmv2" or codec not in _ENCODERS or codec not in output.supported_codecs:
        codec = "h264"
    encoder, options = _ENCODERS[codec]
    if video.first.interlaced_frame and codec in ("h264", "mpeg2video"):
        options = options | {"flags": "+ildct+ilme"}
    if output.format.name == "avi":  # It stores no times for frames out of order.
        options = options | {"bf": "0"}
    if codec in ("h264", "hevc") and (light := _light_levels(video.first, codec)):
        key = f"{encoder.removeprefix('lib')}-params"
        options = options | {key: ":".join(filter(None, [options.get(key), *light]))}
    rate = stream.guessed_rate or stream.average_rate or 25
    picture = output.add_stream(encoder, rate=rate, options=dict(options))
    context, first = picture.cctx, video.first
    context.width, context.height = first.width, first.height
    context.pix_fmt = _pixel_format(first, context.codec)
    picture.time_base = context.time_base = stream.time_base
    context.thread_type, context.thread_count = "FRAME", video.threads
    if stream.sample_aspect_ratio:
        context.sample_aspect_ratio = stream.sample_aspect_ratio
    if context.format.is_rgb == first.format.is_rgb:
        for tag in _COLOUR_TAGS:
            setattr(context, tag, getattr(first, tag))
    if codec == "hevc" and output.format.name in ("mp4", "mov"):
        context.codec_tag = "hvc1"  # Apple's players refuse the default tag.
    if video.matrix:
        picture.set_display_matrix(video.matrix)
    return picture


def _light_levels(first: av.VideoFrame, codec: str) -> list[str]:
    """HDR's mastering display and content light level, as settings of x264 or x265."""
    display, content = (
        ("mastering-display", "cll") if codec == "h264" else ("master-display", "max-cll")
    )
    settings = []
    if stored := first.side_data.get("MASTERING_DISPLAY_METADATA"):
        # Ten fractions: x and y of red, green, blue and white, and the least and most luminance.
        *parts, has_primaries, has_luminance = struct.unpack_from("22i", bytes(stored))
        if has_primaries and has_luminance:
            values = [top / bottom for top, bottom in zip(parts[::2], parts[1::2], strict=True)]
            points = [round(50_000 * value) for value in values[:8]]
            least, most = (round(10_000 * value) for value in values[8:])
            layout = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})"
            settings.append(f"{display}={layout.format(*points)}L({most},{least})")
    if stored := first.side_data.get("CONTENT_LIGHT_LEVEL"):
        settings.append("{}={},{}".format(content, *struct.unpack_from("2I", bytes(stored))))
    return settings


def _pixel_format(first: av.VideoFrame, codec: av.Codec) -> str:
    """The source's own, if it is planar and the encoder takes it, or else the closest that is."""
    layout = first.format
    bits = max(component.bits for component in layout.components)
    odd = codec.name in ("libx264", "libx265") and (first.width % 2 or first.height % 2)
    planar = layout.name.startswith(("yuv", "gbr", "gray")) and not layout.is_big_endian
    depths = ["10le", ""] if bits > 8 else [""]
    wishes = [layout.name] if planar and not odd else []
    if any(component.is_alpha for component in layout.components):
        wishes += [f"yuva444p{depth}" for depth in depths]
    wishes += [f"yuv{chroma}p{depth}" for depth in depths for chroma in (420, 444)[bool(odd) :]]
    known = [known.name for known in codec.video_formats or ()]
    return next((name for name in wishes if name in known), known[0])


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except KeeneyeError:
        raise
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"{target}: cannot be written: {cause}") from error
