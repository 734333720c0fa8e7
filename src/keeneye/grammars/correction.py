"""Error-correcting distance: the cheapest edits that make an automaton accept a word.

Many words, or many rotations of one, go through the automaton side by side in *lanes*, so that the
innermost loop is a vector operation.
"""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import compiled
from keeneye.errors import SettingError
from keeneye.grammars.automaton import Automaton
from keeneye.grammars.productions import GrammarError, Symbols

MAX_CELLS = 1 << 28
MAX_CYCLIC_SYMBOLS = 5000
_LANES = 64
_ROUNDING = 2e-6  # of float32 sums of the same costs in another order

Substitution = Mapping[str, Mapping[str, float]]
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


class Edit(NamedTuple):
    """At `index` of the given word, `seen` became `meant`. Either is "" for a gap."""

    index: int  # type: ignore[assignment]
    seen: str
    meant: str


class Batch:
    """Words, coded once with their costs for any automaton over `alphabet`."""

    def __init__(
        self,
        words: Sequence[Symbols],
        alphabet: Sequence[str],
        substitution: Substitution | None,
        gap: float,
        cyclic: bool,
    ) -> None:
        _check_costs(substitution or {}, gap)
        self.words, self.gap = words, np.float32(gap)
        self.meant = {symbol: code for code, symbol in enumerate(alphabet)}
        self.seen = {symbol: code for code, symbol in enumerate(set().union(*words))}
        self.costs = np.ones((len(self.seen) + 1, len(self.meant)), np.float32)
        for symbol, code in self.seen.items():
            for other, cost in {symbol: 0, **(substitution or {}).get(symbol, {})}.items():
                if other in self.meant:
                    self.costs[code, self.meant[other]] = cost
        self.codes = np.array([self.seen[s] for word in words for s in word] + [0], np.intp)
        self.lengths = np.array([len(word) for word in words], np.intp)
        self.offsets = np.cumsum(self.lengths) - self.lengths
        self.turns = np.maximum(self.lengths * bool(cyclic), 1)
        self.firsts = np.cumsum(self.turns) - self.turns
        self.owners = np.repeat(np.arange(len(words)), self.turns)
        if self.turns.max(initial=0) > MAX_CYCLIC_SYMBOLS:
            raise SettingError(f"a cyclic word may have up to {MAX_CYCLIC_SYMBOLS:,} symbols")


def _check_costs(substitution: Substitution, gap: float) -> None:
    if not (isinstance(gap, Real) and 1e-3 <= gap <= 1e6):
        raise SettingError(f"gap must be a number from 0.001 to a million, not {gap!r}")
    rows = substitution.values() if isinstance(substitution, Mapping) else [substitution]
    for row in rows:
        if not isinstance(row, Mapping) or not all(
            isinstance(symbol, str) and isinstance(cost, Real) and float(cost) >= 0
            for symbol, cost in row.items()
        ):
            raise SettingError(
                "substitution must be {seen: {meant: cost}} with costs of 0 or more, "
                f"but holds {row!r:.60}"
            )


