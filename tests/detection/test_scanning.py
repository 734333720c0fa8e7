import numpy as np
import pytest

from keeneye.detection import scanning
from keeneye.detection.scanning import Proposal


def peaks(*cells):
    """Of a map of 3x3 cells, each given by row, column, logit and its box's offset in cells."""
    codes = np.zeros((3, 3, 5), np.uint8)
    for row, column, logit, x, y in cells:
        codes[row, column] = 128 + np.array([16 * logit, 64 * x, 64 * y, 0, 0])
    return [divmod(index, 3) for index in scanning._peaks(codes.tobytes(), 3, lowest=-1)]


def test_cells_that_point_at_a_likelier_one_give_way():
    assert peaks((1, 1, 2, 0, 0), (1, 0, 1, 0.9, 0), (2, 2, 0, -0.7, -0.8)) == [(1, 1)]


def test_neighbours_with_boxes_of_their_own_both_stay():
    assert peaks((1, 1, 2, 0, 0), (1, 2, -1, 0.2, 0), (0, 0, -1.5, 0, 0)) == [(1, 1), (1, 2)]


def test_a_box_beyond_the_edge_does_not_wrap_round():
    cells = (0, 2, 0, 1, 0), (1, 0, 2, 0, 0), (0, 1, 0, 0, -1), (2, 1, 2, 0, 1)
    assert len(peaks(*cells)) == 4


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
