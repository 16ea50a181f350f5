"""Notices: those that sum up a result, and raising any as Python warnings where the caller is reached."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from syncline.errors import SynclineWarning
from syncline.result import SUSPECT, Alignment, Notice, Word

# The words that are no notes, each with the number of its line.
Words = Sequence[tuple[int, Word]]
_MOST_PLACES = 5
_MANY_WORDS = 200
# A word's confidence also falls for what is heard beside it. Its score is its own.
_POOR_SCORE = 0.05


def warn_of(notices: Iterable[Notice]) -> None:
    """For public functions alone: the warning points at their caller."""
    for notice in notices:
        warnings.warn(notice.message, SynclineWarning, stacklevel=3)


def leftovers(alignment: Alignment) -> tuple[Notice, ...]:
    """What in a result is not plainly aligned: how much, and then where."""
    words = [
        (number, word)
        for number, line in enumerate(alignment.lines)
        for word in line.words
        if not (word.note or word.locked)
    ]
    unspoken = sum(word.start is None for _, word in words)
    places: Iterable[Notice] = ()
    if alignment.translated:
        return ()
    if 2 * unspoken > len(words) > _MANY_WORDS:
        places = _matched_lines(words)
    elif unspoken:
        places = _unspoken_runs(words, alignment.duration)
    return (
        *_summary(alignment, words, unspoken),
        *places,
        *_low_confidence(words, alignment.lyrics),
        *_without_phones(words, alignment),
    )


def _summary(alignment: Alignment, words: Words, unspoken: int) -> Iterator[Notice]:
    parts = []
    if unspoken:
        parts.append(f"{unspoken} of {len(words)} words were not heard and have no times")
    if estimated := sum(word.status == "estimated" for _, word in words):
        parts.append(f"{estimated} of {len(words)} words have estimated times")
    if gaps := alignment.gaps:
        longest = max(gaps, key=lambda gap: gap.end - gap.start)
        seconds = sum(gap.end - gap.start for gap in gaps)
        where = "the longest stretch at" if len(gaps) > 1 else "at"
        parts.append(f"{seconds:.1f} s of speech is not in the text, {where} {_clock(longest.start)}")
    if parts:
        yield Notice("partly_aligned", "; ".join(parts) + ".")


def _unspoken_runs(words: Words, duration: float) -> list[Notice]:
    """The longest few, in the text's order. Each has the time between the words on either side of it."""
    runs = [
        list(run)
        for is_out, run in groupby(range(len(words)), lambda at: words[at][1].start is None)
        if is_out
    ]
    notices = []
    for run in sorted(sorted(runs, key=len, reverse=True)[:_MOST_PLACES]):
        start = words[run[0] - 1][1].end or 0.0 if run[0] else 0.0
        end = max(start, words[run[-1] + 1][1].start or 0.0) if run[-1] + 1 < len(words) else duration
        line, quoted = words[run[0]][0], _quoted([words[at][1] for at in run])
        message = f"Line {line + 1}: {quoted} was not heard, at {_clock(start if run[0] else end)}."
        notices.append(Notice("unspoken_text", message, start, end, line))
    return notices


def _matched_lines(words: Words) -> Iterator[Notice]:
    timed = [(line, word) for line, word in words if word.start is not None]
    lines = list(dict.fromkeys(line for line, _ in timed))
    # A heading or a note between two lines does not part them.
    breaks = [at for at in range(1, len(lines)) if lines[at] - lines[at - 1] > 10]
    ranges = [
        (lines[first] + 1, lines[stop - 1] + 1) for first, stop in pairwise([0, *breaks, len(lines)]) if lines
    ]
    if ranges:
        listed = ", ".join(
            f"{first} to {last}" if last > first else str(first) for first, last in ranges[:_MOST_PLACES]
        )
        more = " and others" if len(ranges) > _MOST_PLACES else ""
        noun = "lines" if len(lines) > 1 else "line"
        quoted = _quoted([word for _, word in timed])
        message = f"Most of the text was passed over. The audio matches {noun} {listed}{more}: {quoted}."
        yield Notice("matched_lines", message, timed[0][1].start, timed[-1][1].end, lines[0])


def _low_confidence(words: Words, is_sung: bool) -> Iterator[Notice]:
    heard = [(line, word) for line, word in words if word.status == "aligned"]
    poor = [
        (line, word) for line, word in heard if word.confidence < SUSPECT and (word.score or 0) < _POOR_SCORE
    ]
    # Right words are slurred too: a short one now and then, and many in a song.
    if sum(len(word.text) for _, word in poor) > (len(heard) if is_sung else 3):
        line, word = poor[0]
        first = f"{_quoted([word])} in line {line + 1}, at {_clock(word.start or 0)}"
        count = (
            f"{len(poor)} of {len(heard)} words fit the audio badly, first"
            if len(poor) > 1
            else "One word fits the audio badly:"
        )
        yield Notice("low_confidence", f"{count} {first}. Check the text there.", word.start, word.end, line)


def _without_phones(words: Words, alignment: Alignment) -> Iterator[Notice]:
    bare = [word for _, word in words if word.guessed and not word.phones and word.chars]
    if bare:
        message = (
            f"The phones of {len(bare)} of {len(words)} words are not known "
            f"(language: {alignment.language}), so their letters are timed: {_quoted(bare[:3])}. "
            "A dictionary can give them."
        )
        yield Notice("no_phones", message)


def _quoted(words: Sequence[Word]) -> str:
    texts = [word.text[:30] for word in (words if len(words) <= 10 else [*words[:6], *words[-3:]])]
    if len(words) > 10:
        texts.insert(6, "…")
    return '"' + "".join(filter(str.isprintable, " ".join(texts))) + '"'


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"
