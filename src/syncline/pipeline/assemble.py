"""Tokens and their timings as an `Alignment`."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from math import exp

from syncline.pipeline.timings import Found, Timing
from syncline.refine.character_times import time_characters
from syncline.result import Line, Sound, Span, Word
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import TranscriptLine

# In seconds. Anything shorter is a breath, a click or a word's drawn-out end.
_SHORTEST_GAP = 0.28


def assemble_lines(
    lines: Sequence[TranscriptLine],
    tokens: Sequence[Token],
    found: Found,
    duration: float,
    cues: Sequence[Span | None],
    chars: bool,
) -> tuple[Line, ...]:
    pairs = list(zip(tokens, found.timings, strict=True))
    by_line = {line: pairs[words.start : words.stop] for line, words in words_by_line(tokens).items()}
    made = (_line(line, by_line.get(at, []), duration, cues[at], chars) for at, line in enumerate(lines))
    return tuple(
        replace(new, chapter=old.chapter) if old.chapter else new
        for old, new in zip(lines, made, strict=True)
    )


def _line(
    line: TranscriptLine,
    pairs: list[tuple[Token, Timing | None]],
    duration: float,
    cue: Span | None,
    chars: bool,
) -> Line:
    if (
        line.speaker
        and line.speaker in line.text
        and any(t.role == "label" and timing for t, timing in pairs)
    ):
        # What looked like a label was read out.
        line = replace(line, speaker=None)
    words = tuple(_word(token, timing, duration, chars) for token, timing in pairs)
    timed = [word for word in words if word.start is not None]
    heard = [timing for _, timing in pairs if timing and not timing.estimated]
    if heard:
        return Line(
            line.text, timed[0].start, timed[-1].end, _confidence(heard), "aligned", words, line.speaker
        )
    if timed:
        return Line(line.text, timed[0].start, timed[-1].end, 0.0, "estimated", words, line.speaker)
    if cue:
        # A cue with no speech keeps its length, and stays inside the audio.
        length = min(max(cue.end - cue.start, 0.01), duration)
        start = min(max(cue.start, 0.0), duration - length)
        return Line(line.text, start, min(start + length, duration), 0.0, "estimated", words, line.speaker)
    return Line(line.text, None, None, 0.0, "unspoken", words, line.speaker)


def _confidence(timings: list[Timing]) -> float:
    """From the mean misfit over the line's whole span, its pauses included."""
    spans = [timing.raw or Span(timing.start, timing.end) for timing in timings]
    misfit = sum(timing.misfit * (span.end - span.start) for timing, span in zip(timings, spans, strict=True))
    misfit += sum(timing.pause_misfit for timing in timings[1:])
    return round(exp(-misfit / max(spans[-1].end - spans[0].start, spans[0].end - spans[0].start)), 6)


def _word(token: Token, timing: Timing | None, duration: float, chars: bool) -> Word:
    # The last frame may reach past the audio's end.
    if timing is None or timing.start >= duration:
        return Word(token.text, None, None, 0.0, "unspoken", token.offsets, token.index, note=token.note)
    if timing.end > duration:
        timing = timing.moved(timing.start, duration, refined=timing.refined)
    characters: tuple[Sound, ...] = ()
    if (chars or timing.letters) and not timing.estimated:
        characters = time_characters(token.text, timing.letters or timing.phones)
    return Word(
        token.text, timing.start, timing.end, round(timing.confidence * timing.plausibility, 6),
        "estimated" if timing.estimated else "aligned",
        token.offsets, token.index, timing.spoken, timing.score, timing.raw, timing.refined, timing.guessed,
        token.note, timing.phones, characters,
    )  # fmt: skip


def uncovered(found: Found, duration: float) -> tuple[Span, ...]:
    """The gaps, less whatever a word took afterwards: by refinement, as an estimate or on another tier."""
    words = sorted((timing.start, timing.end) for timing in found.timings if timing) if found.gaps else []
    gaps = []
    for gap in found.gaps:
        start, end = gap.start, min(gap.end, duration)
        first = max(0, bisect_right(words, (start, start)) - 2)
        for word in range(first, len(words)):
            if words[word][0] >= end:
                break
            gaps.append(Span(start, words[word][0]))
            start = max(start, words[word][1])
        gaps.append(Span(start, end))
    return tuple(gap for gap in gaps if gap.end - gap.start >= _SHORTEST_GAP)
