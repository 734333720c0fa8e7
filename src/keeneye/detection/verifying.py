"""The second look: a crop around each proposal, and the verifier's reading of it."""

import math

import numpy as np

from keeneye.detection.finder import Candidate
from keeneye.detection.geometry import STEM, window_sides
from keeneye.detection.model_file import ModelFile, Stage
from keeneye.detection.pyramid import Pyramid
from keeneye.detection.scanning import Proposal


def verify(model: ModelFile, pyramid: Pyramid, proposals: list[Proposal]) -> list[Candidate]:
    """A candidate for each proposal."""
    settings = model.settings
    size, end = settings.crop_size, 5 + len(settings.class_names)
    crops = np.zeros((len(proposals), size, 3 * size), np.uint8)
    windows = [
        pyramid.crop((x, y, *window_sides(width, height, settings)), crops[row])
        for row, (_, (x, y, width, height)) in enumerate(proposals)
    ]
    outputs = model.run(Stage.VERIFY, crops.reshape(len(crops), size, -1, 3 * STEM))
    places = range(end, outputs.shape[1], 2)
    found = []
    for proposal, window, values in zip(proposals, windows, outputs.tolist(), strict=True):
        # The verifier measures in windows shrunk by the context: about the object's own size.
        x, y, across, down = window
        across, down = across / settings.context, down / settings.context
        logit, right, below, wider, higher = values[:5]
        wide, high = math.exp(min(wider, 2)) * across / 2, math.exp(min(higher, 2)) * down / 2
        middle, centre = x + right * across, y + below * down
        classes = values[5:end]
        best = max(classes)
        found.append(
            Candidate(
                (middle - wide, centre - high, middle + wide, centre + high),
                proposal.logit,
                logit,
                [(x + values[at] * across, y + values[at + 1] * down) for at in places],
                proposal.box,
                classes.index(best),
                1 / sum([math.exp(other - best) for other in classes]),
            )
        )
    return found
