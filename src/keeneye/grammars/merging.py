"""Evidence-driven state merging in the red-blue frame, with a search over its first decisions.

A prefix tree is a table with a row for each state: its child by each symbol, and last its label.
Red states are settled; blue ones are their other children, each still the root of a tree.
"""

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import check_allowance, expect, tiered

Table = NDArray[np.int32]
NONE = -1
_SURPRISE = 0.15  # counts against overlap, for each example expected on a move that none takes
_SECONDS_A_CELL = 2e-6  # about what an easy try takes when interpreted
_WINDOW = 48  # only so many blue states compete at a time: those that most words pass through


def merge_states(tree: Table, weights: Table, tries: int, overlap: bool) -> tuple[Table, Table]:
    """The merged table and its red states, from the try that left the fewest.

    Each further try repeats the best one so far up to some merge, and vetoes that merge.
    `weights` has a row for each state: how many words, and how many examples, pass through it.
    The evidence is the labels that agree or, with `overlap`, the moves that examples share.
    """

    def attempt(vetoes: Table) -> tuple[Table, Table, int]:
        table = tree.copy()
        reds = np.zeros(len(tree), np.int32)
        count, decisions = _merge_greedily(
            table.ravel(),
            tree.shape[1],
            weights.copy(),
            overlap,
            vetoes,
            reds,
            np.zeros((_WINDOW, len(tree)), np.bool_),
            np.full(_WINDOW, NONE, np.int32),
            np.zeros(len(tree), np.bool_),
            np.empty((3, 2 * len(tree) + 2), np.int32),
        )
        return table, reds[:count], decisions

    expect(_SECONDS_A_CELL * tree.size * tries)
    vetoes = np.zeros(len(tree), np.int32)
    table, reds, decisions = attempt(vetoes)
    tried = np.zeros_like(vetoes)
    for _ in range(tries - 1):
        if not decisions:
            break
        # An early mistake spoils all that follows, so early merges are doubted first and most.
        decision = np.argmin(np.arange(2, decisions + 2) * (tried[:decisions] + 1))
        tried[decision] += 1
        others = np.where(np.arange(len(tree)) <= decision, vetoes, 0)
        others[decision] += tried[decision]
        found = attempt(others)
        if len(found[1]) < len(reds):
            (table, reds, decisions), vetoes = found, others
            tried[decision:] = 0
    return table, reds


@tiered
def _fold(
    cells: Table,
    width: int,
    weights: Table,
    overlap: bool,
    slot: int,
    red: int,
    keep: bool,
    work: Table,
) -> int:
    """Merges the blue state in `cells[slot]` into `red`: the evidence, or -1 if it may not."""
    check_allowance()
    blue = cells[slot]
    cells[slot] = red
    work[0, 0], work[1, 0] = red, blue
    score, shared, head, tail, changes = 0, 0.0, 0, 1, 0
    while head < tail:
        kept, folded = work[0, head] * width, work[1, head] * width
        here, there = weights[work[0, head], 1], weights[work[1, head], 1]
        if keep:
            weights[work[0, head], 0] += weights[work[1, head], 0]
            weights[work[0, head], 1] += there
        head += 1
        for column in range(width):
            mine, theirs = cells[kept + column], cells[folded + column]
            if overlap and here and there:
                one, two = max(mine, 0), max(theirs, 0)  # an example ends here, if the label is 1
                if column < width - 1:
                    one, two = weights[one, 1] * (mine != NONE), weights[two, 1] * (theirs != NONE)
                expected = one * there / here + two * here / there
                shared += 1 if one and two else -_SURPRISE * expected
            if theirs == NONE:
                continue
            if mine == NONE:
                cells[kept + column] = theirs
                work[2, changes] = kept + column
                changes += 1
            elif column < width - 1:
                work[0, tail], work[1, tail] = mine, theirs
                tail += 1
            elif mine == theirs:
                score += 1
            else:
                score, tail = -1, 0
    if not keep:
        cells[slot] = blue
        for change in range(changes):
            cells[work[2, change]] = NONE
    if overlap and score >= 0:
        return int(4 * shared) if shared >= 0 else -1
    return score


@tiered
def _merge_greedily(
    cells: Table,
    width: int,
    weights: Table,
    overlap: bool,
    vetoes: Table,
    reds: Table,
    barred: NDArray[np.bool_],
    window: Table,
    taken: NDArray[np.bool_],
    work: Table,
) -> tuple[int, int]:
    """Fills `reds`, and gives their number and that of the merges made.

    `window` holds the cells that point to the competing blue states, and `barred` the red
    states that each can never join. `taken` marks the states that are red or compete.
    """
    count, decisions, vetoed = 1, 0, 0
    taken[0] = True
    while True:
        for seat in range(len(window)):
            if window[seat] != NONE:
                continue
            heaviest = 0
            for index in range(count):
                for slot in range(reds[index] * width, (reds[index] + 1) * width - 1):
                    blue = cells[slot]
                    if blue != NONE and not taken[blue] and weights[blue, 0] > heaviest:
                        heaviest, window[seat] = weights[blue, 0], slot
            if not heaviest:
                break
            taken[cells[window[seat]]] = True
            for index in range(count):
                barred[seat, index] = False
        best, best_seat, best_index, best_weight = -1, NONE, 0, 0
        for seat in range(len(window)):
            slot, joinable = window[seat], False
            if slot == NONE:
                continue
            for index in range(count):
                if not barred[seat, index]:
                    score = _fold(
                        cells, width, weights, overlap, slot, reds[index], best < -1, work
                    )
                    barred[seat, index] = score < 0
                    joinable |= score >= 0
                    weight = weights[cells[slot], 0]
                    if score > best or (score == best >= 0 and weight > best_weight):
                        best, best_seat, best_index, best_weight = score, seat, index, weight
            if not joinable:
                best, best_seat = -1, seat
                break
        if best_seat == NONE:
            return count, decisions
        if best < 0:
            reds[count] = cells[window[best_seat]]
            count += 1
        elif vetoed < vetoes[decisions]:
            barred[best_seat, best_index] = True
            vetoed += 1
            continue
        else:
            _fold(
                cells, width, weights, overlap, window[best_seat], reds[best_index], best >= 0, work
            )
            decisions, vetoed = decisions + 1, 0
        window[best_seat] = NONE
