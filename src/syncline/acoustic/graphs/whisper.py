"""Whisper's encoder under the robust model's head, from `power` [1, frames, bins] to `scores`.

The encoder takes a window of any length up to 30 s, where Whisper itself pads to that.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from syncline.acoustic import whisper_shapes as shapes
from syncline.acoustic.checkpoint import Checkpoint
from syncline.acoustic.graphs.layers import Layers, kernel_matrix
from syncline.acoustic.graphs.weights import Weights
from syncline.acoustic.graphs.writer import CONTRIB, Graph

_ENCODER = "model.encoder"


def build_robust(checkpoint: Checkpoint, weights: Weights, folder: Path, quantised: bool) -> onnx.ModelProto:
    """The graph, with its large weights written into `folder`."""
    graph = Graph(folder)
    features = encode(Layers(graph, weights, quantised), checkpoint.config, "power")
    with Weights([shapes.HEAD_WEIGHTS]) as head:
        return graph.model("power", _head(Layers(graph, head, quantised), features), "scores")


def encode(layers: Layers, config: Mapping[str, Any], power: str) -> str:
    """[frames / 2, features]: two frames' bands, then every layer's output, normalised."""
    graph, width = layers.graph, config["d_model"]
    bands = graph("MatMul", power, shapes.mel_filters())
    level = graph(
        "AveragePool",
        graph("Transpose", graph.reduce("ReduceMean", bands, -1), perm=[0, 2, 1]),
        kernel_shape=[shapes.LEVEL_FRAMES],
        pads=[shapes.LEVEL_FRAMES // 2] * 2,
    )
    ratio = graph("Div", bands, graph("Add", graph("Transpose", level, perm=[0, 2, 1]), 1e-16))
    logarithm = graph("Log", graph("Add", graph("Squeeze", ratio, [0]), shapes.FLOOR))
    values = bands = graph("Add", graph("Mul", logarithm, shapes.SCALE), shapes.SHIFT)
    for stride, inputs in ((1, shapes.BANDS), (2, width)):
        values = layers.activate(
            _convolve(layers, values, f"{_ENCODER}.conv{stride}", inputs, width, stride), "gelu"
        )
    places = layers.weights.get(f"{_ENCODER}.embed_positions.weight", config["max_source_positions"], width)
    values = graph("Unsqueeze", graph("Add", values, graph("Slice", places, [0], layers.length(values))), [0])
    outputs = [graph("Reshape", bands, [1, -1, 2 * shapes.BANDS])]
    for number in range(config["encoder_layers"]):
        values = _layer(layers, config, values, f"{_ENCODER}.layers.{number}")
        outputs.append(graph("LayerNormalization", values, np.ones(width, np.float32)))
    return graph("Squeeze", graph("Concat", *outputs, axis=2), [0])


def _layer(layers: Layers, config: Mapping[str, Any], values: str, name: str) -> str:
    graph, width, inner = layers.graph, config["d_model"], config["encoder_ffn_dim"]
    query, value, outward = (
        layers.parameters(f"{name}.self_attn.{part}_proj", width, width) for part in ("q", "v", "out")
    )
    key = layers.weights.get(f"{name}.self_attn.k_proj.weight", width, width).T, np.zeros(width, np.float32)
    norm = f"{name}.self_attn_layer_norm"
    normalised = layers.norm(values, norm, width)
    # A few huge channels make the first layer's attention the source of most of int8's error.
    if name.endswith(".0"):
        projections = [layers.linear(normalised, *each, exact=True) for each in (query, key, value)]
    else:
        projections = layers.level_linears(normalised, [query, key, value], norm)
    attended = graph("MultiHeadAttention", *projections, num_heads=width // shapes.HEAD_SIZE, domain=CONTRIB)
    values = graph("Add", values, layers.linear(attended, *outward, exact=name.endswith(".0")))
    norm, inward = f"{name}.final_layer_norm", layers.parameters(f"{name}.fc1", width, inner)
    hidden = layers.activate(
        layers.level_linears(layers.norm(values, norm, width), [inward], norm)[0], "gelu"
    )
    return graph("Add", values, layers.linear(hidden, *layers.parameters(f"{name}.fc2", inner, width)))


def _head(layers: Layers, features: str) -> str:
    """[1, frames, states], from the head's own weights."""
    graph, weights = layers.graph, layers.weights
    (width, inputs), (states,) = weights.shape("inward.weight"), weights.shape("prior")
    values = graph("Mul", graph("Sub", features, weights.get("centre", inputs)), weights.get("gain", inputs))
    values = layers.activate(layers.linear(values, *layers.parameters("inward", inputs, width)), "relu")
    for number, dilation in enumerate(shapes.DILATIONS):
        normalised = layers.norm(values, f"norms.{number}", width)
        change = _convolve(layers, normalised, f"convolutions.{number}", width, width, dilation=dilation)
        values = graph("Add", values, layers.activate(change, "relu"))
    values = layers.linear(values, *layers.parameters("outward", width, 2 * states), exact=True)
    return graph("Sub", graph("Reshape", values, [1, -1, states]), weights.get("prior", states))


def _convolve(
    layers: Layers, values: str, name: str, inputs: int, outputs: int, stride: int = 1, dilation: int = 1
) -> str:
    """Three taps, with zeros beyond both ends."""
    graph, get = layers.graph, layers.weights.get
    padded = graph("Pad", values, [dilation, 0, dilation, 0])
    taps = graph("Gather", layers.taps(padded, 2 * dilation + 1, stride), [0, dilation, 2 * dilation], axis=1)
    matrix, bias = kernel_matrix(get(f"{name}.weight", outputs, inputs, 3)), get(f"{name}.bias", outputs)
    return layers.linear(layers.unfold(padded, taps), matrix, bias, exact=inputs == shapes.BANDS)
