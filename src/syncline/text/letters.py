"""Words to the letters of a CTC model's vocabulary."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import regex

from syncline.text import japanese
from syncline.text.characters import WORD, fold, lower, script_of
from syncline.text.romanize import romanize, script_runs
from syncline.text.speller import Speller
from syncline.text.tokens import Spelling, Spellings

# Fewer letters than this, and a script's labels are strays from the training text.
_SMALLEST_ALPHABET = 10
# The MMS aligner's letters, in order. It was trained on uroman's output, which respells Latin letters too.
_MMS_LETTERS = "aienoutsrmkldghybpwcvjzf'qx"
_UROMAN = {
    "ä": "ae", "å": "aa", "ç": "s", "ð": "th", "ö": "oe", "ø": "oe", "ü": "ue", "ş": "sh", "ș": "sh",
    "ț": "ts", "ɣ": "g", "ɲ": "n",
}  # fmt: skip
_UROMAN_BY_LANGUAGE = {
    "tr": {"ç": "ch"},
    "lt": {"š": "sh"},
    "lv": {"š": "sh"},
    "sr": {"ć": "tsh", "č": "ch", "đ": "dj", "ś": "sj", "š": "sh", "ź": "zj", "ž": "zh"},
}
_LETTER = regex.compile(r"[\p{L}\p{M}\p{Nd}']")


class LetterSpeller(Speller):
    """Spells in vocabulary ids. A letter the vocabulary has is kept; one it lacks is folded or romanised."""

    def __init__(self, vocabulary: Sequence[str], blank: int, separator: int | None, language: str) -> None:
        super().__init__(language)
        self._separated = separator is not None
        labels = {
            unicodedata.normalize("NFC", label).replace("’", "'"): unit
            for unit, label in reversed(list(enumerate(vocabulary)))
            if unit not in (blank, separator)
        }
        letters = {label: unit for label, unit in labels.items() if _LETTER.fullmatch(label)}
        # An upper-case vocabulary has a dotless I only if it also has a dotted one.
        casing = language if "İ" in letters else "en"
        mostly_upper = sum(map(str.isupper, letters)) > sum(map(str.islower, letters))
        ordered = sorted(letters, key=lambda label: label.isupper() == mostly_upper)
        self._ids = {lower(label, casing): letters[label] for label in ordered}
        scripts = [script_of(letter) for letter in self._ids if letter.isalpha()]
        enough = min(_SMALLEST_ALPHABET, len(scripts) / 2)
        self._scripts = {script for script in set(scripts) if scripts.count(script) >= enough}
        is_mms = "".join(sorted(self._ids, key=self._ids.__getitem__)) == _MMS_LETTERS
        self._respelt = _UROMAN | _UROMAN_BY_LANGUAGE.get(language, {}) if is_mms else {}
        self._units: dict[str, tuple[int, ...]] = {}

    def spell_word(self, word: str) -> Spellings:
        plain = lower(word, self.language)
        if all(map(self._ids.__contains__, plain)):
            return (Spelling(tuple([self._ids[char] for char in plain]), tuple(word), phonetic=False),)
        units: list[int] = []
        symbols: list[str] = []
        start = 0
        for script, run in script_runs(plain):
            for written, letters in self._pieces(run, script):
                found = self._spell_letters(letters or "")
                units += found
                symbols += [word[start : start + len(written)]] * len(found)
                start += len(written)
        # An apostrophe alone is no evidence of a word.
        return (Spelling(tuple(units), tuple(symbols), phonetic=False),) if set(symbols) - {"'"} else ()

    def spell_letter(self, letter: str) -> Spellings:
        return self.spell_word(letter) if self.language == "en" else super().spell_letter(letter)

    def spell_whole(self, text: str) -> Spellings:
        if not any(char.isdigit() and char in self._ids for char in text):
            return ()
        return self.spell_word("".join(regex.findall(rf"{WORD.pattern}|\d", text)))

    def has_labels_for(self, text: str) -> bool:
        return all(char in self._ids for char in text if script_of(char) in ("han", "kana"))

    def drops(self, letter: str) -> bool:
        if letter in self._ids:
            return False
        letters = self._pieces(letter, script_of(letter))[0][1]
        return letters is None or not all(self._spell_letters(char) for char in letters if char != "'")

    def identity(self, spelling: Spelling) -> tuple[int, ...]:
        return spelling.units if self._separated else super().identity(spelling)

    def _pieces(self, run: str, script: str) -> list[tuple[str, str | None]]:
        if script == "latin" or script in self._scripts or all(map(self._ids.__contains__, run)):
            return [(char, self._respelt.get(char, char)) for char in run]
        return romanize(run, script, self.language)

    def _spell_letters(self, letters: str) -> tuple[int, ...]:
        if letters not in self._units:
            self._units[letters] = tuple(unit for letter in letters for unit in self._nearest(letter))
        return self._units[letters]

    def _nearest(self, letter: str) -> list[int]:
        decomposed = unicodedata.normalize("NFKD", letter)
        # Vietnamese ệ is nearer to ê than to e.
        partly = [unicodedata.normalize("NFC", decomposed[0] + mark) for mark in decomposed[1:]]
        for form in (letter, decomposed, *partly, japanese.to_hiragana(letter), fold(letter)):
            if all(map(self._ids.__contains__, form)):
                return [self._ids[char] for char in form]
        if "latin" not in self._scripts or script_of(letter) == "latin" or not letter.isalpha():
            return []
        latin = romanize(letter, script_of(letter), self.language)[0][1] or ""
        return [unit for char in latin for unit in self._nearest(char)]
