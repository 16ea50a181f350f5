"""Estimate word times with no model, from where the audio is loud and how long each word takes to say.

The words share the loud time in proportion to their lengths. Each pause then draws the nearest boundary
between two words to itself, so that it belongs to neither.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from syncline.audio import Recording
from syncline.result import Span

FRAME_SECONDS = 0.01
BATCH_FRAMES = 4096
# Weakens hum and bass, which go on through pauses.
PRE_EMPHASIS = 0.9
# A frame is loud above this share of the way from the quiet level to the loud level, in decibels.
LOUD_SHARE = 0.35
# Levels closer than the first say nothing, as in a dense mix; what lies below the second is all one silence.
MIN_RANGE_DB, MAX_RANGE_DB = 10.0, 50.0
# Shorter dips are the closures of consonants, and shorter bursts are clicks.
MIN_PAUSE_FRAMES, MIN_SOUND_FRAMES = 15, 5
# With less loud time than this for each word, the loud parts cannot be the speech.
MIN_WORD_FRAMES = 4
# A sound between words is this far above the quiet level around it, and no further below the loud one.
ABOVE_QUIET_DB, BELOW_LOUD_DB = 8.0, 25.0
# In seconds: how much around it is measured, the dips that it may hold, and its least length.
CONTEXT, LONGEST_DIP, SHORTEST_SOUND = 3.0, 0.7, 0.15


def estimate_spans(recording: Recording, start: float, end: float, lengths: Sequence[float]) -> np.ndarray:
    """[n, 2] seconds for words of these relative lengths: in order, each of positive length."""
    if not start < end:
        raise ValueError(f"No time lies between {start} and {end}.")
    if not len(lengths):
        return np.zeros((0, 2))
    weights = np.asarray(lengths, np.float64)
    weights = np.maximum(weights, weights.mean() / 100 or 1)
    levels = _levels(recording, start, end)
    sounds = _sounds(levels, len(weights))

    # Boundaries are first placed on a clock that stops during pauses.
    elapsed = np.append(0, np.cumsum(sounds[:, 1] - sounds[:, 0]))
    boundaries = np.append(0, np.cumsum(weights)) / weights.sum() * elapsed[-1]
    boundaries = _draw_to_pauses(boundaries, elapsed[1:-1], sounds[1:, 0] - sounds[:-1, 1])
    paused = sounds[:, 0] - elapsed[:-1]
    starts = boundaries[:-1] + paused[np.searchsorted(elapsed[1:-1], boundaries[:-1], "right")]
    ends = boundaries[1:] + paused[np.searchsorted(elapsed[1:-1], boundaries[1:], "left")]
    return np.minimum(start + np.stack([starts, ends], axis=1) / len(levels) * (end - start), end)


def sounding(recording: Recording, room: Span, below_loud: float) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each frame in and around `room`, and whether it stands out from the quiet ones."""
    start = max(0.0, room.start - CONTEXT)
    levels = _levels(recording, start, min(room.end + CONTEXT, recording.duration))
    quiet, loud = np.percentile(levels, (10, 95))
    times = start + (np.arange(len(levels)) + 0.5) * FRAME_SECONDS
    return times, levels > max(quiet + ABOVE_QUIET_DB, loud - below_loud)


def loud_spans(
    recording: Recording, room: Span, words: Sequence[tuple[float, float]], wanted: int
) -> list[Span]:
    """The sounds in `room` that are none of these words, parted at dips until there are `wanted`."""
    if room.end - room.start < SHORTEST_SOUND:
        return []
    times, is_loud = sounding(recording, room, BELOW_LOUD_DB)
    start = times[0] - FRAME_SECONDS / 2
    is_free = (times > room.start) & (times < room.end)
    for first, last in np.searchsorted(times, np.reshape(words, (-1, 2))).tolist():
        is_free[first:last] = False
    is_loud &= is_free
    runs = np.flatnonzero(np.diff(is_loud, prepend=False, append=False)).reshape(-1, 2)
    # What is short and touches a word is that word's own edge.
    is_edge = ~is_free[np.maximum(runs[:, 0] - 1, 0)] | ~is_free[np.minimum(runs[:, 1], len(times) - 1)]
    runs = runs[np.diff(runs)[:, 0] >= np.where(is_edge, SHORTEST_SOUND / FRAME_SECONDS, MIN_SOUND_FRAMES)]
    dips, taken = runs[1:, 0] - runs[:-1, 1], np.cumsum(~is_free)
    parts = (dips > LONGEST_DIP / FRAME_SECONDS) | (taken[runs[1:, 0]] > taken[runs[:-1, 1]])
    parts[np.argsort(-dips)[: wanted - 1]] = True
    return [
        Span(
            max(room.start, start + group[0, 0] * FRAME_SECONDS),
            min(room.end, start + group[-1, 1] * FRAME_SECONDS),
        )
        for group in np.split(runs, np.flatnonzero(parts) + 1)
        if np.diff(group).sum() >= SHORTEST_SOUND / FRAME_SECONDS
    ]


def _levels(recording: Recording, start: float, end: float) -> np.ndarray:
    """Decibels for each frame."""
    hop, first = round(FRAME_SECONDS * recording.rate), round(start * recording.rate)
    powers = np.empty(max(round((end - start) * recording.rate / hop), 1))
    for at in range(0, len(powers), BATCH_FRAMES):
        batch = powers[at : at + BATCH_FRAMES]
        samples = recording.read(first + at * hop - 1, first + (at + len(batch)) * hop)
        batch[:] = (samples[1:] - PRE_EMPHASIS * samples[:-1]).reshape(-1, hop).var(axis=1, dtype=np.float64)
    return 10 * np.log10(powers + 1e-30)


def _sounds(levels: np.ndarray, words: int) -> np.ndarray:
    """[n, 2]: the first frame and the end of each loud stretch; all frames where the levels say nothing."""
    # The loud level is read where the words should be, however much silence surrounds them.
    loud = np.sort(levels)[-min(len(levels) // 10, words * MIN_WORD_FRAMES) - 1]
    quiet = max(np.percentile(levels, 5), loud - MAX_RANGE_DB)
    if loud - quiet >= MIN_RANGE_DB:
        is_loud = levels > quiet + LOUD_SHARE * (loud - quiet)
        edges = np.flatnonzero(np.diff(is_loud, prepend=False, append=False))
        dips = edges[1:-1].reshape(-1, 2)
        pauses = dips[dips[:, 1] - dips[:, 0] >= MIN_PAUSE_FRAMES]
        sounds = np.concatenate([edges[:1], pauses.ravel(), edges[-1:]]).reshape(-1, 2)
        sounds = sounds[sounds[:, 1] - sounds[:, 0] >= MIN_SOUND_FRAMES]
        if np.diff(sounds).sum() >= words * MIN_WORD_FRAMES:
            return sounds
    return np.array([[0, len(levels)]])


def _draw_to_pauses(boundaries: np.ndarray, pauses: np.ndarray, pause_lengths: np.ndarray) -> np.ndarray:
    """Put each pause's nearest inner boundary on it, and stretch the others to fit."""
    last = len(boundaries) - 1
    if last < 2 or not len(pauses):
        return boundaries
    nearest = np.interp(pauses, boundaries, np.arange(last + 1)).round().clip(1, last - 1).astype(int)
    # Where several pauses want one boundary, the longest has it.
    longest_first = np.argsort(-pause_lengths, kind="stable")
    drawn, winners = np.unique(nearest[longest_first], return_index=True)
    targets = [0, *pauses[longest_first[winners]], boundaries[-1]]
    return np.interp(boundaries, boundaries[[0, *drawn, last]], targets)
