"""Putting cues in step by where speech is, whatever their words say.

A cue fits where speech fills it, begins at its start and pauses around it. For each frame rate, dynamic
programming gives every cue a place, in order: at its neighbour's offset, at another for a price, or in a
scene that the audio lacks. Totals are in nats, against cues that lie anywhere.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.result import Span

# Steps in a second.
RATE = 20
Activity = NDArray[np.float32]

_NTSC = 1001 / 1000
# Between 23.976, 24, 25 and 29.97 frames a second.
_RATIOS = (_NTSC, 25 / 24, 25 / 24 * _NTSC, 30 / 25 / _NTSC, 30 / 24)
# In seconds: how long a cue comes before its speech, and how far the cuts may add up to.
_LEAD, _CUTS = 0.07, 600
# Cues nearer than this touch. Those that span more than the longest recording have a slip in their times.
_TOUCH, _LONGEST = 0.3, 48 * 3600
# Cues that are off by less than this many seconds were right.
_RIGHT = 0.3
# The seconds on either side of a cue's start and end that show speech to begin or stop there.
_ONSET, _SHARP, _OFFSET = 0.6, 0.15, 0.6
# The weights of speech inside a cue, of a rise at its start over both lengths, and of a fall at its end.
_WEIGHTS = 4.0, 3.0, 3.0, 2.0
# In nats: another frame rate, each cut, each cue with no scene, and any shift at all.
_OTHER_RATE, _CUT, _ABSENT, _SHIFT = 4.0, 8.0, 0.5, 4.0
# Seconds by which a cue may miss its speech: in careful subtitles, and in those timed to the second.
_ERRORS = 0.0, 0.5
# Other films' subtitles reach about half of this total.
_SURE = 13.0
# The share of cues that are signs, songs or faint speech, and say nothing of their place.
_STRAY = 0.05


class Fit(NamedTuple):
    cues: list[Span]
    # False for the cues of a scene that the audio lacks.
    is_present: list[bool]
    total: float
    # Of the frame rates, and the seconds added to each run of cues after that.
    rate: float
    shifts: list[float]

    @property
    def is_sure(self) -> bool:
        return self.total > _SURE


def activity_of(spans: Sequence[Span]) -> Activity:
    """As if these cues, which are in step, were the speech."""
    activity = np.zeros(round(min(max(span.end for span in spans) + _CUTS / 10, _LONGEST) * RATE), np.float32)
    for span in spans:
        activity[round((span.start + _LEAD) * RATE) : round((span.end - _LEAD) * RATE)] = 1
    return activity


def fit_cues(cues: Sequence[Span], is_spoken: Sequence[bool], activity: Activity) -> Fit:
    """`cues` are in order, and those that are not spoken follow their neighbours.

    `activity` is the probability of speech at each step.
    """
    rates, scorers = (
        [1.0, *_RATIOS, *(1 / ratio for ratio in _RATIOS)],
        [_Scorer(activity, each) for each in _ERRORS],
    )
    trials = [_Trial(rate, cues, is_spoken, scorer) for rate in rates for scorer in scorers]
    # With many cues, one offset for all already tells the frame rates apart.
    likeliest = sorted(trials, key=lambda trial: -trial.promise)[: 2 + 2000 // len(cues)]
    return max((trial.fit() for trial in likeliest), key=lambda fit: fit.total)


class _Scorer:
    def __init__(self, activity: Activity, error: float) -> None:
        self.steps = len(activity)
        self._blur, self._known = (
            np.ones(1 + 2 * round(error * RATE), np.float32),
            dict[tuple[int, bool, bool], Activity](),
        )
        self.neutral = np.zeros_like(activity)
        self._margin = 12 * RATE
        self._sums = np.cumsum(np.pad(activity, (self._margin + 1, self._margin)), dtype=np.float64)

    def _mean(self, first: int, stop: int) -> Activity:
        """Of the steps [first, stop) from each step."""
        low, high = (self._sums[self._margin + at :][: self.steps] for at in (first, stop))
        return ((high - low) / (stop - first)).astype(np.float32)

    def _rise(self, at: int, seconds: float) -> Activity:
        reach = round(seconds * RATE)
        return self._mean(at, at + reach) - self._mean(at - reach, at)

    def of(self, seconds: float, opens: bool, closes: bool) -> Activity:
        """For each step, the log-likelihood ratio of a cue's speech starting there."""
        key = min(max(round(seconds * 4), 1), 40) * RATE // 4, opens, closes
        if key not in self._known:
            signs = (
                self._mean(0, key[0]),
                self._rise(0, _ONSET),
                self._rise(0, _SHARP),
                -self._rise(key[0], _OFFSET),
            )
            # Where cues touch, the speech may go on.
            shares = 1, 0.5 + opens / 2, 0.5 + opens / 2, 0.5 + closes / 2
            ratio = np.exp(
                sum(w * share * sign for w, share, sign in zip(_WEIGHTS, shares, signs, strict=True))
            )
            ratio = np.convolve(ratio, self._blur)[len(self._blur) // 2 :][: self.steps]
            self._known[key] = np.log(_STRAY + (1 - _STRAY) * ratio / ratio.mean())
        return self._known[key]


def _window(values: Activity, first: int, count: int, outside: float) -> Activity:
    window = np.full(count, outside, np.float32)
    low, high = max(first, 0), min(first + count, len(values))
    if low < high:
        window[low - first : high - first] = values[low:high]
    return window


class _Trial:
    """The cues at one frame rate."""

    def __init__(
        self, rate: float, written: Sequence[Span], is_spoken: Sequence[bool], scorer: _Scorer
    ) -> None:
        self._rate, self._length = rate, scorer.steps
        self._starts, self._ends = starts, ends = np.array([(cue.start, cue.end) for cue in written]).T * rate
        pauses = np.concatenate(([inf], starts[1:] - ends[:-1], [inf]))
        self._scores = list(map(scorer.of, ends - starts - _LEAD, pauses[:-1] > _TOUCH, pauses[1:] > _TOUCH))
        # A second language or layer at the same time is no second piece of evidence.
        for at in np.flatnonzero(
            (np.diff(starts, prepend=-inf) < _TOUCH) | np.logical_not(is_spoken)
        ).tolist():
            self._scores[at] = scorer.neutral
        self._steps = steps = np.round((starts + _LEAD) * RATE).astype(int)
        # The one offset that suits most cues is the middle of those that are tried.
        totals = np.zeros(scorer.steps + min(steps[-1] - steps[0], _LONGEST * RATE), np.float32)
        for at in range(0, len(steps), len(steps) // 100 + 1):
            own = totals[steps[-1] - steps[at] :][: scorer.steps]
            own += self._scores[at][: len(own)] + _ABSENT
        self._middle, self.promise = int(totals.argmax()) - steps[-1], float(totals.max())

    def fit(self) -> Fit:
        reach = min(_CUTS * RATE, self._length)
        offsets = np.arange(self._middle - reach, self._middle + reach + 1)
        is_right = (abs(offsets) < _RIGHT * RATE) & (self._rate == 1)
        opening = np.where(is_right, 0, -_SHIFT - _OTHER_RATE * (self._rate != 1))
        scores = (
            _window(own, step + offsets[0], len(offsets), -_ABSENT)
            for own, step in zip(self._scores, self._steps, strict=True)
        )
        # A cue outlasts its speech, so what follows a cut may begin before it ends.
        lengths = np.round((self._ends - self._starts) * RATE * 0.7).astype(int)
        path, is_present, total = _best_path(scores, self._steps, lengths, opening)
        shifts = np.where(is_right, 0, offsets / RATE)[path]
        unmoved = sum(
            _window(own, step - 1, 3, -_ABSENT) for own, step in zip(self._scores, self._steps, strict=True)
        )
        # Most subtitles that are right in part are right throughout.
        if self._rate == 1 and np.max(unmoved) + _CUT > total and not shifts.all():
            shifts, is_present = np.zeros(len(path)), [True] * len(path)
        starts, ends = (self._starts + shifts).round(3), (self._ends + shifts).round(3)
        is_inside = is_present & (ends > 0) & (starts < self._length / RATE)
        return Fit(
            list(map(Span, starts.tolist(), ends.tolist())),
            is_inside.tolist(),
            total,
            self._rate,
            [shift for shift, _ in groupby(shifts[is_inside].tolist())],
        )


def _best_path(
    scores: Iterator[Activity],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    opening: NDArray[np.float64],
) -> tuple[list[int], list[bool], float]:
    """Each cue's offset as a position in its scores, and whether it is there at all.

    `placed` is the best total with the last cue at each offset. `free` is the best with all cues so far over
    before the next would start at that offset: a cut goes on from there.
    """
    count = len(opening)
    placed, free = opening.astype(np.float32), np.full(count, -inf, np.float32)
    rooms, choices = np.append(np.diff(starts), 0), []

    def ahead(totals: Activity, steps: int) -> Activity:
        return _window(totals, steps, count, totals[-1] if steps > 0 else -inf)

    for own, room, length in zip(scores, rooms, lengths, strict=True):
        is_cut = free - _CUT > placed
        placed = np.maximum(placed, free - _CUT) + own
        best = np.maximum.accumulate(placed)
        here, absent = ahead(best, max(0, room - length)), ahead(free, room) - _ABSENT
        free = np.maximum(here, absent)
        choices.append(np.packbits((is_cut, placed == best, absent > here), axis=1))

    at = int(placed.argmax())
    total, is_free, path, is_present = float(placed[at]), False, [], []
    for packed, room, length in zip(choices[::-1], rooms[::-1], lengths[::-1], strict=True):
        is_cut, is_record, is_absent = np.unpackbits(packed, axis=1, count=count)
        is_present.append(not (is_free and is_absent[at]))
        if not is_present[-1]:
            at = min(at + room, count - 1)
        else:
            at = int(np.flatnonzero(is_record[: at + max(0, room - length) + 1])[-1]) if is_free else at
            is_free = bool(is_cut[at])
        path.append(at)
    return path[::-1], is_present[::-1], total
