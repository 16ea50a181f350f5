"""wav2vec2's feature encoder: the strided convolutions from samples to frames.

A window's first activations are tens of megabytes, so the convolutions run in a loop over pieces that stay in
the processor's cache. They have no padding, so the pieces join exactly.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from syncline.acoustic.checkpoint import receptive_field
from syncline.acoustic.graphs.int8 import Floats
from syncline.acoustic.graphs.layers import DEFAULT_EPSILON, Layers, kernel_matrix
from syncline.acoustic.graphs.writer import CONTRIB, Operand

PIECE_FRAMES = 48
# The last convolutions are too small a part of the work to be worth their rounding error.
FIRST_EXACT_LAYER = 5
# See `_narrow`.
KEPT_CHANNELS = 149
FITTED_ROWS = 768
RIDGE = 1e-9


class FeatureEncoder:
    def __init__(self, layers: Layers, config: Mapping[str, Any]) -> None:
        self.layers, self.graph, self.config = layers, layers.graph, config
        self.widths, self.kernels, self.strides = (
            config[f"conv_{key}"] for key in ("dim", "kernel", "stride")
        )
        self.has_group_norm = config["feat_extract_norm"] == "group"

    def __call__(self, samples: str) -> str:
        """[samples] to [frames, channels]."""
        graph, layers = self.graph, self.layers
        rows = layers.unfold(samples, layers.taps(samples, self.kernels[0], self.strides[0]))
        first: Operand = np.vstack(self._parameters(0))
        if self.has_group_norm:
            rows = graph("Sub", rows, graph.reduce("ReduceMean", rows, 0))
            first = self._fold_group_norm(rows)
        # A column of ones carries the bias.
        rows = graph("Pad", rows, [0, 0, 0, 1], 1.0)
        second = None
        if layers.quantised and self.has_group_norm and self.widths[0] > 2 * KEPT_CHANNELS:
            first, second = self._narrow(rows, first)

        step = PIECE_FRAMES * prod(self.strides[1:])
        field = receptive_field(self.kernels[1:], self.strides[1:])
        number, going, done, still_going, now_done = (graph.name("loop") for _ in range(5))
        with graph.nested() as body:
            start = graph("Mul", number, [step])
            piece = graph("Slice", rows, start, graph("Add", start, [step - step // PIECE_FRAMES + field]))
            graph.rename(graph("SequenceInsert", done, self._convolve(piece, first, second)), now_done)
            graph.rename(going, still_going)
        body.input.append(helper.make_tensor_value_info(number, TensorProto.INT64, []))
        for values, condition, pieces in ((body.input, going, done), (body.output, still_going, now_done)):
            values.append(helper.make_tensor_value_info(condition, TensorProto.BOOL, []))
            values.append(helper.make_tensor_sequence_value_info(pieces, TensorProto.FLOAT, None))
        count = graph("Div", graph("Add", layers.length(rows), [step - field]), [step])
        pieces = graph("Loop", graph("Squeeze", count), "", graph("SequenceEmpty"), body=body)
        return graph("ConcatFromSequence", pieces, axis=0)

    def _convolve(self, rows: str, first: Operand, second: str | None) -> str:
        graph, layers = self.graph, self.layers
        values = self._finish(graph("MatMul", rows, first), 0)
        if second:
            values = graph("Concat", values, rows, axis=1)
        for index in range(1, len(self.widths)):
            values = layers.unfold(values, layers.taps(values, self.kernels[index], self.strides[index]))
            matrix, bias = self._parameters(index)
            if second and index == 1:
                values = graph("Gemm", values, second, bias if bias.any() else "")
            else:
                values = layers.linear(values, matrix, bias, exact=index >= FIRST_EXACT_LAYER)
            values = self._finish(values, index)
        return values

    def _finish(self, values: str, index: int) -> str:
        if not self.has_group_norm:
            values = self.layers.norm(values, _name(index, "layer_norm"), self.widths[index])
        return self.layers.activate(values, self.config["feat_extract_activation"])

    def _parameters(self, index: int) -> tuple[Floats, Floats]:
        width, get = self.widths[index], self.layers.weights.get
        inputs = self.widths[index - 1] if index else 1
        matrix = kernel_matrix(get(_name(index, "conv.weight"), width, inputs, self.kernels[index]))
        bias = get(_name(index, "conv.bias"), width) if self.config["conv_bias"] else np.zeros_like(matrix[0])
        return matrix, bias

    def _fold_group_norm(self, centred_rows: str) -> str:
        """The first layer's matrix, with its group norm applied and the norm's bias as a last row.

        The layer is linear, so each channel's variance follows from the small covariance of its input rows.
        That is summed in double precision, as narrow-band audio leaves some channels nearly nothing.
        """
        graph, layers, norm = self.graph, self.layers, _name(0, "layer_norm")
        matrix = self._parameters(0)[0]
        rows, exact = graph("Cast", centred_rows, to=TensorProto.DOUBLE), matrix.astype(np.float64)
        squares = graph("Mul", graph("MatMul", graph("Gemm", rows, rows, transA=1), exact), exact)
        total = graph("Cast", graph("ReduceSum", squares, [0]), to=TensorProto.FLOAT)
        variance = graph("Div", total, graph("Cast", layers.length(rows), to=TensorProto.FLOAT))
        deviation = graph("Sqrt", graph("Add", variance, DEFAULT_EPSILON))
        scaled = graph("Div", matrix * layers.gain(norm, self.widths[0]), deviation)
        return graph("Concat", scaled, layers.weights.get(f"{norm}.bias", self.widths[0])[None], axis=0)

    def _narrow(self, rows: str, first: Operand) -> tuple[str, str]:
        """Smaller matrices for the first two layers, fitted to this window.

        The second layer is half of the encoder's work, and takes int8 badly because its inputs largely
        cancel. But all its input channels are smooth functions of the same ten samples, so a few of them and
        the samples themselves predict the rest. A least-squares fit of that prediction, folded into the
        second layer, leaves a float32 product that is quicker and more accurate than the full one in int8.
        """
        graph = self.graph
        kernel = self._parameters(1)[0].reshape(self.kernels[1], self.widths[0], -1)
        gain = self.layers.gain(_name(0, "layer_norm"), self.widths[0])
        # What a line cannot predict grows with the square of a channel's gain.
        kept = np.argsort(-(gain**2) * np.linalg.norm(kernel, axis=(0, 2)), kind="stable")[:KEPT_CHANNELS]

        examples = self._sample(rows)
        targets = self._finish(graph("MatMul", examples, first), 0)
        features = graph("Concat", graph("Gather", targets, kept, axis=1), examples, axis=1)
        # Dividing by size makes quiet rows count as much as loud ones.
        sizes = graph("Add", graph("ReduceSumSquare", targets, axes=[1]), 1e-6)
        features, targets, sizes = (
            graph("Cast", x, to=TensorProto.DOUBLE) for x in (features, targets, sizes)
        )
        weighted = graph("Div", features, sizes)
        gram = graph("Gemm", weighted, features, transA=1)
        identity = np.eye(KEPT_CHANNELS + self.kernels[0] + 1)
        gram = graph("Add", graph("Mul", gram, 1 + RIDGE * identity), RIDGE * identity)
        fit = graph(
            "MatMul", graph("Inverse", gram, domain=CONTRIB), graph("Gemm", weighted, targets, transA=1)
        )
        second = graph("MatMul", graph("Cast", fit, to=TensorProto.FLOAT), kernel)
        return graph("Gather", first, kept, axis=1), graph("Flatten", second, axis=2)

    def _sample(self, rows: str) -> str:
        """Rows drawn with a chance that grows with their size, so that a lone word is among them."""
        graph, length = self.graph, self.layers.length(rows)
        count = graph("Cast", graph("Squeeze", length), to=TensorProto.DOUBLE)
        # Multiples of the golden ratio, modulo 1, are an evenly spread and repeatable lottery.
        multiples = graph(
            "Mul", graph("Range", np.array(0.0), count, np.array(1.0)), np.array(5**0.5 / 2 + 0.5)
        )
        lots = graph("Cast", graph("Sub", multiples, graph("Floor", multiples)), to=TensorProto.FLOAT)
        energy = graph("ReduceSumSquare", graph("Slice", rows, [0], [-1], [1]), axes=[1], keepdims=0)
        priority = graph("Div", graph("Sqrt", energy), graph("Add", lots, 1e-6))
        chosen = graph.multiple(2, "TopK", priority, graph("Min", length, [FITTED_ROWS]))[1]
        return graph("Gather", rows, chosen)


def _name(index: int, part: str) -> str:
    return f"feature_extractor.conv_layers.{index}.{part}"
