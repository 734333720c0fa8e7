"""The main finder: a small network proposes boxes, and a larger one looks again at each."""

import math
import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from keeneye.detection import geometry
from keeneye.detection.boxes import Floats, centres_and_sides, corners, sizes
from keeneye.detection.finder import Candidates, Finder, Pixels
from keeneye.detection.geometry import ALIGNMENT, CELL, MAP_STEPS, MAP_ZERO, STEM
from keeneye.detection.model_file import ModelFile, Settings, Stage
from keeneye.detection.pyramid import Pyramid, halve
from keeneye.detection.suppression import suppress

T = TypeVar("T")

_BAND = 1 << 20  # pixels scanned in one call, which bounds the networks' memory
_MARGINS = {Stage.FINE: 32, Stage.COARSE: 80}  # how far each head sees beyond a cell
_FINE_HANDICAP = 5  # in steps of the score: the shallow head raises more false alarms
_EAGERNESS = 0.7  # scales the scanner's threshold
_CROPS_AT_ONCE = 64
_MOVED, _PROMISING = 0.1, -1.0  # a share of the box's size; a logit of the verifier
_COARSE_FROM = 2 * geometry.COARSE.smallest  # large enough to find in the halved picture
_FINE_FROM = 8  # below this size the picture is enlarged first


