"""A graph's stages, and the model file that holds them."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import onnx
from onnx import TensorProto, helper

from keeneye.detection.model_file import DIVIDER, ModelFile, Settings, Stage, seal


def package(graph: onnx.ModelProto, settings: Settings, training: dict[str, Any]) -> ModelFile:
    """The finished model: the graph with its settings and its training record."""
    head = onnx.ModelProto(
        ir_version=9, producer_name="keeneye", opset_import=[helper.make_opsetid("", 19)]
    )
    helper.set_model_props(
        head, {"settings": json.dumps(asdict(settings)), "training": json.dumps(training)}
    )
    parts = [head, *(onnx.ModelProto(graph=stage_of(graph, stage)) for stage in Stage)]
    content = DIVIDER.join(part.SerializeToString() for part in parts)
    return ModelFile(seal(content), "trained model")


def stage_of(model: onnx.ModelProto, stage: Stage) -> onnx.GraphProto:
    """One stage as a graph of its own, from a model or a checkpoint of any format."""
    name = stage.name.lower()
    graphs = list(_nested(model.graph))
    nodes = [
        node
        for graph in graphs
        for node in graph.node
        if node.output[0].startswith(f"{name}.") and node.op_type != "Constant"
    ]
    constants = [
        each for graph in graphs for each in graph.initializer if each.name.startswith(f"{name}.")
    ]
    kind, axes = (TensorProto.FLOAT, 2) if stage is Stage.VERIFY else (TensorProto.UINT8, 4)
    given = helper.make_tensor_value_info(name, TensorProto.UINT8, [None] * 4)
    result = helper.make_tensor_value_info(nodes[-1].output[0], kind, [None] * axes)
    own = helper.make_graph(nodes, "keeneye", [given], [result], constants)
    own.node[0].input[0] = name
    return own


def _nested(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """Before format 3, the stages were branches of `If` nodes."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _nested(attribute.g)
