"""A recording's channels: one by itself, and when each has a voice of its own."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from syncline.audio.source import Block, Source
from syncline.errors import InputError
from syncline.result import Notice, Part

FRAME_SECONDS = 0.05
# In decibels. A channel sounds this far above its own quiet, and leads another that is this much weaker.
_SOUNDING, _LEADING = 12.0, 8.0
# Channels that are alike for so many seconds of sound stay so; and how long one must lead to have a voice.
_ALIKE_SECONDS, _OWN_SECONDS = 30.0, 0.3


class ChannelSource:
    def __init__(self, source: Source, channel: int) -> None:
        self._source, self._channel = source, channel
        self.name, self.path, self.rate = source.name, source.path, source.rate
        self.expected_duration = source.expected_duration
        self.notices: tuple[Notice, ...] = ()
        self.frame_rate = source.frame_rate
        self.parts: tuple[Part, ...] = ()

    def blocks(self) -> Generator[Block]:
        with closing(self._source.blocks()) as blocks:
            for number, block in enumerate(blocks):
                count = len(block.samples)
                if not number and not 0 <= self._channel < count:
                    choice = f"choose from 0 to {count - 1}" if count > 1 else "it is mono"
                    raise InputError(
                        "no_such_channel", f"{self.name} has no channel {self._channel}: {choice}."
                    )
                # A broadcast may change its layout on the way.
                yield Block(block.samples[min(self._channel, count - 1)][None], block.rate)
        self.notices, self.parts = self._source.notices, self._source.parts


def voices_by_channel(source: Source) -> NDArray[np.bool_] | None:
    """[channels, frames]: where each has a sound that is no echo of another's. None unless two have."""
    if (levels := _levels(source)) is None:
        return None
    quiet, loud = np.percentile(levels, (10, 99), axis=1, keepdims=True)
    is_sounding = levels > np.maximum(quiet + _SOUNDING, loud - 40)
    # Microphones differ in gain.
    relative = np.where(is_sounding, levels - loud, -np.inf)
    is_active = is_sounding & (relative >= relative.max(axis=0) - _LEADING)
    leads = is_active & (levels - loud >= np.sort(levels - loud, axis=0)[-2] + _LEADING)
    return is_active if np.count_nonzero(leads.sum(axis=1) * FRAME_SECONDS >= _OWN_SECONDS) > 1 else None


def _levels(source: Source) -> NDArray[np.float32] | None:
    """None for mono, for a film's surround sound, and for channels that are much the same."""
    powers, rest, alike = [], None, 0.0
    with closing(source.blocks()) as blocks:
        for block in blocks:
            samples = np.nan_to_num(block.samples).clip(-1e9, 1e9)
            if len(samples) < 2 or (block.centre is not None and len(samples) > 4):
                return None
            if rest is not None and len(rest) != len(samples):
                return None
            samples, size = (
                samples if rest is None else np.hstack((rest, samples)),
                round(FRAME_SECONDS * block.rate),
            )
            whole = samples.shape[1] // size * size
            powers.append(samples[:, :whole].reshape(len(samples), whole // size, size).var(axis=2) + 1e-12)
            rest, loudest = samples[:, whole:], powers[-1].max(axis=0)
            if ((loudest > 1e-5) & (loudest > 10 ** (_LEADING / 10) * powers[-1].min(axis=0))).any():
                alike = -np.inf
            if (alike := alike + np.count_nonzero(loudest > 1e-5) * FRAME_SECONDS) > _ALIKE_SECONDS:
                return None
    levels = 10 * np.log10(np.hstack(powers))
    return levels if levels.shape[1] else None
