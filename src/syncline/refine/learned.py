"""Boundaries finer than a frame, from the built-in model's scores.

The best path commits to one frame for each boundary. Here every timing of the same states near that path
counts by its probability and by how usual its durations are, and each boundary moves to its expected place.
In speech it then moves onto the acoustic event nearby, if its two sounds have one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.audio.features import HOP
from syncline.kernels import Kernel
from syncline.refine.fading import with_fades
from syncline.refine.landmarks import STEP, band_levels, snapped
from syncline.search.segments import Segments
from syncline.search.topology import Topology
from syncline.search.traces import Trace

# Frames that a boundary may move to either side.
REACH = 12
# Neighbouring frames share most of their evidence, so their scores count for less than their sum.
EVIDENCE = 0.25


def learned_edges(
    trace: Trace,
    topology: Topology,
    sounds: Sequence[str],
    durations: NDArray[np.float64] | None,
    landmarks: bool,
) -> NDArray[np.float64]:
    """The trace's edges as fractional frames. Without `landmarks`, the first step alone."""
    segments, start = trace.segments, trace.start
    edges = expected_edges(segments, trace.scores, durations)
    firsts, stops = segments.units()
    if landmarks and len(firsts):
        # An unknown sound is treated as a vowel, which has no landmark of its own.
        units = np.minimum(segments.label[firsts] // topology.states_per_unit, len(sounds)).tolist()
        names = list(map((*sounds, "?").__getitem__, units))
        energies = trace.scores[: segments.edges[-1], topology.anything + 1 :]
        starts, ends = on_landmarks(edges[firsts], edges[stops], names, band_levels(energies))
        edges[firsts], edges[stops] = with_fades(starts, ends, energies)
    return segments.within_bounds(edges, start)


def on_landmarks(
    starts: NDArray[np.float64],
    ends: NDArray[np.float64],
    names: Sequence[str],
    levels: NDArray[np.float32],
    move: Callable[..., NDArray[np.float64]] = snapped,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """New starts and ends, in frames, for the named sounds. Those at either end of the levels stay."""
    edges = np.unique(np.concatenate((starts, ends)))
    firsts = np.searchsorted(edges, starts)
    between = [""] * (len(edges) + 1)
    for first, name in zip(firsts.tolist(), names, strict=True):
        between[first + 1] = name
    moved = move(edges * (HOP / STEP), between, levels) * (STEP / HOP)
    moved = np.where((edges <= 0) | (edges * (HOP / STEP) >= len(levels) - 1), edges, moved)
    return moved[firsts], moved[firsts + 1]


def expected_edges(
    segments: Segments, scores: NDArray[np.float32], durations: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """`segments.edges` as fractional frames, still at least a frame apart.

    `durations` has a log-normal law for each of the first labels. The others may last any time.
    """
    edges = segments.edges.astype(np.float64)
    inner = segments.edges[1:-1]
    if not len(inner):
        return edges
    candidates = inner[:, None] + np.arange(-REACH, REACH + 1)
    frames = np.clip(candidates[:, :-1], 0, len(scores) - 1)
    # Moving a boundary one frame later hands that frame from the right state to the left one.
    handover = scores[frames, segments.label[:-1, None]] - scores[frames, segments.label[1:, None]]
    gains = np.zeros(candidates.shape)
    np.cumsum(np.clip(handover, -15, 15) * EVIDENCE, axis=1, out=gains[:, 1:])
    weights = np.exp(gains - gains.max(axis=1, keepdims=True))
    weights[(candidates <= 0) | (candidates >= segments.edges[-1])] = 0

    # The weight of each length that the state between two boundaries may get, from the shortest up.
    lengths = np.diff(inner)[:, None] + np.arange(-2 * REACH, 2 * REACH + 1)
    likely = (lengths > 0).astype(np.float64)
    if durations is not None:
        laws = np.vstack((durations, [0, np.inf]))
        mean, deviation = laws[np.minimum(segments.label[1:-1], len(durations))].T[..., None]
        likely *= np.exp(-0.5 * ((np.log(np.maximum(lengths, 1)) - mean) / deviation) ** 2) + 1e-9
    from_left, from_right = np.ones_like(weights), np.ones_like(weights)
    # Its innermost loop is far lighter than the search's.
    passes = weights.size * weights.shape[1] // 6
    _accumulate(weights, likely, from_left, passes=passes)
    _accumulate(weights[::-1, ::-1].copy(), likely[::-1].copy(), from_right, passes=passes)
    posterior = weights * from_left * from_right[::-1, ::-1]
    edges[1:-1] = (posterior * candidates).sum(axis=1) / posterior.sum(axis=1)
    return edges


@Kernel
def _accumulate(
    weights: NDArray[np.float64], likely: NDArray[np.float64], support: NDArray[np.float64]
) -> None:
    """For each candidate, the relative weight of all the ways to place the earlier boundaries before it."""
    width = weights.shape[1]
    for boundary in range(1, len(weights)):
        now = support[boundary]
        now[:] = 0
        for earlier in range(width):
            weight, by_length = (
                weights[boundary - 1, earlier] * support[boundary - 1, earlier],
                likely[boundary - 1, width - 1 - earlier :],
            )
            for candidate in range(width):
                now[candidate] += weight * by_length[candidate]
        now /= now.sum()
