from dataclasses import replace
from types import SimpleNamespace

import pytest

from keeneye.detection import proposing
from keeneye.detection.model_file import ModelFile
from keeneye.detection.scanning import Proposal, logit_of

SETTINGS = replace(
    ModelFile.open("face").settings,
    proposal_threshold=0.3,
    company_threshold=0.15,
    hint_threshold=0.2,
    proposal_nesting=0.6,
)
ROW = [Proposal(logit, (100 * logit, 200 + logit, 38, 38)) for logit in (3, 2, 1)]


def guess(chance, y, size):
    return Proposal(logit_of(chance), (600, y, size, size))


@pytest.fixture
def propose(monkeypatch):
    """Gives the proposals made of these coarse guesses, and the hints that the fine scan got."""

    def run(guesses, smallest=SETTINGS.min_size):
        given = []
        monkeypatch.setattr(proposing, "scan_coarse", lambda *_: list(guesses))
        monkeypatch.setattr(proposing, "scan_fine", lambda _, __, h, *___: given.append(h) or [])
        model, pyramid = SimpleNamespace(settings=SETTINGS), SimpleNamespace(levels=[None])
        return proposing.propose(model, pyramid, smallest, 1), given

    return run


@pytest.mark.parametrize(
    ("likely", "doubtful", "taken"),
    [
        (ROW, guess(0.2, 220, 44), True),
        (ROW[:2], guess(0.2, 220, 44), False),
        (ROW, guess(0.2, 700, 44), False),
        (ROW, guess(0.2, 220, 150), False),
        (ROW, guess(0.1, 220, 44), False),
        ([], guess(0.35, 700, 150), True),
    ],
)
def test_a_doubtful_guess_needs_company_of_its_size_and_level(propose, likely, doubtful, taken):
    windows = [each.window for each in propose([*likely, doubtful])[0]]
    assert windows == [each.window for each in likely + [doubtful] * taken]


@pytest.mark.parametrize(("chance", "kept"), [(0.9, 1), (0.45, 2)])
@pytest.mark.parametrize("size", [30, 200])
def test_only_a_sure_guess_ousts_those_in_and_around_it(propose, chance, kept, size):
    guesses = [guess(chance, 300, 80), guess(0.4, 310, size)]
    assert propose(guesses)[0] == guesses[:kept]


def test_company_raises_the_score(propose):
    found, _ = propose([*ROW, guess(0.5, 700, 44)])
    assert [each.logit for each in found] == [3.5, 2.5, 1.5, 0]


def test_the_fine_scan_is_led_by_hints_unless_smaller_objects_are_asked_for(propose):
    guesses = [guess(0.22, 50, 14), guess(0.16, 150, 14), *ROW]
    assert propose(guesses)[1] == [guesses[:1]]
    assert propose(guesses, smallest=9)[1] == [None]
    assert propose(guesses, smallest=24)[1] == []
