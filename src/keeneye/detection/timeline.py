"""Where each track may be in every frame, including those in which it was not detected."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, areas
from keeneye.detection.detections import Detections
from keeneye.detection.tracking import centres, sizes

# Seconds for which a sure track goes on before it is first seen and after it is lost.
_REACH = 1.0
_SHORTEST_REACH = 0.1
_BORDER_FACTOR = 3  # Someone who comes in slowly is partly in view for long.
_SURE = 0.9
# Sightings that prove a track. A large object is easy to find, so it would be seen more often.
_PROOF_IF_TINY, _PROOF_IF_FRAME_FILLING = 3, 24
_VELOCITY_SECONDS = 0.3
_STEADYING_FRAMES = 5
_ROW = 6  # frame, confidence and box

Doubles = NDArray[np.float64]


class _Stretch(NamedTuple):
    first: int
    boxes: Floats
    """One for each frame from `first` on; NaN where the track is taken to be out of view."""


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

    def add(self, time: float, cut: bool, found: Detections) -> None:
        """Add the next frame. A box without a track id is a track of its own."""
        frame = len(self._times)
        self._times.append(time)
        if cut and frame:
            self._cuts.append(frame)
        scene = len(self._cuts) - 1
        ids = [-1] * len(found) if found.track_id is None else found.track_id.tolist()
        for track, confidence, box in zip(ids, found.confidence, found.xyxy, strict=True):
            # An edited file may also give two boxes of one frame the same id.
            if track < 0 or ids.count(track) > 1:
                track = self._untracked = self._untracked - 1
            self._tracks[scene, track].extend([frame, confidence, *box])

    def filled(self) -> Iterator[Floats]:
        """For each frame in turn, one box for every track that may be in view."""
        times = np.frombuffer(self._times)
        scenes = [*self._cuts, len(times)]
        waiting = []
        for (scene, _), values in self._tracks.items():
            rows = np.frombuffer(values, np.float32).reshape(-1, _ROW)
            waiting.append(self._fill(rows, times, range(scenes[scene], scenes[scene + 1])))
        waiting.sort(key=lambda stretch: -stretch.first)
        active: list[_Stretch] = []
        for frame in range(len(times)):
            while waiting and waiting[-1].first == frame:
                active.append(waiting.pop())
            active = [each for each in active if frame < each.first + len(each.boxes)]
            boxes = np.array([each.boxes[frame - each.first] for each in active], np.float32)
            yield boxes[np.isfinite(boxes)].reshape(-1, 4)

    def _fill(self, rows: Floats, times: Doubles, scene: range) -> _Stretch:
        frames, boxes = rows[:, 0].astype(int), _steadied(rows[:, 2:])
        seen = times[frames]
        # Carrying every doubtful box on for seconds would bury the picture under false alarms.
        trust = min(1, float(np.sort(rows[:, 1])[-3:].mean()) / _SURE) ** 4
        share = areas(boxes.clip(0, np.tile(self._limits, 2))).mean() / self._limits.prod()
        proof = len(frames) / np.interp(share, (0, 1), (_PROOF_IF_TINY, _PROOF_IF_FRAME_FILLING))
        usual = max(_SHORTEST_REACH, _REACH * trust * min(1, proof))
        at_border = ((boxes[:, :2] <= 0) | (boxes[:, 2:] >= self._limits)).any(axis=1)
        reach = usual * np.where(at_border & (proof >= 1), _BORDER_FACTOR, 1)
        earliest, latest = np.searchsorted(times, [seen[0] - reach[0], seen[-1] + reach[-1]])
        first = max(scene.start, min(earliest, frames[0] - 1))
        end = min(scene.stop, max(latest, frames[-1] + 1) + 1)
        filled = _interpolate(times[first:end], seen, boxes)

        # A half-hidden object gets a doubtful box that misses part of it.
        clear = rows[:, 1] >= rows[:, 1].max() / 2
        between = _interpolate(times[first:end], seen[clear], boxes[clear])
        brief = _gap_lengths(times[first:end], seen[clear]) <= usual
        filled[brief] = _enclosing(filled[brief], between[brief])

        # In a gap the object may have gone straight across, stood still or kept its speed.
        gaps = np.setdiff1d(np.arange(first, end), frames, assume_unique=True)
        following = np.searchsorted(frames, gaps)
        if trust < 1:
            lengths = _gap_lengths(times[gaps], seen)
            filled[gaps[np.isfinite(lengths) & (lengths > 5 * usual)] - first] = np.nan
        for nearest, direction in ((following - 1, 1), (following, -1)):
            exists = (nearest >= 0) & (nearest < len(frames))
            nearest, missing = nearest[exists], gaps[exists]
            elapsed = np.abs(times[missing] - seen[nearest])
            close = elapsed <= reach[nearest]
            nearest, places = nearest[close], missing[close] - first
            travel = _velocity(seen, boxes, nearest, direction) * elapsed[close, None].clip(
                0, usual
            )
            for guess in (boxes[nearest], boxes[nearest] + np.tile(travel, 2)):
                filled[places] = _enclosing(filled[places], guess)
        return _Stretch(first, filled)


def _gap_lengths(times: Doubles, seen: Doubles) -> Doubles:
    """For each time, the seconds between the sightings on either side; infinite outside them."""
    return np.diff(seen, prepend=-np.inf, append=np.inf)[np.searchsorted(seen, times)]


def _velocity(seen: Doubles, boxes: Floats, rows: NDArray[np.intp], direction: int) -> Doubles:
    """Pixels a second on reaching these sightings, forwards in time (1) or backwards (-1)."""
    earlier = _interpolate(seen[rows] - direction * _VELOCITY_SECONDS, seen, boxes)
    known = np.abs(seen[rows] - seen[0 if direction > 0 else -1]).clip(0.1, _VELOCITY_SECONDS)
    velocity: Doubles = (centres(boxes[rows]) - centres(earlier)) / known[:, None]
    return velocity


def _steadied(boxes: Floats) -> Floats:
    """Each box at the largest size of its neighbours: a half-hidden face gets too small a box."""
    sides = np.pad(boxes[:, 2:] - boxes[:, :2], ((_STEADYING_FRAMES,) * 2, (0, 0)))
    window = np.lib.stride_tricks.sliding_window_view(sides, 2 * _STEADYING_FRAMES + 1, axis=0)
    half = np.minimum(window.max(axis=2), 1.5 * sizes(boxes)[:, None]) / 2
    return np.hstack([centres(boxes) - half, centres(boxes) + half], dtype=np.float32)


def _interpolate(times: Doubles, seen: Doubles, boxes: Floats) -> Floats:
    return np.stack([np.interp(times, seen, edge) for edge in boxes.T], axis=1, dtype=np.float32)


def _enclosing(first: Floats, second: Floats) -> Floats:
    return np.hstack([np.fmin(first, second)[:, :2], np.fmax(first, second)[:, 2:]])
