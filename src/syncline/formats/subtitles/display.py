"""When cues are on screen: from their speech, long enough to read, and with no overlap that was not there."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from syncline.formats.cue_options import CueOptions
from syncline.formats.subtitles.cue import Cue
from syncline.formats.subtitles.pieces import dense_share
from syncline.result import Span

# Characters read in a second.
READING_SPEED = 17
DENSE_READING_SPEED = 7
# A cue with no room after it may come this many seconds before its speech.
LEAD_IN = 0.5
# Two ticks of the coarsest clock, so that rounding leaves every cue some length.
SHORTEST = 0.02
# Cues with no speech and no room share this many seconds, taken from the cue before them.
BORROWED = 0.5
# What a heard cue keeps when others borrow from it.
KEPT = 0.3


def display(cues: Sequence[Cue], duration: float, options: CueOptions, *, linger: bool) -> list[Cue]:
    """Give cues their times on screen. They come in the order of their old times, or of their speech."""
    old = [cue.original.span if cue.original else Span(cue.start, cue.end) for cue in cues]
    order = _Order(old)
    timed_before = any(span.end > span.start for span in old)
    # A cue of no length hides data or a credit from the viewer, and goes on doing so.
    hidden = [
        timed_before and not cue.heard and span.end <= span.start for cue, span in zip(cues, old, strict=True)
    ]
    starts, ends, least = _make_room(cues, old, hidden, order)

    for index, (cue, ceiling) in enumerate(zip(cues, order.ceilings(starts), strict=True)):
        readable = min(starts[index] + _reading_time(cue.text, options), duration) if linger else 0
        end = min(ceiling, max(ends[index], starts[index] + least[index], readable))
        ends[index] = starts[index] if hidden[index] else end
    if linger:
        for index, floor in enumerate(order.floors(ends)):
            wanted = max(ends[index] - options.min_duration, starts[index] - LEAD_IN, floor)
            starts[index] = starts[index] if hidden[index] else min(starts[index], wanted)

    # A translation, or a second layer of the same line, stays on screen with the cue that was heard.
    leaders = {span: index for index, span in enumerate(old) if cues[index].heard and span.end > span.start}
    shown = (index if cue.heard else leaders.get(old[index], index) for index, cue in enumerate(cues))
    return [
        replace(cue, start=starts[index], end=ends[index]) for cue, index in zip(cues, shown, strict=True)
    ]


class _Order:
    """Which cues must be gone before which others come: those that were before."""

    def __init__(self, spans: Sequence[Span]) -> None:
        starts = [span.start for span in spans]
        # The first cue that each must make way for. A slight overlap was an accident.
        self.successors = [
            bisect_left(starts, span.end - min(0.5, (span.end - span.start) / 4), lo=index + 1)
            for index, span in enumerate(spans)
        ]

    def ceilings(self, starts: Sequence[float]) -> list[float]:
        """For each cue, the earliest start of those that it must make way for."""
        earliest = list(accumulate(reversed(starts), min, initial=inf))[::-1]
        return [earliest[successor] for successor in self.successors]

    def floors(self, ends: Sequence[float]) -> list[float]:
        """For each cue, the latest end of those that must make way for it."""
        latest = [0.0] * (len(ends) + 1)
        for successor, end in zip(self.successors, ends, strict=True):
            latest[successor] = max(latest[successor], end)
        return list(accumulate(latest[:-1], max))

    def spread(self, starts: list[float], least: Sequence[float]) -> None:
        """Move starts earlier, and later only at the very beginning, until each cue has its least length."""
        earliest = [inf] * (len(starts) + 1)
        for index in reversed(range(len(starts))):
            starts[index] = min(starts[index], earliest[self.successors[index]] - least[index])
            earliest[index] = min(starts[index], earliest[index + 1])
        latest, floor = [0.0] * (len(starts) + 1), 0.0
        for index, successor in enumerate(self.successors):
            floor = max(floor, latest[index])
            starts[index] = max(starts[index], floor)
            latest[successor] = max(latest[successor], starts[index] + least[index])


def _make_room(
    cues: Sequence[Cue], old: Sequence[Span], hidden: Sequence[bool], order: _Order
) -> tuple[list[float], list[float], list[float]]:
    """Starts, ends and least lengths, with the cues that were not heard fitted between those that were."""
    floors = order.floors([cue.end if cue.heard else 0.0 for cue in cues])
    ceilings = order.ceilings([cue.start if cue.heard else inf for cue in cues])
    rooms = list(zip(floors, ceilings, strict=True))
    sharing = Counter(room for room, cue in zip(rooms, cues, strict=True) if not cue.heard)
    starts, ends, least = [], [], []
    for cue, span, (floor, ceiling), hide in zip(cues, old, rooms, hidden, strict=True):
        start, length = cue.start, cue.end - cue.start
        if cue.heard:
            share = min(length, KEPT)
        else:
            length = max(min(length, ceiling - floor), 0)
            start = min(max(start, floor), ceiling - length)
            share = min(
                (span.end - span.start) / 2, 1.0, max(ceiling - floor, BORROWED) / sharing[floor, ceiling]
            )
        starts.append(start)
        ends.append(start + length)
        least.append(0.0 if hide else max(share, SHORTEST))
    order.spread(starts, least)
    return starts, ends, least


def _reading_time(text: str, options: CueOptions) -> float:
    dense = 0 if text.isascii() else dense_share(text)
    seconds = len(text) * (dense / DENSE_READING_SPEED + (1 - dense) / READING_SPEED)
    return min(max(seconds, options.min_duration), options.max_duration)
