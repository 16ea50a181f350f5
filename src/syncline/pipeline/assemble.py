"""Tokens and their timings as an `Alignment`."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from math import exp
from typing import NamedTuple

from syncline.files import sampled_digest
from syncline.notices import leftovers
from syncline.options import Options
from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.timings import Found, Timing
from syncline.refine.character_times import time_characters
from syncline.result import Alignment, Line, Sound, Span, Word
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript, TranscriptLine

# In seconds. Anything shorter is a breath, a click or a word's drawn-out end.
_SHORTEST_GAP = 0.28


class Timed(NamedTuple):
    transcript: Transcript
    tokens: Sequence[Token]
    found: Found
    # For each line: where its cue belongs, and the channel that it was aligned on.
    cues: Sequence[Span | None]
    duration: float
    channels: Sequence[int | None] = ()
    # The words of an earlier result that stay, by token.
    kept: Mapping[int, Word] | None = None
    translated: bool = False


def assemble(pipeline: Pipeline, timed: Timed) -> Alignment:
    transcript, recording, options = timed.transcript, pipeline.stages.recording, pipeline.stages.options
    path, used = recording.path if recording else None, pipeline.stages.used
    lines, gaps = _lines(timed, options), _uncovered(timed.found, timed.duration)
    lines = _with_kept(lines, timed.kept) if timed.kept else lines
    alignment = Alignment(
        lines=tuple(line for line in lines if line.start is not None or not line.repeat),
        duration=timed.duration,
        audio_path=path,
        language=pipeline.language,
        models=tuple(filter(None, used)),
        gaps=gaps,
        repeats=tuple(
            gap for gap in gaps if any(each.start <= gap.start < each.end for each in timed.found.repeats)
        ),
        parts=recording.parts if recording else (),
        lyrics=transcript.lyrics,
        audio_track=options.track,
        source=transcript.source,
        audio_digest=sampled_digest(path) if path else None,
        translated=timed.translated,
        frame_rate=recording.frame_rate if recording else None,
    )
    notices = (
        *(recording.notices if recording else ()),
        *chain(*used.values()),
        *pipeline.notices,
        *leftovers(alignment),
    )
    return replace(alignment, notices=tuple(dict.fromkeys(notices)))


def _lines(timed: Timed, options: Options) -> list[Line]:
    pairs, lines = list(zip(timed.tokens, timed.found.timings, strict=True)), []
    by_line = {line: pairs[words.start : words.stop] for line, words in words_by_line(timed.tokens).items()}
    for at, old in enumerate(timed.transcript.lines):
        new = _line(old, by_line.get(at, []), timed.duration, timed.cues[at], options.chars)
        channel = timed.channels[at] if timed.channels and options.channel is None else options.channel
        is_plain = channel is None and not (old.chapter or old.repeat)
        lines.append(
            new if is_plain else replace(new, channel=channel, chapter=old.chapter, repeat=old.repeat)
        )
    return lines


def _with_kept(lines: Sequence[Line], locks: Mapping[int, Word]) -> list[Line]:
    """Each as it was. It gains the sounds that it lacked."""
    positions = count()

    def kept(new: Word) -> Word:
        if (old := locks.get(next(positions))) is None:
            return new
        phones, chars = old.phones or new.phones, old.chars or new.chars
        return replace(old, text=new.text, offsets=new.offsets, index=new.index, phones=phones, chars=chars)

    return [replace(line, words=tuple(map(kept, line.words))) for line in lines]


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


def _uncovered(found: Found, duration: float) -> tuple[Span, ...]:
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
