"""Running the two shipped networks."""

import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from keeneye.recognition.digits.inputs import Grey
from keeneye.runtime import start_session

MODELS = Path(__file__).parent / "models"


def run(network: Literal["finder", "reader"], pictures: Grey) -> NDArray[np.float32]:
    """The answers for pictures of shape (n, height, width)."""
    return _session(network, os.getpid()).run(None, {"pixels": pictures[:, None]})[0]


def chance(logits: NDArray[np.float32]) -> NDArray[np.floating]:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@cache
def _session(network: str, _process: int) -> Any:
    return start_session((MODELS / f"{network}.onnx").read_bytes())
