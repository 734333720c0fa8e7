"""Exact nearest-neighbour search under any Minkowski norm.

Few dimensions go to SciPy's k-d tree. In many, a single-precision matrix product gives a lower
bound on each Euclidean distance, and only what might be among the nearest is measured in full.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from keeneye.compiling import compiled
from keeneye.errors import SettingError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

_QUERY_BLOCK = 512
_REFERENCE_BLOCK = 512
_RUN = 32  # bounds compared at once
_NO_PRODUCTS = np.empty((0, 0), np.float32)
_NO_LENGTHS = np.empty(0, np.float32)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles anew for read-only arrays, which pandas and joblib give: pass only those."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view


class NearestSearch:
    """Searches the rows of `references`, which must not change afterwards."""

    def __init__(self, references: Floats, power: float = 2.0) -> None:
        self._references = np.ascontiguousarray(references, np.float64)
        self._power = float(power)

    def nearest(self, queries: Floats, count: int = 1) -> tuple[Floats, NDArray[np.intp]]:
        """Distances and row numbers, nearest first, both of shape (queries, count)."""
        size, features = self._references.shape
        overflows = 8 < self._power < math.inf
        if features > 15 or size <= 32 << min(features, 7) or overflows:
            return self._scan(read_only(queries), count)
        distances, rows = self._tree.query(queries, count, p=self._power)
        if rows.max() == size:
            raise SettingError("X is so large that its distances overflow: scale it down")
        return distances.reshape(-1, count), rows.reshape(-1, count)

    @cached_property
    def _tree(self) -> Any:
        return cKDTree(self._references, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _screen(self) -> tuple[Floats, float, Singles, Singles]:
        some = self._references[:: len(self._references) // 64 + 1]
        centre = some.mean(0)
        scale = 1 / max(float(np.abs(some - centre).max()), 1e-100)
        return centre, scale, *_reduce(self._references, centre, scale)

    def _scan(self, queries: Floats, count: int) -> tuple[Floats, NDArray[np.intp]]:
        references = read_only(self._references)
        distances = np.full((len(queries), count), np.inf)
        rows = np.zeros((len(queries), count), np.intp)
        screened = self._power == 2 and len(references) >= 32
        screened = screened and len(queries) * references.size > 100_000
        products, lengths, query_lengths, scale = _NO_PRODUCTS, _NO_LENGTHS, _NO_LENGTHS, 1.0
        if screened:
            centre, scale, reduced, lengths = self._screen
            step = max(_REFERENCE_BLOCK, _REFERENCE_BLOCK * _QUERY_BLOCK // len(queries))
        else:
            step = 1 + 32_768 // references.shape[1]  # what stays in the cache
        for top in range(0, len(queries), _QUERY_BLOCK):
            these = slice(top, top + _QUERY_BLOCK)
            if screened:
                reduced_queries, query_lengths = _reduce(queries[these], centre, scale)
            for first in range(0, len(references), step):
                those = slice(first, first + step)
                if screened:
                    products = reduced_queries @ reduced[those].T
                _keep_nearest(
                    queries[these],
                    references[those],
                    first,
                    self._power,
                    (products, query_lengths, read_only(lengths[those]), scale * scale / 2),
                    distances[these],
                    rows[these],
                )
        return np.sqrt(distances) if self._power == 2 else distances, rows


def _reduce(points: Floats, centre: Floats, scale: float) -> tuple[Singles, Singles]:
    """Centred single-precision points, and half their squared lengths less all rounding error."""
    reduced = np.empty(points.shape, np.float32)
    lengths = np.empty(len(points), np.float32)
    _fill_reduced(read_only(points), read_only(centre), scale, reduced, lengths)
    return reduced, lengths


@compiled
def _fill_reduced(
    points: Floats, centre: Floats, scale: float, reduced: Singles, lengths: Singles
) -> None:
    share = 0.5 * (1 - (points.shape[1] + 16) * 2.0**-23)
    for row in range(points.shape[0]):
        total = 0.0
        for column in range(points.shape[1]):
            value = (points[row, column] - centre[column]) * scale
            # Clipping prevents overflow and only shortens distances, so the bound holds.
            value = 1e12 if value > 1e12 else -1e12 if value < -1e12 else value
            reduced[row, column] = value
            total += value * value
        lengths[row] = share * total - 1e-30


@compiled
def _keep_nearest(
    queries: Floats,
    references: Floats,
    first: int,
    power: float,
    screen: tuple[Singles, Singles, Singles, float],
    distances: Floats,
    rows: NDArray[np.intp],
) -> None:
    """Merge `references` into each query's sorted list. Euclidean distances stay squared."""
    products, query_lengths, lengths, unit = screen
    size, features = references.shape
    screened, last = products.shape[0] > 0, distances.shape[1] - 1
    for query in range(queries.shape[0]):
        worst = distances[query, last]
        limit = np.float32(worst * unit - query_lengths[query] if screened else 0.0)
        for start in range(0, size, _RUN):
            if screened and start + _RUN <= size:
                hopeful = False
                for offset in range(_RUN):
                    at = np.uint64(start + offset)  # unsigned indices vectorise
                    hopeful |= lengths[at] - products[query, at] <= limit
                if not hopeful:
                    continue
            for row in range(start, start + _RUN if start + _RUN < size else size):
                if screened and lengths[row] - products[query, row] > limit:
                    continue
                distance = 0.0
                if power == 2:
                    for column in range(features):
                        gap = queries[query, column] - references[row, column]
                        distance += gap * gap
                elif power == 1:
                    for column in range(features):
                        distance += abs(queries[query, column] - references[row, column])
                else:
                    for column in range(features):
                        gap = abs(queries[query, column] - references[row, column])
                        distance = gap if gap > distance else distance
                        if distance >= worst:
                            break
                    if power < np.inf and 0 < distance < worst:
                        # Relative to the widest gap, so that no power overflows.
                        total, enough = 0.0, (worst / distance) ** power
                        for column in range(features):
                            gap = abs(queries[query, column] - references[row, column])
                            total += (gap / distance) ** power
                            if total > 1.001 * enough:
                                break
                        distance *= total ** (1 / power)
                if distance < worst:
                    place = last
                    while place > 0 and distances[query, place - 1] > distance:
                        distances[query, place] = distances[query, place - 1]
                        rows[query, place] = rows[query, place - 1]
                        place -= 1
                    distances[query, place] = distance
                    rows[query, place] = first + row
                    worst = distances[query, last]
                    if screened:
                        limit = np.float32(worst * unit - query_lengths[query])
