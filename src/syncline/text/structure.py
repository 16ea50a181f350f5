"""Who speaks each line and when, from the way that transcribers and screenwriters lay out a text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from syncline.result import Span
from syncline.text.characters import INVISIBLE, compiled
from syncline.text.notes import NAME, SECTION
from syncline.text.screenplay import is_screenplay, read_screenplay
from syncline.transcript import Transcript, TranscriptLine

_CLOCK = r"(?:\d{1,2}:[0-5]?\d:[0-5]?\d|\d{1,3}:[0-5]\d)(?:[.,]\d{1,3})?(?!\d)"
_STAMP = rf"[\[(<\#]?{_CLOCK}(?:\s*(?:-+>?|–)\s*{_CLOCK})?(?:-\d\#|[\])>\#])?"
_BETWEEN = r"[-–—>*_\#|•·\s]{0,12}"
_HEAD = rf"""{_BETWEEN} (?P<stamp>{_STAMP})?+ (?P<stamped>{_BETWEEN})
    (?: (?: (?P<name>{NAME}|\p{{Ll}}\w{{0,24}}(?:\ \d\d?)?) | \[(?P<name>{NAME})\] )
        (?:\s?(?!{_STAMP})[(\[][^()\[\]]{{1,60}}[)\]])? (?:{_BETWEEN}(?P<stamp>{_STAMP}))? [*_]{{0,2}}
        (?: \s?(?P<colon>[:：])(?![\d/]) | \s*$ | (?<=\])(?=\s) )
        [*_]{{0,2}} (?:\s*(?=[\[(])(?P<stamp>{_STAMP}))?
    )?"""
# Nobody would say these, so they are labels even where they come once.
_PLAINLY_A_LABEL = r"""(?i:speaker|spk|sprecher|locuteur|participant|interviewe[er]|s|p)[\ _]?\d{0,3}
    | \p{Lu}{2}[\p{Lu}\d\ _.'-]*"""
# These are often read out, however often they come.
_READ_OUT = re.compile(
    r"(?i)(?:note|warning|caution|question|answer|example|step|tip|moral|rule|lesson|exercise|day|part|figure)\W*\d*"
)
# Words a second that no speaker keeps up. Verse numbers, which look like stamps, would need more.
_FASTEST = 8


class _Head(NamedTuple):
    """What stands before a line's speech."""

    name: str | None = None
    # One time, or a start and an end.
    times: tuple[float, ...] = ()
    # The end of the stamp that opens the line, if it cannot be a time of day; and of the whole label.
    stamp_end: int = 0
    end: int = 0
    has_colon: bool = False
    is_alone: bool = False

    @property
    def key(self) -> str:
        return (self.name or "").casefold()

    @property
    def is_time(self) -> bool:
        return bool(self.times) and self.is_alone and not self.name


def with_structure(transcript: Transcript) -> Transcript:
    """Labels become speakers, and stamps become cues."""
    lines = transcript.lines
    if transcript.tokenized or transcript.lyrics:
        return transcript
    is_plain = not any(line.cue or line.speaker for line in lines)
    if is_plain and is_screenplay(lines):
        return replace(transcript, lines=read_screenplay(lines))
    if not any(map(_may_have_head, lines)):
        return transcript
    heads = [_head(line.text) if _may_have_head(line) else _Head() for line in lines]
    cues = _cues(lines, heads) if is_plain else []
    if not cues:
        heads = [head._replace(stamp_end=0) for head in heads]
    names = _speakers(lines, heads)
    speaker, cue, turn_is_open = None, None, False
    structured = []
    for number, (line, head) in enumerate(zip(lines, heads, strict=True)):
        is_label = head.key in names
        silent = head.end if is_label else head.stamp_end
        own = names[head.key] if is_label else speaker
        if (
            not is_label
            and head.has_colon
            and not (speaker or head.is_alone or _READ_OUT.fullmatch(head.key))
        ):
            # Only the audio can show that this is no label.
            own = head.name
        if is_label and is_plain:
            speaker, turn_is_open = own, False
        cue = (cues[number] if cues else None) or cue
        line = replace(line, silent=silent, speaker=line.speaker if transcript.tiers else line.speaker or own)
        if any(map(str.isalnum, line.text[silent:])):
            line = replace(line, cue=line.cue or cue, in_turn=turn_is_open and not cue)
            cue, turn_is_open = None, speaker is not None
        structured.append(line)
    return replace(transcript, lines=tuple(structured))


def _may_have_head(line: TranscriptLine) -> bool:
    text = line.text
    return (
        ":" in text[:120] or "：" in text[:120] or text.lstrip()[:1] in "[*" or len(text.split(None, 3)) <= 3
    )


def _head(text: str) -> _Head:
    text = text if text.isascii() else INVISIBLE.sub("_", text).replace("\xa0", " ")
    found = compiled(_HEAD).match(text)
    assert found
    stamp = found.captures("stamp")[0] if found["stamp"] else ""
    times = tuple(
        sum(
            float(part) * 60**place for place, part in enumerate(reversed(clock.replace(",", ".").split(":")))
        )
        for clock in re.findall(_CLOCK, stamp)
    )
    opens = stamp and found.starts("stamp")[0] < found.start("stamped")
    is_sure = not stamp[:1].isdigit() or stamp.count(":") > 1 or not text[found.end("stamped") :].strip()
    name = found["name"] and found["name"].strip("_")
    if name and (compiled(SECTION).match(name) or not found["colon"] and name.endswith((".", "-"))):
        name = None
    is_alone = not text[found.end() :].strip()
    stamp_end = found.start("stamped") if opens and is_sure else 0
    return _Head(name, times, stamp_end, found.end(), bool(name and found["colon"]), is_alone)


def _speakers(lines: Sequence[TranscriptLine], heads: Sequence[_Head]) -> dict[str, str]:
    """The names that are surely labels, each as it is first written."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    sure, punctuated, as_speech = set(), set(), set()
    for number, head in enumerate(heads):
        if not head.name or _READ_OUT.fullmatch(head.name) or (head.name.islower() and not head.has_colon):
            continue
        is_plain = bool(compiled(_PLAINLY_A_LABEL).fullmatch(head.name))
        if head.has_colon:
            punctuated.add(head.key)
            is_sure = is_plain or bool(head.times) or "*" in lines[number].text[: head.end]
        elif is_plain and head.name[-1].isdigit():
            is_sure = True
        elif head.is_alone and _heads_a_turn(lines, heads, number):
            is_sure = bool(head.times) and not head.stamp_end
        else:
            as_speech.add(head.key)
            continue
        spellings.setdefault(head.key, head.name)
        counts[head.key] += 1
        sure |= {head.key} if is_sure else set()
    as_speech -= punctuated
    recurring = {key for key, count in counts.items() if count > 1} - as_speech
    paragraphs = sum(not line.in_paragraph for line in lines)
    is_everywhere = 2 * counts.total() >= (paragraphs if paragraphs > 1 else len(lines))
    if len(recurring) > 1 or len(sure) > 1 or (is_everywhere and punctuated & recurring):
        # Someone may speak only once, but a wrapped line may also begin with "follows:".
        sure |= recurring | {key for key, name in spellings.items() if not name[0].islower()} - as_speech
    return {key: spellings[key] for key in sure}


def _heads_a_turn(lines: Sequence[TranscriptLine], heads: Sequence[_Head], number: int) -> bool:
    """Whether a name on a line of its own has a time beside it or opens a paragraph, and then has speech."""
    before, after = (0 <= at < len(heads) and heads[at].is_time for at in (number - 1, number + 1))
    speech = number + 1 + (after and not before)
    if speech >= len(lines) or heads[speech].times or heads[speech].has_colon:
        return False
    opens = not lines[number].in_paragraph and lines[speech].in_paragraph
    return opens or before or after or bool(heads[number].times)


def _cues(lines: Sequence[TranscriptLine], heads: Sequence[_Head]) -> list[Span | None]:
    """From each stamp to the next. None at all, unless they could be times in a recording of this text."""
    stamped = [number for number, head in enumerate(heads) if head.times and (head.stamp_end or head.name)]
    bare = [number for number, head in enumerate(heads) if head.times]
    stamped = bare if len(bare) > 2 else stamped
    cues: list[Span | None] = [None] * len(lines)
    words = 0
    for number, following in pairwise([*stamped, len(lines)]):
        start, *end = heads[number].times
        count = sum(len(lines[at].text[heads[at].end :].split()) for at in range(number, following))
        later = heads[following].times[0] if following < len(lines) else start + 2 + count
        if later < start:
            return []
        words += count * (following < len(lines))
        # Stamps are cut to the second, and the next speaker may break in.
        cues[number] = Span(start, max(start, end[0]) if end else max(later + 1, start + count / 3))
    is_plausible = stamped and words <= _FASTEST * (
        heads[stamped[-1]].times[0] - heads[stamped[0]].times[0] + 1
    )
    return cues if is_plausible else []
