"""What callers may hand in as the text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from math import isfinite
from typing import Any, NamedTuple

from syncline.errors import AlignmentError, InputError
from syncline.files import SUBTITLE_EXTENSIONS
from syncline.result import Span
from syncline.text.language import chosen_language, likely_languages
from syncline.text.lyrics import with_marks_silent
from syncline.text.speller import Speller
from syncline.text.split import split_tokens
from syncline.text.structure import with_structure
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript, TranscriptLine

Text = str | os.PathLike[str] | Iterable[Any] | Mapping[str, Any] | Transcript


class Prepared(NamedTuple):
    transcript: Transcript
    language: str
    tokens: list[Token]
    # Other languages that the text may be in.
    rivals: tuple[str, ...] = ()


def prepare(text: Text, language: str | None, encoding: str | None = None, lyrics: bool = False) -> Prepared:
    transcript = _as_transcript(text, encoding, chosen_language(language or None))
    is_cued = any(line.cue for line in transcript.lines)
    is_book = transcript.source is not None and transcript.source.format == "epub"
    transcript = replace(transcript, lyrics=transcript.lyrics or lyrics)
    # A narrator reads out the names in a play.
    transcript = transcript if is_book else with_structure(transcript)
    texts, silent = [line.text for line in transcript.lines], [line.silent for line in transcript.lines]
    spoken = [line.text[line.silent :] for line in transcript.lines]
    language, *rivals = likely_languages(language, spoken, transcript.language)
    tokens = split_tokens(texts, language, tokenized=transcript.tokenized, lenient=is_cued, silent=silent)
    if transcript.lyrics and not transcript.tokenized:
        tokens = with_marks_silent(transcript.lines, tokens)
    if all(token.role == "silent" for token in tokens):
        raise nothing_to_align()
    if is_book:
        transcript, tokens = _by_sentence(transcript, tokens)
    return Prepared(transcript, language, tokens, tuple(rivals))


def _by_sentence(transcript: Transcript, tokens: Sequence[Token]) -> tuple[Transcript, list[Token]]:
    """A line for each sentence, since a line cannot be read in two places and a paragraph can."""
    lines: list[TranscriptLine] = []
    moved: list[Token] = []
    words_of = words_by_line(tokens)
    for number, line in enumerate(transcript.lines):
        words, start = words_of.get(number, range(0)), 0
        if line.cue or line.earlier or not words or line.text in (line.chapter or ""):
            moved += [replace(tokens[word], line=len(lines)) for word in words]
            lines.append(line)
            continue
        for word in words:
            token = tokens[word]
            moved.append(
                replace(token, line=len(lines), offsets=(token.offsets[0] - start, token.offsets[1] - start))
            )
            if word + 1 == words.stop or (token.final and not tokens[word + 1].joined):
                stop = tokens[word + 1].offsets[0] if word + 1 < words.stop else len(line.text)
                lines.append(
                    TranscriptLine(line.text[start:stop].rstrip(), chapter=None if start else line.chapter)
                )
                start = stop
    return replace(transcript, lines=tuple(lines)), moved


def _as_transcript(text: Text, encoding: str | None, language: str | None) -> Transcript:
    if isinstance(text, os.PathLike):
        from syncline.formats import read_transcript

        text = read_transcript(text, encoding=encoding, language=language)
    elif isinstance(text, str):
        _refuse_file_name(text)
        text = Transcript.from_text(text)
    elif not isinstance(text, Transcript):
        text = _from_items(text)
    if not text.lines:
        raise InputError("no_alignable_text", "The text is empty. Give the words that are spoken.")
    for number, line in enumerate(text.lines, 1):
        if not all(isinstance(times, Span | None) for times in (line.cue, line.bounds)):
            raise InputError(
                "bad_bounds", f"The cue and bounds of line {number} must be syncline.Span objects."
            )
        if line.bounds and not 0 <= line.bounds.start < line.bounds.end:
            raise InputError(
                "bad_bounds", f"The bounds of line {number} must start at 0 or later, and end after that."
            )
        if line.cue and not (isfinite(line.cue.start) and isfinite(line.cue.end)):
            raise InputError("bad_bounds", f"The cue of line {number} must have finite times.")
    return text


def cues_in_step(audio: object) -> list[Span]:
    """The cues of a subtitle file that is given in place of the audio. None for anything else."""
    if not (isinstance(audio, str | os.PathLike) and os.fspath(audio).lower().endswith(SUBTITLE_EXTENSIONS)):
        return []
    from syncline.formats import read_transcript

    if not (cues := [line.cue for line in read_transcript(audio).lines if line.cue and line.text]):
        raise InputError("no_cues", f"{audio} has no cues, so it cannot stand in for the audio.")
    return cues


def _refuse_file_name(text: str) -> None:
    from syncline.formats import TRANSCRIPT_EXTENSIONS

    if (
        len(text) > 4096
        or "\n" in text
        or not text.lower().endswith(tuple(e.lower() for e in TRANSCRIPT_EXTENSIONS))
    ):
        return
    if not re.search(r"\s", text) or os.path.isfile(text):  # noqa: PTH113
        raise InputError(
            "text_is_file_name", f"A str is the text itself. To read the file, pass Path({text!r})."
        )


def _from_items(items: Any) -> Transcript:
    """Tokens, or what Whisper returns."""
    if isinstance(items, bytes | Set) or not isinstance(items, Iterable):
        message = "The text must be a str, a Path, a list of tokens, Whisper's segments or a Transcript."
        raise InputError("bad_text", message)
    items = items if isinstance(items, Mapping) else list(items)
    if isinstance(items, Mapping) or any(isinstance(i, Mapping) or hasattr(i, "text") for i in items[:1]):
        from syncline.formats.transcribers import from_data

        return from_data(items, "The text")
    return _from_tokens(items)


def _from_tokens(tokens: Sequence[str]) -> Transcript:
    for index, token in enumerate(tokens):
        if not isinstance(token, str) or token.split() != [token]:
            message = f"Token {index} ({token!r}) must be a non-empty str without whitespace."
            raise InputError("bad_token", message, index=index)
    return Transcript((TranscriptLine(" ".join(tokens)),) if len(tokens) else (), tokenized=True)


def check_spellable(tokens: Sequence[Token], speller: Speller, strict: bool) -> None:
    if strict and (characters := speller.unspellable(tokens)):
        message = f"The model cannot spell {' '.join(characters)}. Rewrite them, or turn strict off."
        raise AlignmentError("unalignable_chars", message, chars=characters)


def nothing_to_align() -> InputError:
    return InputError(
        "no_alignable_text", "The text has no word that can be spoken. Give the words that are said."
    )
