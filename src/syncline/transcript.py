"""The known text of a recording, as readers hand it to the aligner."""

from __future__ import annotations

from dataclasses import dataclass

from syncline.result import Notice, Source, Span


@dataclass(frozen=True, slots=True)
class TranscriptLine:
    # What a viewer reads, without markup. A cue's own line breaks are "\n".
    text: str
    # When the file says the line occurs: a hint.
    cue: Span | None = None
    # The floor and ceiling that the line's words must lie between: a rule.
    bounds: Span | None = None
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Transcript:
    lines: tuple[TranscriptLine, ...]
    source: Source | None = None
    # Each whitespace token is one word as given: nothing is joined or split further.
    tokenized: bool = False
    lyrics: bool = False
    # Speakers have tiers of their own and may talk at once.
    tiers: bool = False
    # The language that the file states, as it names it.
    language: str | None = None
    notices: tuple[Notice, ...] = ()

    @classmethod
    def from_text(cls, text: str) -> Transcript:
        return cls(tuple(TranscriptLine(line) for line in text.splitlines() if line.strip()))
