"""Running the two shipped networks."""

import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

# It comes from there with its telemetry switched off.
from keeneye.detection.model_file import onnxruntime  # type: ignore[attr-defined]
from keeneye.recognition.digits.inputs import Grey

MODELS = Path(__file__).parent / "models"


def run(network: Literal["finder", "reader"], pictures: Grey) -> NDArray[np.float32]:
    """The answers for pictures of shape (n, height, width)."""
    return _session(network, os.getpid()).run(None, {"pixels": pictures[:, None]})[0]


def chance(logits: NDArray[np.float32]) -> NDArray[np.floating]:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@cache
def _session(network: str, _process: int) -> Any:
    """A forked child must not use its parent's, whose locks another thread may have held."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    content = (MODELS / f"{network}.onnx").read_bytes()
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
