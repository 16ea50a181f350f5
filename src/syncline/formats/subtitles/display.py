"""When cues are on screen: from their speech, long enough to read, and with no overlap that was not there."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import ceil, inf

from syncline.formats.subtitles.cue import Cue
from syncline.formats.subtitles.delivery import Rules
from syncline.result import Span

# Where there is room, a cue stays this many times as long as the reading speed needs.
EASE = 20 / 17
# A cue with no room after it may come this many seconds before its speech: if it is too short, or too fast.
LEAD_IN, READING_LEAD = 0.5, 0.25
# Two ticks of the coarsest clock, so that rounding leaves every cue some length.
SHORTEST = 0.02
# Cues with no speech and no room share this many seconds, taken from the cue before them.
BORROWED = 0.5
# What a heard cue keeps when others borrow from it.
KEPT = 0.3


def display(cues: Sequence[Cue], duration: float, rules: Rules | None) -> list[Cue]:
    """Give cues their times on screen. They come in the order of their old times, or of their speech.

    Without `rules`, they last as long as their speech.
    """
    old = [cue.original.span if cue.original else Span(cue.start, cue.end) for cue in cues]
    order = _Order(old)
    timed_before = any(span.end > span.start for span in old)
    # A cue of no length hides data or a credit from the viewer, and goes on doing so.
    hidden = [
        timed_before and not cue.heard and span.end <= span.start for cue, span in zip(cues, old, strict=True)
    ]
    starts, ends, least = _make_room(cues, old, hidden, order)

    for index, (cue, ceiling) in enumerate(zip(cues, order.ceilings(starts), strict=True)):
        readable = min(starts[index] + _reading_time(cue, rules, EASE), duration) if rules else 0
        end = min(ceiling, max(ends[index], starts[index] + least[index], readable))
        ends[index] = starts[index] if hidden[index] else end
    if rules:
        _keep_rules(cues, rules, starts, ends, order, duration)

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


def _keep_rules(
    cues: Sequence[Cue], rules: Rules, starts: list[float], ends: list[float], order: _Order, duration: float
) -> None:
    """In place: leave the gaps, begin early where that helps, and go onto the frames."""
    rate = rules.frame_rate or 1000

    def leave_gaps() -> None:
        for index, ceiling in enumerate(order.ceilings(starts)):
            # A gap never takes most of a cue.
            ends[index] = min(ends[index], max(ceiling - rules.gap, (starts[index] + ceiling) / 2))

    leave_gaps()
    for index, (cue, before) in enumerate(zip(cues, order.floors(ends), strict=True)):
        start, end = starts[index], ends[index]
        if end > start:
            # Half a frame more, for what rounding may take.
            end -= 0.5 / rules.frame_rate if rules.frame_rate else 0
            brief = max(end - rules.shortest, start - LEAD_IN)
            fast = max(end - _reading_time(cue, rules, 1), start - READING_LEAD)
            starts[index] = min(start, max(min(brief, fast), before and before + rules.gap))
    if rules.frame_rate:
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            first, frames = round(start * rate), ceil((end - start) * rate - 1e-6)
            frames = min(frames, max(int(rules.longest * rate), round((end - start) * rate) - 1))
            starts[index], ends[index] = (
                first / rate,
                min(first + frames, max(first, int(duration * rate))) / rate,
            )
        leave_gaps()
        ends[:] = [int(end * rate + 1e-6) / rate for end in ends]


def _reading_time(cue: Cue, rules: Rules, ease: float) -> float:
    return min(max(ease * len(cue.text) / rules.speed, rules.shortest), rules.longest)
