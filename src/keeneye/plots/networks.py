"""Figures of feed-forward networks: how they learnt, what they answer, and their weights."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import check_is_fitted

from keeneye.errors import SettingError
from keeneye.estimators import check_number

if TYPE_CHECKING:
    from keeneye.neural.feed_forward import FeedForward

POSITIVE, NEGATIVE = "#1a9850", "#d73027"
_UNITS_DRAWN, _IMAGES_DRAWN, _SAMPLES_DRAWN = 24, 100, 1000
_ENDINGS = {"tol": "tolerance met", "max_iter": "epoch limit", "early_stopping": "stopped early"}


def loss_curves(model: "FeedForward") -> Figure:
    """The cost by epoch, with where training stopped, jostled and took its weights from."""
    check_is_fitted(model)
    figure = Figure((5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in ("training", model.loss_curve_), ("held out", model.validation_loss_curve_):
        if curve:
            axes.plot(np.arange(len(curve)) + 1, curve, label=name)
    if model.jostled_:
        costs = [model.loss_curve_[epoch - 1] for epoch in model.jostled_]
        axes.plot(model.jostled_, costs, "x", color="C3", label="jostled")
    if model.best_epoch_ != model.n_iter_:
        axes.axvline(model.best_epoch_, color=POSITIVE, label="weights kept")
    axes.axvline(model.n_iter_, color="black", linestyle=":", label=_ENDINGS[model.stopped_by_])
    axes.set(xlabel="epoch", ylabel="cost")
    axes.set_yscale("log" if any(model.loss_curve_) else "linear")
    axes.legend(framealpha=1)
    return figure


def output_plane(
    model: "FeedForward", X: ArrayLike, y: ArrayLike | None = None, unit: int = -1
) -> Figure:
    """What one output unit gives all over the plane around the two-feature samples `X`."""
    outputs = model.outputs(X)
    if model.n_features_in_ != 2:
        raise SettingError(f"output_plane needs 2 features, not {model.n_features_in_}")
    check_number("unit", unit, -outputs.shape[1], outputs.shape[1] - 1, whole=True)
    if y is not None and len(np.asarray(y)) != len(outputs):
        raise SettingError(f"y must have an entry for each of the {len(outputs)} samples")
    points = np.asarray(X, float)
    across, down = np.meshgrid(*_around(points, 0.1, 150).T)
    grid: Any = np.column_stack([across.ravel(), down.ravel()])
    names = getattr(X, "columns", None)
    if names is not None:
        table: Any = type(X)
        grid = table(dict(zip(names, grid.T, strict=True)))
    levels = model.outputs(grid)[:, unit].reshape(across.shape)

    figure = Figure((4.6, 3.6), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(across, down, levels, cmap="viridis", rasterized=True)
    figure.colorbar(mesh, label="output")
    colors: Any = "white"
    if is_classifier(model):
        mesh.set_clim(0, 1)
        axes.contour(across, down, levels, [0.5], colors="white", linewidths=1)
    if y is not None and is_classifier(model):
        lit = model.classes_[model.codes_[:, unit]]
        colors = mesh.to_rgba(np.isin(np.asarray(y), lit).astype(float))
    elif y is not None:
        colors = mesh.to_rgba(np.reshape(y, outputs.shape)[:, unit])
    axes.scatter(points[:, 0], points[:, 1], 16, colors, edgecolors="0.6", linewidths=0.6)
    if names is not None:
        axes.set_xlabel(str(names[0]), parse_math=False)
        axes.set_ylabel(str(names[1]), parse_math=False)
    return figure


def error_surface(
    model: "FeedForward",
    X: ArrayLike,
    y: ArrayLike,
    first: tuple[int, int, int] = (0, 0, 0),
    second: tuple[int, int, int] = (0, 0, 1),
) -> Figure:
    """Train a copy of `model`, and draw the path of two weights over the cost's contours.

    Each is (layer, unit, input), and input -1 is the bias. The others stay at their final values.
    """
    path: list[list[float]] = []

    def record(network: "FeedForward") -> None:
        try:
            path.append([network.weights_[i][j, k] for i, j, k in (first, second)])
        except (IndexError, ValueError):
            raise SettingError(f"the network lacks the weight {first} or {second}") from None

    trained = clone(model).set_params(n_init=1, drop_outliers=False).fit(X, y, callback=record)
    every = slice(None, None, 1 + len(np.asarray(y)) // _SAMPLES_DRAWN)
    shown: Any = X if hasattr(X, "columns") else np.asarray(X)
    samples, targets = shown[every], np.asarray(y)[every]
    across, down = np.meshgrid(*_around(np.array(path), 0.5, 25).T)
    costs = np.empty(across.shape)
    for cell in np.ndindex(costs.shape):
        for at, values in (first, across), (second, down):
            trained.weights_[at[0]][at[1:]] = values[cell]
        costs[cell] = trained.cost(samples, targets)

    figure = Figure((4.8, 3.6), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.contourf(across, down, costs, 20, cmap="Blues"), label="cost")
    axes.plot(*zip(*path, strict=True), ".-", color="C1", markersize=4, linewidth=1)
    axes.plot(*path[-1], "*", color="black", markersize=10, label="end")
    axes.set(xlabel=f"weight {first}", ylabel=f"weight {second}")
    axes.legend()
    return figure


def weight_images(model: "FeedForward", shape: tuple[int, int] | None = None) -> Figure:
    """The first layer's weights, a picture for each unit; `shape` is the rows and columns."""
    check_is_fitted(model)
    width = model.n_features_in_
    shape = shape or (math.isqrt(width), math.isqrt(width))
    if math.prod(shape) != width:
        raise SettingError(f"give shape=(rows, columns) for the {width} features")
    used = model.coefs_[0].T != 0  # the weights of a constant feature mean nothing
    units = (model.weights_[0][:, :-1] * used)[:_IMAGES_DRAWN]
    columns = min(len(units), 10)
    rows = math.ceil(len(units) / columns)
    # One sheet with gaps draws far faster than an Axes for each unit.
    tiles = np.full((rows * columns, shape[0] + 1, shape[1] + 1), np.nan)
    peaks = np.maximum(np.abs(units).max(axis=1, keepdims=True), 1e-12)
    tiles[: len(units), :-1, :-1] = (units / peaks).reshape(-1, *shape)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])
    figure = Figure((min(1.2 * columns, 8), min(1.2, 8 / columns) * rows), layout="constrained")
    axes = figure.subplots()
    axes.imshow(sheet, cmap="RdYlGn", vmin=-1, vmax=1, interpolation="nearest")
    axes.set_axis_off()
    return figure


