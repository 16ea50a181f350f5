"""Random curves and spectra, made on torch's default device."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from syncline.audio.features import FFT_SIZE, HOP, RATE, WINDOW

FRAMES = 1000


def uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1).uniform_(low, high)


def chance(count: int, probability: float) -> Tensor:
    return torch.rand(count, 1) < probability


def smooth_noise(count: int, knots: int, length: int) -> Tensor:
    """[count, length] curves through `knots` normal values."""
    return functional.interpolate(torch.randn(count, 1, knots), length, mode="linear", align_corners=True)[
        :, 0
    ]


def spectra(waves: Tensor, centres: Tensor | None = None) -> Tensor:
    """Complex [batch, FRAMES, bins] around the given samples, by default every hop."""
    size = len(WINDOW)
    if centres is None:
        frames = waves.unfold(1, size, HOP)
    else:
        first = (centres - size // 2).clamp(0, waves.shape[1] - size)
        frames = waves.unfold(1, size, 1)[torch.arange(len(waves))[:, None], first]
    return torch.fft.rfft(frames * torch.hann_window(size + 2, periodic=False)[1:-1], FFT_SIZE)


def power_of(spectrum: Tensor) -> Tensor:
    return torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)


def pulses(semitones: Tensor, length: int = (FRAMES - 1) * HOP + len(WINDOW)) -> Tensor:
    """Every harmonic below the Nyquist frequency, at unit power."""
    hertz = functional.interpolate(100 * 2 ** (semitones[:, None] / 12), length, mode="linear")[:, 0]
    half_phase = ((hertz / RATE).double().cumsum(1).frac().float() - 0.5) * torch.pi
    harmonics = (RATE / 2 / hertz).floor()
    half_phase = torch.where(half_phase.abs() < 1e-5, 1e-5, half_phase)
    return (torch.sin((2 * harmonics + 1) * half_phase) / torch.sin(half_phase) - 1) * (2 * harmonics).rsqrt()
