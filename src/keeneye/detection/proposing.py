"""Choosing where the scanner looks, and which of its guesses are worth a second look."""

import math
from collections import Counter

from keeneye.detection.geometry import COARSE_FROM
from keeneye.detection.model_file import ModelFile, Settings
from keeneye.detection.pyramid import Pyramid
from keeneye.detection.scanning import Proposal, logit_of, scan_coarse, scan_fine
from keeneye.detection.suppression import suppress

_FINE_HANDICAP = 0.3  # a logit: without hints, the shallow head raises more false alarms
_HINT_SIZE = 28
_LIKELY, _COMPANY = logit_of(0.4), 3
_COMPANY_BONUS = 0.5  # a logit: what such a row says for a box, fitted on held-out faces
_ROW = 4  # the height of a row of objects, in their sizes


def propose(model: ModelFile, pyramid: Pyramid, smallest: float, threads: int) -> list[Proposal]:
    """One proposal for each place that may hold an object of about this size or more."""
    settings = model.settings
    usual = logit_of(settings.proposal_threshold)
    weak = min(usual, logit_of(settings.company_threshold or settings.proposal_threshold))
    # Whoever asks for smaller objects than usual wants the whole picture searched closely.
    closely = smallest < settings.min_size * settings.squareness
    hinted = settings.hint_threshold is not None and not closely
    hint = logit_of(settings.hint_threshold or settings.proposal_threshold)
    guesses = scan_coarse(model, pyramid, min(weak, hint), threads)
    if smallest < COARSE_FROM:
        hints = [each for each in guesses if each.logit >= hint and each.size < _HINT_SIZE]
        lowest = usual if hinted else (weak if closely else usual) + _FINE_HANDICAP
        guesses += scan_fine(model, pyramid.levels[0], hints if hinted else None, lowest, threads)
    least_area = 0.36 * smallest * smallest
    guesses = [each for each in guesses if each.window[2] * each.window[3] >= least_area]
    guesses.sort(reverse=True)
    chosen = _distinct([each for each in guesses if each.logit >= usual], settings)
    if settings.company_threshold is None or not (rows := _crowded_rows(chosen)):
        return chosen
    least = 0 if closely else COARSE_FROM
    doubtful = [
        each
        for each in guesses
        if weak <= each.logit < usual and each.size >= least and _row_of(each) in rows
    ]
    if doubtful:
        chosen = _distinct(chosen + doubtful, settings)
    return [
        Proposal(each.logit + _COMPANY_BONUS, each.window) if _row_of(each) in rows else each
        for each in chosen
    ]


def _distinct(proposals: list[Proposal], settings: Settings) -> list[Proposal]:
    boxes, sure = [each.box for each in proposals], sum([each.logit > 0 for each in proposals])
    kept = suppress(boxes, settings.overlap + 0.1, settings.proposal_nesting, sure=sure)
    return [proposals[row] for row in kept]


def _crowded_rows(proposals: list[Proposal]) -> set[tuple[int, int]]:
    """Where several likely objects are: on one ground, those of a size stand level."""
    likely = [each for each in proposals if each.logit >= _LIKELY]
    if len(likely) < _COMPANY:
        return set()
    votes = Counter(
        _row_of(each, larger, lower)
        for each in likely
        for larger in (-0.5, 0.5)
        for lower in (-0.5, 0.5)
    )
    return {row for row, count in votes.items() if count >= _COMPANY}


def _row_of(proposal: Proposal, larger: float = 0, lower: float = 0) -> tuple[int, int]:
    """The octave of a proposal's size, and its place down the picture."""
    octave = math.floor(math.log2(proposal.size) + larger)
    return octave, math.floor(proposal.window[1] / (_ROW * 2**octave) + lower)
