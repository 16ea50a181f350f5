"""Applying the refinements to words that a search has timed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np

from syncline.passages.job import Job, Stretch
from syncline.passages.listener import Bounds
from syncline.passages.rungs import Rung
from syncline.passages.timing import Found, Timing
from syncline.refine.spectral import refine_spans
from syncline.result import Span

# Seconds that a word may reach past its CTC span; the wider ones are for words that do not fit.
_MARGINS = (0.2, 0.6, 2.0)
# A sung word's last note may be held this long after its last letter.
_LONGEST_HOLD = 12.0


def polish(job: Job, builtin: Rung, stretch: Stretch, limits: Sequence[Bounds] | None = None) -> Stretch:
    """Let the built-in model place each boundary near a CTC path. Readings, confidence and raw times stay."""
    timed = [(stretch.first + number, timing) for number, timing in enumerate(stretch.timings) if timing]
    if not timed or not stretch.found:
        return stretch
    spelt, _ = job.spelt(builtin)
    spellings = [tuple(s for s in spelt[word] if s.spoken == t.spoken) or spelt[word] for word, t in timed]
    slots = builtin.listener.slots([job.tokens[word] for word, _ in timed], spellings)
    slots = [slot._replace(skip=inf) for slot in slots]
    placed: list[Timing | None] = []

    def place(where: Stretch, attempt: int) -> None:
        near = [timing for _, timing in timed[where.first : where.last]]
        bounds = _bounds(near, _MARGINS[attempt], _LONGEST_HOLD if job.lyrics else 0.0)
        if limits:
            bounds = [
                each._replace(
                    floor=max(each.floor, limits[word].floor), ceiling=min(each.ceiling, limits[word].ceiling)
                )
                for each, (word, _) in zip(bounds, timed[where.first : where.last], strict=True)
            ]
        own = spellings[where.first : where.last], slots[where.first : where.last + 1]
        for part in job.search(builtin, where, *own, bounds):
            if part.found or attempt + 1 == len(_MARGINS):
                placed.extend(part.timings)
            else:
                place(part, attempt + 1)

    place(replace(stretch, first=0, last=len(timed)), 0)
    timings = list(stretch.timings)
    for (word, rough), fine, following in zip(timed, placed, [*placed[1:], None], strict=True):
        if fine:
            # The search bounds only how late a word may end. In noise it may hear a pause where letters are.
            earliest_end = min(rough.end - _MARGINS[0], following.start if following else inf)
            if fine.end < earliest_end and not fine.trusted:
                fine = fine.moved(fine.start, earliest_end)
            timings[word - stretch.first] = rough.moved(
                fine.start, fine.end, phones=fine.phones, guessed=fine.guessed, second_opinion=fine.confidence
            )
    if not all(placed):
        # Words that stayed where they were may now be overlapped by words that moved.
        timed_now = [timing for timing in timings if timing]
        if any(left.end > right.start for left, right in pairwise(timed_now)):
            return stretch
    return replace(stretch, found=Found(timings, stretch.found.gaps))


def confined(timing: Timing, room: Span) -> Timing | None:
    """The part of the word that lies in `room`, if any does."""
    start, end = max(timing.start, room.start), min(timing.end, room.end)
    if (start, end) == (timing.start, timing.end):
        return timing
    return timing.moved(start, end, refined=timing.refined) if end - start > 1e-3 else None


def _bounds(timings: list[Timing], margin: float, hold: float) -> list[Bounds]:
    following = [timing.start for timing in timings[1:]] + [inf]
    return [
        Bounds(max(0.0, timing.start - margin), min(timing.end + hold, after) + margin, timing.start + margin)
        for timing, after in zip(timings, following, strict=True)
    ]


def sharpen(job: Job, timings: list[Timing | None]) -> list[Timing | None]:
    """The spectral refinement, if it was asked for."""
    timed = [timing for timing in timings if timing]
    if job.options.refine != "spectral" or not timed:
        return timings
    spans = np.array([(timing.start, timing.end) for timing in timed])
    moved, refined = refine_spans(job.store.recording, spans, job.options.spectral)
    results = (
        t.moved(*span, refined=flag)
        for t, span, flag in zip(timed, moved.tolist(), refined.tolist(), strict=True)
    )
    return [timing and next(results) for timing in timings]
