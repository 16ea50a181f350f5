"""Words of any language to the built-in model's broad sounds."""

from __future__ import annotations

import re
from itertools import groupby

from syncline.text.inventory import WORLD
from syncline.text.romanize import romanize
from syncline.text.speller import Speller
from syncline.text.tokens import Spelling, Spellings

_LETTERS = {"ı": "ə", "ğ": "", "ş": "sh", "š": "sh", "ç": "ch", "č": "ch", "ž": "zh", "ö": "ü", "ü": "ü"}
_SOUNDS = {"c": "k", "q": "k", "x": "sh", "j": "y"}


class WorldSpeller(Speller):
    def __init__(self, language: str) -> None:
        self.language = language

    def spell_word(self, word: str) -> Spellings:
        parts = re.split("([ığşšçčžöü])", word)
        latin = "".join(_LETTERS[p] if p in _LETTERS else romanize(p, self.language) for p in parts)
        found = (_SOUNDS.get(sound, sound) for sound in re.findall("[szc]h|[a-zəü]", latin))
        sounds = tuple(sound for sound, _ in groupby(found))
        return (Spelling(tuple(map(WORLD.index, sounds)), sounds),) if sounds else ()
