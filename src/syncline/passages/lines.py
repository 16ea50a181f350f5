"""The words of each line, and the time left for those that have none yet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf

from syncline.passages.job import Job
from syncline.passages.timing import Timing
from syncline.result import Span


def words_by_line(job: Job) -> dict[int, range]:
    runs = ((line, list(run)) for line, run in groupby(range(len(job.tokens)), lambda w: job.tokens[w].line))
    return {line: range(words[0], words[-1] + 1) for line, words in runs}


def untimed_runs(job: Job, timings: Sequence[Timing | None], expected: Sequence[Span | None]) -> list[range]:
    """The words of each run of lines that have neither times nor a cue or bounds."""
    runs: list[range] = []
    for line, words in words_by_line(job).items():
        if not expected[line] and not any(timings[word] for word in words):
            start = runs.pop().start if runs and runs[-1].stop == words.start else words.start
            runs.append(range(start, words.stop))
    return runs


def rooms(job: Job, timings: Sequence[Timing | None], runs: Sequence[range]) -> Iterator[tuple[range, Span]]:
    """Each run of untimed words with the time between its neighbours. The caller may time it meanwhile."""
    floor, behind, ahead = 0.0, 0, 0
    for words in runs:
        floor = max([floor, *(timing.end for timing in timings[behind : words.start] if timing)])
        behind, ahead = words.start, max(ahead, words.stop)
        while ahead < len(timings) and not timings[ahead]:
            ahead += 1
        following = timings[ahead] if ahead < len(timings) else None
        yield words, Span(floor, min(following.start if following else inf, job.store.recording.duration))


def overlap(one: Span, other: Span) -> Span:
    return Span(max(one.start, other.start), min(one.end, other.end))
