"""The curves of a training run, as matplotlib figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from keeneye.detection.scoring import Curve, Evaluation
from keeneye.training.record import Round

_CLASSES_DRAWN = 6
_POINTS_DRAWN = 400


def _two_panels() -> tuple[Figure, Axes, Axes]:
    figure = Figure((10, 3.4))
    left, right = figure.subplots(1, 2)
    figure.subplots_adjust(0.06, 0.14, 0.985, 0.91, wspace=0.18)
    for axes in (left, right):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, left, right


def learning_curves(rounds: Sequence[Round]) -> Figure:
    figure, losses, scores = _two_panels()
    seconds, scanner, verifier, ap50 = np.array(rounds, float).reshape(-1, 4).T
    lines = (losses, scanner, "scanner"), (losses, verifier, "verifier"), (scores, ap50, "")
    for axes, values, name in lines:
        known = np.isfinite(values)
        axes.plot(seconds[known] / 60, values[known], ".-", label=name)
    losses.legend(frameon=False)
    losses.set(title="Training loss", xlabel="minutes", ylim=(0, None))
    scores.set(title="AP50 on held-out pictures", xlabel="minutes", ylim=(0, 1.02))
    return figure


def precision_recall(scores: Evaluation, threshold: float) -> Figure:
    """All classes together and the weakest ones; and both measures against the threshold."""
    figure, trade, by_threshold = _two_panels()
    measured = [name for name, each in scores.classes.items() if each.curve.objects]
    weakest = sorted(measured, key=lambda name: scores.classes[name].ap50)[:_CLASSES_DRAWN]
    names = weakest if len(scores.classes) > 1 else []
    lines = [_draw(trade, scores.curve, "black", 2.2)]
    lines += [_draw(trade, scores.classes[name].curve, f"C{i}", 1) for i, name in enumerate(names)]
    if names:
        legend = trade.legend(
            lines, ["all", *(name[:24] for name in names)], loc="lower left", fontsize=8
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    trade.set(title="Precision against recall", xlabel="recall", xlim=(0, 1.02), ylim=(0, 1.02))

    curve, shown = scores.curve, _thinned(scores.curve)
    by_threshold.plot(curve.confidence[shown], curve.precision[shown], label="precision")
    by_threshold.plot(curve.confidence[shown], curve.recall[shown], label="recall")
    by_threshold.axvline(threshold, color="black", linestyle=":", label="the model's threshold")
    by_threshold.legend(frameon=False, loc="lower left", fontsize=8)
    by_threshold.set(title="By threshold", xlabel="confidence", xlim=(0, 1), ylim=(0, 1.02))
    return figure


def _thinned(curve: Curve) -> slice:
    return slice(None, None, -(len(curve.hit) // _POINTS_DRAWN + 1))


def _draw(axes: Axes, curve: Curve, color: str, width: float) -> Line2D:
    shown = _thinned(curve)
    return axes.plot(curve.recall[shown], curve.precision[shown], color=color, linewidth=width)[0]
