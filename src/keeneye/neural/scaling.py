"""Bringing features of any unit and offset to the size that a network learns from best."""

from typing import NamedTuple

import numpy as np

from keeneye.neural.backpropagation import Array
from keeneye.neural.network import BLOCK

_ROUNDING = 1e-14  # a range this small beside the values is rounding: the feature is constant
_WILD = 50  # a value this many times further out than the others span would flatten them
_FARTHEST = 30  # in scaled units
_SAME_SCALE = 2  # the most that a scale can grow with the network's answers held as they were


class Scaling(NamedTuple):
    """A network sees `(value - centre) * gain`. A constant feature has no gain."""

    centre: Array
    gain: Array

    @np.errstate(over="ignore")
    def apply(self, values: Array) -> Array:
        scaled = np.empty(values.shape, np.float32)
        for start in range(0, len(values), BLOCK):
            rows = slice(start, start + BLOCK)
            scaled[rows] = (values[rows] - self.centre) * self.gain
        return scaled

    def fold(self, first: Array) -> Array:
        """A first layer that does to raw values what `first` does to scaled ones."""
        raw = first[:, :-1] * self.gain
        return np.column_stack([raw, first[:, -1] - raw @ self.centre])

    def unfold(self, last: Array) -> Array:
        """A linear last layer that gives raw values where `last` gives scaled ones."""
        raw = last * _inverse(self.gain)[:, None]
        raw[:, -1] += self.centre
        return raw

    def carry_first(self, first: Array, old: "Scaling") -> Array:
        """`first`, which learnt under `old`, giving the same answers under this scaling.

        A feature that proves far wider than it seemed keeps its weights instead, for they would
        grow as much.
        """
        ratio = old.gain * _inverse(self.gain)
        held = (ratio > 0) & (ratio <= _SAME_SCALE)
        shift = first[:, :-1] @ ((self.centre - old.centre) * old.gain * held)
        carried = np.column_stack([first[:, :-1] * np.where(held, ratio, 1), first[:, -1] + shift])
        return carried.astype(np.float32)

    def carry_last(self, last: Array, old: "Scaling") -> Array:
        """The same for a linear last layer. That of a target constant so far is left as it is."""
        carried = old.unfold(last)
        carried[:, -1] -= self.centre
        carried = np.where(old.gain[:, None] > 0, carried * self.gain[:, None], last)
        return carried.astype(np.float32)


def tamed(values: Array, earlier: Array | None = None) -> Array:
    """`values` with wild ones, such as 99999 for "unknown", moved to the edge of the others."""
    some = np.sort(values[:: 1 + len(values) // 256], axis=0)
    trim, quarter = 1 + len(some) // 50, len(some) // 4
    if earlier is not None and earlier[0, 0] >= _WILD:
        low, high = earlier[3:]
        varies = np.sqrt(earlier[2]) > (high - low) / 10
    elif quarter > trim:
        low, high, varies = some[trim], some[-1 - trim], some[-1 - quarter] > some[quarter]
    else:
        return values
    beyond = np.maximum(values.max(axis=0) - high, low - values.min(axis=0))
    wild = varies & (beyond > _WILD * (high - low))
    return np.where(wild, values.clip(low, high), values) if wild.any() else values


def drawn_in(scaled: Array) -> Array:
    """Far samples moved towards the centre, in place. Far out, only direction decides a class."""
    if max(scaled.max(), -scaled.min()) > _FARTHEST:
        np.nan_to_num(scaled, copy=False)
        scaled /= np.maximum(np.abs(scaled).max(axis=1, keepdims=True) / _FARTHEST, 1)
    return scaled


def summarise(values: Array, weights: Array, earlier: Array | None = None) -> Array:
    """Rows of total weight, mean, variance, least and greatest, with `earlier` ones merged in."""
    total = weights.sum()
    mean, variance = weights @ values / total, np.zeros(values.shape[1])
    for start in range(0, len(values), BLOCK):
        rows = slice(start, start + BLOCK)
        variance += weights[rows] @ np.square(values[rows] - mean) / total
    low, high = values.min(axis=0), values.max(axis=0)
    if earlier is not None:
        total += earlier[0, 0]
        share, gap = earlier[0, 0] / total, earlier[1] - mean
        variance += share * (earlier[2] - variance + (1 - share) * gap**2)
        mean += share * gap
        low, high = np.minimum(low, earlier[3]), np.maximum(high, earlier[4])
    return np.array([np.full_like(mean, total), mean, variance, low, high])


def scaling(summary: Array | None, width: int, centred: bool) -> Scaling:
    """Dividing by the deviation alone would blow up a feature that is seldom set, such as a corner
    pixel, and dividing by the range alone would flatten one with a long tail. This is between.
    """
    if summary is None:
        return Scaling(np.zeros(width), np.ones(width))
    _, mean, variance, low, high = summary
    size = np.maximum(high, -low)
    if centred:
        reach = np.where(high - low > _ROUNDING * size, (high - low) / 2, 0)
    else:
        reach, variance, mean = size, variance + mean**2, np.zeros(width)
    deviation = np.where(variance > 0, np.sqrt(variance), reach)  # tiny squares round to zero
    return Scaling(mean, _inverse(np.sqrt(deviation) * np.sqrt(reach)))


def _inverse(values: Array) -> Array:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
