"""English pronunciations: the shipped CMUdict, and a user's own dictionary."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from functools import cache
from itertools import takewhile
from pathlib import Path

from syncline.errors import InputError
from syncline.text.characters import clean, lower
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


def read_dictionary(path: str | os.PathLike[str]) -> dict[str, list[Phones]]:
    """Read a dictionary in Montreal Forced Aligner's format: a word, up to four numbers, then phones."""
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(
            "bad_dictionary", f"Cannot read the dictionary {path}: {error.strerror}. Check its path."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(
            "bad_dictionary", f"The dictionary {path} is not UTF-8 text. Save it as UTF-8."
        ) from error
    entries = []
    for number, line in enumerate(lines, 1):
        fields = re.sub(r"^(;;;|#\s).*|\s#.*", "", line).split()
        if not fields:
            continue
        numbers = list(takewhile(re.compile(r"\d*\.?\d+([eE]-?\d+)?").fullmatch, fields[1:5]))
        phones = tuple(phone.upper() for phone in fields[1 + len(numbers) :])
        # Entries for noise and unknown words name no sounds.
        if phones in (("SPN",), ("SIL",), ("SP",)):
            continue
        wrong = [phone for phone in fields[1 + len(numbers) :] if phone.upper() not in UNITS]
        if wrong or not phones:
            fault = f"{wrong[0][:20]!r} is not an ARPAbet phone" if wrong else "the word has no phones"
            raise InputError(
                "bad_dictionary",
                f"{path}, line {number}: {fault}. Write entries like 'tomato T AH0 M EY1 T OW2'.",
                line=number,
            )
        word = lower(clean(re.sub(r"(?<=.)\(\d+\)$", "", fields[0])), "en")
        entries.append((float(numbers[0]) if numbers else 1.0, word, phones))
    dictionary: dict[str, list[Phones]] = {}
    for _, word, phones in sorted(entries, key=lambda entry: -entry[0]):
        dictionary.setdefault(word, []).append(phones)
    return dictionary
