"""Scoring audio of any length through overlapping windows.

Every window starts on a frame boundary and keeps only its middle, so frames join with no drift. Where the
windows fall depends on the frames asked for and never on the number of threads, so neither do the scores.
"""

from __future__ import annotations

import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.protocol import AcousticModel
from syncline.errors import InputError

WINDOW_SECONDS = 20.0
CONTEXT_SECONDS = 1.0
# Windows start on a multiple of this many frames, so a model that downsamples inside keeps its phase.
FRAME_MULTIPLE = 4
# Unpadded convolutions lose a few frames at the end. Any more, and the model's hop is wrong.
FRAME_TOLERANCE = 4
MEMORY_BYTES = 32 << 20


class Samples(Protocol):
    """The part of a `Recording` that scoring reads."""

    @property
    def rate(self) -> int: ...

    def available(self, stop: int) -> int: ...

    def read(self, start: int, stop: int) -> NDArray[np.float32]: ...

    def at_rate(self, rate: int | None) -> Samples: ...


class Scores:
    """Log-probabilities of frames `start` to `stop`, in memory while small and in a temporary file beyond."""

    def __init__(self, start: int, labels: int) -> None:
        self.start = self.stop = start
        self.labels = labels
        # Read by range and not mapped: mapped pages would count as the process's memory.
        self._spool = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()

    def append(self, block: NDArray[np.float32]) -> None:
        with self._lock:
            try:
                self._seek(self.stop)
                self._spool.write(block.tobytes())
                self._spool.flush()
            except OSError as error:
                raise InputError(
                    "no_temporary_space",
                    f"Cannot write a temporary file: {error.strerror or error}. Free space or set TMPDIR.",
                ) from error
            self.stop += len(block)

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        """A new [frames, labels] array for these frames of the recording."""
        if not self.start <= start <= stop <= self.stop:
            raise IndexError(f"Frames {start} to {stop} are outside {self.start} to {self.stop}.")
        block = np.empty((stop - start, self.labels), np.float32)
        with self._lock:
            self._seek(start)
            self._spool.readinto(block.reshape(-1).data)
        return block

    def _seek(self, frame: int) -> None:
        self._spool.seek((frame - self.start) * self.labels * np.dtype(np.float32).itemsize)

    def close(self) -> None:
        self._spool.close()

    def __enter__(self) -> Scores:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@dataclass(frozen=True, slots=True)
class _Window:
    # The frames to keep.
    start: int
    stop: int
    # What the model hears, context included.
    first_frame: int
    stop_sample: int
    is_last: bool


def score_frames(
    model: AcousticModel,
    recording: Samples,
    start: int = 0,
    stop: int | None = None,
    *,
    threads: int,
    progress: Callable[[float], None] | None = None,
) -> Scores:
    """Score frames `start` to `stop`, or to the recording's end if that comes first.

    Scoring begins while the recording is still being decoded. `progress` gets the seconds newly scored.
    """
    if recording.rate != model.sample_rate:
        recording = recording.at_rate(model.sample_rate)
    windows = _plan_windows(model, recording, start, sys.maxsize if stop is None else stop)
    # A model that batches its callers needs more windows in flight than there are cores.
    threads = max(threads, getattr(model, "concurrent_windows", 1))
    scores = Scores(start, len(model.vocabulary))
    try:
        with closing(_in_order(partial(_score_window, model, recording), windows, threads)) as blocks:
            for block in blocks:
                scores.append(block)
                if progress:
                    progress(len(block) * model.hop / model.sample_rate)
    except BaseException:
        scores.close()
        raise
    return scores


def _plan_windows(model: AcousticModel, recording: Samples, start: int, stop: int) -> Iterator[_Window]:
    hop = model.hop
    context = getattr(model, "context_frames", round(CONTEXT_SECONDS * model.sample_rate / hop))
    kept = getattr(model, "window_frames", round(WINDOW_SECONDS * model.sample_rate / hop))
    span = max(kept, FRAME_MULTIPLE) + 2 * context
    position = start
    while position < stop:
        first = _round_down(position - context)
        limit = min(first + span, stop + context)
        # One sample more tells whether the audio goes on.
        available = recording.available(limit * hop + 1)
        if available <= limit * hop:
            keep_until = stop = min(stop, -(-available // hop))
        else:
            keep_until = limit - context
        if keep_until <= position:
            return
        if keep_until == stop and position > start:
            # Models normalise over their window, so a short remainder gets more of what came before.
            first = min(first, _round_down(stop - span // 2))
        yield _Window(position, keep_until, first, min(available, limit * hop), keep_until == stop)
        position = keep_until


def _round_down(frame: int) -> int:
    return max(0, frame - frame % FRAME_MULTIPLE)


def _score_window(model: AcousticModel, recording: Samples, window: _Window) -> NDArray[np.float32]:
    samples = recording.read(window.first_frame * model.hop, window.stop_sample)
    logits = np.asarray(model.scores(samples), np.float32)
    frames, labels = -(-len(samples) // model.hop), len(model.vocabulary)
    if logits.shape[1:] != (labels,) or not len(logits) or abs(len(logits) - frames) > FRAME_TOLERANCE:
        raise InputError(
            "bad_model",
            f"The model gave scores of shape {logits.shape} where ({frames}, {labels}) was expected. "
            "Check its hop and vocabulary.",
        )
    # The last frame stands in for those that the model lost at the end.
    rows = np.arange(window.start, window.stop) - window.first_frame
    logits = logits.take(rows, axis=0, mode="clip")
    peaks = logits.max(axis=1, keepdims=True)
    if not np.isfinite(peaks).all():
        raise InputError("bad_model", "The model gave scores that are NaN or infinite. Check its weights.")
    logits -= peaks
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return logits


def _in_order(
    score: Callable[[_Window], NDArray[np.float32]], windows: Iterator[_Window], threads: int
) -> Generator[NDArray[np.float32], None, None]:
    first = next(windows, None)
    if first is None:
        return
    windows = chain([first], windows)
    if first.is_last or threads == 1:
        yield from map(score, windows)
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="syncline-score")
    pending: deque[Future[NDArray[np.float32]]] = deque()
    try:
        for window in windows:
            pending.append(pool.submit(score, window))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
