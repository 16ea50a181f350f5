"""Cues as hints: moving them to where the audio says they belong, and the bounds that they then give."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from math import inf

import numpy as np

from syncline.passages.listener import Bounds
from syncline.passages.timing import Found
from syncline.result import Span
from syncline.text.tokens import Token
from syncline.transcript import TranscriptLine

# Seconds by which a cue may be off.
TOLERANCE = 1.0
# Seconds that a line may outlast its cue, if the next cue leaves room.
_OVERRUN = 2.0


def moved_cues(
    cues: Sequence[Span | None], tokens: Sequence[Token], found: Found, lyrics: bool
) -> list[Span | None]:
    """Each cue on the audio's clock, going by a search that ignored the cues."""
    sightings = _sightings(cues, tokens, found, lyrics)
    if not len(sightings):
        return list(cues)
    lines, written, heard = sightings.T
    rate = _rate(written, heard)
    offsets = heard - rate * written
    if lyrics:
        # A song's search can lose a whole section, so there a minority cannot overrule the cues.
        near = (heard - written)[abs(heard - written) < 1.5 * TOLERANCE]
        if len(near) >= 0.4 * len(lines):
            shift = float(np.median(near))
            shift = shift if abs(shift) > 0.8 * TOLERANCE else 0.0
            return [cue and Span(cue.start + shift, cue.end + shift) for cue in cues]
        local = np.full(len(offsets), np.median(offsets))
        if np.mean(abs(offsets - local) < TOLERANCE) < 0.5:
            return list(cues)
    else:
        if np.all(abs(_running_median(heard - written)) < 0.8 * TOLERANCE):
            return list(cues)
        local = _running_median(offsets)
    moved: list[Span | None] = []
    for line, cue in enumerate(cues):
        after = int(np.searchsorted(lines, line))
        neighbours = [each for each in (after, after - 1) if 0 <= each < len(lines)]
        offset = float(
            local[min(neighbours, key=lambda each: abs(written[each] - (cue.start if cue else 0)))]
        )
        moved.append(cue and Span(rate * cue.start + offset, rate * cue.end + offset))
    return moved


def _running_median(values: np.ndarray) -> np.ndarray:
    """Drops stray lines, and keeps the step where a scene was added or cut."""
    return np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)


def _sightings(
    cues: Sequence[Span | None], tokens: Sequence[Token], found: Found, lyrics: bool
) -> np.ndarray:
    """Rows of line, cue start and start as heard, for the lines that were clearly heard."""
    rows = []
    spoken = (pair for pair in zip(tokens, found.timings, strict=True) if not pair[0].note)
    for line, pairs in groupby(spoken, lambda pair: pair[0].line):
        timings = [timing for _, timing in pairs]
        trusted = sum(bool(timing and (lyrics or timing.trusted)) for timing in timings)
        if (cue := cues[line]) and trusted >= 0.6 * len(timings):
            rows.append((line, cue.start, next(timing.start for timing in timings if timing)))
    return np.array(rows)


def _rate(written: np.ndarray, heard: np.ndarray) -> float:
    """The median slope over a few cues' distance: far enough to be steady, near enough to miss most cuts."""
    step = min(8, max(1, len(written) // 3))
    apart = written[step:] - written[:-step]
    slopes = (heard[step:] - heard[:-step])[apart > 5] / apart[apart > 5]
    # No two frame rates differ by more than 30 and 23.976 do; a slope beyond that spans a cut.
    slopes = slopes[(slopes > 0.78) & (slopes < 1.28)]
    return float(np.median(slopes)) if len(slopes) else 1.0


def word_bounds(
    lines: Sequence[TranscriptLine], cues: Sequence[Span | None], tokens: Sequence[Token], lyrics: bool
) -> list[Bounds]:
    """Each word's floor and ceiling: its line's own bounds, or else those from its cue and the next."""
    groups = [(line, list(words)) for line, words in groupby(tokens, lambda token: token.line)]
    bounds: list[Bounds] = []
    successor = inf
    for line, words in reversed(groups):
        given, cue = lines[line].bounds, cues[line]
        if given:
            own = Bounds(given.start, given.end)
        elif cue:
            ceiling = max(cue.end, min(successor, cue.end + _OVERRUN)) + TOLERANCE
            # Cues of a scene that the audio lacks must not push the following lines away.
            own = Bounds(max(0.0, min(cue.start, successor) - TOLERANCE), max(0.0, ceiling))
        else:
            own = Bounds()
        sung_on_cue = lyrics and cue and not given
        bounds += [own] * (len(words) - 1)
        bounds.append(own._replace(start_by=own.floor + 2.2 * TOLERANCE) if sung_on_cue else own)
        successor = min(successor, cue.start) if cue else successor
    return bounds[::-1]
