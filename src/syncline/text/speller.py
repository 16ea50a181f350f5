"""What all spellers share: a token's readings, each spelt word by word."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from syncline.text import japanese
from syncline.text.characters import WORD, clean, fold, lower, script_of
from syncline.text.numerals import phrases
from syncline.text.spoken import MAX_ALTERNATIVES, Cue, combine, contexts, readings
from syncline.text.tokens import BREAK, Spelling, Spellings, Token

# These say Latin letters by their English names.
_ENGLISH_LETTERS = {"en", "zh", "yue", "ja", "ko", "th", "hi", "ar", "fa", "ur", "he", "ru", "uk", "el"}


class Speller(ABC):
    """Turns tokens into a model's units. It keeps nothing between calls, so threads may share one."""

    def __init__(self, language: str) -> None:
        self.language = language

    @abstractmethod
    def spell_word(self, word: str) -> Spellings:
        """Spell letters, with apostrophes between them, in the case they were written in."""

    def spell_letter(self, letter: str) -> Spellings:
        """Spell the name of a capital letter."""
        plain = fold(letter)
        if len(plain) == 1 and "a" <= plain <= "z" and self.language not in _ENGLISH_LETTERS:
            return self.spell_word(phrases(self.language)["letters"].split()[ord(plain) - ord("a")])
        if script_of(letter) == "cyrillic" and letter not in "АЕЁИОУЫЭЮЯІЇЄ":
            return self.spell_word(f"э{letter}" if letter in "ЛМНРСФ" else f"{letter}э")
        return self.spell_word(letter)

    def spell_whole(self, text: str) -> Spellings:
        """Spellings of a token as it stands, which come before those of its readings."""
        return ()

    def knows_kanji(self, text: str) -> bool:
        return False

    def drops(self, letter: str) -> bool:
        """Whether a lower-case letter has to be left out for want of units."""
        return not self.spell_word(letter) and not self.spell_word(f"a{letter}a") and letter.isalnum()

    def spell(self, tokens: Sequence[Token]) -> list[Spellings]:
        """Each token's alternatives, likeliest first."""
        keys = contexts([token.text for token in tokens], self.language)
        if self.language not in ("zh", "yue"):
            self._read_kanji(tokens, keys)
        words: dict[str, Spellings] = {}
        known = {key: self._spell_text(*key, words) for key in set(keys)}
        return [known[key] for key in keys]

    def unspellable(self, tokens: Sequence[Token]) -> list[str]:
        """The characters of spoken words that have to be left out, in order of first use."""
        found: dict[str, None] = {}
        for text, spellings in dict(zip((t.text for t in tokens), self.spell(tokens), strict=True)).items():
            letters = [char for char in clean(text) if char.isalnum()]
            lost = [char for char in letters if char.isalpha() and self.drops(lower(char, self.language))]
            found |= dict.fromkeys(
                lost if spellings else lost + [c for c in letters if not c.isalpha()] or letters
            )
        return list(found)

    def _read_kanji(self, tokens: Sequence[Token], keys: list[tuple[str, Cue]]) -> None:
        """Put kana in place of kanji. In any language, a line with kana is taken as Japanese."""
        for _, group in groupby(range(len(tokens)), lambda position: tokens[position].line):
            positions = list(group)
            texts = [keys[position][0] for position in positions]
            line = "".join(texts)
            if line.isascii() or not (japanese.KANA.search(line) or (self.language == "ja" and line)):
                continue
            for position, text, kana in zip(positions, texts, japanese.read_in_context(texts), strict=True):
                if kana != text and not self.knows_kanji(text):
                    keys[position] = (kana or "", keys[position][1])

    def _spell_text(self, text: str, cue: Cue, words: dict[str, Spellings]) -> Spellings:
        found = readings(text, cue, self.language)
        whole = self.spell_whole(text)
        if found == [text] and not whole:
            return words.get(text) or words.setdefault(text, self.spell_word(text)[:MAX_ALTERNATIVES])
        written = None if any(map(str.isnumeric, text)) else " ".join(WORD.findall(text))
        options = [self._spell_reading(reading, reading != written, words) for reading in found]
        # Every reading gets its likeliest spelling in before any gets a second.
        ranked = [*whole, *(o[rank] for rank in range(MAX_ALTERNATIVES) for o in options if rank < len(o))]
        distinct: dict[tuple[int, ...], Spelling] = {}
        for spelling in ranked:
            distinct.setdefault(self.identity(spelling), spelling)
        return tuple(distinct.values())[:MAX_ALTERNATIVES]

    def identity(self, spelling: Spelling) -> tuple[int, ...]:
        """Equal for spellings that the model cannot tell apart."""
        return tuple([unit for unit in spelling.units if unit != BREAK])

    def _spell_reading(self, reading: str, differs: bool, words: dict[str, Spellings]) -> list[Spelling]:
        parts = []
        for word in reading.split():
            if word not in words:
                words[word] = self.spell_letter(word[0]) if word.endswith(".") else self.spell_word(word)
            if words[word]:
                parts.append(words[word])
        spoken = reading.replace(".", "") if differs else None
        if len(parts) == 1:
            return [replace(spelling, spoken=spoken) if spoken else spelling for spelling in parts[0]]
        return [_join(chosen, spoken) for chosen in combine(parts) if chosen]


def _join(words: list[Spelling], spoken: str | None) -> Spelling:
    units, symbols = words[0].units, words[0].symbols
    for word in words[1:]:
        units += (BREAK, *word.units)
        symbols += ("", *word.symbols)
    return Spelling(units, symbols, spoken, any([word.guessed for word in words]))
