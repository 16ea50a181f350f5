"""Decoded frames to blocks on the player's timeline, whatever their timestamps do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import av
import numpy as np

from syncline.audio.source import BLOCK_SAMPLES, Block, check_duration, checked_rate, to_float

# Containers round timestamps by less than this; the shortest common packet is longer.
TOLERANCE = 0.008
# A jump is believed once this many frames in a row show it: Vorbis timestamps wobble, damaged ones stray.
WITNESSES = 8
# Sound that goes back further than this has restarted its clock, as in files joined end to end.
MAX_OVERLAP = 0.5
DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


@dataclass(frozen=True, slots=True)
class Clock:
    """How a stream's timestamps become seconds."""

    tick: float
    origin: float
    # A longer jump forward is a new clock and not a silence.
    max_gap: float

    def delay(self, offset: float) -> float:
        """Where a stream starts whose first frame lies `offset` seconds after the origin."""
        # A late origin is itself some stream's first frame, so only FFmpeg's estimate of it can come after
        # one. It does for Opus in WebM that was encoded below 48 kHz.
        return offset if self.origin <= 0 and offset >= -MAX_OVERLAP else max(offset, 0.0)


def join(frames: Iterable[av.AudioFrame], clock: Clock) -> Iterator[Block | float]:
    """Frames as blocks, and between them the seconds by which the timestamps leap forward or back."""
    return _batch(_find_jumps(frames, clock))


def place(items: Iterable[Block | float]) -> Iterator[Block]:
    """Put silence where the time leaps forward, and drop the sound where it leaps back."""
    leap = 0.0
    for item in items:
        if not isinstance(item, Block):
            leap += item
            continue
        check_duration("The recording", leap)
        missing = round(leap * item.rate)
        for left in range(missing, 0, -BLOCK_SAMPLES):
            yield Block(np.zeros((1, min(left, BLOCK_SAMPLES)), np.float32), item.rate)
        if (kept := item.samples[:, max(-missing, 0) :]).size:
            yield replace(item, samples=kept)
        leap = min(missing + item.samples.shape[1], 0) / item.rate


def to_block(frame: av.AudioFrame) -> Block:
    channels = frame.layout.nb_channels
    dtype = DTYPES[frame.format.packed.name]
    planes: tuple[Any, ...] = frame.planes
    if frame.format.is_planar:
        samples = np.stack([np.frombuffer(plane, dtype, frame.samples) for plane in planes])
    else:
        samples = np.frombuffer(planes[0], dtype, frame.samples * channels).reshape(-1, channels).T
    names = [channel.name for channel in frame.layout.channels] if channels > 2 else []
    centre = names.index("FC") if "FC" in names else None
    return Block(to_float(samples), checked_rate(frame.sample_rate), centre)


def _find_jumps(frames: Iterable[av.AudioFrame], clock: Clock) -> Iterator[av.AudioFrame | float]:
    tick = clock.tick
    expected = clock.origin
    started = False
    held: list[av.AudioFrame] = []
    offsets: list[float] = []

    def release() -> Iterator[av.AudioFrame | float]:
        nonlocal expected
        agreed = min(offsets) > 0 or max(offsets) < 0
        # The first frame's own offset is exact, where the others bear it out.
        least = min(offsets, key=abs)
        jump = (offsets[0] if abs(offsets[0] - least) <= TOLERANCE else least) if agreed else 0.0
        expected += jump
        if not started:
            yield clock.delay(jump)
        elif -MAX_OVERLAP <= jump <= clock.max_gap:
            yield jump
        yield from held
        held.clear()
        offsets.clear()

    for frame in frames:
        pts = frame.pts
        offset = 0.0 if pts is None else pts * tick - expected
        expected += frame.samples / frame.sample_rate
        if started and -TOLERANCE <= offset <= TOLERANCE:
            if held:
                yield from held
                held.clear()
                offsets.clear()
            yield frame
            continue
        held.append(frame)
        offsets.append(offset)
        if len(held) == WITNESSES:
            yield from release()
            started = True
    if len(held) == 1 and started:
        yield from held
    elif held:
        yield from release()


def _batch(items: Iterable[av.AudioFrame | float]) -> Iterator[Block | float]:
    """Join runs of like frames, so that NumPy is called once for hundreds of packets."""
    queue = av.AudioFifo()
    for item in items:
        if isinstance(item, float):
            if (rest := queue.read()) is not None:
                yield to_block(rest)
            yield item
            continue
        item.pts = None
        try:
            queue.write(item)
        except ValueError:
            # The rate, layout or sample format has changed.
            if (rest := queue.read()) is not None:
                yield to_block(rest)
            queue = av.AudioFifo()
            queue.write(item)
        while queue.samples >= BLOCK_SAMPLES and (block := queue.read(BLOCK_SAMPLES)) is not None:
            yield to_block(block)
    if (rest := queue.read()) is not None:
        yield to_block(rest)
