import numpy as np
import pytest
from scipy import ndimage

from keeneye.detection import scanning
from keeneye.detection.scanning import Proposal


@pytest.mark.parametrize("seed", range(12))
def test_peaks_agree_with_a_maximum_filter(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(100, 140, rng.choice([1, 2, 9, 20], 2), np.uint8)
    wanted = (scores == ndimage.maximum_filter(scores, 3, mode="constant")) & (scores >= 112)
    peaks = scanning._peaks(scores.ravel(), scores.shape[1], lowest=-1)
    assert [[row, column] for row, column, _ in peaks] == np.argwhere(wanted).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_each_hint_lies_well_inside_exactly_one_area(seed):
    rng = np.random.default_rng(seed)
    spots = rng.integers(0, (1500, 900), (rng.integers(1, 25), 2))
    hints = [Proposal(0, (x, y, 12, 12)) for x, y in spots.tolist()]
    covered = np.zeros((900, 1500), int)
    for left, top, right, bottom in scanning._around(hints, 1500, 900):
        covered[top:bottom, left:right] += 1
    assert covered.max() == 1
    assert covered.mean() < 0.5
    for x, y in spots:
        assert covered[max(y - 24, 0) : y + 24, max(x - 24, 0) : x + 24].all()
