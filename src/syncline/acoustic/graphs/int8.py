"""Matrix products in 8-bit integers: unsigned activations, quantised as they arrive, by signed weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.graphs.writer import CONTRIB, Graph

Floats = NDArray[np.float32]


def quantise(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integer weights for an [inputs, outputs] matrix, and a scale for each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits and saturates. Inputs reach 255,
    so two neighbouring weights may add up to 128. Keeping to that makes one graph right on every processor,
    and costs less than the whole bit that limiting each weight to 64 would.
    """
    paired = len(matrix) // 2 * 2
    largest = np.abs(matrix).max(axis=0)
    largest_sum = np.abs(matrix[0:paired:2] + matrix[1:paired:2]).max(axis=0, initial=0)
    # 127 and not 128, since both weights of a pair may be rounded up.
    scales = np.maximum(np.maximum(largest, largest_sum) / 127, np.float32(1e-20))
    return np.rint(matrix / scales).astype(np.int8), scales


def quantise_values(graph: Graph, values: str) -> list[str]:
    """Bytes, scale and zero point for a whole tensor. For values whose frames are about equally large."""
    return graph.multiple(3, "DynamicQuantizeLinear", values)


def product(graph: Graph, quantised: Sequence[str], matrix: Floats, bias: Floats) -> str:
    values, scale, zero = quantised
    weights, scales = quantise(matrix)
    return graph("MatMulIntegerToFloat", values, weights, scale, scales, zero, "", bias, domain=CONTRIB)


def product_by_frame(graph: Graph, values: str, matrix: Floats) -> str:
    """`values @ matrix`, each frame stretched over all 256 levels.

    With one scale for a whole tensor, a quiet speaker beside a loud one is rounded away.
    """
    low = graph.reduce("ReduceMin", values, -1)
    spread = graph("Add", graph("Sub", graph.reduce("ReduceMax", values, -1), low), 1e-20)
    unit = graph("Mul", graph("Sub", values, low), graph("Reciprocal", spread))
    levels = graph("QuantizeLinear", unit, 1 / 255, np.array(0, np.uint8))
    weights, scales = quantise(matrix)
    stretched = graph("MatMulIntegerToFloat", levels, weights, 1 / 255, scales, domain=CONTRIB)
    # Summing the rounded weights makes the shift by `low` cancel exactly.
    sums = weights.sum(axis=0, keepdims=True, dtype=np.float32) * scales
    return graph("Add", graph("Mul", stretched, spread), graph("Mul", low, sums))
