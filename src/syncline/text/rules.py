"""Rewrite rules, read from the data folder.

A file has sections headed `[name other-name]`. A section holds rules `pattern>replacement`, separated by
white space. A word is read once from left to right, and at each place the first rule that matches is used.
Patterns are regular expressions without groups, in which V is a vowel, E a front vowel and C a consonant.
"""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

_FRONT = "eiyéèêëěęėēíìîïīįý"
_VOWELS = _FRONT + "aouáàâäãåāăąæóòôöõøőœúùûüūůűųıəȳ"
_CLASSES = str.maketrans({"V": f"[{_VOWELS}]", "E": f"[{_FRONT}]", "C": f"[^{_VOWELS}]"})


class Rules:
    def __init__(self, rules: list[tuple[str, str]]) -> None:
        # An empty group after each pattern says which one matched.
        branches = "".join(f"{pattern.translate(_CLASSES)}()|" for pattern, _ in rules)
        self._pattern = re.compile(f"{branches}.")
        self._replacements = dict(enumerate((replacement for _, replacement in rules), 1))

    def apply(self, word: str) -> list[tuple[str, str]]:
        """The pieces of the word, each with its replacement. A character with no rule stands for itself."""
        replacements = self._replacements
        return [(m[0], replacements.get(m.lastindex or 0, m[0])) for m in self._pattern.finditer(word)]


@cache
def read_sections(name: str) -> dict[str, list[tuple[str, str]]]:
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
    names: list[str] = []
    for line in (Path(__file__).parent / "data" / f"{name}.txt").read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z -]+)\]", line):
            names = heading[1].split()
        elif not line.startswith("#"):
            rules = [(pattern, result) for pattern, result in (rule.split(">") for rule in line.split())]
            for section in names:
                sections[section] += rules
    return dict(sections)


@cache
def load_rules(name: str, *sections: str) -> Rules:
    """The rules of those sections that the file has, the first section's first."""
    return Rules([rule for section in sections for rule in read_sections(name).get(section, ())])
