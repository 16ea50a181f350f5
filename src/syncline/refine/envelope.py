"""Estimate word times with no model, from where the audio is loud and how long each word takes to say.

The words share the loud time in proportion to their lengths. Each pause then draws the nearest boundary
between two words to itself, so that it belongs to neither.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from syncline.audio import Recording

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
