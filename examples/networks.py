"""Small problems for feed-forward networks. `python examples/networks.py FOLDER` saves figures."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from keeneye.neural import BackpropClassifier, BackpropRegressor

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def circle(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Points of the unit square, and whether each lies within 1/4 of its middle."""
    points = np.random.default_rng(seed).random((count, 2))
    return points, np.hypot(*(points - 0.5).T) < 0.25


def thirteen_points() -> tuple[np.ndarray, np.ndarray]:
    """The middle of the same circle, four points inside it and eight around it."""
    turns = np.exp(2j * np.pi * np.arange(8) / 8)
    offsets = np.r_[0, 0.15 * turns[::2], 0.38 * turns]
    return 0.5 + np.column_stack([offsets.real, offsets.imag]), np.abs(offsets) < 0.25


def chevrons(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Shaky 20x20 drawings, a row of pixels each, labelled "up" or "down"."""
    random, drawings = np.random.default_rng(seed), []
    for index in range(count):
        corners = np.array([[3, 15], [10, 4], [16, 15]]) + random.integers(-2, 3, (3, 2))
        sheet = Image.new("L", (20, 20))
        ImageDraw.Draw(sheet).line(corners.ravel().tolist(), 255, 2)
        drawings.append(np.asarray(sheet)[:: -1 if index % 2 else 1].ravel())
    return np.array(drawings), np.resize(["up", "down"], count)


def circle_network() -> BackpropClassifier:
    """2-8-1: two classes in binary take one output unit."""
    return BackpropClassifier(
        8, activation="tanh", output_coding="binary", max_iter=400, random_state=0
    )


def draw(folder: Path) -> None:
    from keeneye import plots

    points, inside = circle(300)
    noisy = inside ^ (np.arange(300) % 8 == 0)
    stopped = BackpropClassifier(early_stopping=True, validation_fraction=0.3, random_state=0)
    stopped.set_params(alpha=0, n_iter_no_change=60)
    line = BackpropRegressor((), solver="sgd", learning_rate="constant", random_state=0)
    line.set_params(learning_rate_init=0.5, momentum=0.7, batch_size="full", max_iter=40)
    few = thirteen_points()
    figures = {
        "circle-13": plots.output_plane(circle_network().fit(*few), *few),
        "circle": plots.output_plane(circle_network().fit(points, inside), points, inside),
        "diagram": plots.connection_diagram(circle_network().fit(points, inside)),
        "curves": plots.loss_curves(stopped.fit(points, noisy)),
        "surface": plots.error_surface(line, points @ [[1, 0.6], [0, 0.5]], points @ [1, 1]),
        "weights": plots.weight_images(
            BackpropClassifier(6, alpha=0.01, random_state=0).fit(*chevrons(400))
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder / f"network-{name}.png", dpi=70)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
