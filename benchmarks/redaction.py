"""Redaction and batches, beside deface and OpenCV. See docs/redaction-benchmarks.md."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from face_peers import yunet, yunet_opencv
from face_sets import Fddb, Wider
from numpy.typing import NDArray
from PIL import Image
from processes import SAMPLE, measured
from timing import interleave, machine, print_table

import keeneye
from keeneye.detection.boxes import iou

Table = dict[str, dict[str, Any]]
Array = NDArray[Any]

KEENEYE = [sys.executable, "-m", "keeneye"]
DEFACE = [sys.executable, "-m", "deface.deface"]
DATA = Path(__file__).parents[2] / "shared/data/faces/dev"
SCENES, FRAMES_A_SCENE = 4, 15


def seconds(*command: Any) -> float:
    return measured(command, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"})[0]


def folder_of(paths: Iterable[Path], folder: Path) -> Path:
    folder.mkdir()
    for number, path in enumerate(paths):
        shutil.copyfile(path, folder / f"{number:05}{path.suffix}")
    return folder


def covered(pictures: Iterable[tuple[Array, Array]]) -> dict[str, Any]:
    """From pictures redacted in black, and their labels: a face counts if 80% of it is black."""
    hidden, sides, areas = [], [], []
    for rgb, boxes in pictures:
        black = rgb.max(axis=2) < 6
        areas.append(black.mean())
        for left, top, right, bottom in boxes.round().astype(int).clip(0):
            if (face := black[top:bottom, left:right]).size:
                hidden.append(face.mean() >= 0.8)
                sides.append(max(face.shape))
    large = np.array(sides) >= 32
    return {
        f"faces of {len(hidden)}": int(np.sum(hidden)),
        f"from 32 px, of {large.sum()}": int(np.array(hidden)[large].sum()),
        "share of area": float(np.mean(areas)),
    }


def speeds(times: dict[str, float], count: int, unit: str) -> Table:
    peer = next(iter(times.values()))
    return {
        name: {"seconds": taken, f"{unit} a second": count / taken, "speed": peer / taken}
        for name, taken in times.items()
    }


def folder(wider: Wider, scratch: Path, model: str) -> Table:
    """A folder of photos through each command, with its defaults."""
    photos = folder_of(wider.paths, scratch / "photos")
    ours = seconds(*KEENEYE, "redact", photos, "-o", scratch / "out", "--model", model)
    times = {"deface": seconds(*DEFACE, photos), "keeneye redact": ours}
    return speeds(times, len(wider.paths), "pictures")


def coverage(wider: Wider, scratch: Path, model: str) -> Table:
    """Labelled faces hidden in the same photos. The copies are lossless, so black stays black."""
    (photos := scratch / "photos").mkdir()
    for number, path in enumerate(wider.paths):
        Image.open(path).convert("RGB").save(photos / f"{number}.bmp")
    keeneye.redact_files(photos, scratch / "out", model, method="solid")
    seconds(*DEFACE, photos, "--replacewith", "solid")
    copies = {"deface": "photos/{}_anonymized.bmp", "keeneye redact": "out/{}.bmp"}
    return {
        name: covered(
            (np.asarray(Image.open(scratch / copy.format(number))), wider.boxes[path])
            for number, path in enumerate(wider.paths)
        )
        for name, copy in copies.items()
    }


def left(wider: Wider, scratch: Path, model: str) -> Table:
    """Of the faces that YuNet finds in the originals, those that stay in view."""
    find, table = yunet(0.6), {}
    for name, paths in (("WIDER FACE", wider.paths), ("FDDB", Fddb(DATA / "fddb", 1).paths)):
        counts = np.zeros(3, int)
        for path in paths:
            rgb = np.asarray(Image.open(path).convert("RGB"))
            before, copy = find(rgb).xyxy, keeneye.redact(rgb, model=model)
            black = keeneye.redact(rgb, model=model, method="solid")
            total, hidden = len(before), next(iter(covered([(black, before)]).values()))
            again = iou(before, find(copy).xyxy).max(axis=1, initial=0) > 0.3
            counts += total, total - hidden, again.sum()
        table[name] = dict(zip(("faces", "not covered", "found again"), counts, strict=True))
    return table


def panning(wider: Wider) -> Iterator[tuple[Image.Image, Array]]:
    """1080p frames that pan over labelled photos of groups, and the faces in each."""
    groups = [path for path in wider.paths if 3 <= len(wider.boxes[path]) <= 30]
    for path in groups[:: max(1, len(groups) // SCENES)][:SCENES]:
        photo = Image.open(path).convert("RGB")
        scale = max(2040 / photo.width, 1080 / photo.height)
        photo = photo.resize((round(photo.width * scale), round(photo.height * scale)))
        for step in range(FRAMES_A_SCENE):
            x, y = 8 * step, (photo.height - 1080) // 4
            yield photo.crop((x, y, x + 1920, y + 1080)), wider.boxes[path] * scale - [x, y, x, y]


def write_clip(frames: Iterable[Image.Image], path: Path, width: int, height: int) -> Path:
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", rate=30, options={"preset": "veryfast", "crf": "18"})
        stream.cctx.width, stream.cctx.height = width, height
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_image(frame)))
        output.mux(stream.encode())
    return path


def video(wider: Wider, scratch: Path, model: str) -> Table:
    """1080p H.264 through each command: timed with its defaults, then scored in black."""
    frames, labels = zip(*panning(wider), strict=True)
    clip, copy = write_clip(frames, scratch / "clip.mp4", 1920, 1080), scratch / "copy.mp4"
    commands = {
        "deface": ([*DEFACE, clip, "-o", copy], "--replacewith"),
        "keeneye redact": ([*KEENEYE, "redact", clip, "-o", copy, "--model", model], "--method"),
    }
    times = {name: seconds(*command) for name, (command, _) in commands.items()}
    table = speeds(times, len(labels), "frames")
    for name, (command, option) in commands.items():
        seconds(*command, option, "solid")
        with av.open(str(copy)) as container:
            # deface stretches its copy to a multiple of 16 pixels.
            frames = (f.to_ndarray(format="rgb24", height=1080) for f in container.decode(video=0))
            table[name] |= covered(zip(frames, labels, strict=True))
    return table


def speaker() -> Iterator[tuple[Image.Image, Array]]:
    """1080p frames in which the sample portrait drifts sideways, and its face in each."""
    portrait = Image.open(SAMPLE).crop((0, 0, 512, 256)).resize((1536, 768))
    for x in range(0, 360, 4):
        frame = Image.new("RGB", (1920, 1080), "grey")
        frame.paste(portrait, (x, 312))
        yield frame, 3 * np.array([[180, 64, 272, 175]]) + [x, 312, x, 312]


def tracks(wider: Wider, scratch: Path, model: str) -> Table:
    """`detect` on 1080p video: scanning every frame, and verifying between scans."""
    table = {}
    for name, scene in {"one speaker": speaker(), "groups": panning(wider)}.items():
        frames, labels = zip(*scene, strict=True)
        clip = write_clip(frames, scratch / "clip.mp4", 1920, 1080)
        for every in (1, 3):
            start = time.perf_counter()
            found = [
                each.detections for each in keeneye.detect_files(clip, model, scan_every=every)
            ]
            speed = len(labels) / (time.perf_counter() - start)
            pairs = zip(labels, found, strict=True)
            best = [iou(boxes, each.xyxy).max(axis=1, initial=0) for boxes, each in pairs]
            recall = float((np.concatenate(best) >= 0.5).mean())
            table[f"{name}, --scan-every {every}"] = {"frames a second": speed, "recall": recall}
    return table


def large(wider: Wider, scratch: Path, model: str) -> Table:
    """From a 12 MP JPEG file to boxes, on one thread. The grain gives a camera's file size."""
    paths, grain = [], np.random.default_rng(0).normal(0, 2.5, (3000, 4000, 1)).astype(np.float32)
    for number, path in enumerate(wider.paths[:8]):
        pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + grain
        paths.append(scratch / f"{number}.jpg")
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(paths[-1], quality=92)

    def peer(find: Any, flag: int) -> Any:
        # At 640 px a face of 3% has 14 px, about the smallest that YuNet finds well.
        def read_and_find(path: Path) -> keeneye.Detections:
            small = cv2.resize(cv2.imread(str(path), flag), (640, 480))
            return find(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))

        return read_and_find

    finders = {
        "imread, resize, YuNet on onnxruntime": peer(yunet(0.6), cv2.IMREAD_COLOR),
        "the same, YuNet on OpenCV": peer(yunet_opencv(0.6), cv2.IMREAD_COLOR),
        "onnxruntime, imread at a quarter": peer(yunet(0.6), cv2.IMREAD_REDUCED_COLOR_4),
        "keeneye, min_size 3%": keeneye.Detector(model, min_size="3%", threads=1),
    }
    times = {name: run.milliseconds for name, run in interleave(finders, paths * 3, False).items()}
    megabytes = float(np.mean([path.stat().st_size for path in paths]) / 1e6)
    first = next(iter(times.values()))
    return {
        name: {"file MB": megabytes, "ms": ms, "speed": first / ms} for name, ms in times.items()
    }


