"""Characters as matching sees them. Nothing here changes what a result shows."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cache

import regex

SPOKEN_SYMBOLS = r"&+=@%‰°§×÷±\p{Sc}℃℉＆＋＝＠％٪№"
# What makes a token a word. The information emoji and Arabic's stretching stroke are letters to Unicode.
SPOKEN = regex.compile(rf"[[\p{{L}}\p{{N}}{SPOKEN_SYMBOLS}]--[ℹ\u0640]]", regex.V1)
INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\p{Me}\u034f\u0640]")
# Letters, with apostrophes only between them.
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}[\p{L}\p{M}]*)*")

_DOTLESS_LANGUAGES = {"tr", "az", "crh", "gag"}
_PLAIN_MARKS = dict.fromkeys("’‘ʼʻ`´′‛", "'") | dict.fromkeys("‐‑", "-") | {
    "٪": "%", "٫": ".", "٬": "", "⁄": "/", "℃": "°C", "℉": "°F", "￥": "¥", "〇": "零",
}  # fmt: skip
# Letters that Unicode does not decompose.
_PLAIN_LETTERS = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ı": "i", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ħ": "h",
    "ŋ": "ng", "ə": "e", "ǝ": "e", "ɛ": "e", "ɔ": "o", "ɣ": "gh", "ʃ": "sh", "ʒ": "zh", "ɲ": "ny", "ς": "σ",
}  # fmt: skip


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    """A verbose pattern, compiled on first use. regex's own cache costs more than most matches."""
    return regex.compile(pattern, regex.VERBOSE)


class Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = self._convert(chr(code))
        return self[code]


def _clean(char: str) -> str:
    if char in _PLAIN_MARKS:
        return _PLAIN_MARKS[char]
    if INVISIBLE.match(char) or char == "ℹ":
        return ""
    if char.isdecimal():
        return str(int(char))
    # Lone surrogates, and digits too new for Python to know their value.
    if regex.match(r"[\p{Cs}\d]", char):
        return ""
    # Full-width forms, ligatures, Roman numerals and styled letters.
    if regex.match(r"[\uff01-\uff9f\ufb00-\ufdef\ufe70-\ufefc\u2160-\u217f\U0001d400-\U0001d7cb]", char):
        return unicodedata.normalize("NFKC", char)
    return char


_CLEAN = Translation(_clean)


def clean(text: str) -> str:
    """Composed text without invisible characters, with plain digits and apostrophes."""
    return unicodedata.normalize("NFC", text.translate(_CLEAN))


def lower(word: str, language: str) -> str:
    """Lower case by the language's rules, with the length unchanged."""
    if language in _DOTLESS_LANGUAGES:
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()


def headword(token: str, language: str) -> str:
    """A token as a dictionary lists it: in lower case, without the punctuation around it."""
    return compiled(r"^[^\w'\p{M}]+|[^\w'\p{M}]+$").sub("", lower(clean(token), language))


@cache
def fold(char: str) -> str:
    """A lower-case letter without its accents: â to a, ø to o, ß to ss."""
    parts = unicodedata.normalize("NFKD", char).lower()
    plain = "".join(_PLAIN_LETTERS.get(part, part) for part in parts if not unicodedata.combining(part))
    if plain.isascii():
        return plain
    named = regex.fullmatch(r"LATIN .*LETTER (?:\w+ )??(\w)(?: WITH .*| BAR)?", unicodedata.name(char, ""))
    return named[1].lower() if named else plain


@cache
def script_of(char: str) -> str:
    """The script as Unicode's character names give it, in lower case. Accents and signs count as Latin."""
    if regex.match(r"\p{Han}", char):
        return "han"
    if regex.match(r"[\p{Hiragana}\p{Katakana}ー\u3099\u309a]", char):
        return "kana"
    if regex.match(r"[\p{Latin}\p{Common}\u0300-\u036f]", char) and char != "µ":
        return "latin"
    return unicodedata.name(unicodedata.normalize("NFKC", char)[0], "unknown").split()[0].lower()
