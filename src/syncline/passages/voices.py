"""Timing a whole transcript: each speaker's lines in the order they are said, with or without cues."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from syncline.options import Options
from syncline.passages.cues import TOLERANCE, moved_cues, word_bounds
from syncline.passages.job import Job, ScoreStore
from syncline.passages.ladder import Ladder, surviving_the_model
from syncline.passages.listener import Bounds
from syncline.passages.polish import confined, sharpen
from syncline.passages.strays import best_of, heard_better
from syncline.passages.timing import Found, Timing
from syncline.passages.verdict import beats_control, matches, mismatch, needs_control, too_short
from syncline.result import Span
from syncline.text.tokens import Token
from syncline.transcript import Transcript, TranscriptLine

ESTIMATING = "The times are estimated from the cues and the audio's loudness."


def time_transcript(
    transcript: Transcript,
    tokens: Sequence[Token],
    ladder: Ladder,
    store: ScoreStore,
    options: Options,
    language: str,
) -> tuple[Found, list[Span | None]]:
    """A timing for each token, and for each line the time at which its cue belongs."""
    words_of = {
        line: list(words) for line, words in groupby(range(len(tokens)), lambda word: tokens[word].line)
    }
    timings: list[Timing | None] = [None] * len(tokens)
    cues = [line.cue for line in transcript.lines]
    gaps: list[Span] | None = None
    trust, matched = options.cues, False
    voices = [
        (voice, [(place, word) for place, line in enumerate(voice) for word in words_of.get(line, ())])
        for voice in _voices(transcript)
    ]
    # Whoever says most settles whether the text and its cues fit: short replies could be heard anywhere.
    for voice, words in sorted(voices, key=lambda pair: -len(pair[1])):
        if not words:
            continue
        own = [
            tokens[word] if tokens[word].line == place else replace(tokens[word], line=place)
            for place, word in words
        ]
        lines = [transcript.lines[line] for line in voice]
        job = Job(store, own, replace(options, cues=trust), transcript.lyrics)
        found, moved = _time_voice(lines, job, ladder, language, matched)
        if not matched and trust == "auto" and moved == [line.cue for line in lines]:
            trust = "keep"
        matched = True
        for (place, word), timing in zip(words, sharpen(job, found.timings), strict=True):
            rule = lines[place].bounds
            timings[word] = confined(timing, rule) if timing and rule else timing
        for line, cue in zip(voice, moved, strict=True):
            cues[line] = cue
        gaps = found.gaps if gaps is None else gaps
    return Found(timings, gaps or []), cues


def _voices(transcript: Transcript) -> list[list[int]]:
    """Line numbers, for each tier in turn. Subtitle files need not list their cues in order."""
    lines = transcript.lines
    order = list(range(len(lines)))
    if all(line.cue for line in lines):
        order.sort(key=lambda number: cue.start if (cue := lines[number].cue) else 0)
    voices: dict[str | None, list[int]] = {}
    for number in order:
        voices.setdefault(lines[number].speaker if transcript.tiers else None, []).append(number)
    return list(voices.values())


def _time_voice(
    lines: list[TranscriptLine], job: Job, ladder: Ladder, language: str, matched: bool
) -> tuple[Found, list[Span | None]]:
    """What was found, and where the cues belong. `matched` says that the text is known to fit the audio."""
    with surviving_the_model(ESTIMATING if can_estimate(lines, job.options) else None):
        return _climb(lines, job, ladder, language, matched)
    ladder.first = None
    return _climb(lines, job, ladder, language, matched)


def can_estimate(lines: Sequence[TranscriptLine], options: Options) -> bool:
    """Whether the lines have times of their own, to fall back on if no model runs."""
    return any(line.bounds or (line.cue and options.cues != "ignore") for line in lines)


def _climb(
    lines: list[TranscriptLine], job: Job, ladder: Ladder, language: str, matched: bool
) -> tuple[Found, list[Span | None]]:
    cues = [line.cue for line in lines]
    hinted = can_estimate(lines, job.options)
    if ladder.first is None and not hinted:
        timings: list[Timing | None] = [None] * len(job.tokens)
        ladder.estimate(job, timings, range(len(timings)), Span(0.0, job.store.recording.duration))
        if not any(timings):
            raise too_short(len(timings), job.store.recording.duration)
        return Found(timings, []), cues

    settled = any(line.bounds for line in lines) or (job.options.cues == "keep" and any(cues))
    # Forced words say nothing about a match; nor does a search that the caller's own cues overrule.
    matched = matched or settled or ladder.first is None or not job.options.skip
    found = free = Found([], []) if settled else ladder.listen(job, or_fail=not hinted)
    if not settled:
        matched = matched or _matches(job, ladder, free, None)
        cues = _placed_cues(lines, job, ladder, free) if any(cues) else cues
    expected = [line.bounds or cue for line, cue in zip(lines, cues, strict=True)]
    bounds = word_bounds(lines, cues, job.tokens, job.lyrics) if any(expected) else []
    if hinted:
        found = ladder.listen(job, bounds)
        matched = matched or _matches(job, ladder, found, bounds)
        if not settled and not job.lyrics:
            found = best_of(job, found, free)
    # One sung line with no path leaves its whole passage untimed, so the verdict waits for single lines.
    pathless = job.lyrics and not all(
        t or token.note for token, t in zip(job.tokens, found.timings, strict=True)
    )
    if bounds and (matched or pathless):
        found = ladder.rescue(job, found, bounds, expected)
        heard = [None if timing and timing.estimated else timing for timing in found.timings]
        matched = matched or matches(job.tokens, Found(heard, found.gaps))
    if not matched:
        raise mismatch(language, any(cues) and not job.lyrics)
    return found, cues


def _matches(job: Job, ladder: Ladder, found: Found, bounds: Sequence[Bounds] | None) -> bool:
    if job.lyrics and needs_control(found):
        backwards = Job(job.store, job.tokens[::-1], job.options, job.lyrics)
        return beats_control(found, ladder.listen(backwards, bounds))
    return matches(job.tokens, found)


def _placed_cues(lines: list[TranscriptLine], job: Job, ladder: Ladder, free: Found) -> list[Span | None]:
    cues = [line.cue for line in lines]
    moved = moved_cues(cues, job.tokens, free, job.lyrics)
    far = any(a and b and abs(a.start - b.start) > 2 * TOLERANCE for a, b in zip(cues, moved, strict=True))
    if far and ladder.first and job.options.cues == "auto":
        # The free search may just have picked another repeat of the same words.
        bounds = word_bounds(lines, cues, job.tokens, job.lyrics)
        as_written = Ladder(ladder.first, ladder.builtin).listen(job, bounds)
        if matches(job.tokens, as_written) and not heard_better(job, as_written, free):
            return cues
    return moved
