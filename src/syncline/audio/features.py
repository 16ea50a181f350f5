"""The short-time spectra that the built-in model hears."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

RATE = 16000
HOP = 160
FFT_SIZE = 512
WINDOW = np.hanning(402)[1:-1].astype(np.float32)


def power_spectra(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """[ceil(samples / HOP), FFT_SIZE / 2 + 1]; frame `i` is centred on the middle of its own hop."""
    count = -(-len(samples) // HOP)
    margin = (len(WINDOW) - HOP) // 2
    padded = np.pad(samples, (margin, margin + count * HOP - len(samples)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, len(WINDOW))[::HOP]
    power = np.empty((count, FFT_SIZE // 2 + 1), np.float32)
    # Small blocks stay in the processor's cache.
    block = np.zeros((128, FFT_SIZE), np.float32)
    for first in range(0, count, len(block)):
        rows = frames[first : first + len(block)]
        np.multiply(rows, WINDOW, out=block[: len(rows), : len(WINDOW)])
        spectra = np.fft.rfft(block[: len(rows)])
        np.add(spectra.real**2, spectra.imag**2, out=power[first : first + len(rows)])
    return power
