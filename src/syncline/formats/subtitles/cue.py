"""Cues as they stand in a subtitle file, and as they are about to be written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from syncline.formats.subtitles.markup import Emphasis, Markup
from syncline.result import Sound, Source, Span
from syncline.transcript import Transcript, TranscriptLine

# From one offset in a file to another.
Place = tuple[int, int]


@dataclass(frozen=True, slots=True)
class FileCue:
    span: Span
    text: str
    # The text with its markup.
    raw: str
    markup: Markup
    start_at: Place
    end_at: Place
    raw_at: Place
    speaker: str | None = None


class CueWord(NamedTuple):
    """A timed word, by its offsets in the cue's text."""

    first: int
    last: int
    start: float
    end: float
    # Its phones, or else its letters.
    sounds: tuple[Sound, ...] = ()


@dataclass(frozen=True, slots=True)
class Cue:
    text: str
    start: float
    end: float
    words: tuple[CueWord, ...]
    # Its speech was found, so its times win over those of a cue that was only moved.
    heard: bool
    speaker: str | None = None
    original: FileCue | None = None

    @property
    def emphasis(self) -> Emphasis:
        original = self.original
        return original.markup.emphasis(original.raw) if original and original.text == self.text else []


def in_time_order(cues: Iterable[FileCue]) -> list[FileCue]:
    """The order in which a viewer meets them, which ASS and LRC files often do not keep."""
    return sorted(cues, key=lambda cue: cue.span.start)


def transcript_of(cues: Sequence[FileCue], source: Source, *, lyrics: bool = False) -> Transcript:
    lines = tuple(TranscriptLine(cue.text, cue.span, speaker=cue.speaker) for cue in cues)
    return Transcript(lines, source, lyrics=lyrics)


def splice(
    content: str, cues: Sequence[Cue], clock: Callable[[float], str], raw: Callable[[Cue, FileCue], str]
) -> str:
    """The file with each cue's times and marked-up text replaced, and every other character as it was."""
    edits = []
    for cue in cues:
        if old := cue.original:
            text = raw(cue, old)
            edits += [(old.start_at, clock(cue.start)), (old.end_at, clock(cue.end))]
            if text != old.raw:
                # An empty cue of SRT or WebVTT has no row for its text yet.
                edits.append(
                    (old.raw_at, text if old.raw or content[old.raw_at[0] - 1] == "," else "\n" + text)
                )
    parts: list[str] = []
    done = 0
    for (first, last), replacement in sorted(edits):
        parts += (content[done:first], replacement)
        done = last
    return "".join(parts) + content[done:]
