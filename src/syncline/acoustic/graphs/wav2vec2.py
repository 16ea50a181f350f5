"""transformers' `Wav2Vec2ForCTC`, from `input_values` [1, samples] to `logits` [1, frames, labels].

It is written in the form that runs quickest, so ONNX Runtime has nothing to optimise when it loads.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx

from syncline.acoustic.checkpoint import Checkpoint
from syncline.acoustic.graphs import int8
from syncline.acoustic.graphs.convolutions import FeatureEncoder
from syncline.acoustic.graphs.int8 import Floats
from syncline.acoustic.graphs.layers import Layers, kernel_matrix
from syncline.acoustic.graphs.weights import Weights
from syncline.acoustic.graphs.writer import CONTRIB, Graph


def build_wav2vec2(
    checkpoint: Checkpoint, weights: Weights, folder: Path, quantised: bool
) -> onnx.ModelProto:
    """The graph, with its large weights written into `folder`."""
    graph = Graph(folder)
    return graph.model(
        "input_values", _Network(Layers(graph, weights, quantised), checkpoint)("input_values"), "logits"
    )


class _Network:
    def __init__(self, layers: Layers, checkpoint: Checkpoint) -> None:
        self.layers, self.graph, self.config = layers, layers.graph, checkpoint.config
        self.width = self.config["hidden_size"]
        self.labels = len(checkpoint.vocabulary)

    def __call__(self, samples: str) -> str:
        graph, layers, config = self.graph, self.layers, self.config
        values = FeatureEncoder(layers, config)(graph("Squeeze", samples, [0]))
        channels = config["conv_dim"][-1]
        values = layers.norm(values, "feature_projection.layer_norm", channels, config["layer_norm_eps"])
        projection = layers.parameters("feature_projection.projection", channels, self.width)
        values = layers.linear(values, *projection, exact=True)
        values = graph("Unsqueeze", graph("Add", values, self._positions(values)), [0])
        values = self._norm_first(values) if config["do_stable_layer_norm"] else self._norm_last(values)
        return layers.linear(values, *layers.parameters("lm_head", self.width, self.labels), exact=True)

    def _layer_names(self) -> list[str]:
        return [f"encoder.layers.{index}" for index in range(self.config["num_hidden_layers"])]

    def _norm_last(self, values: str) -> str:
        """The base layout."""
        norm = "encoder.layer_norm"
        values = self._norm(values, norm)
        for layer in self._layer_names():
            for block, name in ((self._attention, "layer_norm"), (self._feed_forward, "final_layer_norm")):
                values = self.graph("Add", values, block(values, layer, norm))
                norm = f"{layer}.{name}"
                values = self._norm(values, norm)
        return values

    def _norm_first(self, values: str) -> str:
        """The layout of large, XLS-R and MMS."""
        for layer in self._layer_names():
            for block, name in ((self._attention, "layer_norm"), (self._feed_forward, "final_layer_norm")):
                norm = f"{layer}.{name}"
                values = self.graph("Add", values, block(self._norm(values, norm), layer, norm))
            if self.config.get("adapter_attn_dim"):
                values = self.graph("Add", values, self._adapter(values, f"{layer}.adapter_layer"))
        return self._norm(values, "encoder.layer_norm")

    def _norm(self, values: str, name: str) -> str:
        return self.layers.norm(values, name, self.width, self.config["layer_norm_eps"])

    def _attention(self, values: str, layer: str, norm: str) -> str:
        *inward, outward = (
            self.layers.parameters(f"{layer}.attention.{part}_proj", self.width, self.width)
            for part in ("q", "k", "v", "out")
        )
        projections = self.layers.level_linears(values, inward, norm)
        heads = self.config["num_attention_heads"]
        attended = self.graph("MultiHeadAttention", *projections, num_heads=heads, domain=CONTRIB)
        return self.layers.level_linears(attended, [outward])[0]

    def _feed_forward(self, values: str, layer: str, norm: str) -> str:
        layers, inner = self.layers, self.config["intermediate_size"]
        inward = layers.parameters(f"{layer}.feed_forward.intermediate_dense", self.width, inner)
        values = layers.activate(layers.level_linears(values, [inward], norm)[0], self.config["hidden_act"])
        return layers.linear(
            values, *layers.parameters(f"{layer}.feed_forward.output_dense", inner, self.width)
        )

    def _adapter(self, values: str, name: str) -> str:
        layers, inner = self.layers, self.config["adapter_attn_dim"]
        values = layers.norm(values, f"{name}.norm", self.width)
        values = layers.linear(values, *layers.parameters(f"{name}.linear_1", self.width, inner), exact=True)
        values = layers.activate(values, "relu")
        return layers.linear(values, *layers.parameters(f"{name}.linear_2", inner, self.width), exact=True)

    def _positions(self, values: str) -> str:
        graph, layers = self.graph, self.layers
        size, groups = self.config["num_conv_pos_embeddings"], self.config["num_conv_pos_embedding_groups"]
        kernel, bias = self._position_parameters(size, groups)
        before, after = size // 2, (size - 1) // 2
        if layers.quantised:
            # A product for each group, unfolded as bytes: ConvInteger is slower than float32.
            padded = graph("Pad", values, [before, 0, after, 0])
            taps, outputs = layers.taps(padded, size, 1), []
            parts = graph.multiple(groups, "Split", padded, axis=1)
            for part, weights, offset in zip(
                parts, np.split(kernel, groups), np.split(bias, groups), strict=True
            ):
                levels, *scale = int8.quantise_values(graph, part)
                outputs.append(
                    int8.product(graph, [layers.unfold(levels, taps), *scale], kernel_matrix(weights), offset)
                )
            values = graph("Concat", *outputs, axis=1)
        else:
            values = graph("Unsqueeze", graph("Transpose", values), [0])
            values = graph("Conv", values, kernel, bias, group=groups, pads=[before, after])
            values = graph("Transpose", graph("Squeeze", values, [0]))
        return layers.activate(values, self.config["feat_extract_activation"])

    def _position_parameters(self, size: int, groups: int) -> tuple[Floats, Floats]:
        get, name = self.layers.weights.get, "encoder.pos_conv_embed.conv"
        direction = get(f"{name}.weight_v", self.width, self.width // groups, size)
        lengths = np.sqrt(np.square(direction).sum(axis=(0, 1)))
        kernel = direction * (get(f"{name}.weight_g", 1, 1, size) / np.maximum(lengths, np.float32(1e-20)))
        return kernel, get(f"{name}.bias", self.width)
