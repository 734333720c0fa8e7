"""Pictures of a Kohonen map and of a Hopfield memory at work."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from keeneye.errors import SettingError
from keeneye.estimators import check_labels
from keeneye.text import printable

if TYPE_CHECKING:
    from keeneye.neural.hopfield import HopfieldMemory
    from keeneye.neural.kohonen import KohonenMap

_MOST_STATES = 8


def u_matrix(model: "KohonenMap", X: ArrayLike | None = None, y: ArrayLike | None = None) -> Figure:
    """Dark ridges part the clusters. With samples and labels, each unit shows its commonest one."""
    if (X is None) != (y is None):
        raise SettingError("to label the units, give both X and y")
    figure = Figure((5, 4), layout="constrained")
    axes = figure.subplots()
    heights = model.u_matrix()
    dark = heights > heights.min() + 0.6 * np.ptp(heights)
    image = axes.imshow(heights, cmap="YlOrBr")
    figure.colorbar(image, label="mean distance to the neighbouring units")
    axes.locator_params(integer=True)
    if X is not None:
        units = model.predict(X)
        labels = check_labels(y, len(units))
        for unit in np.unique(units):
            names, counts = np.unique(labels[units == unit], return_counts=True)
            row, column = divmod(unit, model.prototypes_.shape[1])
            name = printable(str(names[counts.argmax()]))[:6]
            color = "white" if dark[row, column] else "black"
            axes.text(
                column, row, name, c=color, ha="center", va="center", size=8, parse_math=False
            )
    return figure


def hopfield_recall(memory: "HopfieldMemory", probe: ArrayLike) -> Figure:
    """The probe and each sweep's state, with its energy; in the probe's shape, if that is 2-D."""
    recall = memory.recall(probe)
    last, units = len(recall.states) - 1, recall.states.shape[1]
    side = math.isqrt(units)
    flat = (side, side) if side * side == units else (1, units)
    shape = np.shape(probe) if np.ndim(probe) == 2 and len(np.asarray(probe)) > 1 else flat
    shown = [*range(min(last, _MOST_STATES - 1)), last]
    figure = Figure((max(1.5 * len(shown), 3), 2.2), layout="constrained")
    for axes, sweep in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        axes.imshow(recall.states[sweep].reshape(shape) > 0, cmap="binary", vmin=0, vmax=1)
        axes.set(xticks=[], yticks=[], xlabel=f"energy {recall.energies[sweep]:.1f}")
        axes.set_title(f"sweep {sweep}" if sweep else "probe", size=10)
    settled = (
        f"Recalls pattern {recall.pattern}" if recall.pattern >= 0 else "Settles on no pattern"
    )
    figure.suptitle("Cycles between two states" if recall.cycled else settled)
    return figure
