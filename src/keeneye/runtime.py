"""onnxruntime, with its telemetry off and without threads of its own."""

import os
from typing import Any

# onnxruntime reads this once, as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()


def start_session(content: bytes) -> Any:
    """A forked child needs a new one: another thread may have held the old one's locks."""
    options = onnxruntime.SessionOptions()
    # A session with a thread pool cannot even be discarded after a fork, and its threads spin.
    # Callers spread large pictures over threads of their own instead.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every picture size seen
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
