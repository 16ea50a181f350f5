"""Letter-to-sound rules for English words outside the dictionary, learned by training/lexicon.py.

A word is read from its end. Each letter takes the sound of the longest rule that matches its context.
"""

from __future__ import annotations

import gzip
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

PATH = Path(__file__).parent / "data" / "letter-to-sound.tsv.gz"
CONTEXT_WIDTH = 11


def context(word: str, position: int, following: Sequence[str]) -> str:
    """What decides a letter's sound, most telling first. `following` holds the later letters' sounds."""
    near = f"####{word[max(position - 4, 0) : position]}"[-4:] + f"{word[position : position + 5]}####"
    stresses = "".join(char for char in "".join(following) if char in "012")
    rhythm = "S" if "1" in stresses else str(min(len(stresses), 3))
    silent = "-" if following and not following[0] else "+"
    return (
        f"{near[4]}{near[5]}{near[3]}{rhythm}{near[6]}{silent}{near[2]}{near[7]}{near[1]}{near[8]}{near[0]}"
    )


def apply_rules(word: str, rules: Mapping[str, str]) -> tuple[str, ...]:
    sounds: list[str] = []
    for position in reversed(range(len(word))):
        key = context(word, position, sounds[:12])
        while key and key not in rules:
            key = key[:-1]
        sounds.insert(0, rules.get(key, ""))
    return tuple(" ".join(sounds).split())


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
