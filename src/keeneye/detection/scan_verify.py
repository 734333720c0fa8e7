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

from keeneye.detection.boxes import Floats
from keeneye.detection.finder import Box, Candidate, Finder, Pixels, Point
from keeneye.detection.geometry import COARSE, COARSE_FROM
from keeneye.detection.model_file import ModelFile, Settings
from keeneye.detection.proposing import propose
from keeneye.detection.pyramid import Glance, Pyramid, Window
from keeneye.detection.scanning import BAND, Proposal, in_threads, logit_of
from keeneye.detection.verifying import verify

_EAGERNESS = 0.6  # scales the scanner's thresholds
_CROPS_AT_ONCE = 64
_MOVED, _MOVED_AT_A_GLANCE = 0.1, 0.35  # shares of the box's size
_PROMISING, _CERTAIN = -2.0, 2.0  # logits of the verifier
_FINE_FROM = 8  # below this size the picture is enlarged first
_GLIMPSED = 7, 14  # the smallest object's size in a glance: just enough, and ample


class ScanVerify(Finder):
    """Runs a model's scanner over a pyramid, then its verifier over the proposals."""

    settings: Settings

    def __init__(self, model: ModelFile, threads: int) -> None:
        self.model, self.name, self.threads = model, model.name, threads
        self.settings = model.settings

    @property
    def training(self) -> dict[str, Any]:
        return self.model.training

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path)

    def eager(self) -> "ScanVerify":
        model, company = copy(self.model), self.settings.company_threshold
        model.settings = replace(
            self.settings,
            proposal_threshold=_EAGERNESS * self.settings.proposal_threshold,
            company_threshold=company and _EAGERNESS * company,
            hint_threshold=None,
            proposal_nesting=1.0,
            glance=None,
        )
        return ScanVerify(model, self.threads)

    def reduction(self, min_size: float) -> int:
        octaves = math.log2(min_size * self.settings.squareness / COARSE_FROM)
        return 1 << max(0, math.floor(octaves))

    def find(self, rgb: Pixels, min_size: float) -> list[Candidate]:
        smallest = min_size * self.settings.squareness
        if smallest < _FINE_FROM:
            return self._find_tiny(rgb, smallest)
        return self._find(rgb, smallest, self.reduction(min_size))

    def verify(self, rgb: Pixels, xyxy: Floats) -> list[Candidate]:
        """One candidate for each given box, as if the scanner had only just proposed it."""
        lowest = logit_of(self.settings.proposal_threshold)
        proposals = [Proposal(lowest, _window(box)) for box in xyxy.tolist()]
        return self._verify(Pyramid(self.model, rgb), proposals)

    def _find_tiny(self, rgb: Pixels, smallest: float) -> list[Candidate]:
        """Search at twice the size: a large picture strip by strip, and for small objects only."""
        height, width = rgb.shape[:2]
        margin = int(COARSE.largest)
        rows = max(8 * margin, 4 * BAND // width)
        found = [] if height <= rows else self._find(rgb, COARSE_FROM)
        for top in range(0, height, rows):
            start = max(0, top - margin)
            strip = Image.fromarray(rgb[start : top + rows + margin])
            strip = strip.resize((2 * width, 2 * strip.height), Image.Resampling.BICUBIC)
            for each in self._find(np.asarray(strip), 2 * smallest):
                each = each.moved(partial(_from_strip, start))
                _, middle, _, tall = _window(each.box)
                if height <= rows or (middle // rows == top // rows and tall <= margin):
                    found.append(each)
        return found

    def _find(self, rgb: Pixels, smallest: float, reduction: int = 1) -> list[Candidate]:
        if glance := self._glance(rgb, smallest):
            found = self._search(glance, smallest, _MOVED_AT_A_GLANCE)
            if any(each.second_logit > _CERTAIN for each in found) or not glance.is_grainy():
                return found
        return self._search(Pyramid(self.model, rgb, reduction), smallest, _MOVED)

    def _search(self, pyramid: Pyramid, smallest: float, far: float) -> list[Candidate]:
        proposals = propose(self.model, pyramid, smallest, self.threads)
        found = self._verify(pyramid, proposals)
        # Promising boxes that moved far were seen off centre, so they are verified once more.
        rows = [row for row, each in enumerate(found) if _is_unsettled(each, proposals[row], far)]
        if not rows:
            return found
        again = [Proposal(found[row].first_logit, _window(found[row].box)) for row in rows]
        for row, each in zip(rows, self._verify(pyramid, again), strict=True):
            found[row] = _blended(found[row], each)
        return found

    def _glance(self, rgb: Pixels, smallest: float) -> Glance | None:
        if self.settings.glance is None or smallest < COARSE_FROM:
            return None
        least, ample = _GLIMPSED
        stride = round(max(smallest / ample, math.sqrt(rgb.size / 3 / self.settings.glance)))
        fits = least * stride <= smallest and stride < min(rgb.shape[:2])
        return Glance(rgb, stride) if fits else None

    def _verify(self, pyramid: Pyramid, proposals: list[Proposal]) -> list[Candidate]:
        starts = range(0, len(proposals), _CROPS_AT_ONCE)
        batches = [proposals[start : start + _CROPS_AT_ONCE] for start in starts]
        return in_threads(partial(verify, self.model, pyramid), batches, self.threads)


def _from_strip(top: int, x: float, y: float) -> Point:
    return x / 2, y / 2 + top


def _is_unsettled(found: Candidate, proposal: Proposal, far: float) -> bool:
    if found.second_logit <= _PROMISING:
        return False
    return max(map(abs, map(sub, found.box, proposal.box))) > far * proposal.size


def _blended(first: Candidate, second: Candidate) -> Candidate:
    """What two looks of the verifier come to. The second was better centred."""
    left, top, right, bottom = (
        (early + 2 * late) / 3 for early, late in zip(first.box, second.box, strict=True)
    )
    logit = (first.second_logit + second.second_logit) / 2
    return second._replace(
        box=(left, top, right, bottom), second_logit=logit, proposal=first.proposal
    )


def _window(box: Box) -> Window:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2, max(right - left, 1), max(bottom - top, 1)
