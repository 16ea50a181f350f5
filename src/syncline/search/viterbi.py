"""The exact best path through a graph."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syncline.kernels import Kernel
from syncline.search.graph import JUNCTION, Graph

# Choices 0 to 2 are the dense arcs; the listed arcs into a state are numbered from here.
_LISTED = 3
# One exact search may take this many bytes for its choices.
MOST_CELLS = 200_000_000


@dataclass(frozen=True, slots=True)
class Path:
    states: NDArray[np.int32]
    score: float


def cells(graph: Graph, start: int, stop: int) -> int:
    """The bytes, and roughly the nanoseconds, that searching the frames [start, stop) takes."""
    low, high = _windows(graph, start, stop)
    return int((high - low).sum())


def _windows(graph: Graph, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The usable states of each row. Row 0 is the moment before the first frame."""
    frames = np.arange(start - 1, stop)
    low = np.searchsorted(graph.latest, frames, side="right")
    high = np.maximum(low, np.searchsorted(graph.earliest, np.maximum(frames, start), side="right"))
    low[0] = 0
    return low, high


def best_path(
    graph: Graph, scores: NDArray[np.float32], start: int = 0, *, open_end: bool = False, origin: int = 0
) -> Path | None:
    """The state at each frame of `scores` [frames, columns], whose first row is frame `start`.

    It goes on from the state `origin`. With `open_end` it may stop anywhere in the graph.
    """
    low, high = _windows(graph, start, start + len(scores))
    offsets = np.concatenate(([0], np.cumsum(high - low)))
    choices = np.empty(offsets[-1], np.uint8)

    into_junction = graph.label[graph.target] == JUNCTION
    choice = (np.arange(len(graph.target)) - graph.first_arc[graph.target] + _LISTED).astype(np.uint32)
    # Arcs into states that take a frame come first, then those into junctions, each sorted by target.
    order = np.argsort(into_junction, kind="stable")
    keys = (graph.target + into_junction * (len(graph.label) + 1))[order]
    edges = np.stack((low, high, low + len(graph.label) + 1, high + len(graph.label) + 1), axis=1)
    arcs = np.stack((graph.source.view(np.uint32), graph.target.view(np.uint32), choice), axis=1)[order]
    totals = np.full((2, len(graph.label) + 2), -np.inf, np.float32)
    # Each row has two cells of padding, so that the first states need no special case.
    totals[0, 2 + origin] = 0.0
    columns = np.maximum(graph.label, 0).astype(np.uint32)
    spans = np.searchsorted(keys, edges)
    _forward(
        scores,
        columns,
        graph.near,
        arcs,
        graph.weight[order],
        spans,
        low,
        high,
        offsets,
        choices,
        totals,
        passes=len(choices),
    )

    final = totals[len(scores) % 2, 2:]
    last = int(final.argmax()) if open_end else len(final) - 1
    if final[last] == -np.inf:
        return None
    states = np.empty(len(scores), np.int32)
    _backtrack(
        graph.label, graph.source, graph.first_arc, low, offsets, choices, last, states, passes=len(states)
    )
    return Path(states, float(final[last]))


@Kernel
def _forward(
    scores: NDArray[np.float32],
    columns: NDArray[np.uint32],
    near: NDArray[np.float32],
    arcs: NDArray[np.uint32],
    weights: NDArray[np.float32],
    spans: NDArray[np.int64],
    low: NDArray[np.int64],
    high: NDArray[np.int64],
    offsets: NDArray[np.int64],
    choices: NDArray[np.uint8],
    totals: NDArray[np.float32],
) -> None:
    for row in range(len(low)):
        first, stop = low[row], high[row]
        padded, now = totals[1 - row % 2], totals[row % 2, 2:]
        before, chosen = padded[2:], choices[offsets[row] : offsets[row + 1]]
        if row > 0:
            for state in range(low[max(row - 2, 0)], first):
                now[state] = -np.inf
            # Slices indexed from zero let the compiler vectorise this loop.
            same, one_back, two_back = before[first:stop], padded[first + 1 :], padded[first:]
            stay, step, hop, best = near[0, first:], near[1, first:], near[2, first:], now[first:]
            for i in range(stop - first):
                stayed, stepped, hopped = same[i] + stay[i], one_back[i] + step[i], two_back[i] + hop[i]
                better = stepped if stepped > stayed else stayed
                chosen[i] = 2 if hopped > better else (1 if stepped > stayed else 0)
                best[i] = hopped if hopped > better else better
            for arc in range(spans[row, 0], spans[row, 1]):
                total, target = before[arcs[arc, 0]] + weights[arc], arcs[arc, 1]
                if total > now[target]:
                    now[target], chosen[target - first] = total, arcs[arc, 2]
            frame, labels = scores[row - 1], columns[first:]
            for i in range(stop - first):
                best[i] += frame[labels[i]]
        for arc in range(spans[row, 2], spans[row, 3]):
            total, target = now[arcs[arc, 0]] + weights[arc], arcs[arc, 1]
            if total > now[target]:
                now[target], chosen[target - first] = total, arcs[arc, 2]


@Kernel
def _backtrack(
    label: NDArray[np.int32],
    source: NDArray[np.int32],
    first_arc: NDArray[np.int32],
    low: NDArray[np.int64],
    offsets: NDArray[np.int64],
    choices: NDArray[np.uint8],
    state: int,
    states: NDArray[np.int32],
) -> None:
    row = len(states)
    while row > 0:
        choice = int(choices[offsets[row] + state - low[row]])
        if label[state] != JUNCTION:
            row -= 1
            states[row] = state
        state = state - choice if choice < _LISTED else source[first_arc[state] + choice - _LISTED]
