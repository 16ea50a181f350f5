"""Putting words that were timed separately among their neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np

from syncline.audio import Recording
from syncline.locate.cues import Cues
from syncline.options import SpectralOptions
from syncline.pipeline.timings import Found, Timings
from syncline.refine.spectral import refine_spans
from syncline.result import Span
from syncline.text.tokens import Token


def rooms(timings: Timings, runs: Sequence[range], duration: float) -> Iterator[tuple[range, Span]]:
    """Each run of untimed words with the time between its neighbours. The caller may time it meanwhile."""
    floor, behind, ahead = 0.0, 0, 0
    for words in runs:
        floor = max([floor, *(timing.end for timing in timings[behind : words.start] if timing)])
        behind, ahead = words.start, max(ahead, words.stop)
        while ahead < len(timings) and not timings[ahead]:
            ahead += 1
        following = timings[ahead] if ahead < len(timings) else None
        yield words, Span(floor, min(following.start if following else inf, duration))


def untimed_runs(words_of: Mapping[int, range], timings: Timings, expected: Cues) -> list[range]:
    """The words of each run of lines that have neither times nor a cue or bounds."""
    runs: list[range] = []
    for line, words in words_of.items():
        if not expected[line] and not any(timings[words.start : words.stop]):
            start = runs.pop().start if runs and runs[-1].stop == words.start else words.start
            runs.append(range(start, words.stop))
    return runs


def until_next(expected: Cues, tokens: Sequence[Token], words: range) -> Span:
    """When a line is expected, cut short where the following one begins."""
    span, following = (
        expected[tokens[min(word, len(tokens) - 1)].line] for word in (words.start, words.stop)
    )
    assert span
    return (
        Span(span.start, following.start) if following and span.start < following.start < span.end else span
    )


def overlap(one: Span, other: Span) -> Span:
    return Span(max(one.start, other.start), min(one.end, other.end))


def joined(gaps: Sequence[Span], apart: float = 0.0) -> list[Span]:
    """Those that overlap, or are less than so far apart, as one. They come in order."""
    merged: list[Span] = []
    for gap in gaps:
        is_joined = merged and gap.start < merged[-1].end + apart
        merged.append(Span(merged[-1].start, max(merged.pop().end, gap.end)) if is_joined else gap)
    return merged


def without(timings: Timings, runs: Sequence[range]) -> Timings:
    timings = list(timings)
    for words in runs:
        timings[words.start : words.stop] = [None] * len(words)
    return timings


def with_strays(cued: Found, free: Found, strays: Sequence[range]) -> Found:
    """These lines move to where the free search found them, if their neighbours leave room."""
    timings = without(cued.timings, strays)
    for words, room in rooms(timings, strays, inf):
        for found in (free, cued):
            old = found.timings[words.start : words.stop]
            new = [timing and timing.confined(room) for timing in old]
            if sum(map(bool, new)) == sum(map(bool, old)):
                timings[words.start : words.stop] = new
                break
    return replace(cued, timings=timings)


def with_finer_edges(rough: Found, fine: Timings, margin: float) -> Found:
    """`fine` has an entry for each timed word. Readings, confidence and raw times stay the rough path's."""
    timings = list(rough.timings)
    timed = [(word, timing) for word, timing in enumerate(timings) if timing]
    for (word, old), new, following in zip(timed, fine, [*fine[1:], None], strict=True):
        if new:
            # The search bounds only how late a word may end. In noise it may hear a pause where letters are.
            earliest_end = min(old.end - margin, following.start if following else inf)
            if new.end < earliest_end and not new.trusted:
                new = new.moved(new.start, earliest_end)
            old = old if old.letters else old._replace(letters=new.moved(old.start, old.end).letters)
            timings[word] = old.moved(
                new.start,
                new.end,
                phones=new.phones,
                guessed=new.guessed,
                second_opinion=new.confidence,
                plausibility=new.plausibility,
            )
    # Words that stayed where they were may now be overlapped by words that moved.
    if not all(fine) and any(left.end > right.start for left, right in pairwise(filter(None, timings))):
        return rough
    return replace(rough, timings=timings)


def at_quiet_points(
    timings: Timings, speakers: Sequence[Sequence[int]], recording: Recording, options: SpectralOptions
) -> Timings:
    """The spectral refinement, of each speaker's words."""
    timings = list(timings)
    for words in speakers:
        pairs = [(word, timing) for word in words if (timing := timings[word])]
        timed = dict(sorted(pairs, key=lambda pair: pair[1].start))
        spans, refined = refine_spans(
            recording, np.array([(t.start, t.end) for t in timed.values()]), options
        )
        for (word, timing), span, flag in zip(timed.items(), spans.tolist(), refined.tolist(), strict=True):
            timings[word] = timing.moved(*span, refined=flag)
    return timings
