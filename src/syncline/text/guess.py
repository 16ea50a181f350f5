"""Letter-to-sound rules for English words outside the dictionary, learned by training/lexicon.py.

A word is read from its end. Each letter takes the sound of the longest rule that matches its context.
"""

from __future__ import annotations

import gzip
from collections.abc import Mapping
from functools import cache
from pathlib import Path

PATH = Path(__file__).parent / "data" / "letter-to-sound.tsv.gz"
CONTEXT_WIDTH = 11


def context(word: str, position: int, following: str) -> str:
    """What decides a letter's sound, most telling first.

    `following` holds the later letters' sounds, each followed by a space.
    """
    l4, l3, l2, l1, letter, r1, r2, r3, r4 = tuple(f"####{word}####"[position : position + 9])
    rhythm = "S" if "1" in following else "0123"[min(following.count("0") + following.count("2"), 3)]
    silent = "-" if following.startswith(" ") else "+"
    return f"{letter}{r1}{l1}{rhythm}{r2}{silent}{l2}{r3}{l3}{r4}{l4}"


def apply_rules(word: str, rules: Mapping[str, str]) -> tuple[str, ...]:
    following = ""
    for position in reversed(range(len(word))):
        key = context(word, position, following)
        while key not in rules and key:
            key = key[:-1]
        following = f"{rules.get(key, '')} {following}"
    return tuple(following.split())


def save_rules(rules: Mapping[str, str]) -> None:
    table = "\t".join(f"{key}\t{rules[key]}" for key in sorted(rules))
    PATH.write_bytes(gzip.compress(table.encode(), mtime=0))


@cache
def _rules() -> dict[str, str]:
    fields = iter(gzip.decompress(PATH.read_bytes()).decode().split("\t"))
    return dict(zip(fields, fields, strict=True))


def guess_phones(word: str) -> tuple[str, ...]:
    """Phones for a word of lower-case ASCII letters and apostrophes."""
    return apply_rules(word, _rules())
