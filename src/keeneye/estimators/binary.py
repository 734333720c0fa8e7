"""The check on samples that must be bits."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import SettingError
from keeneye.estimators.checks import check_number


def check_bits(samples: NDArray[Any], threshold: float | None) -> NDArray[np.bool_]:
    """What lies above `threshold`. Without one, samples must hold 0 and 1, or -1 and 1."""
    if threshold is not None:
        check_number("threshold", threshold, -math.inf)
        return samples > threshold
    on = samples == 1
    off = samples[~on]
    if not ((off == 0).all() or (off == -1).all()):
        found = ", ".join(f"{value:g}" for value in np.unique(samples)[:5])
        raise SettingError(
            f"X must hold only 0 and 1, or only -1 and 1, but its values include {found}: "
            "give a threshold above which a value counts as 1"
        )
    return on
