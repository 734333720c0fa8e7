"""Awkward pictures and videos, all built from the sample portrait."""

import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image

from keeneye import Detections

ASTRONAUT = Path(__file__).parents[1] / "examples/astronaut.jpg"
FACE = (181, 66, 271, 174)
HEAD = (150, 16, 302, 190)
SMALL_FACE = tuple(edge // 4 for edge in FACE)


@cache
def _portrait(side):
    with Image.open(ASTRONAUT) as image:
        return np.asarray(image.resize((side, side)))


def portrait(side=512):
    return Image.fromarray(_portrait(side))


def boxes(*xyxy, **more):
    return Detections.from_records({"box": box, "label": "face", **more} for box in xyxy)


def inside(pixels, box):
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    return np.asarray(pixels)[top:bottom, left:right]


def detail(pixels):
    """The mean step between neighbouring pixels."""
    return np.abs(np.diff(np.asarray(pixels, float), axis=0)).mean()


def is_hidden(before, after, box):
    return detail(inside(after, box)) < 0.3 * detail(inside(before, box))


def write_review(path, source, frames):
    """JSON lines with one list of detection records for each frame."""
    lines = [
        {"source": str(source), "frame": index, "detections": found}
        for index, found in enumerate(frames)
    ]
    Path(path).write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def write_video(
    path, frames, times=None, codec="libx264", pix_fmt="yuv420p", audio=False, prepare=None
):
    """`times` are in milliseconds. `prepare` may change the container first."""
    frames = [np.asarray(frame) for frame in frames]
    times = times or [40 * index for index in range(len(frames))]
    with av.open(str(path), "w") as output:
        options = {"crf": "14", "g": "10", "sc_threshold": "0"} if codec == "libx264" else {}
        stream = output.add_stream(codec, rate=25, options=options)
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = pix_fmt
        tick = Fraction(1, 25) if str(path).endswith(".avi") else Fraction(1, 1000)
        stream.time_base = stream.cctx.time_base = tick
        sound = output.add_stream("aac", rate=8000, layout="mono") if audio else None
        finish = prepare and prepare(output, stream)
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if sound:
            tone = np.sin(np.arange(8 * (times[-1] + 40), dtype=np.float32) / 3)[None]
            samples = av.AudioFrame.from_ndarray(tone, format="fltp", layout="mono")
            samples.sample_rate, samples.pts = 8000, 0
            output.mux(sound.encode(samples) + sound.encode())
        if finish:
            finish()


def read_video(path):
    """The frames' times and their pixels as stored."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


def walk(count=45):
    """Frames in which the head comes in from the left and passes behind a post, and its boxes."""
    head = portrait(256).crop((60, 0, 170, 110))
    frames, faces = [], []
    for index in range(count):
        x = 7 * index - 70
        frame = Image.new("RGB", (320, 128), (110, 115, 110))
        frame.paste(head, (x, 10))
        frame.paste((80, 55, 30), (140, 0, 175, 128))
        frames.append(frame)
        faces.append((x + 30, 43, x + 76, 97))
    return frames, faces
