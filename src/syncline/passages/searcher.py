"""Searching a text's passages with one model's scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.protocol import ScoreReader
from syncline.passages.listener import Listener
from syncline.passages.plan import Passage
from syncline.passages.timing import Found, read_timings
from syncline.passages.verdict import frames_needed
from syncline.search.graph import Graph, Slot, build_graph, fewest_frames
from syncline.search.segments import Segments
from syncline.search.viterbi import best_path, cells
from syncline.text.tokens import Spellings

# One exact search may take this many bytes for its choices, and cover this many frames.
_MOST_CELLS = 400_000_000
_MOST_FRAMES = 90_000
# Past that, a window of this many seconds slides along, and keeps the first two thirds of each path.
_WINDOW = 90


@dataclass(frozen=True)
class Searcher:
    listener: Listener
    scores: ScoreReader
    # One for each word, and one more for what follows the last.
    slots: Sequence[Slot] | Mapping[int, Slot]
    spelt: Sequence[Spellings]
    # Gives a path's edges as fractional frames, from its scores and their first frame.
    refine: Callable[[Segments, NDArray[np.float32], int], NDArray[np.float64]] | None = None
    letters: bool = False
    # How far, from 0 to 1, noise hides the speech between two times.
    masking: Callable[[float, float], float] = lambda start, end: 0.0

    def search_all(self, passages: Sequence[Passage], threads: int) -> list[Found | None]:
        if threads == 1 or len(passages) == 1:
            return [self.search(passage) for passage in passages]
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(self.search, passages))
        finally:
            pool.shutdown(cancel_futures=True)

    def search(self, passage: Passage) -> Found | None:
        """None if the words cannot be laid on the frames at all."""
        all_slots = [self.slots[word] for word in range(passage.first, passage.last)]
        if frames_needed(all_slots, self.listener) > passage.stop - passage.start:
            return None
        if passage.start == passage.stop:
            return Found([None] * len(all_slots), [])
        words = self._within_reach(passage)
        share = self.masking(self.listener.seconds(passage.start), self.listener.seconds(passage.stop))
        slots = {
            word: self.listener.costs.cautious(self.slots[word], share) for word in (*words, passage.last)
        }
        found = replace(self, listener=self.listener.in_noise(share), slots=slots)._exactly(
            words, passage.start, passage.stop
        )
        if found is None or len(words) == passage.last - passage.first:
            return found
        timings = dict(zip(words, found.timings, strict=True))
        return Found([timings.get(word) for word in range(passage.first, passage.last)], found.gaps)

    def _within_reach(self, passage: Passage) -> Sequence[int]:
        """Of far more words than the audio could hold, only those near either end can belong to it."""
        words = range(passage.first, passage.last)
        most = 50 + int(5 * self.listener.seconds(passage.stop - passage.start))
        anchored = passage.first > 0 or passage.last < len(self.spelt)
        if len(words) <= 2 * most or not (anchored or len(words) > 5000):
            return words
        return [
            *words[:most],
            *(word for word in words[most:-most] if self.slots[word].skip == inf),
            *words[-most:],
        ]

    def _exactly(self, words: Sequence[int], start: int, stop: int) -> Found | None:
        slots = [self.slots[word] for word in words]
        if stop - start <= _MOST_FRAMES and len(words) <= _MOST_FRAMES // 4:
            graph = self._graph(slots, words[-1] + 1)
            if cells(graph, start, stop) <= _MOST_CELLS:
                step = self._step(graph, words, start, stop, None)
                return step and step[0]
        return self._sliding(words, start, stop)

    def _sliding(self, words: Sequence[int], start: int, stop: int) -> Found | None:
        slots = self._leaving_room([self.slots[word] for word in words], stop)
        parts, done = [], 0
        window = self.listener.frame(_WINDOW)
        while True:
            closing = stop - start <= window
            # Twice the text that the window holds on average, and all that can wait no longer.
            count = 300 + 2 * (len(words) - done) * window // max(window, stop - start)
            count = min(count, window // 2)
            while done + count < len(words) and (closing or slots[done + count - 1].latest <= start + window):
                count += 1
            taken = words[done : done + count]
            graph = self._graph(slots[done : done + count], (taken or words)[-1] + 1)
            step = self._step(
                graph, taken, start, min(stop, start + window), None if closing else 2 * window // 3
            )
            if step is None:
                return None
            found, frames = step
            parts.append(found)
            if closing:
                return Found.joined(parts)
            window = self.listener.frame(_WINDOW) if frames else 2 * window
            done, start = done + len(found.timings), start + frames

    def _graph(self, slots: Sequence[Slot], following: int) -> Graph:
        continues = following < len(self.spelt)
        return build_graph(slots, self.slots[following], self.listener.topology, continues=continues)

    def _leaving_room(self, slots: list[Slot], stop: int) -> list[Slot]:
        """A window sees no further than its end, so each word is told when it must be over."""
        needed = np.cumsum([0] + [fewest_frames(slot, self.listener.topology) for slot in slots[:0:-1]])[::-1]
        return [
            slot._replace(latest=min(slot.latest, stop - rest))
            for slot, rest in zip(slots, needed.tolist(), strict=True)
        ]

    def _step(
        self, graph: Graph, words: Sequence[int], start: int, stop: int, keep: int | None
    ) -> tuple[Found, int] | None:
        """Search the frames [start, stop); with `keep`, settle only the words that end by then."""
        block = self.scores.read(start, stop)
        scores = self.listener.topology.with_fillers(block, self.listener.costs.filler)
        path = best_path(graph, scores, start, open_end=keep is not None)
        if path is None:
            return None
        segments = Segments.along(path, graph)
        if keep is not None:
            segments, settled = segments.before(keep)
            words = words[:settled]
        edges = None
        if self.refine and len(segments.label):
            edges = segments.within_bounds(self.refine(segments, scores, start), start)
        spelt = [self.spelt[word] for word in words]
        found = read_timings(
            self.listener, segments, edges, scores, block.max(axis=1), start, spelt, letters=self.letters
        )
        return found, int(segments.edges[-1])
