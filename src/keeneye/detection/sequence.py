"""Detecting through a sequence of frames: scans, cheaper checks between them, cuts and tracks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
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

_SAME_OBJECT = 0.3  # IoU
_MOST_THREADS = 8  # Each holds some frames, and the decoder could not feed more.


@dataclass(frozen=True)
class _Look(Generic[FrameT]):
    frame: FrameT
    found: Detections
    thumbnail: Floats
    has_turned: bool = False
    """Whether something was found that a search of the upright frame alone misses."""


def follow(
    frames: Iterable[FrameT],
    detector: Detector,
    scan_every: int = 1,
    threads: int = 1,
    upright: Detector | None = None,
) -> Iterator[tuple[FrameT, Detections, bool]]:
    """Each frame, its detections with track ids, and whether a new scene starts with it.

    `detector` scans every `scan_every`th frame. A frame between two scans gets a cheaper look:
    their objects are only verified or, if it is given, `upright` (the same detector without
    quarter turns) scans it. Wherever that could miss something, `detector` scans it after all.
    """
    tracker = Tracker()
    previous = None
    looker = _Looker(detector, upright)
    for look in looker.looks(iter(frames), scan_every, min(threads, _MOST_THREADS)):
        cut = previous is not None and _is_cut(previous, look.thumbnail)
        previous = look.thumbnail
        yield look.frame, tracker.update(look.found, look.frame.time, cut), cut


@dataclass(frozen=True)
class _Looker:
    detector: Detector
    upright: Detector | None

    def looks(self, frames: Iterator[FrameT], every: int, threads: int) -> Iterator[_Look[FrameT]]:
        def groups() -> Iterator[list[FrameT]]:
            size = 1
            while group := list(islice(frames, size)):
                yield group
                size = every

        def scan(group: list[FrameT]) -> tuple[list[FrameT], _Look[FrameT]]:
            return group[:-1], self._scan(group[-1])

        def tasks() -> Iterator[Callable[[], _Look[FrameT]]]:
            before = None
            for between, after in _in_order((partial(scan, each) for each in groups()), threads):
                for frame in between:
                    yield partial(self._look_between, frame, before or after, after)
                yield partial(replace, after)
                before = after

        return _in_order(tasks(), threads if every > 1 else 1)

    def _scan(self, frame: FrameT) -> _Look[FrameT]:
        rgb = frame.rgb()
        found = self.detector(rgb)
        has_turned = False
        if self.upright and found:
            overlap = iou(found.xyxy, self.upright(rgb).xyxy)
            has_turned = bool((overlap.max(axis=1, initial=0) < _SAME_OBJECT).any())
        return _Look(frame, found, _thumbnail(rgb), has_turned)

    def _look_between(
        self, frame: FrameT, before: _Look[FrameT], after: _Look[FrameT]
    ) -> _Look[FrameT]:
        rgb = frame.rgb()
        thumbnail = _thumbnail(rgb)
        found = None
        if not (_is_cut(before.thumbnail, thumbnail) or _is_cut(thumbnail, after.thumbnail)):
            if self.upright is None:
                found = self._verify(rgb, frame.time, before, after)
            elif not (before.has_turned or after.has_turned):
                found = self.upright(rgb)
        return _Look(frame, self.detector(rgb) if found is None else found, thumbnail)

    def _verify(
        self, rgb: RGB, time: float, before: _Look[FrameT], after: _Look[FrameT]
    ) -> Detections | None:
        """The objects that both scans found, if they agree and all are still there."""
        overlap = iou(before.found.xyxy, after.found.xyxy)
        old, new = pair_up(np.where(overlap >= _SAME_OBJECT, -overlap, np.inf))
        if not len(old) == len(before.found) == len(after.found):
            return None
        if not len(old):
            return before.found
        share = (time - before.frame.time) / (after.frame.time - before.frame.time)
        expected = (1 - share) * before.found.xyxy[old] + share * after.found.xyxy[new]
        found = self.detector.verify(rgb, expected)
        sure = (found.confidence >= self.detector.threshold).all()
        return found[np.argsort(-found.confidence)] if sure else None


def _in_order(tasks: Iterable[Callable[[], ResultT]], threads: int) -> Iterator[ResultT]:
    """The tasks' results, from threads, taking only a few tasks ahead."""
    if threads == 1:
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[ResultT]] = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > threads:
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
