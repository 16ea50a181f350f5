"""Kanji to kana, with Sudachi where the `japanese` extra is installed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import regex

KANJI = regex.compile(r"\p{Han}")
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")

_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Sudachi refuses more than 49,149 bytes at once.
_MAX_CHARACTERS = 4000
# What ICU writes for numbers, so that digits are read without the extra.
_NUMERALS = {
    "三百": "さんびゃく", "六百": "ろっぴゃく", "八百": "はっぴゃく", "三千": "さんぜん",
    "八千": "はっせん", "零": "ぜろ", "一": "いち", "二": "に", "三": "さん", "四": "よん", "五": "ご",
    "六": "ろく", "七": "なな", "八": "はち", "九": "きゅう", "十": "じゅう", "百": "ひゃく", "千": "せん",
    "万": "まん", "億": "おく", "兆": "ちょう", "第": "だい", "点": "てん",
}  # fmt: skip
_NUMERAL = re.compile("|".join(_NUMERALS))
_PARTICLES = {"は": "わ", "へ": "え"}


def to_hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)


@cache
def _dictionary() -> Any:
    try:
        import sudachipy

        return sudachipy.Dictionary()
    except ImportError:
        return None


def has_dictionary() -> bool:
    return _dictionary() is not None


def analyse(text: str) -> Iterator[tuple[str, str]]:
    """Each word with its reading in kana, or with itself where it has none. Needs the dictionary."""
    # A tokenizer cannot be shared between threads, and is cheap to make.
    tokenizer = _dictionary().tokenizer()
    for start in range(0, len(text), _MAX_CHARACTERS):
        for morpheme in tokenizer.tokenize(text[start : start + _MAX_CHARACTERS]):
            written = morpheme.surface()
            yield written, (KANJI.search(written) and to_hiragana(morpheme.reading_form())) or written


def read_word(word: str) -> str | None:
    """A word by itself in kana, or None where its reading is unknown."""
    kana = _NUMERAL.sub(lambda match: _NUMERALS[match[0]], word)
    if KANJI.search(kana) and has_dictionary():
        kana = "".join(reading for _, reading in analyse(word))
    return None if KANJI.search(kana) else kana


def read_in_context(words: Sequence[str]) -> list[str | None]:
    """Neighbouring words with their kanji in kana. Context decides between a kanji's readings."""
    starts: dict[int, int] = {}
    readings: list[str] = []
    if has_dictionary():
        written, readings = map(list, zip(*analyse("".join(words)), strict=True))
        starts = {offset: index for index, offset in enumerate(accumulate(map(len, written), initial=0))}
    found = []
    for word, start in zip(words, accumulate(map(len, words), initial=0), strict=False):
        if start in starts and start + len(word) in starts:
            word = "".join(readings[starts[start] : starts[start + len(word)]])
        if KANJI.search(word):
            found.append(read_word(word))
        else:
            found.append(_PARTICLES.get(word.rstrip("、。?!,"), word))
    return found
