"""What lyric sites write beside the words: headings, and marks that something is sung again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from syncline.text.characters import INVISIBLE, compiled
from syncline.text.notes import SONG_PART
from syncline.text.tokens import Token
from syncline.transcript import TranscriptLine

_COUNT = r"(?:[x×х]\ ?\d\d?|\d\d?\ ?[x×х]|\d\d?\ (?:times|fois|veces|mal|раза?))"
_AGAIN = rf"(?:{_COUNT}|repeat\w*|bis|twice|repetir|répéter|wiederholen)"
_PLAYED = r"(?:guitar|piano|sax\w*|drums?|bass|violin|keyboard|organ|instrumental|final|last|first|second)"
_HEADING = rf"""(?i)[\s*_]*+(?: (?:\[[^\[\]]*+\]|\{{[^{{}}]*+\}}|【[^【】]*+】)[\W_]*(?:{_AGAIN}[\W_]*)?
    | [\W_]*(?:{_AGAIN}\W*)?(?:{_PLAYED}\ ){{0,2}}(?:{SONG_PART}|(?<=(?:guitar|drum|instrumental)\ )break)\b
        (?:\W*(?:\d\d?|[iv]{{1,3}}|one|two|three)\b)?(?:\W*{_AGAIN})*[\W_]*(?:(?<=\(.*:\ )[^()]*\))?
    | [\W_]*(?:{_COUNT}|(?:repeat|repetir)(?:\W*{_COUNT}|\ (?:to|and|until)\ fade\w*)?|(?<=\()bis)[\W_]*
    )$"""
_SUFFIX = rf"(?i)(?:(?<=\s){_COUNT}|[(\[]\s*{_AGAIN}(?:\ {_COUNT})?\s*[)\]])\W*$"


def with_marks_silent(lines: Sequence[TranscriptLine], tokens: Sequence[Token]) -> list[Token]:
    marks = [mark_in(line.text) for line in lines]
    return [replace(each, role="silent") if each.offsets[0] >= marks[each.line] else each for each in tokens]


def mark_in(text: str) -> int:
    """Where a line's mark begins: 0 in a heading, and at its end if it has none."""
    plain = INVISIBLE.sub("_", text).replace("\xa0", " ")
    if len(text) < 100 and compiled(_HEADING).match(plain):
        return 0
    suffix = compiled(_SUFFIX).search(plain, max(0, len(text) - 40))
    return suffix.start() if suffix else len(text)
