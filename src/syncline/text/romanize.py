"""Any script to Latin letters."""

from __future__ import annotations

import re
from functools import cache
from typing import Any


@cache
def _uroman() -> Any:
    import uroman

    return uroman.Uroman()


@cache
def _sudachi() -> Any:
    import sudachipy

    return sudachipy.Dictionary().create()


def romanize(word: str, language: str) -> str:
    if re.search("[\u3400-\u9fff]", word):
        if language == "ja":
            word = "".join(part.reading_form() for part in _sudachi().tokenize(word))
        else:
            from pypinyin import lazy_pinyin

            word = "".join(lazy_pinyin(word))
    return word if word.isascii() else _uroman().romanize_string(word).lower()
