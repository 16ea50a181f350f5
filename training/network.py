"""The built-in model: a small U-shaped convolutional network from power spectra to sound states."""

from __future__ import annotations

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from syncline.acoustic.builtin import HEADS
from syncline.audio.features import FFT_SIZE, RATE

BANDS = 64
# Loudness is measured over this many frames around each one, so neither gain nor file length matters.
LEVEL_FRAMES = 301
# How much of each state's log prior is taken off its score, so that rare sounds are not squeezed out.
PRIOR_SHARE = 0.3


def mel_filters(warp: float = 1.0) -> Tensor:
    """[bins, BANDS] triangles; `warp` imitates a longer or shorter vocal tract."""
    mels = np.linspace(np.log1p(50 / 700), np.log1p(7700 / 700), BANDS + 2)
    corners = 700 * np.expm1(mels)
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    hertz = np.interp(hertz, [0, 5000, 8000], [0, 5000 * warp, 8000])
    filters = np.stack([np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(BANDS)], 1)
    return torch.tensor(filters / filters.sum(0), dtype=torch.float32)


@cache
def _all_warps() -> Tensor:
    return torch.stack([mel_filters(warp) for warp in np.exp(np.linspace(-0.12, 0.12, 25))])


def warped_filters(count: int) -> Tensor:
    return _all_warps()[torch.randint(len(_all_warps()), (count,))]


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    # Two dimensions with a height of one: both cuDNN and ONNX Runtime have faster kernels for those.
    padding = dilation * (size - stride) // 2
    convolution = nn.Conv2d(inputs, outputs, (1, size), (1, stride), (0, padding), (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.body = nn.Sequential(*_convolution(width, width, 3, dilation=dilation), nn.Dropout(dropout))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class Network(nn.Module):
    """Context is gathered at 40 ms a frame, where it is cheap; edges come from the 10 ms path beside it."""

    def __init__(self, fine: int = 128, middle: int = 192, coarse: int = 256, depth: int = 10) -> None:
        super().__init__()
        self.register_buffer("filters", mel_filters())
        self.register_buffer("log_prior", torch.zeros(sum(head.topology.labels for head in HEADS)))
        self.fine_in = nn.Sequential(_convolution(BANDS, fine, 5), _Residual(fine))
        self.middle_in = nn.Sequential(_convolution(fine, middle, 4, 2), _Residual(middle))
        blocks = [_Residual(coarse, (1, 2, 1, 3)[block % 4], 0.1) for block in range(depth)]
        self.coarse = nn.Sequential(
            _convolution(middle, coarse, 4, 2), *blocks, _convolution(coarse, middle, 1)
        )
        self.middle_out = nn.Sequential(_Residual(middle), _convolution(middle, fine, 1))
        self.fine_out = nn.Sequential(_Residual(fine), _Residual(fine, 2))
        self.heads = nn.Conv2d(fine, len(self.log_prior), 1)

    def features(self, power: Tensor, filters: Tensor | None = None) -> Tensor:
        """[batch, frames, bins] to [batch, BANDS, 1, frames]."""
        bands = (power @ (self.filters if filters is None else filters)).transpose(1, 2)
        level = functional.avg_pool1d(
            bands.mean(1, keepdim=True), LEVEL_FRAMES, 1, LEVEL_FRAMES // 2, count_include_pad=False
        )
        return (torch.log(bands / (level + 1e-16) + 1e-7) * 0.25 + 1.25).unsqueeze(2)

    def logits(self, features: Tensor) -> Tensor:
        """[batch, frames, states of both heads]; the frames must be a multiple of STRIDE."""
        fine = self.fine_in(features)
        middle = self.middle_in(fine)
        middle = self.middle_out(middle + functional.interpolate(self.coarse(middle), scale_factor=(1, 2)))
        fine = self.fine_out(fine + functional.interpolate(middle, scale_factor=(1, 2)))
        return self.heads(fine).squeeze(2).transpose(1, 2)

    def forward(self, power: Tensor) -> Tensor:
        return self.logits(self.features(power)) - PRIOR_SHARE * self.log_prior
