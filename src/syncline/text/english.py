"""English words to the built-in model's phones."""

from __future__ import annotations

import os
import re

from syncline.text.guess import guess_phones
from syncline.text.lexicon import UNITS, look_up
from syncline.text.romanize import romanize
from syncline.text.speller import Speller
from syncline.text.tokens import Spelling, Spellings


class EnglishSpeller(Speller):
    def __init__(self, dictionary: str | os.PathLike[str] | None = None) -> None:
        self.language = "en"

    def spell_word(self, word: str) -> Spellings:
        word = re.sub("[^a-z']", "", romanize(word, "en"))
        known = look_up(word)
        return tuple(
            Spelling(tuple(UNITS[phone] for phone in phones), phones, None, not known)
            for phones in known or [guess_phones(word)]
            if phones
        )