class ScanVerify(Finder):
    """Runs a model's scanner over a pyramid, then its verifier over the proposals."""

    settings: Settings

    def __init__(self, model: ModelFile, threads: int) -> None:
        self.model, self.name, self.threads = model, model.name, threads
        self.settings = settings = model.settings
        self._squareness = math.sqrt(min(settings.aspect, 1 / settings.aspect))
        self._lowest_logit = -math.log(1 / settings.proposal_threshold - 1)
        self._lowest_byte = round(self._lowest_logit / float(MAP_STEPS[0])) + MAP_ZERO

    @property
    def training(self) -> dict[str, Any]:
        return self.model.training

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path)

    def eager(self) -> "ScanVerify":
        model, threshold = copy(self.model), _EAGERNESS * self.settings.proposal_threshold
        model.settings = replace(self.settings, proposal_threshold=threshold)
        return ScanVerify(model, self.threads)

    def reduction(self, min_size: float) -> int:
        return 1 << max(0, math.floor(math.log2(min_size * self._squareness / _COARSE_FROM)))

    def find(self, rgb: Pixels, min_size: float) -> Candidates:
        smallest = min_size * self._squareness
        if smallest < _FINE_FROM:
            return self._find_tiny(rgb, smallest)
        factor = 1
        while factor < self.reduction(min_size) and min(rgb.shape[:2]) >= 2 * ALIGNMENT:
            half = np.empty((rgb.shape[0] // 2, rgb.shape[1] // 2, 3), np.uint8)
            halve(self.model, rgb, half)
            rgb, factor = half, 2 * factor
        found = self._find(rgb, smallest / factor)
        return found if factor == 1 else found.moved((factor, factor))

    def verify(self, rgb: Pixels, xyxy: Floats) -> Candidates:
        """One candidate for each given box, as if the scanner had only just proposed it."""
        centres, sides = centres_and_sides(xyxy)
        barely = np.full(len(xyxy), self._lowest_logit, np.float32)
        return self._verify(Pyramid(self.model, rgb), centres, np.maximum(sides, 1), barely)

    def _find_tiny(self, rgb: Pixels, smallest: float) -> Candidates:
        """Search at twice the size: a large picture strip by strip, and for small objects only."""
        height, width = rgb.shape[:2]
        margin = int(geometry.COARSE.largest)
        rows = max(8 * margin, 4 * _BAND // width)
        parts = [] if height <= rows else [self._find(rgb, _COARSE_FROM)]
        for top in range(0, height, rows):
            start = max(0, top - margin)
            strip = Image.fromarray(rgb[start : top + rows + margin])
            strip = strip.resize((2 * width, 2 * strip.height), Image.Resampling.BICUBIC)
            found = self._find(np.asarray(strip), 2 * smallest).moved((0.5, 0.5), (0, start))
            if height > rows:
                centres, sides = centres_and_sides(found.xyxy)
                own = (centres[:, 1] // rows == top // rows) & (sides[:, 1] <= margin)
                found = found.rows(own)
            parts.append(found)
        return Candidates.join(parts)

    def _find(self, rgb: Pixels, smallest: float) -> Candidates:
        pyramid = Pyramid(self.model, rgb)
        cells = self._scan(pyramid, fine=smallest < _COARSE_FROM)
        cells = cells[sizes(cells[:, 3:]) >= 0.6 * smallest]
        boxes = corners(cells[:, 1:3], cells[:, 3:])
        cells = cells[suppress(boxes, cells[:, 0], self.settings.overlap + 0.1)]
        found = self._verify(pyramid, cells[:, 1:3], cells[:, 3:], cells[:, 0])
        self._look_again(pyramid, found, sizes(cells[:, 3:]))
        return found

    def _look_again(self, pyramid: Pyramid, found: Candidates, size: Floats) -> None:
        """Verify once more the promising boxes that moved far: they were seen off centre."""
        moved = np.abs(found.xyxy - found.proposals).max(axis=1) > _MOVED * size
        rows = (moved & (found.logits[:, 1] > _PROMISING)).nonzero()[0]
        if len(rows):
            again = self._verify(
                pyramid, *centres_and_sides(found.xyxy[rows]), found.logits[rows, 0]
            )
            again.logits[:, 1] = (again.logits[:, 1] + found.logits[rows, 1]) / 2
            for first, second in zip(found[1:], again[1:], strict=True):
                np.asarray(first)[rows] = second

    def _scan(self, pyramid: Pyramid, fine: bool) -> Floats:
        """Logit, centre, width and height for each cell that outscores its neighbours."""
        # The coarse map lies above the fine one, each within a border of lowest scores.
        split = len(pyramid.packed) // CELL + 1
        stride = max(pyramid.packed.shape[1], pyramid.full.shape[1]) // CELL + 2
        maps = np.zeros((split + fine * len(pyramid.full) // CELL + 2, stride, 5), np.uint8)
        self._map(Stage.COARSE, pyramid.packed, maps[1:, 1:])
        if fine:
            self._map(Stage.FINE, pyramid.full, maps[split + 1 :, 1:])
        scores = maps[..., 0].flatten()
        wanted = scores >= self._lowest_byte
        wanted[split * stride :] = scores[split * stride :] >= self._lowest_byte + _FINE_HANDICAP
        likely = wanted.nonzero()[0]
        around = np.array([-stride - 1, -stride, 1 - stride, -1, 1, stride - 1, stride, stride + 1])
        peaks = likely[scores[likely] >= scores[around[:, None] + likely].max(axis=0)]
        cells: Floats = (maps.reshape(-1, 5)[peaks] - np.float32(MAP_ZERO)) * MAP_STEPS
        row, column = np.divmod(peaks, stride)
        count = row.searchsorted(split)
        row[count:] -= split
        centres, sides = cells[:, 1:3], cells[:, 3:]
        centres[:] = (centres + np.array([column, row]).T - 0.5) * CELL
        np.exp(sides, out=sides)
        sides[count:] *= geometry.FINE.typical
        centres[:count], sides[:count] = pyramid.unpack(
            centres[:count], sides[:count] * geometry.COARSE.typical
        )
        return cells

    def _map(self, stage: Stage, canvas: Pixels, out: Pixels) -> None:
        """Run one head over a canvas, band by band, into the top left of `out`."""
        height, width = canvas.shape[:2]
        if not canvas.size:
            return
        margin = _MARGINS[stage]
        rows = max(8 * margin, _BAND // width // ALIGNMENT * ALIGNMENT)

        def scan_band(top: int) -> None:
            start, count = max(0, top - margin), min(rows, height - top) // CELL
            band = canvas[start : top + rows + margin]
            cells = self.model.run(stage, band.reshape(1, len(band), -1, 3 * STEM))
            cells = cells.reshape(-1, width // CELL, 5)[(top - start) // CELL :]
            out[top // CELL :][:count, : width // CELL] = cells[:count]

        self._each(scan_band, range(0, height, rows))

    def _verify(
        self, pyramid: Pyramid, centres: Floats, sides: Floats, scanner_logits: Floats
    ) -> Candidates:
        settings = self.settings
        size, classes = settings.crop_size, len(settings.class_names)
        points = len(settings.landmark_names)
        windows = geometry.window_sides(sides, settings)
        values = np.empty((len(centres), 5 + classes + 2 * points), np.float32)

        def verify_batch(start: int) -> None:
            rows = slice(start, start + _CROPS_AT_ONCE)
            crops = pyramid.crops(centres[rows], windows[rows], size)
            values[rows] = self.model.run(
                Stage.VERIFY, crops.reshape(len(crops), size, -1, 3 * STEM)
            )

        self._each(verify_batch, range(0, len(centres), _CROPS_AT_ONCE))
        # The verifier measures in windows shrunk by the context: about the object's own size.
        unit = windows / settings.context
        class_logits = values[:, 5 : 5 + classes]
        offsets = values[:, 5 + classes :].reshape(len(values), points, 2)
        return Candidates(
            proposals=corners(centres, sides),
            xyxy=corners(
                centres + values[:, 1:3] * unit, np.exp(np.minimum(values[:, 3:5], 2)) * unit
            ),
            logits=np.array([scanner_logits, values[:, 0]]).T,
            class_id=class_logits.argmax(axis=1),
            class_chance=1 / np.exp(class_logits - class_logits.max(axis=1)[:, None]).sum(axis=1),
            landmarks=centres[:, None] + offsets * unit[:, None],
        )

    def _each(self, work: Callable[[T], None], parts: Sequence[T]) -> None:
        if self.threads == 1 or len(parts) < 2:
            for part in parts:
                work(part)
            return
        from concurrent.futures import ThreadPoolExecutor  # not needed for a small picture

        # The threads end with the call, so a fork never inherits a pool without its workers.
        with ThreadPoolExecutor(min(self.threads, len(parts))) as pool:
            list(pool.map(work, parts))
