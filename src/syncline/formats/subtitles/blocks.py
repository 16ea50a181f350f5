"""What SRT and WebVTT share: rows of text under a row of times."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate

from syncline.formats.clock import CLOCK, parse_clock
from syncline.formats.decoding import Malformed, excerpt
from syncline.formats.subtitles.cue import FileCue
from syncline.formats.subtitles.markup import Markup
from syncline.result import Span

_TIMING = re.compile(rf"\s*+({CLOCK})\s*+-->\s*+({CLOCK})(?!\S)")
_OPENS_WITH_TIME = re.compile(r"\s*+\d+:\d+(?::\d+)?[.,]\d{3}\s*+(?:[-–—>→]|$)")


class Rows:
    def __init__(self, content: str, markup: Markup) -> None:
        self.content = content
        self.markup = markup
        self.rows = content.split("\n")
        self.offsets = [0, *accumulate(len(row) + 1 for row in self.rows)]
        # By row number, from 0.
        self.timings = {
            number: found
            for number, row in enumerate(self.rows)
            if "-->" in row and (found := _TIMING.match(row))
        }

    def blank(self, number: int) -> bool:
        return not (0 <= number < len(self.rows) and self.rows[number].strip())

    def opens_with_time(self, number: int) -> bool:
        return _OPENS_WITH_TIME.match(self.rows[number]) is not None

    def bad_timing(self, number: int, example: str) -> Malformed:
        return Malformed(
            number + 1, f"{excerpt(self.rows[number])} is not a cue's times. Write them as {example}."
        )

    def cue(self, timing: int, text_rows: Sequence[int], speaker: str | None = None) -> FileCue:
        found, offset = self.timings[timing], self.offsets[timing]
        start, end = parse_clock(found[1]), parse_clock(found[2])
        last = self.offsets[(text_rows[-1] if text_rows else timing) + 1] - 1
        first = self.offsets[text_rows[0]] if text_rows else last
        raw = self.content[first:last]
        return FileCue(
            Span(start, max(start, end)),
            self.markup.text(raw),
            raw,
            self.markup,
            (offset + found.start(1), offset + found.end(1)),
            (offset + found.start(2), offset + found.end(2)),
            (first, last),
            speaker,
        )
