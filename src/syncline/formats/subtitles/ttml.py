"""Timed Text Markup Language, with a span for each word."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence

from syncline.formats.clock import format_clock, milliseconds
from syncline.formats.subtitles.cue import Cue
from syncline.formats.subtitles.markup import Tags, insert
from syncline.result import Alignment

# XML has no way to write these.
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _escape(text: str) -> str:
    return html.escape(NOT_IN_XML.sub("", text), quote=False).replace("\n", "<br/>")


def _spans(cue: Cue) -> Tags:
    """A span's times count from its paragraph's start. It shows only between them."""
    start = milliseconds(cue.start)
    # So that a word stays once it has appeared.
    length = milliseconds(cue.end) - start
    tags = []
    for word in cue.words:
        begin = max(0, min(milliseconds(word.start) - start, length - 1))
        tags.append(
            (word.first, f'<span begin="{format_clock(begin / 1000)}" end="{format_clock(length / 1000)}">')
        )
        tags.append((word.last, "</span>"))
    return tags


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    speakers = dict.fromkeys(cue.speaker for cue in cues if cue.speaker)
    agents = {speaker: f"speaker{number}" for number, speaker in enumerate(speakers, 1)}
    language = re.sub(r"[^A-Za-z0-9-]", "", alignment.language or "")
    rows = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttm="http://www.w3.org/ns/ttml#metadata"',
        f'    xmlns:tts="http://www.w3.org/ns/ttml#styling" xml:lang="{language}">',
        "  <head>",
        *(
            f'    <ttm:agent xml:id="{agent}" type="person">'
            f'<ttm:name type="full">{_escape(" ".join(speaker.split()))}</ttm:name></ttm:agent>'
            for speaker, agent in agents.items()
        ),
        "    <layout>",
        '      <region xml:id="bottom" tts:origin="10% 10%" tts:extent="80% 80%"',
        '              tts:displayAlign="after" tts:textAlign="center"/>',
        "    </layout>",
        "  </head>",
        '  <body region="bottom">',
        "    <div>",
    ]
    for cue in cues:
        agent = f' ttm:agent="{agents[cue.speaker]}"' if cue.speaker else ""
        text = insert(cue.text, [] if word_times is False else _spans(cue), _escape)
        rows.append(
            f'      <p begin="{format_clock(cue.start)}" end="{format_clock(cue.end)}"{agent}>{text}</p>'
        )
    return "\n".join([*rows, "    </div>", "  </body>", "</tt>", ""])
