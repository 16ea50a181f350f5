"""What all spellers share: a token's readings, each spelt word by word."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from syncline.text.tokens import BREAK, Spelling, Spellings, Token


class Speller:
    language: str

    def spell_word(self, word: str) -> Spellings:
        raise NotImplementedError

    def spell(self, tokens: Sequence[Token]) -> list[Spellings]:
        known = {text: self._spell_text(text) for text in {token.text for token in tokens}}
        return [known[token.text] for token in tokens]

    def unspellable(self, tokens: Sequence[Token]) -> list[str]:
        return []

    def _spell_text(self, text: str) -> Spellings:
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        if self.language == "tr":
            text = text.replace("I", "ı").replace("İ", "i")
        if re.search(r"\d", text):
            return ()
        text = "".join(c if unicodedata.category(c)[0] in "LM" or c == "'" else " " for c in text.lower())
        parts = [found for word in text.split() if (found := self.spell_word(word.strip("'")))]
        if len(parts) < 2:
            return parts[0] if parts else ()
        units = [unit for part in parts for unit in (BREAK, *part[0].units)]
        symbols = [symbol for part in parts for symbol in ("", *part[0].symbols)]
        return (Spelling(tuple(units[1:]), tuple(symbols[1:]), None, any(part[0].guessed for part in parts)),)
