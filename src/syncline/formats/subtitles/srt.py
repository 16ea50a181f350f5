"""SubRip subtitles. There is no specification; this reads what players read."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from itertools import pairwise

from syncline.formats.clock import format_clock
from syncline.formats.decoding import Malformed, excerpt
from syncline.formats.subtitles.blocks import Rows
from syncline.formats.subtitles.cue import Cue, FileCue, in_time_order, splice, transcript_of
from syncline.formats.subtitles.markup import JOINER, Markup, html_tags, insert
from syncline.formats.subtitles.rolling import unrolled
from syncline.result import Alignment, Source
from syncline.transcript import Transcript

_EXAMPLE = "00:01:02,500 --> 00:01:04,000"
_ENTITY = r"#?\w{1,32};"
_ESCAPES = {r"\N": "\n", r"\h": "\xa0", "<br>": "\n", "<br/>": "\n", "<br />": "\n"}
_LOOKS_LIKE_MARKUP = re.compile(
    rf"<(?=[/a-zA-Z]|$| +[/a-zA-Z][^<>]{{0,200}}>)|\{{(?=\\|\w:)|\\(?=\S)|&(?={_ENTITY})|--(?=>)"
)
_LOOKS_LIKE_TIMES = re.compile(r"\s*+\d+:\d+:\d.*?->")


def _shown(markup: str) -> str:
    return html.unescape(markup) if markup[0] == "&" else _ESCAPES.get(markup, "")


MARKUP = Markup(
    re.compile(
        r"(?i:<(?:[ibus]|br|font|span|em|strong)(?:[ /][^<>]*+)?>)|</\w+>"
        # An unknown tag counts if it is closed: "<laughs>" alone is text.
        r"|<(\w++)[^<>]*+>(?=[\s\S]{0,500}?</\1>)"
        rf"|\{{(?:\\|[A-Za-z]:)[^{{}}]*+\}}|\\[Nh]|&{_ENTITY}|(?<=[<{{\\&\-:]){JOINER}"
    ),
    _shown,
)


def _escape(text: str) -> str:
    text = _LOOKS_LIKE_MARKUP.sub(lambda found: found[0] + JOINER, text)
    # Nor may a row pass for the times of a cue.
    return re.sub(r"(?m)^\d+:(?=\d+[:.,]\d)", lambda found: found[0] + JOINER, text)


def _clock(seconds: float) -> str:
    return format_clock(seconds, ",")


def parse(content: str) -> list[FileCue]:
    file = Rows(content, MARKUP)

    def is_number(row: int) -> bool:
        return file.rows[row].strip().isdecimal()

    filled = [row for row in range(len(file.rows)) if not file.blank(row)]
    for before, row in pairwise([-1, *filled]):
        numbered = before >= 0 and is_number(before) and file.blank(before - 1)
        if row not in file.timings and (
            file.opens_with_time(row)
            or _LOOKS_LIKE_TIMES.match(file.rows[row])
            or (numbered and (before == row - 1 or "-->" in file.rows[row]))
        ):
            raise file.bad_timing(row, _EXAMPLE)

    starts = [index for index, row in enumerate(filled) if row in file.timings]
    for row in filled[: starts[0] if starts else None]:
        if not (starts and is_number(row)):
            raise Malformed(
                row + 1,
                f"{excerpt(file.rows[row])} is in no cue. Remove it, or rename a plain text to .txt.",
            )
    cues = []
    for first, following in pairwise([*starts, len(filled)]):
        rows = filled[first + 1 : following]
        # The next cue's number stands on top of its times, or alone.
        if rows and is_number(rows[-1]) and (rows[-1] + 1 in file.timings or file.blank(rows[-1] - 1)):
            rows.pop()
        cues.append(file.cue(filled[first], rows))
    return in_time_order(cues)


def read(content: str, name: object) -> Transcript:
    cues = parse(content)
    return unrolled(cues, name) or transcript_of(cues, Source("srt", content))


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    blocks = []
    for number, cue in enumerate(cues, 1):
        text = insert(cue.text, html_tags(cue.emphasis), _escape)
        blocks.append(f"{number}\n{_clock(cue.start)} --> {_clock(cue.end)}\n{text}\n\n")
    return "".join(blocks)


def rewrite(content: str, cues: Sequence[Cue], word_times: bool | None) -> str:
    return splice(
        content, cues, _clock, lambda cue, old: old.raw if cue.text == old.text else _escape(cue.text)
    )
