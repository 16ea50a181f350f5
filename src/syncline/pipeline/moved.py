"""Text that is read out of its place, or twice."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from syncline.locate.passages import Passage
from syncline.pipeline.attempts import Attempt
from syncline.pipeline.merging import joined
from syncline.pipeline.stages import Stages
from syncline.pipeline.timings import Found, Timing, Timings, mean_confidence
from syncline.pipeline.voices import Voice
from syncline.result import Span

# A gap is looked into if it lasts between these seconds, with this much on either side.
_SHORTEST, _LONGEST, _MARGIN = 0.5, 60.0, 0.3
# The most left-out words that a gap is compared with, and the words on each side that it may repeat.
_MOST_WORDS, _NEAR_WORDS = 500, 40
# The sounds that a line needs to be recognised alone.
_FEWEST_SOUNDS = 15


def in_text_order(found: Found, order: Sequence[int], voice: Voice) -> Found:
    """`found` has the words of `order`. One that came twice keeps its better timing."""
    timings: Timings = [None] * len(voice.tokens)
    lost: list[Timing] = []
    for word, new in zip(order, found.timings, strict=True):
        if new and (old := timings[word]):
            new, old = sorted((new, old), key=lambda timing: -timing.support)
            lost.append(old)
        timings[word] = new or timings[word]
    for words in voice.words_of.values():
        # A line's words are in time order, so of one that is read in two places the longer part stays.
        for word in _out_of_order(timings, words):
            lost += filter(None, [timings[word]])
            timings[word] = None
    gaps = sorted([*found.gaps, *(Span(each.start, each.end) for each in lost)], key=lambda gap: gap.start)
    return replace(
        found, passage=found.passage._replace(last=len(timings)), timings=timings, gaps=joined(gaps, _MARGIN)
    )


def _out_of_order(timings: Timings, words: range) -> list[int]:
    runs: list[list[int]] = [[]]
    end = 0.0
    for word in words:
        if timing := timings[word]:
            runs += [[]] * (timing.start < end - 1e-6)
            runs[-1].append(word)
            end = timing.end
    longest = max(runs, key=len)
    return [word for run in runs if run is not longest for word in run]


def with_gaps_explained(stages: Stages, attempt: Attempt, voice: Voice, found: Found) -> Found:
    """A gap may hold lines that are left out elsewhere, such as a footnote, or repeat the words beside it."""
    timings, repeats, sure = list(found.timings), [], stages.profile.unsure
    timed = sorted((timing.start, timing.end, word) for word, timing in enumerate(timings) if timing)
    absent = _absent_lines(voice, timings)

    def heard(words: Sequence[int], room: Span) -> dict[int, Timing]:
        passage = Passage(0, len(words), room.start, room.end)
        [part] = stages.run(voice.spelt(attempt).of_words(words), [passage])
        return {word: each for word, each in zip(words, part.within(passage).timings, strict=True) if each}

    for gap in found.gaps:
        at = bisect_left(timed, (gap.start,))
        room = Span(
            max(gap.start - _MARGIN, timed[at - 1][1] if at else 0.0),
            min(gap.end + _MARGIN, timed[at][0] if at < len(timed) else found.passage.end),
        )
        if not (_SHORTEST < gap.end - gap.start < _LONGEST and room.start < room.end):
            continue
        new = heard([word for words in absent for word in words], room) if absent else {}
        moved = [
            words for words in absent if _is_recognised([new.get(word) for word in voice.spoken(words)], sure)
        ]
        for words in moved:
            timings[words.start : words.stop] = map(new.get, words)
            absent.remove(words)
        near = [word for _, _, word in timed[max(0, at - _NEAR_WORDS) : at + _NEAR_WORDS]]
        again = list(heard(near, room).values()) if near and not moved else []
        if mean_confidence(again) >= sure and sum(t.end - t.start for t in again) > (gap.end - gap.start) / 2:
            repeats.append(gap)
    gaps = list(
        _besides(found.gaps, sorted(_line_spans(voice, timings, found.timings), key=lambda each: each.start))
    )
    return replace(found, timings=timings, gaps=gaps, repeats=tuple(repeats))


def _absent_lines(voice: Voice, timings: Timings) -> list[range]:
    """None, if there are too many to compare. A line that is also elsewhere in the text stays where it is."""
    absent = [words for words in voice.words_of.values() if not any(timings[words.start : words.stop])]
    if not 0 < sum(map(len, absent)) <= _MOST_WORDS:
        return []
    texts = sorted(line.text for line in voice.lines)
    twice = {text for text, same in groupby(texts) if len(list(same)) > 1}
    return [words for words in absent if voice.lines[voice.tokens[words.start].line].text not in twice]


def _is_recognised(timings: Sequence[Timing | None], sure: float) -> bool:
    sounds = sum(timing.units for timing in timings if timing)
    return all(timings) and sounds >= _FEWEST_SOUNDS and mean_confidence(timings) >= sure


def _line_spans(voice: Voice, new: Timings, old: Timings) -> Iterator[Span]:
    for words in voice.words_of.values():
        if not any(old[words.start : words.stop]) and (
            own := list(filter(None, new[words.start : words.stop]))
        ):
            yield Span(own[0].start - _MARGIN, own[-1].end + _MARGIN)


def _besides(gaps: Sequence[Span], lines: Sequence[Span]) -> Iterator[Span]:
    """What is left of the gaps. The pauses inside and between these lines are none."""
    lines = joined(lines, 1.0)
    for gap in gaps:
        start = gap.start
        for line in lines:
            if line.start < gap.end and line.end > start:
                yield from [Span(start, line.start)] * (line.start > start)
                start = line.end
        yield from [Span(start, gap.end)] * (gap.end > start)
