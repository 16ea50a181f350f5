"""The robust model's front end and sizes, which its ONNX graph, its PyTorch module and its training share."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from syncline.audio.features import FFT_SIZE, RATE

HEAD_WEIGHTS = Path(__file__).with_name("robust.safetensors")
BANDS = 80
HEAD_SIZE = 64
# A band is measured against the loudness of this many frames around it, where Whisper's own front end has the
# recording's gain. So neither that gain nor a window's place changes a frame.
LEVEL_FRAMES = 301
FLOOR = 1e-6
# From the natural logarithm of that ratio to the range in which Whisper has speech of ordinary loudness.
SCALE, SHIFT = 0.25 / float(np.log(10)), 0.675
# Of the head's convolutions.
DILATIONS = (1, 2, 4)


def mel_filters() -> NDArray[np.float32]:
    """[bins, BANDS]: Whisper's triangles, on Slaney's scale, for the built-in model's spectra."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, BANDS + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    filters = np.stack([np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(BANDS)], 1)
    return (filters / filters.sum(axis=0)).astype(np.float32)
