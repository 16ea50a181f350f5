"""The characters of a line that are Markdown's, and so are neither read out nor shown."""

from __future__ import annotations

import re
from collections.abc import Iterator

_SIGNS = re.compile(r"[*_`~]|\]\(|^\s*[#>+-]")
_LEADER = re.compile(r"\s*+(?:#{1,6}\s+(?!.*#\s*$)|>+\s+|[*+]\s+)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3}|`|~~)(?=[^\s*_])(.{1,2000}?)(?<![\s*_])(\1)(?![\w*])")
_LINK = re.compile(r"(\[)([^\[\]]{1,200})(\]\([^()\s]*[./#][^()\s]*\))")


def markup_in(line: str) -> frozenset[int]:
    if not _SIGNS.search(line):
        return frozenset()
    return frozenset(offset for span in _spans(line) for offset in range(*span))


def _spans(line: str) -> Iterator[tuple[int, int]]:
    if leader := _LEADER.match(line):
        yield leader.span()
    for pattern in (_EMPHASIS, _LINK):
        found = pattern.search(line)
        while found:
            yield from (found.span(1), found.span(3))
            # One may lie inside another.
            found = pattern.search(line, found.end(1))


def without(line: str, start: int, stop: int, markup: frozenset[int]) -> str:
    return "".join(line[at] for at in range(start, stop) if at not in markup) if markup else line[start:stop]
