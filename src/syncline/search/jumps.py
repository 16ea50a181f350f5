"""A graph in which the path may jump from line to line, and the order in which that path meets the words."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.search.graph import JUNCTION, NEVER, OUTSIDE, Graph
from syncline.search.segments import run_edges
from syncline.search.viterbi import MOST_CELLS, best_path

# The search numbers the arcs into a state in one byte.
_MOST_ARCS = 200


class Jump(NamedTuple):
    # The place before this word, and the cost of jumping from it or to it.
    word: int
    cost: float


def with_jumps(graph: Graph, jumps: Sequence[Jump]) -> Graph:
    """Every jump goes through one chain of junctions, so their number grows as the places do."""
    size, (words, costs) = len(graph.label), np.array(jumps).T
    inside = np.flatnonzero(graph.word != OUTSIDE)
    firsts = np.append(inside, size)[np.searchsorted(graph.word[inside], words)]
    # Before a word's first state come the last of its pause and the junction that leaves it.
    leaving, pause = firsts - 1, firsts - 2
    hubs = size + np.arange(len(jumps)) // _MOST_ARCS
    hub, last = int(hubs[-1]), int(hubs[-1]) + 1
    # A jump lands in the pause, which takes a frame: only such arcs may lead back.
    source = np.concatenate(
        (graph.source, leaving, np.arange(size, hub), np.full(len(jumps), hub), [size - 1])
    )
    target = np.concatenate((graph.target, hubs, np.arange(size, hub) + 1, pause, [last]))
    weight = np.concatenate((graph.weight, -costs, np.zeros(hub - size), -costs, [0]))
    order, added = np.argsort(target, kind="stable"), (0, last + 1 - size)
    return Graph(
        np.pad(graph.label, added, constant_values=JUNCTION),
        np.pad(graph.near, ((0, 0), added), constant_values=-inf),
        source[order].astype(np.int32),
        target[order].astype(np.int32),
        weight[order].astype(np.float32),
        np.searchsorted(target[order], np.arange(last + 2)).astype(np.int32),
        np.pad(graph.word, added, constant_values=OUTSIDE),
        np.pad(graph.reading, added, constant_values=OUTSIDE),
        np.pad(graph.position, added, constant_values=OUTSIDE),
        np.zeros(last + 1, np.int64),
        np.full(last + 1, NEVER),
    )


def words_met(graph: Graph, scores: NDArray[np.float32]) -> list[int]:
    """A search that would not fit in memory keeps two thirds of its path, and goes on from there."""
    window, states = MOST_CELLS // len(graph.label), np.zeros(1, np.int32)
    while len(rest := scores[len(states) - 1 :]):
        is_open = len(rest) > window
        if not (path := best_path(graph, rest[:window], open_end=is_open, origin=int(states[-1]))):
            return []
        states = np.append(states, path.states[: 2 * window // 3 if is_open else None])
    words = graph.word[states]
    return [word for word in words[run_edges(words)[:-1]].tolist() if word != OUTSIDE]
