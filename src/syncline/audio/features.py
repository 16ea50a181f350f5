"""Short-time spectra."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# What the built-in model hears.
RATE = 16000
HOP = 160
FFT_SIZE = 512
WINDOW = np.hanning(402)[1:-1].astype(np.float32)


def power_spectra(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """[ceil(samples / HOP), FFT_SIZE / 2 + 1]; frame `i` is centred on the middle of its own hop."""
    margin = (len(WINDOW) - HOP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % HOP))
    return np.concatenate(list(short_spectra(padded, WINDOW, HOP, FFT_SIZE)))


def short_spectra(
    samples: NDArray[np.float32], window: NDArray[np.float32], hop: int, size: int
) -> Iterator[NDArray[np.float32]]:
    """Power spectra, in blocks of frames small enough to stay in the processor's cache."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window))[::hop]
    block = np.zeros((131_072 // size, size), np.float32)
    for first in range(0, len(frames), len(block)):
        rows = frames[first : first + len(block)]
        np.multiply(rows, window, out=block[: len(rows), : len(window)])
        # With no scaling asked for, NumPy works in double precision.
        parts = np.fft.rfft(block[: len(rows)], norm="forward").view(np.float32)
        parts *= parts
        yield (parts[:, ::2] + parts[:, 1::2]) * size**2
