"""Words of any language to the built-in model's broad sounds."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from itertools import groupby

from syncline.text.characters import fold, lower
from syncline.text.english import pronounce
from syncline.text.inventory import BROAD, ENGLISH, VOWELS, WORLD
from syncline.text.romanize import join, romanize, script_runs
from syncline.text.rules import load_rules
from syncline.text.speller import Speller
from syncline.text.tokens import Spelling, Spellings

_UNITS = {sound: unit for unit, sound in enumerate(WORLD)}
# Scripts that leave short vowels out, unless these signs are written.
_ABJADS = {"arabic", "hebrew", "syriac"}
_VOWEL_SIGNS = re.compile("[\u064e-\u0650\u05b1-\u05bb]")
_VIETNAMESE_TONES = str.maketrans("", "", "\u0300\u0301\u0303\u0309\u0323")
# In these languages a word in Latin letters is most often English.
_ENGLISH_LOANS = {
    "en", "zh", "yue", "ja", "ko", "th", "lo", "km", "my", "hi", "bn", "pa", "gu", "mr", "ne", "ta", "te",
    "kn", "ml", "si", "ar", "fa", "ur", "he", "ru", "uk", "bg", "el",
}  # fmt: skip
# What may follow a word that matches: French's mute e, often sung, and Arabic's unwritten case endings.
_OPTIONAL_ENDINGS = {
    "fr": (("..(e|es|ent)$", "ə"),),
    "ar": (("..[^اوىيةً-ْ]$", "ə"), ("^(?!ال)..+[^اوىيةً-ْ]$", "ən"), ("ة$", "tə"), ("^(?!ال).*ة$", "tən")),
}


class WorldSpeller(Speller):
    """Spells in the units of `inventory.WORLD`."""

    def spell_word(self, word: str) -> Spellings:
        word = lower(word, self.language)
        if self.language == "vi":
            word = unicodedata.normalize(
                "NFC", unicodedata.normalize("NFD", word).translate(_VIETNAMESE_TONES)
            )
        sounds: list[str] = []
        for script, run in script_runs(word):
            sounds += self._read_latin(run) if script == "latin" else self._read_other(run, script)
        endings = [
            _parse(ending)
            for pattern, ending in _OPTIONAL_ENDINGS.get(self.language, ())
            if re.search(pattern, word)
        ]
        readings = [sounds, *(sounds + ending for ending in endings)] if sounds else []
        # A doubled letter is one long sound, and every unit takes up frames.
        singles = dict.fromkeys(tuple([sound for sound, _ in groupby(reading)]) for reading in readings)
        return tuple([Spelling(tuple([_UNITS[sound] for sound in single]), single) for single in singles])

    def _read_latin(self, run: str) -> list[str]:
        if self.language in _ENGLISH_LOANS and run.isascii() and (found := pronounce(run)):
            return [sound for unit in found[0].units for sound in BROAD[ENGLISH[unit]]]
        # A word that the language's rules silence altogether, such as "h", is still said.
        return _read(run, self.language) or _read(run)

    def _read_other(self, run: str, script: str) -> list[str]:
        pieces = romanize(run, script, self.language)
        sections = (f"{script}-{self.language}", script, "romanised")
        if script == "han" and self.language == "ja":
            return _read(join(pieces), "kana", "romanised")
        if script == "han":
            return [sound for _, syllable in pieces for sound in _read_syllable(syllable or "")]
        sounds = _read(join(pieces), *sections)
        if script in _ABJADS and len(_VOWEL_SIGNS.findall(run)) * 4 < len(run):
            return _with_short_vowels(sounds)
        return sounds


def _read(latin: str, *sections: str) -> list[str]:
    return [
        sound for _, text in load_rules("sounds", *sections, "latin").apply(latin) for sound in _parse(text)
    ]


@cache
def _read_syllable(pinyin: str) -> list[str]:
    return _read(pinyin, "han")


@cache
def _parse(text: str) -> list[str]:
    """The sounds in a rule's replacement, or in a letter that had no rule."""
    if len(text) == 1 and text not in _UNITS and fold(text) != text:
        return _read(fold(text))
    return [sound for sound in re.findall("[szc]h|.", text) if sound in _UNITS]


def _with_short_vowels(sounds: list[str]) -> list[str]:
    """Put a neutral vowel between consonants, except after one that closes an opening "al" or "is"."""
    filled = sounds[:1]
    for position, sound in enumerate(sounds[1:], 1):
        if sound not in VOWELS and filled[-1] not in VOWELS and not (position == 2 and sounds[0] in VOWELS):
            filled.append("ə")
        filled.append(sound)
    return [*filled, "ə"] if len(filled) == 1 and filled[0] not in VOWELS else filled
