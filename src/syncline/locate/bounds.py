"""The times that each word must lie between: by its line's cue or bounds, or near an earlier path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from syncline.locate.cues import TOLERANCE, Cues
from syncline.result import Span
from syncline.search.graph import Slot, frame_at

# Seconds that a line may outlast its cue, if the next cue leaves room.
_OVERRUN = 2.0


class Bounds(NamedTuple):
    """In seconds: a word lies between `floor` and `ceiling`, and has begun at `start_by`."""

    floor: float = 0.0
    ceiling: float = inf
    start_by: float = inf

    @property
    def span(self) -> Span:
        return Span(self.floor, self.ceiling)

    def within(self, other: Bounds) -> Bounds:
        return Bounds(max(self.floor, other.floor), *map(min, self[1:], other[1:]))


def from_lines(words_of: Mapping[int, range], rules: Cues, cues: Cues, latest_start: float) -> list[Bounds]:
    """A line's own rule, or else what its cue and the next allow. It begins within `latest_start` of that."""
    bounds: list[Bounds] = []
    successor = inf
    for line, words in reversed(list(words_of.items())):
        rule, cue = rules[line], cues[line]
        own = first = Bounds(rule.start, rule.end) if rule else Bounds()
        if cue and not rule:
            ceiling = max(cue.end, min(successor, cue.end + _OVERRUN)) + TOLERANCE
            # Cues of a scene that the audio lacks must not push the following lines away.
            own = Bounds(max(0.0, min(cue.start, successor) - TOLERANCE), max(0.0, ceiling))
            first = own._replace(start_by=own.floor + latest_start)
        bounds += [own] * (len(words) - 1) + [first]
        successor = min(successor, cue.start) if cue else successor
    return bounds[::-1]


def near(spans: Sequence[Span], margin: float, hold: float, limits: Sequence[Bounds]) -> list[Bounds]:
    """Each word within `margin` of its span and inside its limits. It may be held for `hold`."""
    following = [span.start for span in spans[1:]] + [inf]
    return [
        Bounds(
            max(limit.floor, span.start - margin),
            min(limit.ceiling, min(span.end + hold, after) + margin),
            span.start + margin,
        )
        for span, after, limit in zip(spans, following, limits, strict=True)
    ]


def bounded(slots: Sequence[Slot], bounds: Sequence[Bounds], frame_rate: float) -> list[Slot]:
    frames = ([frame_at(seconds, frame_rate) for seconds in each] for each in bounds)
    pairs = zip(slots, frames, strict=True)
    return [slot._replace(earliest=a, latest=b, start_by=c) for slot, (a, b, c) in pairs]
