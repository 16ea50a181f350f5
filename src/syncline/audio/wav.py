"""Samples as the bytes of a WAV file."""

from __future__ import annotations

import io
import wave

import numpy as np

# With a peak below this (-48 dB), 16 bits would leave fewer than 8 for the sound.
QUIET_PEAK = 1 / 256


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """Mono PCM from floats at a full scale of 1: 16-bit, or 32-bit where rounding would drown a quiet sound.

    Samples that came from 16-bit audio are written back bit for bit.
    """
    values = np.asarray(samples, np.float64)
    too_quiet = np.abs(values).max(initial=0) < QUIET_PEAK and (values * 2**15 % 1).any()
    width = 4 if too_quiet else 2
    full_scale = 2 ** (8 * width - 1)
    pcm = np.rint(values * full_scale).clip(-full_scale, full_scale - 1).astype(f"i{width}")
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, width, rate, len(pcm), "NONE", ""))
        file.writeframes(pcm.tobytes())
    return buffer.getvalue()
