"""Turning the classic detector's evidence into a confidence, on scenes it has not learnt from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats
from keeneye.detection.classic.finder import ClassicFinder, ClassicModel
from keeneye.detection.classic.samples import Scene
from keeneye.detection.detections import Detections
from keeneye.detection.scoring import FALSE_ALARM, HIT, IGNORED, match
from keeneye.detection.suppression import suppress
from keeneye.extras import require

require("learn", "training face-classic", "sklearn")

from sklearn.linear_model import LogisticRegression  # noqa: E402

_SAME_FACE = 0.4  # an IoU; every box has one shape, which few labels share exactly


def marked(model: ClassicModel, scenes: Sequence[Scene]) -> tuple[Floats, NDArray[np.int8]]:
    """The evidence for each box in the scenes, and whether it is a hit or a false alarm."""
    finder = ClassicFinder(model)
    rules = finder.settings
    evidence, outcomes = [], []
    for scene in scenes:
        boxes, clues = finder.evidence(scene.grey, rules.min_size)
        # The weakest boxes are legion, and would bend a fit where no threshold is ever put.
        order = np.argsort(-clues[:, 0])[: np.count_nonzero(clues[:, 0] > 0)]
        order = order[suppress(boxes[order].tolist(), rules.overlap, rules.nesting)]
        count = len(order)
        found = Detections(
            boxes[order],
            np.linspace(1, 0, count, dtype=np.float32),
            np.zeros(count, np.int64),
            np.empty((count, 0, 2), np.float32),
            rules.class_names,
        )
        outcome = match(found, scene.labels, _SAME_FACE).outcome
        evidence.append(clues[order][outcome != IGNORED])
        outcomes.append(outcome[outcome != IGNORED])
    return np.concatenate(evidence), np.concatenate(outcomes)


def calibrated(model: ClassicModel, scenes: Sequence[Scene]) -> ClassicModel:
    """The model whose confidence is the share of such boxes, in these scenes, that are faces."""
    evidence, outcomes = marked(model, scenes)
    # Two made-up boxes keep the fit defined where all the real ones are right, or all wrong.
    evidence = np.vstack([evidence, [[0, 0], [5, 0]]])
    fitted = LogisticRegression().fit(evidence, np.append(outcomes, [FALSE_ALARM, HIT]) == HIT)
    return model._replace(calibration=np.append(fitted.coef_, fitted.intercept_).astype(np.float32))
