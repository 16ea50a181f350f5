"""The known text of a recording, as readers hand it to the aligner."""

from __future__ import annotations

from dataclasses import dataclass, field

from syncline.result import Notice, Source, Span, Word


@dataclass(frozen=True, slots=True)
class TranscriptLine:
    # What a viewer reads, without markup. A cue's own line breaks are "\n".
    text: str
    # When the file says the line occurs: a hint.
    cue: Span | None = None
    # The floor and ceiling that the line's words must lie between: a rule.
    bounds: Span | None = None
    speaker: str | None = None
    # No blank line parts it from the line before.
    in_paragraph: bool = field(default=False, compare=False)
    # This many of its first characters are not speech: a label, a stamp, a stage direction.
    silent: int = field(default=0, compare=False)
    # It goes on with the turn of the line before.
    in_turn: bool = field(default=False, compare=False)
    # The title of the chapter that it begins.
    chapter: str | None = None
    # It is sung again, and the text has it only once.
    repeat: bool = False
    # Its words in an earlier result, if a person has locked any of them.
    earlier: tuple[Word, ...] = field(default=(), compare=False)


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
    # A person marked the cues in this recording, so they bound their words; and the file's tiers in order.
    is_marked: bool = False
    speakers: tuple[str, ...] = ()
    # Of the recording in which a person locked words.
    duration: float | None = None

    @classmethod
    def from_text(cls, text: str) -> Transcript:
        rows = text.splitlines()
        pairs = zip(["", *rows], rows, strict=False)
        return cls(
            tuple(TranscriptLine(row, in_paragraph=bool(last.strip())) for last, row in pairs if row.strip())
        )
