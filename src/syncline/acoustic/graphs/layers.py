"""The layers that wav2vec2 and Whisper are made of, channels last, in int8 or float32."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from syncline.acoustic.graphs import int8
from syncline.acoustic.graphs.int8 import Floats
from syncline.acoustic.graphs.weights import Weights
from syncline.acoustic.graphs.writer import CONTRIB, Graph

# PyTorch's default, which the norms that ignore the checkpoint's `layer_norm_eps` use.
DEFAULT_EPSILON = 1e-5


class Layers:
    def __init__(self, graph: Graph, weights: Weights, quantised: bool) -> None:
        self.graph = graph
        self.weights = weights
        self.quantised = quantised

    def activate(self, values: str, function: str) -> str:
        if function == "relu":
            return self.graph("Relu", values)
        if function in ("silu", "swish"):
            return self.graph("Mul", values, self.graph("Sigmoid", values))
        # The tanh form is quicker, and differs by far less than int8 rounds.
        is_exact = function == "gelu" and not self.quantised
        return self.graph("Gelu" if is_exact else "FastGelu", values, domain=CONTRIB)

    def gain(self, norm: str, width: int) -> Floats:
        return self.weights.get(f"{norm}.weight", width, fill=1)

    def norm(self, values: str, name: str, width: int, epsilon: float = DEFAULT_EPSILON) -> str:
        bias = self.weights.get(f"{name}.bias", width)
        return self.graph("LayerNormalization", values, self.gain(name, width), bias, epsilon=epsilon)

    def parameters(self, name: str, inputs: int, outputs: int) -> tuple[Floats, Floats]:
        return self.weights.get(f"{name}.weight", outputs, inputs).T, self.weights.get(
            f"{name}.bias", outputs
        )

    def linear(self, values: str, matrix: Floats, bias: Floats, *, exact: bool = False) -> str:
        if self.quantised and not exact:
            product = int8.product_by_frame(self.graph, values, matrix)
        else:
            product = self.graph("MatMul", values, matrix)
        return self.graph("Add", product, bias) if bias.any() else product

    def level_linears(
        self, values: str, parameters: Sequence[tuple[Floats, Floats]], norm: str | None = None
    ) -> list[str]:
        """Linear layers on frames of about equal size, such as come from the layer norm named `norm`."""
        if not self.quantised:
            return [self.linear(values, matrix, bias) for matrix, bias in parameters]
        if norm:
            # A few channels have a gain many times the others', and would use up the 256 levels. Their excess
            # moves into the weights, and the norm's bias into the layers' own.
            width = len(parameters[0][0])
            gain, centre = np.abs(self.gain(norm, width)), self.weights.get(f"{norm}.bias", width)
            excess = np.maximum(gain / max(np.median(gain), 1e-6), 1)
            values = self.graph("Mul", self.graph("Sub", values, centre), 1 / excess)
            parameters = [(matrix * excess[:, None], bias + centre @ matrix) for matrix, bias in parameters]
        quantised = int8.quantise_values(self.graph, values)
        return [int8.product(self.graph, quantised, matrix, bias) for matrix, bias in parameters]

    def length(self, values: str) -> str:
        return self.graph("Shape", values, end=1)

    def taps(self, values: str, kernel: int, stride: int) -> str:
        """The rows of `values` under each position of a convolution, [positions, kernel]."""
        graph = self.graph
        stop = graph("Squeeze", graph("Sub", self.length(values), [kernel - 1]))
        starts = graph("Range", np.array(0, np.int64), stop, np.array(stride, np.int64))
        return graph("Add", graph("Unsqueeze", starts, [1]), list(range(kernel)))

    def unfold(self, values: str, taps: str) -> str:
        """[positions, kernel * channels], which turns a convolution into a matrix product."""
        return self.graph("Flatten", self.graph("Gather", values, taps), axis=1)


def kernel_matrix(kernel: Floats) -> Floats:
    """PyTorch's [outputs, channels, kernel] as the matrix that unfolded rows are multiplied by."""
    return kernel.transpose(2, 1, 0).reshape(-1, len(kernel))
