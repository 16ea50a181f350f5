"""A path as runs of frames."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from syncline.search.graph import OUTSIDE, Graph
from syncline.search.viterbi import Path


def run_edges(values: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each run of equal values starts, and where the last one ends."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return changes.nonzero()[0]


@dataclass(frozen=True, slots=True)
class Segments:
    """The states that a path visits. Segment `i` covers the frames `edges[i]` to `edges[i + 1]`."""

    edges: NDArray[np.int64]
    label: NDArray[np.int32]
    word: NDArray[np.int32]
    reading: NDArray[np.int32]
    position: NDArray[np.int32]
    earliest: NDArray[np.int64]
    latest: NDArray[np.int64]

    @classmethod
    def along(cls, path: Path, graph: Graph) -> Segments:
        edges = run_edges(path.states)
        states = path.states[edges[:-1]]
        return cls(edges, *(getattr(graph, field.name)[states] for field in fields(cls)[1:]))

    def within_bounds(self, moved: NDArray[np.float64], start: int) -> NDArray[np.float64]:
        """Moved edges held inside their words' time bounds. `start` is the frame that edge 0 stands for."""
        # Each state keeps room for a frame, so that no sound is squeezed to nothing.
        steps = np.arange(len(self.label))
        floors = np.maximum.accumulate(self.earliest - start - steps) + steps
        ceilings = np.minimum.accumulate((self.latest - start - steps)[::-1])[::-1] + steps
        moved[1:-1] = np.clip(moved[1:-1], floors[1:], ceilings[:-1])
        return moved

    def units(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first segment of each phone or letter, and the segment after its last."""
        runs = run_edges(self.word.astype(np.int64) << 32 | self.position.view(np.uint32))
        spoken = self.position[runs[:-1]] >= 0
        return runs[:-1][spoken], runs[1:][spoken]

    def before(self, frame: int) -> tuple[Segments, int]:
        """The part of the path that ends by `frame` and splits no word, and how many words it settles."""
        count = int(np.searchsorted(self.edges, frame, side="right")) - 1
        open_word = self.word[count]
        if open_word != OUTSIDE:
            count = int(np.argmax(self.word == open_word))
            edges = self.edges[: count + 1]
        else:
            edges = np.unique(np.append(self.edges[: count + 1], frame))
        kept = slice(len(edges) - 1)
        part = Segments(edges, *(getattr(self, field.name)[kept] for field in fields(self)[1:]))
        return part, int(part.word.max(initial=OUTSIDE)) + 1