def connection_diagram(model: "FeedForward", figure: Figure | None = None) -> Figure:
    """Weights as lines and biases as rims: green if positive, red if negative, thick if large."""
    check_is_fitted(model)
    figure = figure or Figure((5, 3.6), layout="constrained")
    figure.clear()
    axes = figure.subplots()
    sizes = [model.n_features_in_, *map(len, model.weights_)]
    drawn = [min(size, _UNITS_DRAWN) for size in sizes]
    heights = [0.5 - (np.arange(count) + 0.5) / count for count in drawn]
    largest = max(1e-12, *(float(np.abs(matrix).max()) for matrix in model.weights_))
    area = min(200, 12000 / max(drawn) ** 2)
    axes.scatter(np.zeros(drawn[0]), heights[0], area, "white", edgecolors="0.3", zorder=3)
    for layer, matrix in enumerate(model.weights_):
        weights, biases = matrix[: drawn[layer + 1], : drawn[layer]], matrix[: drawn[layer + 1], -1]
        lines = [
            [(layer, heights[layer][source]), (layer + 1, heights[layer + 1][unit])]
            for unit, source in np.argwhere(weights)
        ]
        colors, widths = _pens(weights[weights != 0], largest)
        axes.add_collection(LineCollection(lines, colors=colors, linewidths=widths))
        colors, widths = _pens(biases, largest)
        place = np.full(len(biases), layer + 1), heights[layer + 1]
        axes.scatter(*place, area, "white", edgecolors=colors, linewidths=widths + 0.5, zorder=3)
    labels = [
        f"{n} of {all_}" if n < all_ else str(n) for n, all_ in zip(drawn, sizes, strict=True)
    ]
    axes.set_xticks(range(len(sizes)), labels)
    axes.set(yticks=[], ylim=(-0.52, 0.52), frame_on=False)
    if model.loss_curve_:
        axes.set_title(f"epoch {model.n_iter_}, cost {model.loss_curve_[-1]:.3g}", fontsize=10)
    return figure


def live_diagram(
    every: int = 10, show: Callable[[Figure], object] | None = None
) -> Callable[["FeedForward"], None]:
    """A `callback` for `fit` that redraws the connection diagram `every` so many epochs.

    It draws in a window, or hands each frame to `show`.
    """
    check_number("every", every, 1, whole=True)

    def redraw(model: "FeedForward") -> None:
        if model.n_iter_ % every:
            return
        if show:
            show(connection_diagram(model))
        else:
            from matplotlib import pyplot

            connection_diagram(model, pyplot.figure("keeneye: connections"))
            pyplot.pause(0.001)

    return redraw


def _pens(weights: Any, largest: float) -> tuple[list[str], Any]:
    colors = np.select([weights > 0, weights < 0], [POSITIVE, NEGATIVE], "0.3").tolist()
    return colors, 0.2 + 3.5 * np.abs(weights) / largest


def _around(points: Any, margin: float, count: int) -> Any:
    """Evenly spaced values for each column, a little past its range."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * np.where(high > low, high - low, 1)
    return np.linspace(low - room, high + room, count)
