"""A trained network as an eight-bit ONNX file that takes bytes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from networks import Finder, Reader
from onnxruntime import quantization
from scenes import Painter
from torch import Tensor


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterator[Tensor]) -> None:
        self._batches = batches

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"scaled": batch.numpy()} for batch in self._batches), None)


def export(network: Finder | Reader, painter: Painter, path: Path) -> None:
    examples = torch.cat([network.scaled(network.batch(painter)[0]) for _ in range(4)])
    as_bytes = {
        "scale": np.array(network.STEP, np.float32),
        "zero_point": np.array(network.ZERO, np.uint8),
    }
    with TemporaryDirectory() as folder:
        draft = Path(folder) / "draft.onnx"
        torch.onnx.export(
            network.to(memory_format=torch.contiguous_format),
            (examples[:1],),
            draft,
            input_names=["scaled"],
            output_names=["answers"],
            dynamic_axes={
                "scaled": {0: "count", 2: "height", 3: "width"},
                "answers": {0: "count", 1: "rows", 2: "columns"},
            },
            dynamo=False,
        )
        quantization.quant_pre_process(draft, draft, skip_symbolic_shape=True)
        quantization.quantize_static(
            draft,
            draft,
            _Examples(iter(examples.split(8))),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=["/head/Conv"],
            per_channel=True,
            reduce_range=True,  # Seven-bit weights give the same sums on every processor.
            activation_type=quantization.QuantType.QUInt8,
            extra_options={
                "CalibMovingAverage": True,
                "TensorQuantOverrides": {"scaled": [as_bytes]},
            },
        )
        model = onnx.load(draft)
    # The first node would only turn the scaled pixels back into the bytes they came from.
    graph = model.graph
    first = next(node for node in graph.node if "scaled" in node.input)
    graph.node.remove(first)
    next(node for node in graph.node if node.input[:1] == first.output[:]).input[0] = "pixels"
    graph.input[0].name = "pixels"
    graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    onnx.save(model, path)
