"""Reading video and cameras, frame by frame and upright. It needs the `video` extra."""

import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import av
import numpy as np
from av.stream import Disposition
from PIL import Image

from keeneye.errors import MediaError
from keeneye.media.formats import MAX_PIXELS, check_size
from keeneye.media.page import Page, Plane
from keeneye.media.pixels import RGB, upright_array, upright_size, upright_view
from keeneye.media.span import Span

# Playlists and the like, whatever their file's name, would make FFmpeg open other files or hosts.
_READ_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf",
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_PIXELS),
}
# The signs of a display matrix's a, b, c and d, as EXIF orientations.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
_FULL_RANGE = 2

Packet: TypeAlias = Any  # PyAV's annotations let any packet lack a stream


@dataclass(eq=False)
class Frame:
    """One frame, seen upright. `index` and `time`, in seconds, count from the video's first."""

    index: int
    time: float
    stored: av.VideoFrame
    orientation: int = 1

    @property
    def size(self) -> tuple[int, int]:
        return upright_size((self.stored.width, self.stored.height), self.orientation)

    def rgb(self) -> RGB:
        converted = self.stored.reformat(format="rgb24", threads=1).to_ndarray()
        if self.orientation != 1:
            return upright_array(Image.fromarray(converted), self.orientation)
        return np.ascontiguousarray(converted, np.uint8)

    @property
    def page(self) -> Page:
        return Page(self.rgb(), "RGB")

    def planes(self) -> list[Plane]:
        """The frame's own samples, of a planar format, so that an edit changes nothing else."""
        self.stored.make_writable()  # The decoder still predicts later frames from them.
        layout = self.stored.format
        is_full_range = self.stored.color_range == _FULL_RANGE or layout.name.startswith("gray")
        planes = []
        for index, component in enumerate(layout.components):
            plane = self.stored.planes[component.plane]
            rows = np.frombuffer(plane, np.uint8 if component.bits <= 8 else "<u2")  # type: ignore[call-overload]
            samples = rows.reshape(plane.height, -1)[:, : plane.width, None]
            if component.is_alpha:
                black = 2**component.bits - 1
            elif layout.is_rgb or (index == 0 and is_full_range):
                black = 0
            else:
                black = (128 if index else 16) << (component.bits - 8)
            planes.append(
                Plane(upright_view(samples, self.orientation), (black,), component.is_alpha)
            )
        return planes

    def replace_pixels(self, rgb: RGB) -> None:
        width, height = self.stored.width, self.stored.height
        pixels = np.empty((height, width, 3), np.uint8)
        upright_view(pixels, self.orientation)[:] = rgb
        new = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
            format=self.stored.format.name,
            dst_colorspace=self.stored.colorspace if self.stored.colorspace in (1, 9) else None,
            dst_color_range=self.stored.color_range or 1,
        )
        new.pts, new.time_base = self.stored.pts, self.stored.time_base
        new.duration = self.stored.duration
        self.stored = new


