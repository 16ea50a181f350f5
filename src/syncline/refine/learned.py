"""Boundaries finer than a frame, from the built-in model's scores.

The best path commits to one frame for each boundary. Here every timing of the same states near that path
counts by its probability, and each boundary moves to its expected place. In speech it then moves onto the
acoustic event nearby, if its two sounds have one.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.builtin import STATES
from syncline.audio import Recording
from syncline.audio.features import HOP, RATE
from syncline.kernels import Kernel
from syncline.refine.conventions import by_convention
from syncline.refine.landmarks import STEP, band_levels, snapped
from syncline.search.segments import Segments

# Frames that a boundary may move to either side.
REACH = 12
# Neighbouring frames share most of their evidence, so their scores count for less than their sum.
EVIDENCE = 0.25


def learned_edges(
    recording: Recording | None,
    sounds: Sequence[str],
    segments: Segments,
    scores: NDArray[np.float32],
    start: int,
) -> NDArray[np.float64]:
    """Both steps; without a `recording`, the first alone. `start` is the first frame of the scores."""
    edges = expected_edges(segments, scores)
    firsts, stops = segments.units()
    if recording and len(firsts):
        # An unknown sound is treated as a vowel, which has no landmark of its own.
        names = [
            (*sounds, "?")[min(unit, len(sounds))] for unit in (segments.label[firsts] // STATES).tolist()
        ]
        samples = recording.at_rate(RATE).read(start * HOP, (start + int(segments.edges[-1])) * HOP)
        edges[firsts], edges[stops] = on_landmarks(edges[firsts], edges[stops], names, samples)
    return edges


def on_landmarks(
    starts: NDArray[np.float64], ends: NDArray[np.float64], names: Sequence[str], samples: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """New starts and ends, in frames, for the named sounds. Those at either end of the samples stay."""
    edges = np.unique(np.concatenate((starts, ends)))
    firsts = np.searchsorted(edges, starts)
    between = [""] * (len(edges) + 1)
    for first, name in zip(firsts.tolist(), names, strict=True):
        between[first + 1] = name
    levels = band_levels(samples)
    moved = by_convention(snapped(edges * (HOP / STEP), between, levels), between, levels) * (STEP / HOP)
    moved = np.where((edges <= 0) | (edges * HOP >= len(samples)), edges, moved)
    return moved[firsts], moved[firsts + 1]


def expected_edges(segments: Segments, scores: NDArray[np.float32]) -> NDArray[np.float64]:
    """`segments.edges` as fractional frames, still at least a frame apart."""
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
    weights[(candidates <= 0) | (candidates >= len(scores))] = 0

    lengths = np.diff(inner)
    from_left, from_right = np.ones_like(weights), np.ones_like(weights)
    _accumulate(weights, lengths, from_left, passes=weights.size)
    _accumulate(weights[::-1, ::-1].copy(), lengths[::-1].copy(), from_right, passes=weights.size)
    posterior = weights * from_left * from_right[::-1, ::-1]
    edges[1:-1] = (posterior * candidates).sum(axis=1) / posterior.sum(axis=1)
    return edges


@Kernel
def _accumulate(
    weights: NDArray[np.float64], lengths: NDArray[np.int64], support: NDArray[np.float64]
) -> None:
    """For each candidate, the relative weight of all the ways to place the earlier boundaries before it."""
    width = weights.shape[1]
    for boundary in range(1, len(weights)):
        total, earlier = 0.0, 0
        for candidate in range(width):
            while earlier < min(width, candidate + lengths[boundary - 1]):
                total += weights[boundary - 1, earlier] * support[boundary - 1, earlier]
                earlier += 1
            support[boundary, candidate] = total
        for candidate in range(width):
            support[boundary, candidate] /= total