def cores(wider: Wider, scratch: Path, model: str) -> Table:
    """Whole commands, held to one core and to two."""
    table = {}
    for name, copies in (("detect", 6), ("redact", 2)):
        photos = folder_of(wider.paths * copies, scratch / name)
        command = [*KEENEYE, name, photos, "--model", model]
        command += ["-o", scratch / "out"] if name == "redact" else []
        allowed = sorted(os.sched_getaffinity(0))
        one, two = (
            seconds("taskset", "-c", ",".join(map(str, allowed[:count])), *command)
            for count in (1, 2)
        )
        row = {"pictures": len(wider.paths) * copies, "one core, s": one, "two cores, s": two}
        table[f"keeneye {name}"] = row | {"gain": one / two}
    return table


def memory(_wider: Wider, scratch: Path, model: str) -> Table:
    """The peak of the largest process while redacting many small portraits, or a long video."""
    head = Image.open(SAMPLE).crop((130, 0, 330, 200))
    head.resize((48, 48)).save(small := scratch / "small.jpg")
    inputs = {f"{n} files": folder_of([small] * n, scratch / str(n)) for n in (1000, 10_000)}
    for count in (300, 3000):
        frames = [head.resize((96, 96))] * count
        inputs[f"{count} frames"] = write_clip(frames, scratch / f"{count}.mp4", 96, 96)
    table = {}
    for name, source in inputs.items():
        command = [*KEENEYE, "redact", source, "-o", scratch / name, "--model", model]
        table[name] = {"peak MB": measured(command)[1]}
    return table


PARTS = {
    part.__name__: part for part in (folder, coverage, left, video, tracks, large, cores, memory)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--model", default="face")
    parser.add_argument("--wider", type=Path, default=DATA / "wider")
    parser.add_argument("--every", type=int, default=1, help="take every Nth picture")
    arguments = parser.parse_args()
    wider = Wider(arguments.wider, arguments.every)
    print(machine())
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(name, PARTS[name](wider, Path(scratch), arguments.model))


if __name__ == "__main__":
    main()
