"""Writing an ONNX graph node by node, with its weights streamed to a file beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Operand = str | NDArray[Any] | Sequence[int] | float
CONTRIB = "com.microsoft"
OPSET = 17
IR_VERSION = 8
WEIGHTS_FILE = "weights.bin"
# ONNX Runtime maps a weight into memory when it starts on a page.
PAGE = 4096


class Graph:
    """Collects nodes. Values are names; any other operand becomes a constant."""

    def __init__(self, folder: Path, opset: int = OPSET) -> None:
        self.opset = opset
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights = folder / WEIGHTS_FILE
        self._numbers = count()

    def name(self, stem: str) -> str:
        return f"syncline/{stem}_{next(self._numbers)}"

    def constant(self, value: Operand) -> str:
        name = self.name("constant")
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.constants.append(self.tensor(array, name))
        return name

    def tensor(self, array: NDArray[Any], name: str) -> TensorProto:
        if array.nbytes < 4 * PAGE:
            return numpy_helper.from_array(array, name)
        with self._weights.open("ab") as file:
            file.write(bytes(-file.tell() % PAGE))
            place = {"location": WEIGHTS_FILE, "offset": file.tell(), "length": array.nbytes}
            file.write(array.tobytes())
        return TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in place.items()],
        )

    def multiple(self, outputs: int, operator: str, *operands: Operand, **attributes: Any) -> list[str]:
        inputs = [value if isinstance(value, str) else self.constant(value) for value in operands]
        names = [self.name(operator) for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, names[0], **attributes))
        return names

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.multiple(1, operator, *operands, **attributes)[0]

    def reduce(self, operator: str, value: str, axis: int) -> str:
        """ReduceMin, ReduceMax or ReduceMean, whose axes moved from an attribute to an input in opset 18."""
        return self(operator, value, [axis]) if self.opset >= 18 else self(operator, value, axes=[axis])

    def rename(self, value: str, name: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))

    def model(self, source: str, result: str, name: str) -> onnx.ModelProto:
        """The whole graph, from the float tensor `source` to `result`, which is given this name."""
        self.rename(result, name)
        inputs, outputs = (
            [helper.make_tensor_value_info(each, TensorProto.FLOAT, None)] for each in (source, name)
        )
        return helper.make_model(
            helper.make_graph(self.nodes, name, inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", self.opset), helper.make_opsetid(CONTRIB, 1)],
            ir_version=IR_VERSION,
        )

    @contextmanager
    def nested(self) -> Iterator[onnx.GraphProto]:
        """Send the nodes and constants made inside the block to the graph that it yields."""
        body = onnx.GraphProto(name=self.name("body"))
        outer = self.nodes, self.constants
        self.nodes, self.constants = [], []
        yield body
        body.node.extend(self.nodes)
        body.initializer.extend(self.constants)
        self.nodes, self.constants = outer
