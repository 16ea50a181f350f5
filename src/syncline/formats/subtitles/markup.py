"""A cue's text with and without its format's tags."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass

# SRT and LRC have no escapes. This invisible character breaks up text that looks like a tag.
JOINER = "\u2060"

# Tags to put in a text, each with its offset.
Tags = list[tuple[int, str]]
# Where italic, bold or underline ("i", "b", "u") is turned on or off.
Emphasis = list[tuple[int, str, bool]]

_ROW = re.compile(r"\S(?:.*\S)?")
_HTML_EMPHASIS = re.compile(r"<(/?)([ibu])(?:\.[^<>]*)?>", re.IGNORECASE)
_ASS_EMPHASIS = re.compile(r"\\([ibu])([01])(?!\d)")


def tidy(text: str) -> str:
    """Without empty rows, which end a cue, or space at the ends of rows."""
    return "\n".join(_ROW.findall(text.replace("\r", "\n")))


def insert(text: str, tags: Iterable[tuple[int, str]], escape: Callable[[str], str] = str) -> str:
    """Put tags in a text. Tags at one offset keep their order."""
    parts: list[str] = []
    done = 0
    for offset, tag in sorted(tags, key=lambda tag: tag[0]):
        parts += (escape(text[done:offset]), tag)
        done = offset
    return "".join(parts) + escape(text[done:])


def html_tags(emphasis: Emphasis) -> Tags:
    return [(offset, f"<{letter}>" if on else f"</{letter}>") for offset, letter, on in emphasis]


@dataclass(frozen=True, slots=True)
class Markup:
    # Matches each tag, entity and escape of the format.
    pattern: re.Pattern[str]
    # What a viewer sees of such a match.
    shown: Callable[[str], str]

    def text(self, raw: str) -> str:
        return tidy(self.pattern.sub(lambda found: self.shown(found[0]), raw))

    def positions(self, raw: str) -> list[int]:
        """The offset in `raw` of each character of its text, and of its end."""
        parts: list[str] = []
        offsets: list[int] = []
        done = 0
        for found in self.pattern.finditer(raw):
            shown = self.shown(found[0])
            parts += (raw[done : found.start()], shown)
            offsets += (*range(done, found.start()), *[found.start()] * len(shown))
            done = found.end()
        offsets += range(done, len(raw) + 1)
        visible = ("".join(parts) + raw[done:]).replace("\r", "\n")
        # The offset after a row stands for its line break.
        return [
            offset for row in _ROW.finditer(visible) for offset in offsets[row.start() : row.end() + 1]
        ] or [0]

    def emphasis(self, raw: str) -> Emphasis:
        """The styling that every subtitle format shares, at offsets in the text, each "on" with its "off"."""
        switches = []
        for tag in self.pattern.finditer(raw):
            if found := _HTML_EMPHASIS.fullmatch(tag[0]):
                switches.append((tag.start(), found[2].lower(), not found[1]))
            elif tag[0].startswith("{"):
                switches += [(tag.start(), name, on == "1") for name, on in _ASS_EMPHASIS.findall(tag[0])]
        if not switches:
            return []
        positions = self.positions(raw)
        end = len(positions) - 1
        emphasis: Emphasis = []
        active: list[str] = []
        for position, letter, on in switches:
            if on != (letter in active):
                emphasis.append((min(bisect_left(positions, position), end), letter, on))
                (active.append if on else active.remove)(letter)
        return emphasis + [(end, letter, False) for letter in reversed(active)]
