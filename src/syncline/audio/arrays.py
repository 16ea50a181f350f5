"""A caller's NumPy array as a source of sound."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from syncline.audio.source import BLOCK_SAMPLES, Block, checked_rate, to_float
from syncline.errors import InputError
from syncline.result import Notice, Part

MAX_CHANNELS = 64


class ArraySource:
    """Samples shaped [n], [n, channels] or [channels, n]: the longer axis is time."""

    def __init__(self, array: np.ndarray, rate: int | None) -> None:
        if rate is None:
            raise InputError("no_sample_rate", "An array of samples needs its rate: pass sample_rate=.")
        if array.dtype.kind not in "fiu":
            raise InputError("bad_audio", f"Samples must be floats or integers, not {array.dtype}.")
        if not array.size:
            raise InputError("empty_audio", "The audio array is empty: pass one that holds samples.")
        samples = np.atleast_2d(np.asarray(array).squeeze())
        if samples.ndim > 2 or min(samples.shape) > MAX_CHANNELS:
            raise InputError(
                "bad_audio",
                f"An array of shape {array.shape} is no waveform: give [n], [n, channels] or [channels, n].",
            )
        self._samples = samples.T if samples.shape[0] > samples.shape[1] else samples
        self.name = "The audio array"
        self.path: str | None = None
        self.notices: tuple[Notice, ...] = ()
        self.frame_rate: float | None = None
        self.parts: tuple[Part, ...] = ()
        self.rate = checked_rate(rate)
        self.expected_duration: float | None = self._samples.shape[1] / self.rate

    def blocks(self) -> Generator[Block]:
        bits = _bits_in_use(self._samples)
        for start in range(0, self._samples.shape[1], BLOCK_SAMPLES):
            yield Block(to_float(self._samples[:, start : start + BLOCK_SAMPLES], bits), self.rate)


def _bits_in_use(samples: np.ndarray) -> int | None:
    """Wide integers often hold narrower samples, as in `np.array(list_of_16_bit_values)`."""
    if samples.dtype.kind != "i" or samples.itemsize <= 2:
        return None
    peak = max(int(samples.max()), -int(samples.min()))
    return next(bits for bits in (16, 24, 32, 64) if peak <= 2 ** (bits - 1))
