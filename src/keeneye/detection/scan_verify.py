"""The main finder: a small network proposes boxes, and a larger one looks again at each."""

import math
import os
from copy import copy
from dataclasses import replace
from functools import partial
from operator import sub
from typing import Any

import numpy as np
from PIL import Image

from keeneye.detection import geometry
from keeneye.detection.boxes import Floats
from keeneye.detection.finder import Box, Candidate, Finder, Pixels, scaled
from keeneye.detection.geometry import ALIGNMENT, STEM
from keeneye.detection.model_file import ModelFile, Settings, Stage
from keeneye.detection.pyramid import Pyramid, Window, halve
from keeneye.detection.scanning import BAND, Proposal, in_threads, scan_coarse, scan_fine
from keeneye.detection.suppression import suppress

_FINE_HANDICAP = 0.3  # a logit: the shallow head raises more false alarms
_EAGERNESS = 0.7  # scales the scanner's threshold
_CROPS_AT_ONCE = 64
_MOVED, _PROMISING = 0.1, -1.0  # a share of the box's size; a logit of the verifier
_FINE_FROM = 8  # below this size the picture is enlarged first
_HINT_SIZE = 18


class ScanVerify(Finder):
    """Runs a model's scanner over a pyramid, then its verifier over the proposals."""

    settings: Settings

    def __init__(self, model: ModelFile, threads: int) -> None:
        self.model, self.name, self.threads = model, model.name, threads
        self.settings = settings = model.settings
        self._squareness = math.sqrt(min(settings.aspect, 1 / settings.aspect))
        self._lowest_logit = _logit(settings.proposal_threshold)

    @property
    def training(self) -> dict[str, Any]:
        return self.model.training

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path)

    def eager(self) -> "ScanVerify":
        model, threshold = copy(self.model), _EAGERNESS * self.settings.proposal_threshold
        model.settings = replace(self.settings, proposal_threshold=threshold, hint_threshold=None)
        return ScanVerify(model, self.threads)

    def reduction(self, min_size: float) -> int:
        return 1 << max(
            0, math.floor(math.log2(min_size * self._squareness / self.settings.coarse_from))
        )

    def find(self, rgb: Pixels, min_size: float) -> list[Candidate]:
        smallest = min_size * self._squareness
        if smallest < _FINE_FROM:
            return self._find_tiny(rgb, smallest)
        factor = 1
        while factor < self.reduction(min_size) and min(rgb.shape[:2]) >= 2 * ALIGNMENT:
            half = np.empty((rgb.shape[0] // 2, rgb.shape[1] // 2, 3), np.uint8)
            halve(self.model, rgb, half)
            rgb, factor = half, 2 * factor
        found = self._find(rgb, smallest / factor)
        return scaled(found, factor, factor)

    def verify(self, rgb: Pixels, xyxy: Floats) -> list[Candidate]:
        """One candidate for each given box, as if the scanner had only just proposed it."""
        proposals = [Proposal(self._lowest_logit, _window(box)) for box in xyxy.tolist()]
        return self._verify(Pyramid(self.model, rgb), proposals)

    def _find_tiny(self, rgb: Pixels, smallest: float) -> list[Candidate]:
        """Search at twice the size: a large picture strip by strip, and for small objects only."""
        height, width = rgb.shape[:2]
        margin = int(geometry.COARSE.largest)
        rows = max(8 * margin, 4 * BAND // width)
        found = [] if height <= rows else self._find(rgb, self.settings.coarse_from)
        for top in range(0, height, rows):
            start = max(0, top - margin)
            strip = Image.fromarray(rgb[start : top + rows + margin])
            strip = strip.resize((2 * width, 2 * strip.height), Image.Resampling.BICUBIC)
            for each in self._find(np.asarray(strip), 2 * smallest):
                each = each.moved(lambda x, y, start=start: (x / 2, y / 2 + start))
                _, middle, _, tall = _window(each.box)
                if height <= rows or (middle // rows == top // rows and tall <= margin):
                    found.append(each)
        return found

    def _find(self, rgb: Pixels, smallest: float) -> list[Candidate]:
        pyramid = Pyramid(self.model, rgb)
        proposals = [each for each in self._scan(pyramid, smallest) if each.size >= 0.6 * smallest]
        proposals.sort(reverse=True)
        kept = suppress([each.box for each in proposals], self.settings.overlap + 0.1)
        proposals = [proposals[row] for row in kept]
        found = self._verify(pyramid, proposals)
        # Promising boxes that moved far were seen off centre, so they are verified once more.
        rows = [row for row, each in enumerate(found) if _is_unsettled(each, proposals[row])]
        again = [Proposal(found[row].first_logit, _window(found[row].box)) for row in rows]
        for row, each in zip(rows, self._verify(pyramid, again), strict=True):
            logit = (each.second_logit + found[row].second_logit) / 2
            found[row] = each._replace(second_logit=logit, proposal=found[row].proposal)
        return found

    def _scan(self, pyramid: Pyramid, smallest: float) -> list[Proposal]:
        model, lowest, threshold = self.model, self._lowest_logit, self.settings.hint_threshold
        if smallest >= self.settings.coarse_from:
            return scan_coarse(model, pyramid, lowest, self.threads)
        # Whoever asks for smaller objects than usual wants the whole picture searched.
        if threshold is None or smallest < self.settings.min_size * self._squareness:
            coarse, hints = scan_coarse(model, pyramid, lowest, self.threads), None
        else:
            coarse = scan_coarse(model, pyramid, min(lowest, _logit(threshold)), self.threads)
            hints = [each for each in coarse if each.size < _HINT_SIZE]
            coarse = [each for each in coarse if each.logit >= lowest]
        fine = scan_fine(model, pyramid.levels[0], hints, lowest + _FINE_HANDICAP, self.threads)
        return coarse + fine

    def _verify(self, pyramid: Pyramid, proposals: list[Proposal]) -> list[Candidate]:
        starts = range(0, len(proposals), _CROPS_AT_ONCE)
        batches = [proposals[start : start + _CROPS_AT_ONCE] for start in starts]
        return in_threads(partial(self._verify_batch, pyramid), batches, self.threads)

    def _verify_batch(self, pyramid: Pyramid, proposals: list[Proposal]) -> list[Candidate]:
        settings = self.settings
        size, end = settings.crop_size, 5 + len(settings.class_names)
        crops = np.zeros((len(proposals), size, 3 * size), np.uint8)
        windows = [
            pyramid.crop((x, y, *geometry.window_sides(width, height, settings)), crops[row])
            for row, (_, (x, y, width, height)) in enumerate(proposals)
        ]
        outputs = self.model.run(Stage.VERIFY, crops.reshape(len(crops), size, -1, 3 * STEM))
        found = []
        for proposal, window, values in zip(proposals, windows, outputs.tolist(), strict=True):
            # The verifier measures in windows shrunk by the context: about the object's own size.
            x, y, across, down = window
            across, down = across / settings.context, down / settings.context
            logit, right, below, wider, higher = values[:5]
            middle, centre = x + right * across, y + below * down
            wide, high = math.exp(min(wider, 2)) * across / 2, math.exp(min(higher, 2)) * down / 2
            classes, offsets = values[5:end], zip(values[end::2], values[end + 1 :: 2], strict=True)
            best = max(classes)
            found.append(
                Candidate(
                    (middle - wide, centre - high, middle + wide, centre + high),
                    proposal.logit,
                    logit,
                    [(x + right * across, y + below * down) for right, below in offsets],
                    proposal.box,
                    classes.index(best),
                    1 / sum([math.exp(other - best) for other in classes]),
                )
            )
        return found


def _is_unsettled(found: Candidate, proposal: Proposal) -> bool:
    if found.second_logit <= _PROMISING:
        return False
    return max(map(abs, map(sub, found.box, proposal.box))) > _MOVED * proposal.size


def _window(box: Box) -> Window:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2, max(right - left, 1), max(bottom - top, 1)


def _logit(chance: float) -> float:
    return -math.log(1 / chance - 1)