class Video:
    """The main picture stream of a file, within `span`. It holds no open file between reads."""

    def __init__(self, path: Path, name: str, span: Span, threads: int = 1) -> None:
        self.path, self.name, self.span, self.threads = path, name, span, threads
        with self.opened() as (container, stream):
            first = next(_Decoder(stream).decode(container.demux(stream)), None)
            if first is None:
                raise MediaError(f"{name}: cannot be read: it has no frames")
            self.first: av.VideoFrame = first
            self.origin: Fraction = first.pts * stream.time_base
            self.duration: float = (container.duration or 0) / av.time_base
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.matrix = None if matrix is None else np.frombuffer(bytes(matrix), np.int32).tolist()
        signs = [round(self.matrix[index] / 65536) for index in (0, 1, 3, 4)] if self.matrix else []
        self.orientation = _ORIENTATIONS.get(tuple(np.sign(signs).tolist()), 1)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """The container and its main picture stream."""
        location = f"file:{self.path.absolute()}"
        with _reading(self.name), av.open(location, "r", options=_READ_OPTIONS) as container:
            moving = [
                stream
                for stream in container.streams.video
                if stream.cctx and not stream.disposition & Disposition.attached_pic
            ]
            if not moving:
                raise MediaError(f"{self.name}: cannot be read: it has no video stream")
            stream = max(moving, key=lambda stream: stream.cctx.width * stream.cctx.height)
            check_size(stream.cctx.width, stream.cctx.height, self.name)
            stream.cctx.thread_type, stream.cctx.thread_count = "AUTO", self.threads
            yield container, stream

    def frames(self) -> Iterator[Frame]:
        with self.opened() as (container, stream):
            yield from (part for part in self.parts(container, stream) if isinstance(part, Frame))

    def share_done(self, frame: Frame) -> float:
        length = min(self.span.end, self.duration or math.inf) - self.span.start
        return min(1.0, (frame.time - self.span.start) / length) if length > 0 else 0.0

    def parts(self, container: Any, stream: Any) -> Iterator["Frame | Packet"]:
        """The span's frames, and its audio and subtitle packets, in the order stored."""
        decoder = _Decoder(stream)
        skipped = count = 0
        waiting: list[Packet] = []
        ended = False
        for packet in self._packets(container):
            time = self._time_of(packet)
            is_early = time is not None and time < self.span.start and self.span.start > 0
            is_late = time is not None and time >= self.span.end
            if ended and is_late and (packet.stream.type == "audio" or not container.streams.audio):
                break
            is_copied = packet.stream.type in ("audio", "subtitle")
            if is_copied and packet.size and not (is_early or is_late):
                yield packet
            if packet.stream is not stream or ended:
                continue
            # Before the span, only the packets since the latest key frame need decoding.
            if is_early and packet.is_keyframe:
                waiting.clear()
            waiting.append(packet)
            if is_early:
                skipped += not packet.is_discard
                continue
            for stored in decoder.decode(waiting):
                seconds = float(stored.pts * stream.time_base - self.origin)
                ended = seconds >= self.span.end
                if seconds in self.span:
                    yield Frame(skipped + count, seconds, stored, self.orientation)
                    count += 1
            waiting.clear()
        if not count:
            raise MediaError(
                f"{self.name}: has no frames in the time range; it lasts {self.duration:g} s"
            )

    def _time_of(self, packet: Packet) -> float | None:
        stamp = _stamp(packet)
        return None if stamp is None else float(stamp * packet.time_base - self.origin)

    def _packets(self, container: Any) -> Iterable[Packet]:
        """Every packet; FFmpeg itself takes a file that was cut short for a shorter video."""
        reached = 0.0
        for packet in container.demux():
            if packet.is_corrupt:
                raise MediaError(
                    f"{self.name}: cannot be read: it is damaged after {reached:.1f} s"
                )
            if packet.pts is not None:
                reached = max(
                    reached, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            yield packet
        exact = container.format.name.startswith(("mov", "matroska"))
        if exact and reached < self.duration - max(0.5, 0.02 * self.duration):
            raise MediaError(
                f"{self.name}: cannot be read: it ends after {reached:.1f} of {self.duration:.1f} s"
            )


class _Decoder:
    """Gives every frame a time later than the last one's, which not every container does."""

    def __init__(self, stream: Any) -> None:
        self._time_base = stream.time_base
        self._stamps: deque[int | None] = deque()
        self._last: int | None = None

    def decode(self, packets: Iterable[Packet]) -> Iterator[Any]:
        for packet in packets:
            if _is_untimed(packet):
                self._stamps.append(packet.dts)
            stored: Any
            for stored in packet.decode():
                pts = self._stamps.popleft() if self._stamps else stored.best_effort_timestamp
                if pts is None or (self._last is not None and pts <= self._last):
                    pts = 0 if self._last is None else self._last + (stored.duration or 1)
                stored.pts = self._last = pts
                stored.time_base = self._time_base
                yield stored


def _is_untimed(packet: Packet) -> bool:
    """AVI stores only the order of decoding; FFmpeg guesses the times, wrongly with B-frames."""
    return bool(packet.stream.container.format.name == "avi")


def _stamp(packet: Packet) -> int | None:
    return packet.dts if packet.pts is None or _is_untimed(packet) else packet.pts


def camera_frames(device: str) -> Iterator[Frame]:
    """Frames from a camera, given by its number or by the system's name for it."""
    options: dict[str, str]
    if sys.platform == "darwin":
        driver, location, options = "avfoundation", device, {"framerate": "30"}
    elif sys.platform == "win32":
        driver, location, options = "dshow", f"video={device}", {}
    else:
        driver, options = "v4l2", {}
        location = f"/dev/video{device}" if device.isdigit() else device
    with _reading(f"camera {device}"), av.open(location, "r", driver, options) as camera:
        start = None
        stored: Any
        for index, stored in enumerate(camera.decode(video=0)):
            start = stored.time if start is None else start
            yield Frame(index, stored.time - start, stored)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        cause = (
            error.strerror if isinstance(error, OSError) else f"it is damaged ({error.strerror})"
        )
        raise MediaError(f"{name}: cannot be read: {cause}") from error
