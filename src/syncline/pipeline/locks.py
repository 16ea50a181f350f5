"""Words that a person has timed. They stay, and the others are timed around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from math import log

from rapidfuzz.distance import Levenshtein

from syncline.audio import Recording
from syncline.errors import InputError
from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.merging import rooms
from syncline.pipeline.timings import Found, Timing, Timings
from syncline.pipeline.turns import by_speaker
from syncline.pipeline.voices import Voice, voices_of
from syncline.result import SAME_LENGTH, Span, Word
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript

Locks = Mapping[int, Word]


def check_recording(transcript: Transcript, recording: Recording) -> None:
    if transcript.duration is not None and abs(transcript.duration - recording.duration) > SAME_LENGTH:
        raise InputError(
            "audio_mismatch",
            f"Words were locked in a recording of {transcript.duration:.2f} s, and this one lasts "
            f"{recording.duration:.2f} s. Give that recording, or the text without its times.",
        )


def earlier_words(transcript: Transcript, tokens: Sequence[Token]) -> Locks:
    """By token. A word that has been respelt in its line's text keeps its times and loses its sounds."""
    locks: dict[int, Word] = {}
    if not any(line.earlier for line in transcript.lines):
        return locks
    for line, words in words_by_line(tokens).items():
        old, new = transcript.lines[line].earlier, [tokens[word].text for word in words]
        for step in Levenshtein.opcodes([word.text for word in old], new) if old else ():
            for word, at in zip(
                old[step.src_start : step.src_end], words[step.dest_start : step.dest_end], strict=False
            ):
                locks[at] = word if step.tag == "equal" else replace(word, phones=(), chars=(), spoken=None)
    return locks


def as_searched(tokens: Sequence[Token], locks: Locks) -> list[Token]:
    """What a person has struck out is not looked for, and what they have timed is."""
    searched = list(tokens)
    for at, word in locks.items():
        searched[at] = replace(tokens[at], role="silent" if word.start is None else "speech")
    return searched


def with_locks(
    pipeline: Pipeline, transcript: Transcript, tokens: Sequence[Token], found: Found, locks: Locks
) -> Found:
    timings = list(found.timings)
    for whole in voices_of(transcript, tokens):
        for words in by_speaker(whole):
            numbers = [whole.token_numbers[word] for word in words]
            own = {at: locks[number] for at, number in enumerate(numbers) if number in locks}
            if own:
                new = _around(pipeline, whole.of_words(words), [timings[number] for number in numbers], own)
                for number, timing in zip(numbers, new, strict=True):
                    timings[number] = timing
    return replace(found, timings=timings)


def _around(pipeline: Pipeline, voice: Voice, old: Timings, locks: Locks) -> Timings:
    """Of one speaker's words."""
    assert pipeline.stages.recording
    timings, duration = list(old), pipeline.stages.recording.duration
    spans = {at: Span(word.start or 0.0, word.end or 0.0) for at, word in locks.items()}
    edges = [(-1, Span(0.0, 0.0)), *sorted(spans.items()), (len(old), Span(duration, duration))]
    lost: list[int] = []
    for (before, left), (after, right) in pairwise(edges):
        room = Span(left.end, right.start)
        for _, group in groupby(range(before + 1, after), lambda word: voice.tokens[word].line):
            timed = {word: timing for word in group if (timing := old[word])}
            for word, timing in timed.items():
                timings[word] = timing.confined(room)
            # A word that has lost its place needs room, which the rest of its line must make.
            if not all(_is_most_of(timings[word], timing) for word, timing in timed.items()):
                lost += range(min(timed), max(timed) + 1)
    for word in lost:
        timings[word] = None
    for at, kept in locks.items():
        [heard] = [None] if kept.phones else pipeline.forced(voice, range(at, at + 1), spans[at])
        timing = Timing(spans[at].start, spans[at].end)
        # Its first and last sound reach to the word's ends.
        timing = heard.moved(timing.start, timing.end) if heard else timing
        timings[at] = timing._replace(
            raw=None,
            misfit=-log(max(kept.confidence, 1e-9)),
            pause_misfit=0.0,
            estimated=kept.status == "estimated",
        )
    runs = ([word for _, word in run] for _, run in groupby(enumerate(lost), lambda pair: pair[1] - pair[0]))
    for words, room in rooms(timings, [range(run[0], run[-1] + 1) for run in runs], duration):
        timings[words.start : words.stop] = pipeline.forced(voice, words, room)
    return timings


def _is_most_of(part: Timing | None, whole: Timing) -> bool:
    return part is not None and 2 * (part.end - part.start) > whole.end - whole.start
