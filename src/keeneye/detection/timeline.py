"""Where each track may be in every frame, including those in which it was not detected."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats
from keeneye.detection.tracking import centres, sizes

# Seconds for which a track goes on before it is first seen and after it is lost.
_REACH = 1.0
_REACH_IF_SEEN_ONCE = 0.5
_REACH_AT_BORDER = 3.0  # Someone who comes in slowly is partly in view for long.
_VELOCITY_SECONDS = 0.3
_STEADYING_FRAMES = 5

Doubles = NDArray[np.float64]


class _Stretch(NamedTuple):
    first: int
    boxes: Floats


class Timeline:
    """Collects the boxes of consecutive frames, at a few dozen bytes each, then fills the gaps."""

    def __init__(self, width: int, height: int) -> None:
        self._limits = np.array([width, height])
        self._times = array("d")
        self._cuts = [0]
        self._tracks: dict[tuple[int, int], array[float]] = defaultdict(lambda: array("f"))
        self._untracked = 0

    def __len__(self) -> int:
        """The number of tracks."""
        return len(self._tracks)

    def add(
        self, time: float, cut: bool, boxes: Floats, track_ids: NDArray[np.int64] | None
    ) -> None:
        """Add the next frame. A box without an id, or with -1, is a track of its own."""
        frame = len(self._times)
        self._times.append(time)
        if cut and frame:
            self._cuts.append(frame)
        ids = [-1] * len(boxes) if track_ids is None else track_ids.tolist()
        for box, track in zip(boxes.tolist(), ids, strict=True):
            if track < 0:
                track = self._untracked = self._untracked - 1
            rows = self._tracks[len(self._cuts) - 1, track]
            if rows and rows[-5] == frame:  # Someone gave two boxes of a frame one id.
                self._untracked -= 1
                rows = self._tracks[len(self._cuts) - 1, self._untracked]
            rows.extend([frame, *box])

    def filled(self) -> Iterator[Floats]:
        """For each frame in turn, one box for every track that may be in view."""
        times = np.frombuffer(self._times)
        scenes = [*self._cuts, len(times)]
        waiting = [
            self._fill(
                np.frombuffer(rows, np.float32).reshape(-1, 5), times, *scenes[scene : scene + 2]
            )
            for (scene, _), rows in self._tracks.items()
        ]
        waiting.sort(key=lambda stretch: -stretch.first)
        active: list[_Stretch] = []
        for frame in range(len(times)):
            while waiting and waiting[-1].first == frame:
                active.append(waiting.pop())
            active = [each for each in active if frame < each.first + len(each.boxes)]
            boxes = [each.boxes[frame - each.first] for each in active]
            yield np.array(boxes, np.float32).reshape(-1, 4)

    def _fill(self, rows: Floats, times: Doubles, scene_start: int, scene_end: int) -> _Stretch:
        frames, boxes = rows[:, 0].astype(int), _steadied(rows[:, 1:])
        seen = times[frames]
        reach = np.full(len(frames), _REACH if len(frames) > 1 else _REACH_IF_SEEN_ONCE)
        if len(frames) > 1:
            reach[((boxes[:, :2] <= 0) | (boxes[:, 2:] >= self._limits)).any(axis=1)] = (
                _REACH_AT_BORDER
            )
        first = max(
            scene_start, min(frames[0] - 1, int(np.searchsorted(times, seen[0] - reach[0])))
        )
        end = min(
            scene_end,
            max(frames[-1] + 2, int(np.searchsorted(times, seen[-1] + reach[-1], "right"))),
        )
        now = times[first:end]
        filled = _interpolate(now, seen, boxes)

        # In a gap the object may have gone straight across, stood still or kept its speed.
        gaps = np.setdiff1d(np.arange(first, end), frames, assume_unique=True)
        following = np.searchsorted(frames, gaps)
        for nearest, direction in ((following - 1, 1), (following, -1)):
            exists = (nearest >= 0) & (nearest < len(frames))
            nearest, missing = nearest[exists], gaps[exists]
            elapsed = np.abs(times[missing] - seen[nearest])
            close = elapsed <= reach[nearest]
            nearest, missing, elapsed = nearest[close], missing[close], elapsed[close]
            earlier = _interpolate(seen[nearest] - direction * _VELOCITY_SECONDS, seen, boxes)
            known = np.clip(
                np.abs(seen[nearest] - seen[0 if direction > 0 else -1]), 0.1, _VELOCITY_SECONDS
            )
            velocity = (centres(boxes[nearest]) - centres(earlier)) / known[:, None]
            travel = np.tile(velocity * np.minimum(elapsed, _REACH)[:, None], 2)
            for guess in (boxes[nearest], boxes[nearest] + travel):
                filled[missing - first] = _enclosing(filled[missing - first], guess)
        return _Stretch(first, filled)


def _steadied(boxes: Floats) -> Floats:
    """Each box at the largest size of its neighbours: a half-hidden face gets too small a box."""
    sides = np.pad(boxes[:, 2:] - boxes[:, :2], ((_STEADYING_FRAMES,) * 2, (0, 0)))
    window = np.lib.stride_tricks.sliding_window_view(sides, 2 * _STEADYING_FRAMES + 1, axis=0)
    half = np.minimum(window.max(axis=2), 1.5 * sizes(boxes)[:, None]) / 2
    return np.hstack([centres(boxes) - half, centres(boxes) + half], dtype=np.float32)


def _interpolate(times: Doubles, seen: Doubles, boxes: Floats) -> Floats:
    return np.stack([np.interp(times, seen, edge) for edge in boxes.T], axis=1, dtype=np.float32)


def _enclosing(first: Floats, second: Floats) -> Floats:
    return np.hstack([np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]])