class Corrector:
    def __init__(self, automaton: Automaton) -> None:
        if not automaton.accepting:
            raise GrammarError("the grammar has no words, so there is no distance to it")
        self.alphabet, self._states = automaton.alphabet, automaton.states
        sorter: TopologicalSorter[int] = TopologicalSorter({0: ()})
        for source, _, target in automaton.transitions:
            sorter.add(target, source)
        try:
            order, self._loops = list(sorter.static_order()), False
        except CycleError:
            order, self._loops = list(range(self._states)), True
        rank = {state: number for number, state in enumerate(order)}
        codes = {symbol: code for code, symbol in enumerate(self.alphabet)}
        edges = sorted((rank[t], rank[s], codes[symbol]) for s, symbol, t in automaton.transitions)
        self._edges = np.array(edges, np.intp).reshape(-1, 3)
        depths = [0.0] * self._states
        for target, source, _ in () if self._loops else edges:
            depths[target] = (depths[source] + 1 + (depths[target] or depths[source] + 1)) / 2
        self._usual_length = max(depths[rank[state]] for state in automaton.accepting)
        self._accepting = np.array(sorted(rank[state] for state in automaton.accepting), np.intp)

    def bounds(self, batch: Batch) -> Floats:
        """A lower bound for each rotation of each word, end to end; exact for a word's only one.

        It comes from one pass along the doubled word, in which a match may start anywhere but pays
        a *toll* for each symbol by which it is shorter than the word. Any toll gives a true bound;
        the tightest is what one more symbol adds to the distance between unrelated words.
        """
        words = np.arange(len(batch.words))
        return self._measure(batch, words, np.zeros_like(words), batch.turns)

    def refine(self, batch: Batch, bounds: Floats, limits: Floats) -> tuple[Floats, Indices]:
        """Each word's distance and best rotation; a distance above its limit may be too high."""
        firsts, owners = batch.firsts, batch.owners
        exact = np.where(batch.turns[owners] == 1, bounds, np.float32(np.inf))
        likeliest = np.zeros(len(bounds), bool)
        likeliest[_least(bounds, owners, firsts)] = True
        slack = _ROUNDING * (np.abs(bounds) + batch.turns[owners] * batch.gap)
        near = bounds - slack <= limits[owners]
        for tried in likeliest, ~likeliest:
            hopeful = bounds + slack < np.minimum.reduceat(exact, firsts)[owners]
            chosen = np.flatnonzero(tried & hopeful & near)
            words = owners[chosen]
            exact[chosen] = self._measure(batch, words, chosen - firsts[words], np.ones_like(words))
        best = _least(exact, owners, firsts)
        return exact[best], best - firsts

    def distances(self, batch: Batch) -> tuple[Floats, Indices]:
        return self.refine(batch, self.bounds(batch), np.full(len(batch.words), np.inf, np.float32))

    def correct(self, batch: Batch) -> tuple[float, int, Symbols, list[Edit]]:
        """For a batch of one word: its distance, rotation, corrected word and edits."""
        (word,) = batch.words
        if (len(word) + 1) * self._states > MAX_CELLS:
            raise GrammarError(f"symbols times states is over {MAX_CELLS:,}; use distances()")
        turn = int(self.distances(batch)[1][0]) if batch.turns[0] > 1 else 0
        table = np.empty((len(word) + 2, self._states, 1), np.float32)
        self._sweep(batch, np.array([0]), np.array([turn]), np.array([1]), table)
        cost, gap = table[:, :, 0].data, float(batch.gap)
        state = min(self._accepting.tolist(), key=lambda end: cost[len(word), end])
        distance, row = cost[len(word), state], len(word)
        incoming: list[list[tuple[int, str]]] = [[] for _ in range(self._states)]
        for target, source, code in self._edges.tolist():
            incoming[target].append((source, self.alphabet[code]))
        corrected, edits, swaps = [], [], batch.costs.data
        while row or state:
            # The cost, the row and state that it comes from, and the symbols seen and meant.
            options: list[tuple[float, int, int, str, str]] = []
            index = (row - 1 + turn) % max(len(word), 1)
            for source, meant in incoming[state]:
                if row:
                    swap = swaps[batch.seen[word[index]], batch.meant[meant]]
                    options.append(
                        (cost[row - 1, source] + swap, row - 1, source, word[index], meant)
                    )
                if cost[row, source] < cost[row, state]:
                    options.append((cost[row, source] + gap, row, source, "", meant))
            if row:
                options.append((cost[row - 1, state] + gap, row - 1, state, word[index], ""))
            _, row, state, seen, meant = min(options)
            if meant:
                corrected.append(meant)
            if seen != meant:
                edits.append(Edit((row + turn) % len(word) if turn else row, seen, meant))
        return distance, turn, tuple(reversed(corrected)), edits[::-1]

    def _measure(self, batch: Batch, words: Indices, turns: Indices, counts: Indices) -> Floats:
        """The costs of `counts` rotations of each of `words`, from rotation `turns` on."""
        costs = np.empty(counts.sum(), np.float32)
        firsts = np.cumsum(counts) - counts
        order = np.argsort(batch.lengths[words] + counts)
        for begin in range(0, len(order), _LANES):
            jobs = order[begin : begin + _LANES]
            if len(jobs) > 4:  # whole vectors are faster than a few scalars
                jobs = np.pad(jobs, (0, -len(jobs) % (_LANES // 2)), "edge")
            table = np.empty((2, self._states, len(jobs)), np.float32)
            ends = self._sweep(batch, words[jobs], turns[jobs], counts[jobs], table)
            lanes, shifts = np.nonzero(np.arange(counts[jobs].max()) < counts[jobs, None])
            costs[firsts[jobs[lanes]] + shifts] = ends[
                batch.lengths[words[jobs[lanes]]] + shifts, lanes
            ]
        return costs

    def _sweep(
        self, batch: Batch, words: Indices, turns: Indices, counts: Indices, table: Floats
    ) -> Floats:
        lengths = batch.lengths[words]
        places = (np.arange((lengths + counts).max())[:, None] + turns - 1) % np.maximum(lengths, 1)
        seen = batch.codes[batch.offsets[words] + places]
        costs = batch.costs.take([batch.meant[symbol] for symbol in self.alphabet], axis=1)
        ends = np.full(seen.shape, np.inf, np.float32)
        swaps = np.empty((len(self.alphabet), len(words)), np.float32)
        ratios = np.maximum(lengths, 1) / (self._usual_length or np.maximum(lengths, 1))
        tolls = batch.gap * np.clip(0.4 + 0.65 * np.log2(ratios), -0.6, 0.9)
        rows = np.arange(len(seen))[:, None]
        starts = np.where(rows < counts, rows * tolls, np.inf).astype(np.float32)
        table[-1] = np.inf
        _fill(
            seen,
            starts,
            self._edges,
            self._accepting,
            self._loops,
            costs,
            batch.gap,
            swaps,
            table,
            ends,
        )
        return (ends - (rows - lengths) * tolls).astype(np.float32)


def _least(values: Floats, owners: Indices, firsts: Indices) -> Indices:
    """Where each owner's run of values has its first minimum."""
    places = np.flatnonzero(values == np.minimum.reduceat(values, firsts)[owners])
    return places[np.searchsorted(places, firsts)]


@compiled
def _fill(
    seen: Indices,
    starts: Floats,
    edges: Indices,
    accepting: Indices,
    loops: bool,
    costs: Floats,
    gap: np.float32,
    swaps: Floats,
    table: Floats,
    ends: Floats,
) -> None:
    """Row r of `table`, a ring, is the cost of each state after r symbols; `ends`, of accepting.

    `starts` is the cost of starting at each row. Edges are sorted by target, and the
    first into any state but 0 comes from an earlier one.
    """
    lanes = seen.shape[1]
    for row in range(len(seen)):
        new, old = table[row % len(table)], table[(row - 1) % len(table)]
        for lane in range(lanes):
            new[0, lane] = min(starts[row, lane], old[0, lane] + gap)
            for symbol in range(len(swaps)):
                swaps[symbol, lane] = costs[seen[row, lane], symbol]
        filled = 0
        for edge in range(len(edges)):
            target, source, symbol = edges[edge, 0], edges[edge, 1], edges[edge, 2]
            if target != filled:
                filled = target
                for lane in range(lanes):
                    extra, missing = old[target, lane], new[source, lane]
                    skip = (extra if extra < missing else missing) + gap
                    swap = old[source, lane] + swaps[symbol, lane]
                    new[target, lane] = skip if skip < swap else swap
                continue
            for lane in range(lanes):
                best, swap = new[target, lane], old[source, lane] + swaps[symbol, lane]
                skip = new[source, lane] + gap if source < target else best
                best = best if best < skip else skip
                new[target, lane] = best if best < swap else swap
        improved = int(loops)
        while improved:
            improved = 0
            for edge in range(len(edges)):
                target, source = edges[edge, 0], edges[edge, 1]
                for lane in range(lanes if source != target else 0):
                    best, skip = new[target, lane], new[source, lane] + gap
                    improved += skip < best
                    new[target, lane] = skip if skip < best else best
        for state in accepting:
            for lane in range(lanes):
                best, cost = ends[row, lane], new[state, lane]
                ends[row, lane] = cost if cost < best else best
