"""Short-time spectra."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# What the built-in model hears.
RATE = 16000
HOP = 160
FFT_SIZE = 512
WINDOW = np.hanning(402)[1:-1].astype(np.float32)
# The bins at which the broad bands start, and the last one stops.
BAND_EDGES = (2, 14, 26, 40, 58, 80, 112, 160, 244)


def power_spectra(samples: NDArray[np.float32], multiple: int = 1) -> NDArray[np.float32]:
    """[frames, bins], with silence up to a `multiple` of frames. Each is centred on the middle of its hop."""
    margin = (len(WINDOW) - HOP) // 2
    padded = np.zeros(len(samples) + -len(samples) % (multiple * HOP) + 2 * margin, np.float32)
    padded[margin : margin + len(samples)] = samples
    return short_spectra(padded, WINDOW, HOP, FFT_SIZE)


def band_energies(power: NDArray[np.float32], edges: Sequence[int] = BAND_EDGES) -> NDArray[np.float32]:
    return np.add.reduceat(power, edges, axis=1)[:, :-1]


def short_spectra(
    samples: NDArray[np.float32], window: NDArray[np.float32], hop: int, size: int
) -> NDArray[np.float32]:
    """Power spectra, made in blocks of frames small enough to stay in the processor's cache."""
    count = (len(samples) - len(window)) // hop + 1
    frames = np.ndarray((count, len(window)), np.float32, samples, strides=(4 * hop, 4))
    power = np.empty((count, size // 2 + 1), np.float32)
    block, scaled = np.zeros((min(count, 65_536 // size), size), np.float32), window * np.float32(size)
    for first in range(0, count, len(block)):
        rows = frames[first : first + len(block)]
        np.multiply(rows, scaled, out=block[: len(rows), : len(window)])
        # With no scaling asked for, NumPy works in double precision.
        parts = np.fft.rfft(block[: len(rows)], norm="forward").view(np.float32)
        parts *= parts
        np.add(parts[:, ::2], parts[:, 1::2], out=power[first : first + len(rows)])
    return power
