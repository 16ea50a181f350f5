"""The scripts of India and their kin to Latin letters, from Unicode's character names."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

# Most languages in these scripts drop the inherent vowel at a word's end and between open syllables.
_DROPPING = {"devanagari", "bengali", "gurmukhi", "gujarati", "khmer", "tibetan"}
SCRIPTS = _DROPPING | {"sinhala", "myanmar", "oriya", "tamil", "telugu", "kannada", "malayalam"}

_CONSONANTS = {
    "c": "ch", "ch": "chh", "tt": "t", "tth": "th", "dd": "d", "ddh": "dh", "ddd": "r", "rh": "r", "nn": "n",
    "nnn": "n", "ny": "n", "ss": "sh", "rr": "r", "ll": "l", "lll": "l", "yy": "y", "khh": "kh", "ghh": "gh",
}  # fmt: skip
_VIRAMAS = {"VIRAMA", "AL-LAKUNA", "COENG", "ASAT", "HALANTA"}
# Sinhala's names describe the signs' shapes.
_SINHALA_VOWELS = {
    "ා": "aa", "ැ": "ae", "ෑ": "ae", "ි": "i", "ී": "ii", "ු": "u", "ූ": "uu", "ෘ": "ru", "ෙ": "e", "ේ": "ee",
    "ෛ": "ai", "ො": "o", "ෝ": "oo", "ෞ": "au", "ෟ": "u", "ෲ": "ru", "ෳ": "u",
}  # fmt: skip
_UNDER_DOT = {"j": "z", "ph": "f", "d": "r", "dh": "r", "s": "sh", "y": "ẏ"}
_NASALS = ("ANUSVARA", "ANUSVARAYA", "TIPPI", "BINDI", "CANDRABINDU", "NIKAHIT")
_SIGNS = dict.fromkeys(_NASALS, "ṅ") | {"VISARGA": "h", "REAHMUK": "h", "OM": "om"}


@dataclass(slots=True)
class _Syllable:
    written: str
    consonant: str
    # None is the inherent vowel.
    vowel: str | None
    ending: str = ""


@cache
def _describe(char: str) -> tuple[str, str]:
    """A character's part in a syllable, and its letters."""
    name = re.sub(" WITH .*|YANNA$", "", unicodedata.name(char))
    last = name.split()[-1]
    sound = f"{last[0].lower()}i" if "VOCALIC" in name else re.sub("[^a-z]", "", last.lower())
    if "VOWEL SIGN" in name or last in _VIRAMAS:
        return "vowel sign", "" if last in _VIRAMAS else _SINHALA_VOWELS.get(char, sound)
    if last == "NUKTA":
        return "dot", ""
    if "INDEPENDENT VOWEL" in name:
        return "vowel", sound.removeprefix("q") if "TYPE" not in name else "o"
    if "LETTER" not in name and "MEDIAL" not in name:
        return "ending", _SIGNS.get(last, "")
    if "VOCALIC" in name or last[0] in "AEIOU":
        return "vowel", sound
    letters = _CONSONANTS.get(stem := re.sub("^q|[ao]+$", "", sound), stem)
    if "SUBJOINED" in name or "MEDIAL" in name:
        return "subjoined", letters
    return "ending" if "CHILLU" in name or "KHANDA" in name else "consonant", letters


def romanize(word: str, script: str) -> list[tuple[str, str]]:
    syllables: list[_Syllable] = []
    for char in word:
        part, letters = _describe(char)
        if part == "consonant":
            syllables.append(_Syllable(char, letters, None))
        elif part == "vowel" or not syllables:
            syllables.append(_Syllable(char, "", letters))
        else:
            last = syllables[-1]
            last.written += char
            if part == "vowel sign":
                last.vowel = letters and (last.vowel or "") + letters
            elif part == "subjoined":
                last.consonant += letters
            elif part == "dot":
                last.consonant = _UNDER_DOT.get(last.consonant, last.consonant)
            else:
                last.ending += letters
    if script in _DROPPING:
        _drop_inherent_vowels(syllables)
    return [(s.written, f"{s.consonant}{'a' if s.vowel is None else s.vowel}{s.ending}") for s in syllables]


def _drop_inherent_vowels(syllables: list[_Syllable]) -> None:
    for position in range(len(syllables) - 1, 0, -1):
        before, syllable, *after = syllables[position - 1 : position + 2]
        if syllable.vowel is not None or syllable.ending:
            continue
        if after:
            silent = before.vowel != "" and after[0].consonant != "" and after[0].vowel != ""
        else:
            silent = before.vowel != "" or syllable.consonant not in ("y", "r", "v")
        if silent:
            syllable.vowel = ""
