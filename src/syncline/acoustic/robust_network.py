"""The robust model in PyTorch: for devices other than the CPU, and for training its head."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from syncline.acoustic import whisper_shapes as shapes
from syncline.acoustic.model import Network


class Encoder(nn.Module):
    """Its weights have the names that they have under `model.encoder` in Whisper's checkpoint."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width = config["d_model"]
        self.register_buffer("filters", torch.tensor(shapes.mel_filters()), persistent=False)
        self.conv1 = nn.Conv1d(shapes.BANDS, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(config["max_source_positions"], width)
        self.layers = nn.ModuleList(
            _Layer(width, config["encoder_ffn_dim"]) for _ in range(config["encoder_layers"])
        )

    def forward(self, power: Tensor) -> Tensor:
        """[batch, frames, bins] to [batch, frames / 2, features], as `graphs.whisper.encode` does."""
        bands = power @ self.filters
        level = functional.avg_pool1d(
            bands.mean(2)[:, None], shapes.LEVEL_FRAMES, 1, shapes.LEVEL_FRAMES // 2, count_include_pad=False
        )
        bands = torch.log(bands / (level.mT + 1e-16) + shapes.FLOOR) * shapes.SCALE + shapes.SHIFT
        values = functional.gelu(self.conv2(functional.gelu(self.conv1(bands.mT)))).mT
        values = values + self.embed_positions.weight[: values.shape[1]]
        outputs = [bands.reshape(len(bands), -1, 2 * shapes.BANDS)]
        for layer in self.layers:
            values = layer(values)
            outputs.append(functional.layer_norm(values, values.shape[2:]))
        return torch.cat(outputs, 2)


class _Layer(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.self_attn = nn.ModuleDict(
            {f"{part}_proj": nn.Linear(width, width, bias=part != "k") for part in ("q", "k", "v", "out")}
        )
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, values: Tensor) -> Tensor:
        normalised = self.self_attn_layer_norm(values)
        parts = (
            self.self_attn[f"{part}_proj"](normalised).unflatten(2, (-1, shapes.HEAD_SIZE)).transpose(1, 2)
            for part in "qkv"
        )
        attended = functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
        values = values + self.self_attn["out_proj"](attended)
        return values + self.fc2(functional.gelu(self.fc1(self.final_layer_norm(values))))


class Head(nn.Module):
    """Two frames of the built-in model's states from each step of the encoder."""

    def __init__(self, inputs: int, width: int, states: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("gain", torch.ones(inputs))
        # Taken off each state's score, so that rare sounds are not squeezed out.
        self.register_buffer("prior", torch.zeros(states))
        self.inward = nn.Linear(inputs, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in shapes.DILATIONS)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation) for dilation in shapes.DILATIONS
        )
        self.outward = nn.Linear(width, 2 * states)

    def logits(self, standardised: Tensor) -> Tensor:
        values = functional.relu(self.inward(standardised))
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            values = values + functional.relu(convolution(norm(values).mT).mT)
        return self.outward(values).reshape(len(values), -1, len(self.prior))

    def forward(self, features: Tensor) -> Tensor:
        return self.logits((features - self.centre) * self.gain) - self.prior


def load_head(path: Path) -> Head:
    weights = load_file(path)
    width, inputs = weights["inward.weight"].shape
    head = Head(inputs, width, len(weights["prior"]))
    head.load_state_dict(weights)
    return head.eval()


def load_encoder(config: Mapping[str, Any], whisper: Path) -> Encoder:
    encoder, prefix = Encoder(config), "model.encoder."
    with safe_open(whisper, "pt") as stored:
        encoder.load_state_dict({name: stored.get_tensor(prefix + name) for name in encoder.state_dict()})
    return encoder.eval()


def on_device(config: Mapping[str, Any], whisper: Path, head_weights: Path, device: str) -> Network:
    network = nn.Sequential(load_encoder(config, whisper), load_head(head_weights)).to(device).eval()

    def run(power: NDArray[np.float32]) -> NDArray[np.float32]:
        with torch.inference_mode():
            return network(torch.from_numpy(power)[None].to(device))[0].cpu().numpy()

    return run
