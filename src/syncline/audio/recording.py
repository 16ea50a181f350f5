"""A recording's samples, decoded once and read by range in bounded memory."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Self

import numpy as np

from syncline.audio.arrays import ArraySource
from syncline.audio.channels import ChannelSource, voices_by_channel
from syncline.audio.mono import to_mono
from syncline.audio.source import Block, Source, check_duration, checked_rate
from syncline.errors import InputError
from syncline.result import Notice, Part
from syncline.spool import Spool

# Audio up to this long is decoded at once: a thread would cost more than it saves.
INLINE_SECONDS = 30.0
# No encoding has samples this large, and the squares of larger ones overflow.
MAX_AMPLITUDE = 2.0**32


def open_recording(
    source: str | os.PathLike[str] | np.ndarray,
    *,
    sample_rate: int | None = None,
    rate: int | None = 16000,
    track: int | None = None,
    channel: int | None = None,
) -> Recording:
    """Open a local media file, a folder of them, or an array at `sample_rate`, as mono float32 samples.

    `rate` is the rate to read at; None is the source's own. `track` counts a file's audio tracks from 0,
    and `channel` that track's channels; None mixes them.
    """
    if rate is not None:
        rate = checked_rate(rate)
    if isinstance(source, np.ndarray):
        opened: Source = ArraySource(source, sample_rate)
    elif not isinstance(source, str | os.PathLike):
        raise InputError(
            "bad_audio", f"The audio must be a path or a NumPy array, not {type(source).__name__}."
        )
    else:
        from syncline.audio.folder import FolderSource
        from syncline.audio.media import MediaSource

        opened = (FolderSource if os.path.isdir(source) else MediaSource)(source, track)  # noqa: PTH112
    return Recording(opened if channel is None else ChannelSource(opened, channel), rate)


class Recording:
    """Mono float32 samples on the player's timeline. Thread-safe; readers wait for the decoder."""

    def __init__(self, source: Source, rate: int | None, *, parent: Recording | None = None) -> None:
        check_duration(source.name, source.expected_duration or 0)
        self.rate = rate or source.rate
        self.path, self.frame_rate = source.path, source.frame_rate
        self.expected_duration = source.expected_duration
        self._source = source
        self._parent = parent
        self._other_rates: dict[int, Recording] = {}
        self._other_rates_lock = threading.Lock()
        self._spool = Spool(expected_rows=(self.expected_duration or 0) * self.rate)
        self._changed = threading.Condition()
        self._written = self._broken = self._channels = 0
        self._ended = self._closed = False
        self._error: Exception | None = None
        self._thread: threading.Thread | None = None

        # One step is always taken here, so that a file with no sound in it is refused at once.
        steps = self._decode()
        is_long = (self.expected_duration or 0) > INLINE_SECONDS
        for _ in steps:
            if is_long or self._written > INLINE_SECONDS * self.rate:
                self._thread = threading.Thread(
                    target=list, args=(steps,), name="syncline-decode", daemon=True
                )
                self._thread.start()
                return
        if error := self._error:
            self.close()
            raise error

    @property
    def length(self) -> int:
        """The number of samples. Waits for the decode to finish."""
        return self.available(2**63)

    @property
    def duration(self) -> float:
        return self.length / self.rate

    @property
    def parts(self) -> tuple[Part, ...]:
        """A folder's files. Waits for the decode to finish."""
        self.available(2**63)
        return self._source.parts

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What was wrong with the part that has been decoded."""
        if not self._broken:
            return self._source.notices
        fault = f"has {self._broken} NaN or out-of-range samples; they count as silence."
        return (*self._source.notices, Notice("damaged_audio", f"{Path(self._source.name).name} {fault}"))

    def available(self, stop: int) -> int:
        """Wait until `stop` samples exist or the audio has ended, and return min(stop, length)."""
        with self._changed:
            self._changed.wait_for(lambda: self._written >= stop or self._ended)
            if self._error:
                raise self._error
            return min(stop, self._written)

    def read(self, start: int, stop: int) -> np.ndarray:
        """A copy of samples [start, stop), with zeros outside the audio."""
        first, last = max(start, 0), self.available(stop)
        is_inside = (first, last) == (start, stop)
        samples = (np.empty if is_inside else np.zeros)(max(stop - start, 0), np.float32)
        if first < last:
            self._spool.read_into(samples[first - start : last - start], first)
        return samples

    def at_rate(self, rate: int | None) -> Recording:
        """The same timeline at another rate (None: the source's own), closed together with this one."""
        if self._parent:
            return self._parent.at_rate(rate)
        rate = self._source.rate if rate is None else checked_rate(rate)
        with self._other_rates_lock:
            self.available(0)
            if rate == self.rate:
                return self
            if rate not in self._other_rates or self._other_rates[rate]._closed:
                self._other_rates[rate] = Recording(self._source, rate, parent=self)
            return self._other_rates[rate]

    def of_channel(self, channel: int) -> Recording:
        """A new recording, for the caller to close."""
        return Recording(ChannelSource(self._source, channel), self.rate)

    def voices_by_channel(self) -> np.ndarray | None:
        return voices_by_channel(self._source) if self._channels > 1 else None

    def close(self) -> None:
        with self._changed:
            self._error = ValueError("The recording is closed.")
            self._ended = self._closed = True
            self._changed.notify_all()
        if self._thread:
            self._thread.join()
        with self._other_rates_lock:
            for other in self._other_rates.values():
                other.close()
        self._spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decode(self) -> Generator[None]:
        """Fill the spool, a block to a step. A failure is kept for the readers."""
        name = self._source.name
        try:
            with closing(self._source.blocks()) as blocks:
                for samples in to_mono(self._finite(blocks), self.rate):
                    if self._ended:
                        return
                    check_duration(name, (self._written + len(samples)) / self.rate)
                    self._append(samples)
                    yield
            if not self._written:
                raise InputError(
                    "empty_audio", f"{name} holds no sound that can be decoded. Check that it plays."
                )
        except Exception as error:
            self._error = self._error or error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _finite(self, blocks: Generator[Block]) -> Generator[Block]:
        """Silence NaN and infinite samples, before a filter spreads them."""
        for block in blocks:
            self._channels = len(block.samples)
            if not (block.samples.min() > -MAX_AMPLITUDE and block.samples.max() < MAX_AMPLITUDE):
                good = np.abs(block.samples) < MAX_AMPLITUDE
                self._broken += good.size - int(np.count_nonzero(good))
                block = Block(np.where(good, block.samples, np.float32(0)), block.rate, block.centre)
            yield block

    def _append(self, samples: np.ndarray) -> None:
        self._spool.append(samples)
        with self._changed:
            self._written += len(samples)
            self._changed.notify_all()
