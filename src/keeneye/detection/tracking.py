"""Giving the same id to the same object from frame to frame."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats
from keeneye.detection.detections import Detections

PATIENCE = 3.0
"""Seconds for which a track that is out of sight can be taken up again."""

# How far from where it is expected an object may turn up, in its own sizes.
_NEAR, _FURTHER_A_SECOND, _FURTHEST = 0.8, 2.0, 2.0
_SIZE_RATIO = 2.0
_VELOCITY_SECONDS = 0.2

_TRACK = np.dtype(
    [
        ("id", "i8"),
        ("class_id", "i8"),
        ("time", "f8"),
        ("size", "f4"),
        ("centre", "2f4"),
        ("velocity", "2f4"),
    ]
)


class Tracker:
    """Feed it each frame's detections in order. Ids start at 1 and are never used again."""

    def __init__(self) -> None:
        self._tracks = np.zeros(0, _TRACK)
        self._next_id = 1

    def update(self, found: Detections, time: float, cut: bool = False) -> Detections:
        """`found` with track ids. `time` is in seconds; a scene `cut` ends all tracks."""
        tracks = self._tracks[(time - self._tracks["time"] <= PATIENCE) & (not cut)]
        seen = np.zeros(len(found), _TRACK)
        seen["class_id"], seen["time"] = found.class_id, time
        seen["centre"], seen["size"] = centres(found.xyxy), sizes(found.xyxy)

        old, new = pair_up(_costs(tracks, seen, time))
        elapsed = np.maximum(time - tracks["time"][old], 1e-3)[:, None]
        velocity = (seen["centre"][new] - tracks["centre"][old]) / elapsed
        trust = np.minimum(elapsed / _VELOCITY_SECONDS, 1)
        seen["velocity"][new] = trust * velocity + (1 - trust) * tracks["velocity"][old]
        seen["id"][new] = tracks["id"][old]

        fresh = np.flatnonzero(seen["id"] == 0)
        seen["id"][fresh] = self._next_id + np.arange(len(fresh))
        self._next_id += len(fresh)
        self._tracks = np.concatenate([seen, np.delete(tracks, old)])
        return replace(found, track_id=seen["id"].copy())


def centres(boxes: Floats) -> Floats:
    middle: Floats = (boxes[..., :2] + boxes[..., 2:]) / 2
    return middle


def sizes(boxes: Floats) -> Floats:
    """The longer side of each box, which a picture's border or a post changes least."""
    longer: Floats = np.maximum((boxes[..., 2:] - boxes[..., :2]).max(axis=-1), 1)
    return longer


def pair_up(costs: NDArray[np.floating]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns paired one to one, cheapest first; an infinite cost forbids a pair."""
    rows, columns = np.nonzero(np.isfinite(costs))
    order = np.argsort(costs[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return np.array(list(pairs), np.intp), np.array(list(pairs.values()), np.intp)


def _costs(tracks: NDArray[np.void], seen: NDArray[np.void], time: float) -> NDArray[np.floating]:
    unseen = (time - tracks["time"])[:, None]
    larger = np.maximum(tracks["size"][:, None], seen["size"])
    ratio = larger / np.minimum(tracks["size"][:, None], seen["size"])
    moved_on, stayed = (
        np.linalg.norm(place[:, None] - seen["centre"], axis=2) / larger
        for place in (tracks["centre"] + tracks["velocity"] * unseen, tracks["centre"])
    )
    allowed = (
        (np.minimum(moved_on, stayed) < np.minimum(_NEAR + _FURTHER_A_SECOND * unseen, _FURTHEST))
        & (ratio < _SIZE_RATIO)
        & (tracks["class_id"][:, None] == seen["class_id"])
    )
    # When two people cross, each is where the other was: going on as before is likelier.
    distance = np.minimum(moved_on, stayed + 0.5)
    return np.where(allowed, distance + np.log(ratio) + 0.2 * unseen, np.inf)
