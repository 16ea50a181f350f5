"""WebVTT, with a timestamp before each word."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from syncline.formats.clock import CLOCK, format_clock, milliseconds
from syncline.formats.decoding import Malformed
from syncline.formats.subtitles.blocks import Rows
from syncline.formats.subtitles.cue import Cue, FileCue, in_time_order, splice, transcript_of
from syncline.formats.subtitles.markup import Markup, Tags, html_tags, insert
from syncline.formats.subtitles.rolling import unrolled
from syncline.result import Alignment, Notice, Source
from syncline.transcript import Transcript

_EXAMPLE = "00:01:02.500 --> 00:01:04.000"
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION|Region:)(?!\S)")
_WORD_TIME = re.compile(rf"<{CLOCK}>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]++)>")

MARKUP = Markup(
    re.compile(
        # Ruby text repeats the reading of what it stands over, so it is not spoken.
        r"<rt\b[^<>]*+>[\s\S]*?(?:</rt>|</ruby>|\Z)|<[^<>]*+>|<\S{0,40}+\s*+\Z|&#?\w{1,32};?"
    ),
    lambda markup: html.unescape(markup) if markup[0] == "&" else "",
)
_escape = partial(html.escape, quote=False)


def parse(content: str) -> list[FileCue]:
    return _parse(content)[0]


def read(content: str, name: object) -> Transcript:
    cues, strays = _parse(content)
    transcript = unrolled(cues, name) or transcript_of(cues, Source("vtt", content))
    if not strays:
        return transcript
    message = (
        f"{name}, line {strays[0] + 1}: text outside any cue is not aligned ({len(strays)} in all). "
        "Remove the blank line above it to make it part of its cue."
    )
    return replace(transcript, notices=(*transcript.notices, Notice("text_without_cue", message)))


def _parse(content: str) -> tuple[list[FileCue], list[int]]:
    """The cues, and the rows of text after the first cue that belong to nothing."""
    if not re.match(r"\s*+WEBVTT(?!\S)", content):
        raise Malformed(1, "a WebVTT file starts with WEBVTT. Add that line and a blank one.")
    file = Rows(content, MARKUP)
    blocks: list[tuple[int, list[int]]] = []
    strays = []
    inside = None
    for row, text in enumerate(file.rows):
        if row in file.timings:
            blocks.append((row, []))
            inside = "cue"
        elif file.blank(row):
            # A row of spaces that opens a cue is padding, as in YouTube's files. Elsewhere it ends the block.
            inside = inside if text and row - 1 in file.timings else None
        elif "-->" in text and text.lstrip()[0].isdecimal():
            raise file.bad_timing(row, _EXAMPLE)
        elif inside == "other" or (inside is None and _NOT_A_CUE.match(text)):
            inside = "other"
        elif "-->" in text or (inside is None and file.opens_with_time(row)):
            raise file.bad_timing(row, _EXAMPLE)
        elif row + 1 in file.timings and (inside is None or text.strip().isdecimal()):
            continue  # The next cue's identifier.
        elif inside == "cue":
            blocks[-1][1].append(row)
        elif blocks:
            strays.append(row)
    cues = [file.cue(timing, rows, _speaker([file.rows[row] for row in rows])) for timing, rows in blocks]
    return in_time_order(cues), strays


def _speaker(rows: list[str]) -> str | None:
    voices = {html.unescape(voice[:200]).strip() for row in rows for voice in _VOICE.findall(row)}
    return voices.pop() or None if len(voices) == 1 else None


def _word_times(cue: Cue) -> Tags:
    """Timestamps must rise, and lie strictly inside the cue."""
    tags, latest = [], milliseconds(cue.start)
    for word in cue.words:
        if latest < milliseconds(word.start) < milliseconds(cue.end):
            tags.append((word.first, f"<{format_clock(word.start)}>"))
            latest = milliseconds(word.start)
    return tags


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    blocks = ["WEBVTT\n"]
    for cue in cues:
        text = insert(
            cue.text, html_tags(cue.emphasis) + ([] if word_times is False else _word_times(cue)), _escape
        )
        if cue.speaker and cue.speaker.strip():
            # A voice that ended in "--" would close its tag with the arrow that no cue may hold.
            voice = _escape(" ".join(cue.speaker.split())).replace("--", "-&#45;")
            text = f"<v {voice}>{text}"
        blocks.append(f"{format_clock(cue.start)} --> {format_clock(cue.end)}\n{text}\n")
    return "\n".join(blocks)


def rewrite(content: str, cues: Sequence[Cue], word_times: bool | None) -> str:
    def raw(cue: Cue, old: FileCue) -> str:
        bare, stale = _WORD_TIME.subn("", old.raw)
        # A row that held only a timestamp must not be left empty, which would end the cue.
        bare = re.sub(r"\n\s*\n", "\n", bare).strip("\n")
        if MARKUP.text(bare) != cue.text:
            bare = _escape(cue.text)
        if not (stale if word_times is None else word_times):
            return bare
        positions = MARKUP.positions(bare)
        return insert(bare, [(positions[offset], tag) for offset, tag in _word_times(cue)])

    return splice(content, cues, format_clock, raw)
