"""A model's scores for a recording. Each frame is scored once, and only if it is asked for."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.model import Model
from syncline.acoustic.windows import Samples, Window, plan_windows, score_window
from syncline.search.topology import ScoreReader
from syncline.spool import Spool
from syncline.threads import in_order

# Called with a stage's name, the seconds done and the seconds in all.
Progress = Callable[[str, float, float | None], None]


class Scores(ScoreReader, Protocol):
    def prepare(self, spans: Sequence[tuple[int, int]]) -> int:
        """Make these ranges of frames readable, in order. Returns where the last stops, or the audio ends."""

    def close(self) -> None: ...


class _Block(NamedTuple):
    start: int
    stop: int
    row: int
    likeliest: NDArray[np.int32]


class SpooledScores:
    def __init__(self, model: Model, recording: Samples, threads: int, progress: Progress | None) -> None:
        assert model.scorer
        self._model, self._scorer, self._progress = model, model.scorer, progress
        self._recording = recording.at_rate(model.scorer.sample_rate)
        self._threads = max(threads, model.scorer.concurrent_windows)
        self._columns = model.topology.labels + 2 + model.scorer.bands
        self._spool = Spool(self._columns)
        self._blocks: list[_Block] = []

    def prepare(self, spans: Sequence[tuple[int, int]]) -> int:
        missing = [part for span in spans for part in self._missing(*span)]
        rate, duration = self._model.frame_rate, self._recording.expected_duration
        done, total = (
            0.0,
            duration and sum(min(duration, stop / rate) - start / rate for start, stop in missing),
        )
        windows = (
            window for part in missing for window in plan_windows(self._scorer, self._recording, *part)
        )
        with closing(in_order(self._score, windows, self._threads)) as scored:
            for window, scores, likeliest in scored:
                block = _Block(window.start, window.stop, self._spool.rows, likeliest)
                self._spool.append(scores)
                insort(self._blocks, block, key=_start)
                done += len(scores) / rate
                if self._progress:
                    self._progress(f"Listening ({self._model.name})", done, total)
        return -(-self._recording.available(spans[-1][1] * self._scorer.hop) // self._scorer.hop)

    def _score(self, window: Window) -> tuple[Window, NDArray[np.float32], NDArray[np.int32]]:
        logits = score_window(self._model, self._scorer, self._recording, window)
        likeliest = logits[:, : self._model.topology.labels].argmax(axis=1)
        return window, self._model.topology.relative(logits, likeliest), likeliest.astype(np.int32)

    def _overlapping(self, start: int, stop: int) -> Iterator[tuple[_Block, int, int]]:
        for number in range(max(0, bisect_right(self._blocks, start, key=_start) - 1), len(self._blocks)):
            block = self._blocks[number]
            if block.start >= stop:
                return
            if block.stop > start:
                yield block, max(start, block.start), min(stop, block.stop)

    def _missing(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        for _, first, last in [*self._overlapping(start, stop), (None, stop, stop)]:
            if start < first:
                yield start, first
            start = last

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        if any(self._missing(start, stop)):
            raise IndexError(f"Frames {start} to {stop} have not all been scored.")
        scores = np.empty((stop - start, self._columns), np.float32)
        for block, first, last in self._overlapping(start, stop):
            self._spool.read_into(scores[first - start : last - start], block.row + first - block.start)
        return scores

    def likeliest(self, start: int, stop: int) -> NDArray[np.int32]:
        parts = self._overlapping(start, stop)
        return np.concatenate([block.likeliest[a - block.start : b - block.start] for block, a, b in parts])

    def close(self) -> None:
        self._spool.close()


def _start(block: _Block) -> int:
    return block.start
