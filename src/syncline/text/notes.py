"""Where a text holds something that is usually not spoken: labels, sound notes and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from syncline.text.characters import INVISIBLE, compiled

# Longer asides are more often read aloud than not, and the search can skip them like any other text.
_LONGEST_ASIDE = 12
_LONGEST_HEADING = 8

_BRACKETS = r"""\[[^\[\]]{1,400}\] | 【[^【】]{1,100}】 | ［[^［］]{1,100}］ | \{[^{}]{1,200}\}
    | <[^<>\s][^<>]{0,60}>
    | (?P<aside>\([^()]{1,200}\) | （[^（）]{1,30}）) | (?<![*\w])\*\p{Ll}+(?:\ \p{Ll}+){0,2}\*(?![*\w])"""
_NAME = r"\p{Lu}[\w.'’-]{0,24}"
_LABEL = rf"""[-–—>*_\s]{{0,8}} (?:[\[(]?[\d:.,]{{4,12}}[\])]?\s+)?
    (?: {_NAME}(?:\ (?:{_NAME}|\#?\d{{1,3}}|&|and)){{0,3}} | [\p{{Lo}}\p{{M}}]{{1,8}}\d{{0,2}} )
    \s?(?:[(\[][^()\[\]]{{1,60}}[)\]])? [*_]{{0,2}}\s?[:：](?![\d/“「])"""
_LEADERS = r"\s*(?:[-*+•]\s+)?(?:\d{1,3}[.)]|\d\d?:\d\d:\d\d(?:[.,]\d+)?|\+)\s"
_SECTION = r"""(?i)\W*(?:
    (?:pre-?|post-?)?(?:chorus|verse|bridge|intro|outro|hook|refrain|interlude|instrumental|solo|couplet|strophe
        |estribillo|coro|nakarat|припев|куплет)\W*(?:x?\d+x?\W*){0,2}
    | (?:chapter|part|book|volume|act|scene|section|chapitre|kapitel|capítulo|capitolo|bölüm|глава)
        \s+(?:\d+|[ivxlc]+|one|two|three|four|five|six|seven|eight|nine|ten)\W*(?:[:.—–-]\s.{1,60})?
    | 第.{1,5}[章回節节](?:\s.{1,30})? | \d\d?:\d\d )$"""


def mark_notes(lines: Sequence[str]) -> list[bytes]:
    """For each line, a byte for each character: 1 where it belongs to a note."""
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    marks = bytearray(starts[-1])
    # Brackets are sought in the whole text, since wrapping may put them on different lines.
    for match in compiled(_BRACKETS).finditer(" ".join(lines)):
        if not match["aside"] or len(match[0].split()) <= _LONGEST_ASIDE:
            marks[match.start() : match.end()] = b"\1" * len(match[0])
    for start, spans in zip(starts, _line_notes(lines), strict=False):
        for first, stop in spans:
            marks[start + first : start + stop] = b"\1" * (stop - first)
    return [bytes(marks[start : start + len(line)]) for start, line in zip(starts, lines, strict=False)]


def _line_notes(lines: Sequence[str]) -> Iterator[list[tuple[int, int]]]:
    capitals_stand_out = sum(line.isupper() for line in lines) * 2 < len(lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if not line.isascii():
            line = INVISIBLE.sub("_", line)
        if _is_heading(line, following, capitals_stand_out):
            yield [(0, len(line))]
            continue
        spans = [leader.span()] if (leader := compiled(_LEADERS).match(line)) else []
        if ":" in line or "：" in line:
            anywhere = rf"(?m)^{_LABEL} | (?<=[.!?]\ )\p{{Lu}}{{2,24}}(?:\ \d\d?)?:"
            spans += [match.span() for match in compiled(anywhere).finditer(line)]
        yield spans


def _is_heading(line: str, following: str, capitals_stand_out: bool) -> bool:
    line = line.strip(" \t_")
    # Subtitles put # at both ends of a sung line.
    if line.startswith("#"):
        return bool(re.match(r"#{1,6}\s", line)) and not line.endswith("#")
    if len(line) > 100 or len(line.split()) > _LONGEST_HEADING + 4:
        return False
    if compiled(_SECTION).match(line) or following.startswith(("===", "---")) and not following.strip("=- "):
        return True
    shouted = line.endswith(("!", "?")) or ":" in line
    return capitals_stand_out and line.isupper() and len(line.split()) <= _LONGEST_HEADING and not shouted
