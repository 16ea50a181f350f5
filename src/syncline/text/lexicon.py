"""English pronunciations, from the shipped CMUdict."""

from __future__ import annotations

from bisect import bisect_left
from functools import cache
from pathlib import Path

from syncline.text.inventory import ENGLISH

Phones = tuple[str, ...]

# Sorted lines of "word<tab>phones,phones", so that a look-up needs no parsing of the rest.
PATH = Path(__file__).parent / "data" / "cmudict.txt"

# The unit of each ARPAbet phone, with or without a stress digit.
UNITS = {
    phone + stress: unit
    for unit, phone in enumerate(ENGLISH)
    for stress in (("", "0", "1", "2") if phone[0] in "AEIOU" else ("",))
} | {"AH0": ENGLISH.index("AX")}


@cache
def _entries() -> list[bytes]:
    return PATH.read_bytes().splitlines()


def look_up(word: str) -> list[Phones]:
    """CMUdict's pronunciations of a lower-case word, likeliest first."""
    entries, key = _entries(), word.encode("ascii", "replace") + b"\t"
    position = bisect_left(entries, key)
    if position == len(entries) or not entries[position].startswith(key):
        return []
    return [tuple(variant.split()) for variant in entries[position][len(key) :].decode().split(",")]
