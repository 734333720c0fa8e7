"""What a classifier decides, and where it goes wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_regressor

from keeneye.errors import SettingError
from keeneye.estimators import check_labels, check_samples, class_indices
from keeneye.text import printable

_GRID = 300
_MOST_NAMED = 100
_MOST_NUMBERED = 20


def decision_regions(
    model: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    boundary: bool = False,
    axes: Axes | None = None,
) -> Figure:
    """The class that a fitted `model` of two features gives each point around the samples `X`.

    The samples are drawn if `y` labels them. `boundary` adds a minimum-distance model's exact one.
    """
    points = check_samples(BaseEstimator(), X, reset=True)
    if points.shape[1] != 2:
        raise SettingError(f"decision regions need 2 features, not {points.shape[1]}")
    if isinstance(model, BaseEstimator) and is_regressor(model):
        raise SettingError(f"a {type(model).__name__} gives numbers, not decisions")
    if boundary and not hasattr(model, "boundary"):
        raise SettingError(f"a {type(model).__name__} has no exact boundary to draw")
    margin = 0.1 * np.where(
        np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), np.ptp(points) or 10
    )
    low, high = points.min(0) - margin, points.max(0) + margin
    steps = np.linspace(low, high, 2 * _GRID + 1)[1::2]
    grid: Any = np.stack(np.meshgrid(*steps.T), 2).reshape(-1, 2)
    columns = getattr(X, "columns", None)
    if columns is not None:
        frame: Any = type(X)
        grid = frame(dict(zip(columns, grid.T, strict=True)))
    decided = np.asarray(model.predict(grid))
    classes = model.classes_ if hasattr(model, "classes_") else np.unique(decided)
    colors = _colors(len(classes))
    pieces = model.boundary() if boundary else None
    truth = None if y is None else class_indices(classes, check_labels(y, len(points)))

    axes = axes or Figure((4.6, 4), layout="constrained").subplots()
    regions = 0.75 + 0.25 * colors[np.searchsorted(classes, decided)].reshape(_GRID, _GRID, 3)
    axes.imshow(regions, origin="lower", extent=(low[0], high[0], low[1], high[1]), aspect="auto")
    if truth is not None:
        axes.scatter(points[:, 0], points[:, 1], 18, colors[truth], ec="w", lw=0.5, zorder=3)
    if pieces is not None:
        origins, directions = pieces.rays[:, 0], pieces.rays[:, 1]
        reach = np.linalg.norm(origins - low, axis=1) + np.linalg.norm(high - low)
        rays = np.stack([origins, origins + directions * reach[:, None]], 1)
        lines = LineCollection([*pieces.segments, *rays], colors="black", linewidths=1.2)
        axes.add_collection(lines, autolim=False)
    if len(classes) <= _MOST_NUMBERED:
        keys = [axes.plot([], [], "o", color=color)[0] for color in colors]
        for text in axes.legend(keys, _names(classes), fontsize=8, loc="upper right").get_texts():
            text.set_parse_math(False)
    if columns is not None:
        for axis, name in zip((axes.xaxis, axes.yaxis), _names(columns), strict=True):
            axis.set_label_text(name, parse_math=False)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return axes.figure.figure


def confusion_matrix(truth: ArrayLike, predicted: ArrayLike, *, axes: Axes | None = None) -> Figure:
    """Counts by true class (rows) and decision (columns), shaded by their share of the row."""
    actual = check_labels(truth, np.size(truth))
    decided = check_labels(predicted, len(actual))
    if not len(actual) or isinstance(actual[0], str) != isinstance(decided[0], str):
        raise SettingError("a confusion matrix needs labels that are all text or all numbers")
    classes, indices = np.unique(np.concatenate([actual, decided]), return_inverse=True)
    count = len(classes)
    if count > 10 * _MOST_NAMED:
        raise SettingError(f"a confusion matrix shows {10 * _MOST_NAMED} classes, not {count}")
    rows, columns = indices.reshape(2, -1)
    counts = np.bincount(rows * count + columns, minlength=count**2).reshape(count, count)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)

    side = min(3 + 0.16 * count, 14)
    axes = axes or Figure((side, side), layout="constrained").subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if count <= _MOST_NAMED:
        names = _names(classes)
        turn = 90 if max(map(len, names)) > 3 else 0
        axes.set_xticks(range(count), names, parse_math=False, rotation=turn)
        axes.set_yticks(range(count), names, parse_math=False)
    for row, column in np.argwhere(counts) if count <= _MOST_NUMBERED else ():
        color = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], color=color, ha="center", va="center", size=8)
    title = f"{counts.trace():,} of {counts.sum():,} right"
    axes.set(xlabel="decided", ylabel="true", title=title)
    return axes.figure.figure


def _colors(count: int) -> NDArray[np.float64]:
    if count <= 10:
        return colormaps["tab10"](np.arange(count))[:, :3]
    return colormaps["turbo"](np.linspace(0, 1, count))[:, :3]


def _names(labels: Sequence[Any] | NDArray[Any]) -> list[str]:
    return [printable(str(label))[:30] for label in labels]
