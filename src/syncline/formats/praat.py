"""The tiers of a Praat TextGrid, in its long or short text form.

Praat reads a file as a run of strings and numbers and ignores the words between them, and so does this.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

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
    # For writing it back as it was: every interval, or every point as one of no length.
    whole: tuple[Sound, ...] = ()
    has_points: bool = False


def format_tiers(tiers: Sequence[Tier], end: float) -> str:
    """The long text form. Praat needs a tier's intervals to join, so pauses become empty ones."""

    kept = [time for tier in tiers for each in tier.whole for time in (each.start, each.end)]
    begin, end = min([0.0, *kept]), max([end, *kept])

    def times(first: float, last: float, indent: str) -> str:
        return f"{indent}xmin = {_number(first)} \n{indent}xmax = {_number(last)} \n"

    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    rows = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{times(begin, end, "")}'
        f"tiers? <exists> \nsize = {len(tiers)} \nitem []: \n"
    ]
    for number, tier in enumerate(tiers, 1):
        if tier.has_points:
            rows.append(
                f'    item [{number}]:\n        class = "TextTier" \n        name = {quoted(tier.name)} \n'
                f"{times(begin, end, ' ' * 8)}        points: size = {len(tier.whole)} \n"
            )
            rows += (
                f"        points [{place}]:\n            number = {_number(each.start)} \n"
                f"            mark = {quoted(each.text)} \n"
                for place, each in enumerate(tier.whole, 1)
            )
            continue
        joined, now = [], begin
        for interval in tier.whole or tier.intervals:
            joined += [Sound("", now, interval.start), interval] if interval.start > now else [interval]
            now = interval.end
        joined += [Sound("", now, end)] * (now < end)
        rows.append(
            f'    item [{number}]:\n        class = "IntervalTier" \n        name = {quoted(tier.name)} \n'
            f"{times(begin, end, ' ' * 8)}        intervals: size = {len(joined)} \n"
        )
        rows += (
            f"        intervals [{place}]:\n{times(each.start, each.end, ' ' * 12)}"
            f"            text = {quoted(each.text)} \n"
            for place, each in enumerate(joined, 1)
        )
    return "".join(rows)


def _number(time: float) -> str:
    """Every digit, and no exponent, which some readers do not take."""
    text = repr(float(time))
    return (format(Decimal(text), "f") if "e" in text else text).removesuffix(".0")


def read_tiers(path: str | os.PathLike[str]) -> list[Tier]:
    try:
        return [tier for tier in parse_tiers(read_text(path)) if not tier.has_points]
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
        whole = []
        for _ in range(values.count()):
            start = values.number()
            end = start if kind == "TextTier" else values.number()
            if end < start:
                raise values.expected(f"an end after the start ({start})")
            whole.append(Sound(values.text(), start, end))
        labelled = (each for each in whole if each.text.strip() and kind == "IntervalTier")
        intervals = tuple(
            Sound(each.text.strip(), max(0.0, each.start), max(0.0, each.end)) for each in labelled
        )
        tiers.append(Tier(name, intervals, tuple(whole), kind == "TextTier"))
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
