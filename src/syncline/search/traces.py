"""Searching one passage: exactly where that fits in memory, and else through a sliding window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from syncline.search.backdrop import Backdrop, against_backdrop, loud_frames_sounding
from syncline.search.costs import Costs
from syncline.search.graph import Graph, Slot, build_graph, frames_needed
from syncline.search.jumps import Jump, with_jumps, words_met
from syncline.search.segments import Segments
from syncline.search.topology import ScoreReader, Topology
from syncline.search.viterbi import MOST_CELLS, best_path, cells

# One exact search may cover this many frames.
_MOST_FRAMES = 90_000
# Past that, a window of this many seconds slides along, and keeps the first two thirds of each path.
_WINDOW = 90


@dataclass(frozen=True, slots=True)
class Trace:
    """The path through some of a passage's words, with the scores that it was found in."""

    # Positions among the slots that were searched. The segments count these words from 0.
    words: Sequence[int]
    segments: Segments
    # The frame of the first row of `scores`, which are relative to `best`.
    start: int
    scores: NDArray[np.float32]
    best: NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Search:
    topology: Topology
    scores: ScoreReader
    frame_rate: float
    costs: Costs
    # One for each word, and one more for what follows the last: a word of the next passage, or the end.
    slots: Sequence[Slot]
    # Against one, words may be hidden.
    backdrop: Backdrop | None = None

    def traces(self, words: Sequence[int], start: int, stop: int) -> Iterator[Trace | None]:
        """The path of these words through the frames [start, stop), in order. None if there is no path."""
        if stop - start <= _MOST_FRAMES and len(words) <= _MOST_FRAMES // 4:
            graph = self._graph([self.slots[word] for word in words], words[-1] + 1)
            if len(graph.label) * (stop - start) <= MOST_CELLS or cells(graph, start, stop) <= MOST_CELLS:
                yield self._trace(graph, words, start, stop, None)
                return
        slots = self._leaving_room([self.slots[word] for word in words], stop)
        done, window = 0, round(_WINDOW * self.frame_rate)
        while True:
            closing = stop - start <= window
            # Twice the text that the window holds on average, and all that can wait no longer.
            count = min(300 + 2 * (len(words) - done) * window // max(window, stop - start), window // 2)
            while done + count < len(words) and (closing or slots[done + count - 1].latest <= start + window):
                count += 1
            taken = words[done : done + count]
            graph = self._graph(slots[done : done + count], (taken or words)[-1] + 1)
            trace = self._trace(
                graph, taken, start, min(stop, start + window), None if closing else 2 * window // 3
            )
            yield trace
            if closing or trace is None:
                return
            frames = int(trace.segments.edges[-1])
            window = round(_WINDOW * self.frame_rate) if frames else 2 * window
            done, start = done + len(trace.words), start + frames

    def order(self, jumps: Sequence[Jump], stop: int) -> list[int]:
        """The words as they come in the first frames, if the path may jump. None, if that is too slow."""
        graph = with_jumps(self._graph(self.slots[:-1], -1), jumps)
        return words_met(graph, self._read(0, stop)[0]) if len(graph.label) * stop < 8 * MOST_CELLS else []

    def _read(self, start: int, stop: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        scores = self.scores.read(start, stop)
        if self.costs.other_vowel < inf:
            self.topology.pool_vowels(scores, self.costs.other_vowel)
        return scores, self.topology.set_fillers(scores, self.costs.filler, self.costs.silence)

    def _graph(self, slots: Sequence[Slot], following: int) -> Graph:
        end = self.slots[following]
        return build_graph(slots, end, self.topology, continues=bool(end.readings))

    def _leaving_room(self, slots: list[Slot], stop: int) -> list[Slot]:
        """A window sees no further than its end, so each word is told when it must be over."""
        needed = frames_needed(slots, self.topology)
        return [
            slot._replace(latest=min(slot.latest, stop - rest))
            for slot, rest in zip(slots, (needed[-1] - needed[1:]).tolist(), strict=True)
        ]

    def _trace(
        self, graph: Graph, words: Sequence[int], start: int, stop: int, keep: int | None
    ) -> Trace | None:
        """With `keep`, only the words that end by that frame are settled."""
        scores, best = self._read(start, stop)
        searched = scores
        if self.backdrop is not None:
            searched = against_backdrop(
                scores, self.backdrop, self.topology, self.costs, start, self.frame_rate
            )
        with loud_frames_sounding(searched, self.topology, 0 if self.backdrop else self.costs.loud_silence):
            path = best_path(graph, searched, start, open_end=keep is not None)
        if path is None:
            return None
        segments = Segments.along(path, graph)
        if keep is not None:
            segments, settled = segments.before(keep)
            words = words[:settled]
        return Trace(words, segments, start, scores, best)


def within_reach(slots: Sequence[Slot], seconds: float, is_anchored: bool) -> Sequence[int]:
    """Of far more words than the audio could hold, only those near either end can belong to it."""
    words, most = range(len(slots)), 50 + int(5 * seconds)
    if len(words) <= 2 * most or not (is_anchored or len(words) > 5000):
        return words
    return [*words[:most], *(word for word in words[most:-most] if slots[word].skip == inf), *words[-most:]]
