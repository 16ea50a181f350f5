"""Timing a whole transcript: each speaker's lines in the order they are said, with or without cues."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from syncline.options import Options
from syncline.passages.cues import moved_cues, word_bounds
from syncline.passages.job import Job, ScoreStore
from syncline.passages.ladder import Ladder
from syncline.passages.polish import sharpen
from syncline.passages.timing import Found, Timing
from syncline.passages.verdict import matches, mismatch
from syncline.result import Span
from syncline.text.tokens import Token
from syncline.transcript import Transcript, TranscriptLine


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
    gaps: list[Span] = []
    verdicts = []
    for voice in _voices(transcript):
        words = [(place, word) for place, line in enumerate(voice) for word in words_of.get(line, ())]
        if not words:
            continue
        own = [
            tokens[word] if tokens[word].line == place else replace(tokens[word], line=place)
            for place, word in words
        ]
        job = Job(store, own, options, transcript.lyrics)
        found, moved, matched = _time_voice([transcript.lines[line] for line in voice], job, ladder)
        verdicts.append(matched)
        for (_, word), timing in zip(words, sharpen(job, found.timings), strict=True):
            timings[word] = timing
        for line, cue in zip(voice, moved, strict=True):
            cues[line] = cue
        gaps = gaps if len(verdicts) > 1 else found.gaps
    if not any(verdicts):
        raise mismatch(language, any(cues))
    return Found(timings, gaps), cues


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
    lines: list[TranscriptLine], job: Job, ladder: Ladder
) -> tuple[Found, list[Span | None], bool]:
    """What was found, where the cues belong, and whether the text matches the audio."""
    cues = [line.cue for line in lines]
    has_bounds, trust = any(line.bounds for line in lines), job.options.cues
    if ladder.first is None and not has_bounds and (trust == "ignore" or not any(cues)):
        timings: list[Timing | None] = [None] * len(job.tokens)
        ladder.estimate(job, timings, range(len(timings)), Span(0.0, job.store.recording.duration))
        return Found(timings, []), cues, True

    # Forced words say nothing about a match; nor does a search that the caller's own cues overrule.
    matched = ladder.first is None or not job.options.skip or has_bounds or (trust == "keep" and any(cues))
    if not has_bounds and not (trust == "keep" and any(cues)):
        found = ladder.listen(job)
        matched = matched or matches(job.tokens, found)
        if not any(cues):
            return found, cues, matched
        cues = moved_cues(cues, job.tokens, found, job.lyrics)
    bounds = word_bounds(lines, cues, job.tokens, job.lyrics)
    if trust != "ignore" or has_bounds:
        found = ladder.listen(job, bounds)
        matched = matched or matches(job.tokens, found)
    if matched:
        found = ladder.rescue(
            job, found, bounds, [line.bounds or cue for line, cue in zip(lines, cues, strict=True)]
        )
    return found, cues, matched
