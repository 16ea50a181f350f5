"""Advanced SubStation Alpha and its forerunner SSA, with a karaoke tag before each word."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from syncline.formats.clock import centiseconds, is_clock, parse_clock
from syncline.formats.decoding import Malformed, excerpt
from syncline.formats.subtitles.cue import Cue, FileCue, in_time_order, splice, transcript_of
from syncline.formats.subtitles.markup import JOINER, Markup, Tags, insert
from syncline.result import Alignment, Source, Span
from syncline.transcript import Transcript, TranscriptLine

_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_ROW = re.compile(
    r"^[ \t]*+(?:\[(?P<section>[\w +]++)\][ \t]*+$|(?P<kind>Format|Dialogue):(?P<rest>.*))", re.M | re.I
)
_KARAOKE = re.compile(r"\\(kf|ko|kt|k|K)\d+(?:\.\d+)?")
_OVERRIDES = re.compile(r"(?<!\\)\{[^{}]*+\}")
_SHOWN = {r"\N": "\n", r"\n": "\n", r"\h": "\xa0", r"\{": "{", r"\}": "}", "\\" + JOINER: "\\"}
# libass reads \{ and \} as braces. A backslash has no escape, so it is kept from what follows it.
_ESCAPES = str.maketrans({"\n": r"\N", "{": r"\{", "}": r"\}", "\\": "\\" + JOINER})
# In seconds: how early a sung line is shown, and the longest break over which the next is shown beneath it.
_LEAD, _BREAK = 1.5, 6.0
# The effect and the opening of an event that only shows the next line.
_PREVIEW, _PREVIEW_MARK = "next line", r"{\rNext}"

MARKUP = Markup(
    re.compile(
        # From \p1 to \p0 the text is a drawing.
        r"\{(?=[^{}]*?\\p[1-9])[^{}]*+\}.*?(?=\{[^{}]*?\\p0|\Z)"
        rf"|\{{[^{{}}]*+\}}|\\[Nnh{{}}{JOINER}]"
    ),
    lambda markup: _SHOWN.get(markup, ""),
)


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _clock(seconds: float) -> str:
    whole, fraction = divmod(centiseconds(seconds), 100)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}.{fraction:02}"


def parse(content: str) -> list[FileCue]:
    cues, fields, sections = [], _FIELDS, []
    for row in _ROW.finditer(content):
        try:
            if row["section"]:
                sections.append(row["section"].lower())
            elif row["kind"].lower() == "dialogue":
                cues.append(_parse_dialogue(row["rest"], row.start("rest"), fields))
            elif sections[-1:] == ["events"]:
                fields = [field.strip().lower() for field in row["rest"].split(",")]
                if not ("start" in fields and "end" in fields and fields[-1] == "text"):
                    raise ValueError("the events' Format needs Start, End and, last, Text. Add them.")
        except ValueError as error:
            raise Malformed(content.count("\n", 0, row.start()) + 1, str(error)) from None
    if not cues and not {"script info", "events"} & set(sections):
        raise Malformed(1, "an ASS file starts with [Script Info]. Name the file .txt if it is plain text.")
    return in_time_order(cues)


def _parse_dialogue(row: str, offset: int, fields: list[str]) -> FileCue:
    cells = row.split(",", len(fields) - 1)
    if len(cells) < len(fields):
        raise ValueError(
            f"this Dialogue has {len(cells)} of its {len(fields)} fields. Add the missing commas."
        )
    values, places = dict(zip(fields, cells, strict=True)), {}
    for field, cell in zip(fields, cells, strict=True):
        places[field] = (offset, offset + len(cell))
        offset += len(cell) + 1
    start, end, raw = _parse_time(values["start"]), _parse_time(values["end"]), values["text"]
    speaker = values.get("name", values.get("actor", "")).strip() or None
    span = Span(start, max(start, end))
    return FileCue(
        span, MARKUP.text(raw), raw, MARKUP, places["start"], places["end"], places["text"], speaker
    )


def _parse_time(cell: str) -> float:
    time = cell.strip()
    if not is_clock(time.removeprefix("-")):
        raise ValueError(f"{excerpt(cell)} is not a time. Write it as 0:01:02.50.")
    return 0.0 if time.startswith("-") else parse_clock(time)


def read(content: str, name: object) -> Transcript:
    if f",{_PREVIEW},{_PREVIEW_MARK}" not in content:
        return transcript_of(parse(content), Source("ass", content))
    # Karaoke that Syncline wrote is laid out afresh, from the times at which its lines are sung.
    lines = []
    for cue in parse(content):
        if not cue.raw.startswith(_PREVIEW_MARK):
            wait = re.match(r"\{\\kf(\d{1,4})\}\{", cue.raw)
            start = min(cue.span.start + (int(wait[1]) / 100 if wait else 0), cue.span.end)
            lines.append(TranscriptLine(cue.text, Span(start, cue.span.end), speaker=cue.speaker))
    return Transcript(tuple(lines), lyrics=True)


def _karaoke(cue: Cue, kind: str) -> Tags:
    """Each tag gives a length. A pause gets a tag of its own, so a word is lit only while it lasts."""
    tags = []
    now, end, offset = centiseconds(cue.start), centiseconds(cue.end), 0
    for word in cue.words:
        # Lengths are differences of rounded times, so rounding does not add up along the line.
        start = max(now, min(centiseconds(word.start), end))
        if start > now:
            tags.append((offset, rf"{{\{kind}{start - now}}}"))
        now, offset = max(start, min(centiseconds(word.end), end)), word.last
        tags.append((word.first, rf"{{\{kind}{now - start}}}"))
    return tags


def _header(karaoke: bool, is_song: bool) -> str:
    white, gold, black = "&H00FFFFFF", "&H0000D7FF", "&H00000000"
    # Karaoke text turns from the secondary colour to the primary one as it is sung.
    style = {
        "Name": "Default", "Fontname": "Arial", "Fontsize": 64, "PrimaryColour": gold if karaoke else white,
        "SecondaryColour": white, "OutlineColour": black, "BackColour": black, "Bold": 0, "Italic": 0,
        "Underline": 0, "StrikeOut": 0, "ScaleX": 100, "ScaleY": 100, "Spacing": 0, "Angle": 0,
        "BorderStyle": 1, "Outline": 3, "Shadow": 0, "Alignment": 2, "MarginL": 60, "MarginR": 60,
        "MarginV": 60, "Encoding": 1,
    }  # fmt: skip
    # A song has room for a line of two rows beneath the one that is sung.
    beneath = {"Name": "Next", "Fontsize": 52, "PrimaryColour": "&H00D0D0D0", "Alignment": 8, "MarginV": 920}
    styles = [style | {"MarginV": 170}, style | beneath] if is_song else [style]
    rows = "".join(f"Style: {','.join(map(str, each.values()))}\n" for each in styles)
    return (
        "[Script Info]\n; Timed by Syncline\nWrapStyle: 0\nScaledBorderAndShadow: yes\nCollisions: Normal\n"
        "PlayResX: 1920\nPlayResY: 1080\nScriptType: v4.00+\n\n"
        f"[V4+ Styles]\nFormat: {', '.join(style)}\n{rows}\n"
        "[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    )


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    karaoke = word_times is not False
    is_song = karaoke and alignment.lyrics and any(len(cue.words) > 1 for cue in cues)
    rows, shown = [_header(karaoke, is_song)], list(_as_sung(cues)) if is_song else cues
    for cue, following in zip(shown, [*shown[1:], None], strict=False):
        tags = [(offset, rf"{{\{letter}{on:d}}}") for offset, letter, on in cue.emphasis]
        text = insert(cue.text, tags + (_karaoke(cue, "kf" if is_song else "k") if karaoke else []), _escape)
        speaker = " ".join((cue.speaker or "").replace(",", ";").split())
        rows.append(f"Dialogue: 0,{_clock(cue.start)},{_clock(cue.end)},Default,{speaker},0,0,0,,{text}\n")
        if is_song and following and 0 <= following.start - cue.end < _BREAK:
            times, text = f"{_clock(cue.start)},{_clock(following.start)}", _escape(following.text)
            rows.append(f"Dialogue: 0,{times},Next,,0,0,0,{_PREVIEW},{_PREVIEW_MARK}{text}\n")
    return "".join(rows)


def _as_sung(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Each comes early, once the line before it is sung, and has syllables for words."""
    from syncline.formats.subtitles.syllables import syllables_of

    sung = [0.0, *(cue.words[-1].end if cue.words else cue.end for cue in cues)]
    starts = [min(cue.start, max(cue.start - _LEAD, before)) for cue, before in zip(cues, sung, strict=False)]
    for cue, start, over, following in zip(cues, starts, sung[1:], [*starts[1:], float("inf")], strict=False):
        words = tuple(part for word in cue.words for part in syllables_of(word, cue.text))
        yield replace(cue, start=start, end=min(cue.end, max(following, over)), words=words)


def _without_karaoke(overrides: re.Match[str]) -> str:
    rest, removed = _KARAOKE.subn("", overrides[0])
    return "" if removed and rest == "{}" else rest


def rewrite(content: str, cues: Sequence[Cue], word_times: bool | None) -> str:
    def raw(cue: Cue, old: FileCue) -> str:
        stale = _KARAOKE.search("".join(_OVERRIDES.findall(old.raw)))
        if cue.text == old.text and word_times is not False and not cue.words:
            return old.raw  # Karaoke tags count from the cue's start, so they move with it.
        bare = _OVERRIDES.sub(_without_karaoke, old.raw)
        if MARKUP.text(bare) != cue.text:
            bare = _escape(cue.text)
        if not (stale if word_times is None else word_times):
            return bare
        positions = MARKUP.positions(bare)
        tags = _karaoke(cue, stale[1] if stale and stale[1] != "kt" else "k")
        return insert(bare, [(positions[offset], tag) for offset, tag in tags])

    return splice(content, cues, _clock, raw)
