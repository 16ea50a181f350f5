"""Words of any language to IPA phones, in the built-in model's broad sounds."""

from __future__ import annotations

import re
from functools import cache
from itertools import groupby, islice, product

from syncline.text import ipa, japanese
from syncline.text.characters import fold, lower
from syncline.text.dictionary import Dictionary, spelling_of
from syncline.text.english import in_ipa, pronounce
from syncline.text.inventory import WORLD
from syncline.text.lexicon import Phones
from syncline.text.romanize import pinyin_with_tones, romanize, script_runs
from syncline.text.rules import load_rules
from syncline.text.speller import Speller
from syncline.text.spoken import MAX_ALTERNATIVES
from syncline.text.tokens import ANY_OF, Spelling, Spellings
from syncline.text.transcription import transcribe

_UNITS = {sound: unit for unit, sound in enumerate(WORLD)}
# Scripts that leave short vowels out, unless these signs are written.
_ABJADS = {"arabic", "hebrew", "syriac"}
_VOWEL_SIGNS = re.compile("[\u064e-\u0650\u05b1-\u05bb]")
_SHORT_VOWELS = {"ar": f"{ANY_OF}aiu", "fa": f"{ANY_OF}aeo"}
_LONG = {"w": "uː", "j": "iː"}
# In these languages a word in Latin letters is most often English.
_ENGLISH_LOANS = {
    "en", "zh", "yue", "ja", "ko", "th", "lo", "km", "my", "hi", "bn", "pa", "gu", "mr", "ne", "ta", "te",
    "kn", "ml", "si", "ar", "fa", "ur", "he", "ru", "uk", "bg", "el",
}  # fmt: skip
# What may follow a word that matches: French's mute e, often sung, and Arabic's unwritten case endings.
_OPTIONAL_ENDINGS = {
    "fr": (("..(e|es|ent)$", ("ə",)),),
    "ar": (
        ("..[^اوىيةً-ْ]$", (_SHORT_VOWELS["ar"],)),
        ("^(?!ال)..+[^اوىيةً-ْ]$", (_SHORT_VOWELS["ar"], "n")),
        ("ة$", ("t", _SHORT_VOWELS["ar"])),
        ("^(?!ال).*ة$", ("t", _SHORT_VOWELS["ar"], "n")),
    ),
}


class WorldSpeller(Speller):
    """Spells in the units of `inventory.WORLD`. A word that has no known phones is read by its letters."""

    def __init__(self, language: str, dictionary: Dictionary | None = None) -> None:
        super().__init__(language, dictionary.spellings(language, WORLD) if dictionary else None)

    def spell_word(self, word: str) -> Spellings:
        word = lower(word, self.language)
        if word in self._own:
            return self._own[word]
        # French elides into the next word, which is then read as if it stood alone.
        parts = word.split("'") if self.language == "fr" else [word]
        runs = [run for part in parts for run in script_runs(part)]
        choices = islice(product(*(self._phones(run, script) for script, run in runs)), MAX_ALTERNATIVES)
        readings = [sum(choice, ()) for choice in choices]
        for pattern, ending in _OPTIONAL_ENDINGS.get(self.language, ()):
            if readings and re.search(pattern, word) and readings[0][-1:] != ending:
                readings.append(readings[0] + ending)
        distinct: dict[tuple[int, ...], Spelling] = {}
        for spelling in map(_spelling, readings):
            distinct.setdefault(spelling.units, spelling)
        distinct.pop((), None)
        return tuple(distinct.values()) or self._by_letters(runs)

    def _phones(self, run: str, script: str) -> tuple[Phones, ...]:
        language = self.language
        if script == "latin" and language in _ENGLISH_LOANS:
            return tuple(in_ipa(each.symbols) for each in pronounce("".join(map(fold, run)))[:1])
        if script == "han" and language == "ja":
            return transcribe(kana, "ja") if (kana := japanese.read_word(run)) else ()
        if script == "han":
            syllables = [
                transcribe(each, "zh") if language == "zh" else () for each in pinyin_with_tones(run)
            ]
            return (sum((each[0] for each in syllables), ()),) if all(syllables) else ()
        readings = (
            transcribe(japanese.to_hiragana(run), "ja") if script == "kana" else transcribe(run, language)
        )
        if script in _ABJADS and len(_VOWEL_SIGNS.findall(run)) * 4 < len(run):
            return tuple(
                _with_vowels(each, _SHORT_VOWELS.get(language, f"{ANY_OF}aeiou")) for each in readings
            )
        return readings

    def _by_letters(self, runs: list[tuple[str, str]]) -> Spellings:
        """The common values of the Latin letters. They place a word, and are no phones to show."""
        sounds: list[str] = []
        for script, run in runs:
            pieces = [latin or "" for _, latin in romanize(run, script, self.language)]
            own = [
                sound
                for piece in (pieces if script == "han" else ["".join(pieces)])
                for sound in _read(piece, script)
            ]
            is_bare = script in _ABJADS and len(_VOWEL_SIGNS.findall(run)) * 4 < len(run)
            sounds += [each.removesuffix("ː") for each in _with_vowels(tuple(own), "ə")] if is_bare else own
        # A doubled letter is one long sound, and every unit takes up frames.
        single = tuple(sound for sound, _ in groupby(sounds))
        return (
            (Spelling(tuple(map(_UNITS.__getitem__, single)), single, None, True, False),) if single else ()
        )


def _spelling(phones: Phones) -> Spelling:
    """A doubled phone is one long one."""
    phones = tuple(
        phone if len(list(run)) == 1 or "ː" in phone or phone[0] == ANY_OF else f"{phone}ː"
        for phone, run in groupby(phones)
    )
    units = [ipa.units_of("ə" if phone[0] == ANY_OF else phone, WORLD) for phone in phones]
    return spelling_of(phones, units, guessed=True)


def _read(latin: str, script: str = "latin") -> list[str]:
    rules = load_rules("sounds", *(() if script == "latin" else (script, "romanised")), "latin")
    return [sound for _, text in rules.apply(latin) for sound in _parse(text)]


@cache
def _parse(text: str) -> list[str]:
    """The sounds in a rule's replacement, or in a letter that had no rule."""
    if len(text) == 1 and text not in _UNITS:
        # Many alphabets borrow letters from the IPA.
        units = ipa.units_of(text, WORLD)
        return [WORLD[unit] for unit in units] if units or fold(text) == text else _read(fold(text))
    return [sound for sound in re.findall("[szc]h|.", text) if sound in _UNITS]


def _with_vowels(phones: Phones, short: str) -> Phones:
    """Put a vowel between consonants, except after one that closes an opening "al" or "is"."""
    read = list(phones)
    for at in range(1, len(read)):
        # Between consonants, these letters stand for long vowels.
        if read[at] in _LONG and not any(map(_is_vowel, (read[at - 1], *read[at + 1 : at + 2]))):
            read[at] = _LONG[read[at]]
    filled, vowels = read[:1], list(map(_is_vowel, read))
    for at in range(1, len(read)):
        opens = (at == 2 and vowels[0]) or (at == 3 and vowels[1] and read[0] == "ʔ")
        if not (vowels[at] or vowels[at - 1] or opens or read[at] == read[at - 1]):
            filled.append(short)
        filled.append(read[at])
    return (*filled, short) if len(filled) == 1 and not vowels[0] else tuple(filled)


def _is_vowel(phone: str) -> bool:
    return ipa.is_vowel(phone) or phone == "ü"
