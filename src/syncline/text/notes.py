"""Where a text holds something that is usually not spoken: labels, sound notes and headings."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate

from syncline.text.characters import INVISIBLE, compiled
from syncline.text.tokens import Role

# Longer asides are more often read aloud than not, and the search can skip them like any other text.
_LONGEST_ASIDE = 12
_LONGEST_HEADING = 8
_LONGEST_SOUND = 3

_BRACKETS = r"""\[[^\[\]]{1,400}\](?!\([^()\s]*[./\#]) | 【[^【】]{1,100}】 | ［[^［］]{1,100}］
    | \{[^{}]{1,200}\} | <(?!cutoff-|hes-)[^<>\s][^<>]{0,60}>
    | (?P<aside>\([^()]{1,200}\) | （[^（）]{1,30}）)
    | (?P<starred>(?<![*\w])\*\p{Ll}+(?:\ \p{Ll}+){0,2}\*(?![*\w]))"""
# Round brackets and stars mostly hold speech, unless they hold one of these.
_SOUND = r"""(?i)\b(?:laugh|chuckl|giggl|cough|sigh(?!t)|sneez|sniff|gasp|groan|applau|crosstalk
    |inaudible|unintelligible|indistinct|clears\ throat|lach[et]|rires?\b|risas?\b|смех)
    | ^\W*(?:music|noise|breath|笑|拍手)\W*$"""
# Stamps, note marks and remarks that stand for no sound.
_SILENT = r"""(?i)\W*(?:\d+(?::\d\d)+[\d.,]* | (?<=\[\^?)\d+
    | [x×]\ ?\d\d? | sic | sil | silence | (?:long\ |short\ )?pause | beat | blank_audio)\W*$"""
_PART = r"\p{Lu}[\w.'’-]{0,24}"
NAME = rf"""{_PART}(?:,?\ (?:{_PART}|\#?\d{{1,3}}(?!:?\d)|&|and|de|van|von|da)){{0,3}}
    | [\p{{Lo}}\p{{M}}]{{1,8}}\ ?\d{{0,2}}"""
_LABEL = rf"""[-–—>*_\s]{{0,8}} (?:[\[(]?[\d:.,]{{4,12}}[\])]?\s+)? (?:{NAME})
    \s?(?:[(\[][^()\[\]]{{1,60}}[)\]])? [*_]{{0,2}}\s?[:：](?![\d/“「])"""
_LEADERS = r"\s*(?:[-*+•]\s+)?(?:\d{1,3}[.)]|\d\d?:\d\d:\d\d(?:[.,]\d+)?|\+)\s"
SONG_PART = r"""(?:pre[-\ ]?|post[-\ ]?)?(?:chorus|verse|bridge|intro|outro|hook|refrain|interlude
    |instrumental|solo|couplet|strophe|estribillo|coro|refrão|ritornello|nakarat|припев|куплет)"""
SECTION = (
    rf"(?i)\W*(?: {SONG_PART}\W*(?:x?\d+x?\W*){{0,2}}"
    r"""
    | (?:chapter|part|book|volume|act|scene|section|chapitre|kapitel|capítulo|capitolo|bölüm|глава)
        \s+(?:\d+|[ivxlc]+|one|two|three|four|five|six|seven|eight|nine|ten)\W*(?:[:.—–-]\s.{1,60})?
    | 第.{1,5}[章回節节](?:\s.{1,30})? | \d\d?:\d\d )$"""
)


def mark_notes(lines: Sequence[str], silent: Sequence[int]) -> tuple[list[array[int]], list[Role]]:
    """For each character of each line, the number of its note; and each note's role. Number 0 is speech.

    `silent` says how many of each line's first characters are known to be no speech.
    """
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    marks, roles = array("i", bytes(4 * starts[-1])), list[Role](["speech"])

    def mark(first: int, stop: int, role: Role) -> None:
        marks[first:stop] = array("i", [len(roles)]) * (stop - first)
        roles.append(role)

    for start, known, notes in zip(starts, silent, _line_notes(lines), strict=False):
        for first, stop, role in notes:
            if first >= known:
                mark(start + first, start + stop, role)
    # Brackets are sought in the whole text, since wrapping may put them on different lines.
    for match in compiled(_BRACKETS).finditer(" ".join(lines)):
        words = len(match[0].split())
        if compiled(_SILENT).match(match[0]):
            mark(match.start(), match.end(), "silent")
        elif marks[match.start()] or (match["aside"] and words > _LONGEST_ASIDE):
            continue
        else:
            mark(match.start(), match.end(), _role(match[0], words, bool(match["aside"] or match["starred"])))
    for start, known in zip(starts, silent, strict=False):
        if known:
            mark(start, start + known, "silent")
    return [marks[start : start + len(line)] for start, line in zip(starts, lines, strict=False)], roles


def _role(bracketed: str, words: int, is_round: bool) -> Role:
    if words > _LONGEST_SOUND:
        return "aside"
    if compiled(_SOUND).search(bracketed) or (words == 1 and not is_round):
        return "sound"
    return "aside" if is_round else "remark"


def _line_notes(lines: Sequence[str]) -> Iterator[list[tuple[int, int, Role]]]:
    capitals_stand_out = sum(line.isupper() for line in lines) * 2 < len(lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if not line.isascii():
            line = INVISIBLE.sub("_", line)
        if _is_heading(line, following, capitals_stand_out):
            is_bracketed = line.lstrip().startswith("[") and line.rstrip().endswith("]")
            is_section = is_bracketed and compiled(SECTION).match(line)
            yield (
                [(0, len(line), "silent")]
                if is_section
                else []
                if is_bracketed
                else [(0, len(line), "aside")]
            )
            continue
        spans = [leader.span()] if (leader := compiled(_LEADERS).match(line)) else []
        if ":" in line or "：" in line:
            anywhere = rf"(?m)^{_LABEL} | (?<=[.!?]\ )\p{{Lu}}{{2,24}}(?:\ \d\d?)?:"
            spans += [match.span() for match in compiled(anywhere).finditer(line)]
        yield [(first, stop, "label") for first, stop in spans]


def _is_heading(line: str, following: str, capitals_stand_out: bool) -> bool:
    line = line.strip(" \t_")
    # Subtitles put # at both ends of a sung line.
    if line.startswith("#"):
        return bool(re.match(r"#{1,6}\s", line)) and not line.endswith("#")
    if len(line) > 100 or len(line.split()) > _LONGEST_HEADING + 4:
        return False
    if compiled(SECTION).match(line) or following.startswith(("===", "---")) and not following.strip("=- "):
        return True
    shouted = line.endswith(("!", "?")) or ":" in line
    return capitals_stand_out and line.isupper() and len(line.split()) <= _LONGEST_HEADING and not shouted
