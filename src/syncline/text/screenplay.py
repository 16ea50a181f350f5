"""Screenplays: only the dialogue under a character's name is spoken."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from syncline.transcript import TranscriptLine

_SCENE = re.compile(r"\s*+(?:\d+[A-Z]?\.?\s+)?(?:(?:INT|EXT|I/E)[./ ]|FADE (?:IN|OUT)\b)")
_CHARACTER = re.compile(r"\s*+@?([^():!?]{1,40}?)\s*+(?:\([^()]*\)\s*)*\^?")
_PAGE = re.compile(r"\s*+(?:\d+\.|\(MORE\)|\(?CONTINUED\)?:?)\s*")


def is_screenplay(lines: Sequence[TranscriptLine]) -> bool:
    return any(_SCENE.match(line.text) for line in lines) and any(
        _character(lines, number) for number in range(len(lines))
    )


def read_screenplay(lines: Sequence[TranscriptLine]) -> tuple[TranscriptLine, ...]:
    read: list[TranscriptLine] = []
    speaker, margin, has_spoken, in_brackets = None, None, False, False
    for number, line in enumerate(lines):
        text = line.text.strip()
        if name := _character(lines, number):
            speaker, margin, has_spoken, in_brackets = name, None, False, False
        elif _SCENE.match(text) or (margin is not None and not _goes_on(line, margin)):
            speaker = None
        in_brackets |= text.startswith("(") and text.find(")") in (-1, len(text) - 1)
        if speaker and not (name or in_brackets or _PAGE.fullmatch(text)):
            read.append(replace(line, speaker=speaker, in_turn=has_spoken))
            margin, has_spoken = _indent(line), True
        else:
            read.append(replace(line, speaker=speaker, silent=len(line.text)))
        in_brackets &= ")" not in text
    return tuple(read)


def _character(lines: Sequence[TranscriptLine], number: int) -> str | None:
    """A name in capitals that opens a paragraph, or stands further in than the lines around it."""
    line = lines[number]
    found = number + 1 < len(lines) and not _SCENE.match(line.text) and _CHARACTER.fullmatch(line.text)
    if not (found and found[1].isupper()):
        return None
    following = lines[number + 1]
    if _indent(line) > _indent(following) > 0:
        return found[1]
    return found[1] if following.in_paragraph and not line.in_paragraph else None


def _goes_on(line: TranscriptLine, margin: int) -> bool:
    """Indented dialogue ends where the margin does, and any other at a blank line."""
    return _indent(line) >= margin - 1 and (line.in_paragraph or 0 < _indent(line) == margin > 4)


def _indent(line: TranscriptLine) -> int:
    text = line.text.expandtabs()
    return len(text) - len(text.lstrip())
