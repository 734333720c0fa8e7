"""What the models of `classify` and `neural` share: input checks, and saving without pickle."""

from keeneye.extras import require

require("learn", "Learning from samples", "numba", "scipy", "sklearn")

from keeneye.estimators.checks import (  # noqa: E402
    all_or_nothing,
    check_choice,
    check_labelled,
    check_labels,
    check_number,
    check_samples,
    check_seed,
    class_indices,
)
from keeneye.estimators.saving import Saveable, load, pack, unpack  # noqa: E402

__all__ = [
    "Saveable",
    "all_or_nothing",
    "check_choice",
    "check_labelled",
    "check_labels",
    "check_number",
    "check_samples",
    "check_seed",
    "class_indices",
    "load",
    "pack",
    "unpack",
]
