"""Checking and loading a stored result. The schema is lenient where an editor or another program may be."""

from __future__ import annotations

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from syncline.errors import InputError
from syncline.formats.decoding import excerpt
from syncline.formats.json_writer import VERSION
from syncline.result import ROUNDING, Alignment, Line, Notice, Part, Sound, Source, Span, Status, Word

Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1 + ROUNDING)]


def _check_order(start: float, end: float) -> None:
    if end < start:
        raise ValueError(f"The end ({end}) is before the start ({start})")


class _Span(Struct, gc=False):
    start: Seconds
    end: Seconds

    def __post_init__(self) -> None:
        _check_order(self.start, self.end)


class _Sound(_Span):
    text: str


class _Timed(Struct, kw_only=True, gc=False):
    text: str
    confidence: Share
    status: Status
    start: Seconds | None = None
    end: Seconds | None = None

    def __post_init__(self) -> None:
        if self.status == "unspoken":
            if (self.start, self.end) != (None, None):
                raise ValueError("The status is unspoken, so start and end must be null")
        elif self.start is None or self.end is None:
            raise ValueError(f"The status is {self.status}, so start and end must be numbers")
        else:
            _check_order(self.start, self.end)


class _Word(_Timed):
    offsets: Any = None
    index: int | None = None
    spoken: str | None = None
    score: Share | None = None
    raw: _Span | None = None
    refined: bool | None = None
    guessed: bool | None = None
    note: bool | None = None
    locked: bool | None = None
    phones: list[_Sound] | None = None
    chars: list[_Sound] | None = None


class _Line(_Timed):
    words: list[_Word]
    speaker: str | None = None
    channel: Annotated[int, Meta(ge=0)] | None = None
    chapter: str | None = None
    repeat: bool | None = None


class _Gap(_Span):
    repeat: bool | None = None
    checked: bool | None = None


class _Part(Struct):
    path: str
    start: Seconds
    duration: Seconds


class _Audio(Struct):
    duration: Seconds
    path: Annotated[str, Meta(pattern=r"\A[^\0]*\Z")] | None = None
    track: int | None = None
    digest: str | None = None
    parts: list[_Part] | None = None
    frame_rate: Annotated[float, Meta(ge=1, le=1000)] | None = None


class _Result(Struct):
    audio: _Audio
    lines: list[_Line]
    language: str | None = None
    models: list[str] | None = None
    gaps: list[_Gap] | None = None
    lyrics: bool | None = None
    translated: bool | None = None
    source: Source | None = None
    notices: list[Notice] | None = None


def from_dict(data: Any, name: object = "The result") -> Alignment:
    """`audio_path` is left as it was stored. Unknown fields are ignored."""
    if not (isinstance(data, dict) and "lines" in data and "version" in data):
        raise InputError(
            "bad_result",
            f'{name} is not a Syncline result: it has no "version" and "lines". Run syncline align.',
        )
    if str(data["version"]).removesuffix(".0") != str(VERSION):
        raise InputError(
            "bad_result", f"{name} has version {excerpt(data['version'])}, not {VERSION}. Upgrade Syncline."
        )
    try:
        stored = msgspec.convert(data, _Result, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        problem, _, place = str(error).partition(" - at `$")
        raise _fault(name, place.strip("`.") or "the top level", problem.replace("`", "")) from None
    lines, count = [], 0
    for number, line in enumerate(stored.lines):
        words = _words(line, count, stored.audio.duration, name, number)
        lines.append(
            Line(
                line.text,
                line.start,
                line.end,
                line.confidence,
                line.status,
                words,
                line.speaker,
                line.channel,
                line.chapter,
                bool(line.repeat),
            )
        )
        count += len(words)
    return Alignment(
        tuple(lines),
        stored.audio.duration,
        stored.audio.path,
        stored.language,
        tuple(stored.models or ()),
        tuple(Span(gap.start, gap.end) for gap in stored.gaps or ()),
        bool(stored.lyrics),
        stored.audio.track,
        stored.source,
        tuple(stored.notices or ()),
        stored.audio.digest,
        tuple(
            Part(part.path.removeprefix(f"{stored.audio.path}/"), part.start, part.duration)
            for part in stored.audio.parts or ()
        ),
        tuple(Span(gap.start, gap.end) for gap in stored.gaps or () if gap.repeat),
        bool(stored.translated),
        stored.audio.frame_rate,
        tuple(Span(gap.start, gap.end) for gap in stored.gaps or () if gap.checked),
    )


def _fault(name: object, place: str, problem: str) -> InputError:
    return InputError("bad_result", f"{name}: {place}: {problem}. Mend it or align again.", field=place)


def _words(line: _Line, count: int, duration: float, name: object, number: int) -> tuple[Word, ...]:
    """Each is checked against its line's text and the word before it. `count` words came earlier."""
    words: list[Word] = []
    offset, time = 0, 0.0

    def fault(field: str, problem: str) -> InputError:
        return _fault(name, f"lines[{number}].words[{len(words)}].{field}", problem)

    for word in line.words:
        if word.text.split() != [word.text]:
            raise fault("text", f"Expected one word without whitespace, got {excerpt(word.text)}")
        if word.start is not None and word.end is not None:
            if not word.start < word.end <= duration + ROUNDING:
                raise fault("end", f"Expected a time after the start ({word.start}), up to {duration}")
            if word.start < time - ROUNDING:
                raise fault("start", f"{word.start} is before the end of the word before it ({time})")
            time = word.end
        if not (offsets := _locate(word, line.text, offset)):
            raise fault("text", f"{excerpt(word.text)} is not in its line's text, after the word before it")
        offset = offsets[1]
        index = count + len(words) if word.index is None else word.index
        loaded = Word(
            word.text, word.start, word.end, word.confidence, word.status, offsets, index, word.spoken,
            word.score, Span(word.raw.start, word.raw.end) if word.raw else None, bool(word.refined),
            bool(word.guessed), bool(word.note), _sounds(word.phones), _sounds(word.chars),
            bool(word.locked),
        )  # fmt: skip
        words.append(loaded)
    return tuple(words)


def _sounds(stored: list[_Sound] | None) -> tuple[Sound, ...]:
    return tuple([Sound(sound.text, sound.start, sound.end) for sound in stored]) if stored else ()


def _locate(word: _Word, line: str, earliest: int) -> tuple[int, int] | None:
    """The stored offsets if they hold the word. After an edit they may not, and it is sought."""
    match word.offsets:
        case [int(first), int(last)] if earliest <= first < last <= len(line):
            if "".join(line[first:last].split()) == word.text:
                return first, last
    found = re.compile(r"\s*".join(map(re.escape, word.text))).search(line, earliest)
    return found.span() if found else None
