"""Detecting through a sequence of frames: scans, cheaper checks between them, cuts and tracks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Generic, Protocol, TypeVar

import numpy as np

from keeneye.detection.boxes import Floats, iou
from keeneye.detection.detections import Detections
from keeneye.detection.detector import Detector
from keeneye.detection.tracking import Tracker, pair_up
from keeneye.media.pixels import RGB


class Timed(Protocol):
    @property
    def time(self) -> float: ...

    def rgb(self) -> RGB: ...


FrameT = TypeVar("FrameT", bound=Timed)
ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class _Look(Generic[FrameT]):
    frame: FrameT
    found: Detections
    thumbnail: Floats


def follow(
    frames: Iterable[FrameT], detector: Detector, scan_every: int = 1, threads: int = 1
) -> Iterator[tuple[FrameT, Detections, bool]]:
    """Each frame, its detections with track ids, and whether a new scene starts with it.

    With `scan_every` above 1, frames between two scans that found the same objects have only
    those objects verified. Wherever that is in doubt, they are scanned too.
    """
    tracker = Tracker()
    previous = None
    for look in _looks(iter(frames), detector, scan_every, threads):
        cut = previous is not None and _is_cut(previous, look.thumbnail)
        previous = look.thumbnail
        yield look.frame, tracker.update(look.found, look.frame.time, cut), cut


def _looks(
    frames: Iterator[FrameT], detector: Detector, scan_every: int, threads: int
) -> Iterator[_Look[FrameT]]:
    def scan(group: list[FrameT]) -> tuple[list[FrameT], _Look[FrameT]]:
        rgb = group[-1].rgb()
        return group[:-1], _Look(group[-1], detector(rgb), _thumbnail(rgb))

    def groups() -> Iterator[list[FrameT]]:
        size = 1
        while group := list(islice(frames, size)):
            yield group
            size = scan_every

    def with_previous() -> Iterator[tuple[_Look[FrameT], list[FrameT], _Look[FrameT]]]:
        before = None
        for between, after in _in_order(scan, groups(), threads):
            yield before or after, between, after
            before = after

    def check(stretch: tuple[_Look[FrameT], list[FrameT], _Look[FrameT]]) -> list[_Look[FrameT]]:
        before, between, after = stretch
        return [*(_look_between(frame, before, after, detector) for frame in between), after]

    for looks in _in_order(check, with_previous(), threads if scan_every > 1 else 1):
        yield from looks


def _look_between(
    frame: FrameT, before: _Look[FrameT], after: _Look[FrameT], detector: Detector
) -> _Look[FrameT]:
    rgb = frame.rgb()
    thumbnail = _thumbnail(rgb)
    overlap = iou(before.found.xyxy, after.found.xyxy)
    old, new = pair_up(np.where(overlap > 0.3, -overlap, np.inf))
    if len(old) == len(before.found) == len(after.found) and not _is_cut(
        before.thumbnail, thumbnail
    ):
        share = (frame.time - before.frame.time) / (after.frame.time - before.frame.time)
        expected = (1 - share) * before.found.xyxy[old] + share * after.found.xyxy[new]
        found = detector.verify(rgb, expected) if len(old) else before.found
        if (found.confidence >= detector.threshold).all():
            return _Look(frame, found[np.argsort(-found.confidence)], thumbnail)
    return _Look(frame, detector(rgb), thumbnail)


InputT = TypeVar("InputT")


def _in_order(
    function: Callable[[InputT], ResultT], inputs: Iterable[InputT], threads: int
) -> Iterator[ResultT]:
    """Like `map`, on threads, and reading only a few inputs ahead."""
    if threads == 1:
        yield from map(function, inputs)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[ResultT]] = deque()
        for each in inputs:
            running.append(pool.submit(function, each))
            if len(running) > threads + 1:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _thumbnail(rgb: RGB) -> Floats:
    """16 x 16 mean colours."""
    rows, columns = (np.linspace(0, side - 1, 64).astype(int) for side in rgb.shape[:2])
    samples = rgb[rows[:, None], columns].astype(np.float32)
    means: Floats = samples.reshape(16, 4, 16, 4, 3).sum(axis=1).sum(axis=2) / 16
    return means


def _is_cut(first: Floats, second: Floats) -> bool:
    """Both colours and layout must change: a flash or a pan that ended tracks could bare a face."""
    if np.abs(first - second).mean() < 25:
        return False
    first, second = first - first.mean(axis=(0, 1)), second - second.mean(axis=(0, 1))
    likeness = (first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6)
    return bool(likeness < 0.35)
