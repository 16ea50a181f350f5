"""What files and arrays have in common: they give their sound in blocks."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from syncline.errors import InputError
from syncline.options import MAX_RATE, MIN_RATE
from syncline.result import Notice, Part

MAX_SECONDS = 48 * 3600
# Large enough that Python's cost for each block vanishes, small enough to stay in the processor's cache.
BLOCK_SAMPLES = 1 << 16


@dataclass(frozen=True, slots=True)
class Block:
    """The next stretch of sound. Blocks follow one another without a gap, from time zero."""

    # [channels, samples], float32, full scale at 1.
    samples: np.ndarray
    rate: int
    # The channel that carries a film's dialogue.
    centre: int | None = None


class Source(Protocol):
    name: str
    path: str | None
    rate: int
    expected_duration: float | None
    frame_rate: float | None
    # Complete once the sound has been read to its end.
    notices: tuple[Notice, ...]
    parts: tuple[Part, ...]

    def blocks(self) -> Generator[Block]:
        """The sound from its start; may be called again."""
        ...


def to_float(samples: np.ndarray, bits: int | None = None) -> np.ndarray:
    """Float32 at a full scale of 1, from floats or from integers of which `bits` are in use."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    full_scale = 2.0 ** ((bits or 8 * samples.itemsize) - 1)
    scaled = np.multiply(samples, 1 / full_scale, dtype=np.float32)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def check_duration(name: str, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(
            "audio_too_long",
            f"{name} lasts more than {MAX_SECONDS // 3600} hours, or its timestamps say so. "
            "Split it, or encode it again.",
        )


def checked_rate(rate: float) -> int:
    if not (isinstance(rate, int | float | np.number) and MIN_RATE <= rate <= MAX_RATE and rate % 1 == 0):
        raise InputError(
            "bad_sample_rate",
            f"A sample rate of {rate!r} cannot be used: give whole hertz from {MIN_RATE} to {MAX_RATE}.",
        )
    return int(rate)
