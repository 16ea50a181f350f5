"""The interval tiers of a Praat TextGrid, in its long or short text form.

Praat reads a file as a run of strings and numbers and ignores the words between them, and so does this.
praatio's parser is not used: it stops silently at a damaged interval and cannot name a line.
"""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass

from syncline.formats.decoding import Malformed, excerpt, read_text
from syncline.result import Sound

# Skips names, [indexes] and !comments, then takes a string, a number or a stray quote.
_VALUE = re.compile(
    r'(?:[\s=]++|\[[^\[\]\n]*+\]|![^\n]*+|[^\s="\d+.-][^\s="\[]*+)*+(?:"((?:[^"]++|"")*+)"|([^\s"]++|")|\Z)'
)


@dataclass(frozen=True, slots=True)
class Tier:
    name: str
    # Only the intervals that have a label.
    intervals: tuple[Sound, ...]


def read_tiers(path: str | os.PathLike[str], *, encoding: str | None = None) -> list[Tier]:
    try:
        return parse_tiers(read_text(path, encoding))
    except Malformed as error:
        raise error.in_file(path) from None


def parse_tiers(content: str) -> list[Tier]:
    if not re.match(r'\s*+File type *= *"ooTextFile[^"]*"\s*+(?:Object class *= *)?"TextGrid"', content):
        raise Malformed(1, "this is not a TextGrid. In Praat, use Save as text file.")
    values = _Values(content)
    for read in (values.text, values.text, values.number, values.number):
        read()
    tiers = []
    for _ in range(0 if re.search(r"<absent>\s*\Z", content[-100:]) else values.count()):
        kind = values.text()
        if kind not in ("IntervalTier", "TextTier"):
            raise values.expected("IntervalTier or TextTier")
        name = values.text()
        values.number(), values.number()
        if kind == "TextTier":
            for _ in range(values.count()):
                values.number(), values.text()
            continue
        intervals = []
        for _ in range(values.count()):
            start, end = values.number(), values.number()
            if end < start:
                raise values.expected(f"an end after the start ({start})")
            if label := values.text().strip():
                intervals.append(Sound(label, max(0.0, start), max(0.0, end)))
        tiers.append(Tier(name, tuple(intervals)))
    values.finish()
    return tiers


class _Values:
    def __init__(self, content: str) -> None:
        self.content = content
        self.matches = _VALUE.finditer(content)

    def _next(self) -> re.Match[str]:
        # The pattern matches at the end of the file too, and that match is always an error or the finish.
        self.current = next(self.matches)
        return self.current

    def text(self) -> str:
        text = self._next()[1]
        if text is None:
            raise self.expected("text in double quotes")
        return text.replace('""', '"')

    def number(self) -> float:
        try:
            number = float(self._next()[2] or "")
        except ValueError:
            number = math.nan
        if not abs(number) < 1e9:
            raise self.expected("a number")
        return number

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise self.expected("a count")
        return int(number)

    def finish(self) -> None:
        if self._next().lastindex:
            raise self.expected("the end of the file")

    def expected(self, what: str) -> Malformed:
        group = self.current.lastindex
        found = excerpt(self.current[group]) if group else "the end of the file"
        offset = self.current.start(group) if group else len(self.content.rstrip())
        return Malformed(
            self.content.count("\n", 0, offset) + 1,
            f"expected {what}, found {found}. Check the quotes and each size, or save it again from Praat.",
        )
