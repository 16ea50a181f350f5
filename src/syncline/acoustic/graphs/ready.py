"""An int8 copy of a graph that someone else exported."""

from __future__ import annotations

from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper

from syncline.acoustic.graphs.int8 import product_by_frame
from syncline.acoustic.graphs.writer import CONTRIB, Graph

# Smaller products, such as the one that gives the logits, gain nothing from int8.
SMALLEST_SIDE = 128
# The first with negative axes.
OLDEST_OPSET = 11


def quantise_ready(source: Path, folder: Path) -> onnx.ModelProto:
    """The graph with its large matrix products in int8, and its large weights written into `folder`.

    Convolutions stay in float32: ONNX Runtime's integer ones are slower, and lose quiet speech.
    """
    model = onnx.load(source)
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    graph = Graph(folder, opsets.get("", 0))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    replaced = set()
    for node in model.graph.node:
        matrix = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is not None and _is_large_matrix(matrix) and graph.opset >= OLDEST_OPSET:
            graph.rename(
                product_by_frame(graph, node.input[0], numpy_helper.to_array(matrix)), node.output[0]
            )
            replaced.add(matrix.name)
        else:
            graph.nodes.append(node)
    unused = replaced - {name for node in graph.nodes for name in node.input}
    graph.constants += [
        graph.tensor(numpy_helper.to_array(tensor), name)
        for name, tensor in constants.items()
        if name not in unused
    ]
    inputs = [value for value in model.graph.input if value.name not in constants]
    return helper.make_model(
        helper.make_graph(graph.nodes, model.graph.name, inputs, model.graph.output, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in ({CONTRIB: 1} | opsets).items()],
        ir_version=max(model.ir_version, onnx.IR_VERSION_2019_1_22),
        functions=model.functions,
    )


def _is_large_matrix(tensor: TensorProto) -> bool:
    return (
        tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 2 and min(tensor.dims) >= SMALLEST_SIDE
    )
