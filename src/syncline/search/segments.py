"""A path as runs of frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syncline.search.graph import OUTSIDE, Graph
from syncline.search.viterbi import Path


@dataclass(frozen=True, slots=True)
class Segments:
    """The states that a path visits. Segment `i` covers the frames `edges[i]` to `edges[i + 1]`."""

    edges: NDArray[np.int64]
    label: NDArray[np.int32]
    word: NDArray[np.int32]
    reading: NDArray[np.int32]
    position: NDArray[np.int32]

    @classmethod
    def along(cls, path: Path, graph: Graph) -> Segments:
        edges = np.flatnonzero(np.diff(path.states, prepend=-1, append=-1))
        states = path.states[edges[:-1]]
        return cls(
            edges, graph.label[states], graph.word[states], graph.reading[states], graph.position[states]
        )

    def units(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first segment of each phone or letter, and the segment after its last."""
        changes = (np.diff(self.word, prepend=-2, append=-2) != 0) | (
            np.diff(self.position, prepend=-2, append=-2) != 0
        )
        runs = np.flatnonzero(changes)
        spoken = self.position[runs[:-1]] >= 0
        return runs[:-1][spoken], runs[1:][spoken]

    def before(self, frame: int) -> tuple[Segments, int]:
        """The part of the path that is over by `frame` and splits no word, and how many words that settles."""
        count = int(np.searchsorted(self.edges, frame, side="right")) - 1
        open_word = self.word[count]
        if open_word != OUTSIDE:
            count = int(np.argmax(self.word == open_word))
            edges = self.edges[: count + 1]
        else:
            edges = np.unique(np.append(self.edges[: count + 1], frame))
        kept = slice(len(edges) - 1)
        part = Segments(edges, self.label[kept], self.word[kept], self.reading[kept], self.position[kept])
        return part, int(part.word.max(initial=OUTSIDE)) + 1
