"""Cues as hints: moving them to where the audio says that they belong."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from syncline.result import Span

# Seconds by which a cue may be off.
TOLERANCE = 1.0

Cues = list[Span | None]
# A line, where its cue starts, and where it was heard to start.
Sighting = tuple[int, float, float]


def moved_by_scene(cues: Cues, sightings: Sequence[Sighting]) -> Cues:
    """For subtitles, which may have been made at another rate and for another cut."""
    lines, written, heard = np.array(sightings).T
    if np.all(abs(_running_median(heard - written)) < 0.8 * TOLERANCE):
        return cues
    rate = _rate(written, heard)
    offsets = _running_median(heard - rate * written)
    moved: Cues = []
    for line, cue in enumerate(cues):
        after = int(np.searchsorted(lines, line))
        neighbours = [each for each in (after, after - 1) if 0 <= each < len(lines)]
        nearest = min(neighbours, key=lambda each: abs(written[each] - (cue.start if cue else 0)))
        moved.append(_moved(cue, rate, offsets[nearest]))
    return moved


def moved_together(cues: Cues, sightings: Sequence[Sighting]) -> Cues:
    """For songs. Their search can lose a whole section, so a minority cannot overrule the cues."""
    _, written, heard = np.array(sightings).T
    near = (heard - written)[abs(heard - written) < 1.5 * TOLERANCE]
    if len(near) >= 0.4 * len(written):
        shift = np.median(near)
        return [_moved(cue, 1.0, shift) for cue in cues] if abs(shift) > 0.8 * TOLERANCE else cues
    rate = _rate(written, heard)
    offsets = heard - rate * written
    agree = np.mean(abs(offsets - np.median(offsets)) < TOLERANCE) >= 0.5
    return [_moved(cue, rate, np.median(offsets)) for cue in cues] if agree else cues


def _moved(cue: Span | None, rate: float, offset: float) -> Span | None:
    return cue and Span(rate * cue.start + float(offset), rate * cue.end + float(offset))


def _running_median(values: np.ndarray) -> np.ndarray:
    """Drops stray lines, and keeps the step where a scene was added or cut."""
    return np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)


def _rate(written: np.ndarray, heard: np.ndarray) -> float:
    """The median slope over a few cues' distance: far enough to be steady, near enough to miss most cuts."""
    step = min(8, max(1, len(written) // 3))
    apart = written[step:] - written[:-step]
    slopes = (heard[step:] - heard[:-step])[apart > 5] / apart[apart > 5]
    # No two frame rates differ by more than 30 and 23.976 do; a slope beyond that spans a cut.
    slopes = slopes[(slopes > 0.78) & (slopes < 1.28)]
    return float(np.median(slopes)) if len(slopes) else 1.0
