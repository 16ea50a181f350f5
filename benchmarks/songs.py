"""Lyrics as sites publish them, made from full lyrics with line times."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from syncline.corpus.intervals import Interval
from syncline.result import Alignment

# The fewest lines of a section that is written only once.
SECTION_LINES = 3


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def with_choruses_once(lines: Sequence[str], mark: str = "[Chorus]") -> list[str]:
    """Each run of lines that has come before gives way to the mark."""
    keys, short, at = list(map(_key, lines)), [], 0
    while at < len(lines):
        longest = 0
        for earlier in range(at):
            length = 0
            while (
                earlier + length < at
                and keys[earlier + length : earlier + length + 1] == keys[at + length : at + length + 1]
            ):
                length += 1
            longest = max(longest, length)
        short.append(mark if longest >= SECTION_LINES else lines[at])
        at += longest if longest >= SECTION_LINES else 1
    return short


def with_foreign_lines(
    lines: Sequence[str], others: Sequence[str], random: np.random.Generator, together: bool
) -> tuple[list[str], list[int]]:
    """Six lines of another song put in, as a stanza or one by one, and their positions."""
    first, mixed = int(random.integers(max(1, len(others) - 6))), [(line, False) for line in lines]
    places = np.sort(random.integers(len(lines) + 1, size=1 if together else 6))
    for number, line in enumerate(others[first : first + 6]):
        mixed.insert(int(places[number % len(places)]) + number, (line, True))
    return [line for line, _ in mixed], [at for at, (_, is_foreign) in enumerate(mixed) if is_foreign]


def judge_starts(result: Alignment, sung: Sequence[Interval]) -> list[bool]:
    """Whether a line with the same words starts within a second of each that is sung."""
    starts = [(_key(line.text), line.start) for line in result.lines if line.start is not None]
    return [
        any(key == _key(line.text) and abs(start - (line.start or 0)) <= 1 for key, start in starts)
        for line in sung
    ]
