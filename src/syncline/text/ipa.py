"""The International Phonetic Alphabet: cutting it into phones, and the model's sounds nearest to each."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from syncline.text.inventory import ENGLISH, WORLD

# The vowel chart: rows from close to open, of front, central and back, each unrounded and rounded.
_VOWELS = ("iyɨʉɯu", "ɪʏᵻᵿ-ʊ", "eøɘɵɤo", "--ə---", "ɛœɜɞʌɔ", "æ-ɐ---", "aɶ--ɑɒ")
# The consonant chart: for each manner, voiceless and voiced at each place, from the lips to the glottis.
_CONSONANTS = {
    "stop": "pb -- -- td -- ʈɖ -- cɟ kɡ qɢ ʡ- ʔ-",
    "implosive": "ʘɓ -- ǀ- ǁɗ ǃ- -ᶑ ǂ- -ʄ ƙɠ -ʛ -- --",
    "nasal": "-m -ɱ -- -n -- -ɳ -ȵ -ɲ -ŋ -ɴ -- --",
    "trill": "-ʙ -- -- -r -- -- -- -- -- -ʀ -- --",
    "tap": "-- -ⱱ -- -ɾ -ɺ -ɽ -- -- -- -- -- --",
    "fricative": "ɸβ fv θð sz ʃʒ ʂʐ ɕʑ çʝ xɣ χʁ ħʕ hɦ",
    "lateral fricative": "-- -- -- ɬɮ -- -- -- -- -- -- -- --",
    "approximant": "ʍw -ʋ -- -ɹ -- -ɻ -ɥ -j -ɰ -- -- --",
    "lateral": "-- -- -- -l -ɫ -ɭ -- -ʎ -ʟ -- -- --",
}
# How far each manner is from a closure, and from a vowel.
_OPENNESS = {
    "stop": 0, "implosive": 0.3, "fricative": 2, "lateral fricative": 2.3, "nasal": 4, "trill": 6, "tap": 6.2,
    "approximant": 7, "lateral": 8,
}  # fmt: skip
_SPELT_OUT = str.maketrans({
    "g": "ɡ", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ", "ɚ": "ə˞", "ɝ": "ɜ˞",
    "ǝ": "ə", "ɧ": "ʃ", "ʜ": "ħ", "ʢ": "ʕ", "ɿ": "ɨ", "ʅ": "ɨ", "ʮ": "ʉ", "ɩ": "ɪ", "ɷ": "ʊ", "ε": "ɛ",
    "γ": "ɣ", "φ": "ɸ", "ᵐ": "m", "ⁿ": "n", "ᵑ": "ŋ", "ᶮ": "ɲ", "ᶬ": "ɱ", "ᶯ": "ɳ",
})  # fmt: skip
# What may stand beside the letters: diacritics, ties, length, stress and tone, also as people type them.
_MARK = r"\u02b0-\u036f\u1d2c-\u1d6a\u1d9b-\u1dff\u2070-\u209f\ua700-\ua71f¹²³'’:~↓↑↗↘"
_PHONE = re.compile(
    rf"[ᵐⁿᵑᶮᶬᶯ]?(?:t[ʃɕ]|d[ʒʑ]|ʈʂ|ɖʐ|[^\W\d_{_MARK}])(?:[\u0361\u035c][^\W\d_]|(?![ᵐⁿᵑᶮᶬᶯ]\w)[{_MARK}])*"
)

# English phones, as CMUdict names them.
ARPABET = dict(re.findall(
    r"(\w+):(\S+)",
    """AA:ɑ AE:æ AH:ʌ AO:ɔ AW:aʊ AY:aɪ B:b CH:tʃ D:d DH:ð EH:ɛ ER:ɝ EY:eɪ F:f G:ɡ HH:h IH:ɪ IY:i JH:dʒ K:k L:l
    M:m N:n NG:ŋ OW:oʊ OY:ɔɪ P:p R:ɹ S:s SH:ʃ T:t TH:θ UH:ʊ UW:u V:v W:w Y:j Z:z ZH:ʒ AX:ə AH0:ə ER0:ɚ
    AXR:ɚ IX:ɨ UX:ʉ DX:ɾ NX:ɾ̃ EL:l̩ EM:m̩ EN:n̩ ENG:ŋ̍ Q:ʔ WH:ʍ HV:ɦ""",
))  # fmt: skip
# What each of a model's sounds stands for. Any other phone goes to the nearest of these.
_TYPICAL = {
    WORLD: {sound: sound for sound in WORLD} | {
        "a": "a ɑ æ ɐ ʌ", "e": "e ɛ", "i": "i ɪ", "o": "o ɔ ɒ", "u": "u ʊ", "ə": "ə ɨ ɯ ɤ ɜ", "ü": "y ø œ ʉ",
        "g": "ɡ ɣ ɟ", "b": "b β", "d": "d ð", "k": "k c ʔ", "f": "f θ", "v": "v ʋ", "sh": "ʃ ɕ", "zh": "ʒ",
        "ch": "tʃ", "j": "dʒ", "h": "h x ç ħ ɦ", "n": "n ŋ", "r": "r ɹ ɾ ʁ", "y": "j ʝ ɥ",
        "w": "w ɰ",
    },
    ENGLISH: {phone: ARPABET[phone] for phone in ENGLISH} | {
        "AA": "ɑ ɒ a", "AH": "ʌ ɐ", "AW": "aʊ aw", "AY": "aɪ aj", "EY": "eɪ ej e", "OW": "oʊ ow əʊ əw o",
        "OY": "ɔɪ ɔj", "ER": "ɜ", "D": "d ɾ", "T": "t ʔ", "K": "k c", "G": "ɡ ɟ", "HH": "h ç x", "R": "ɹ r",
        "UW": "u ʉ", "IH": "ɪ ɨ",
    },
}  # fmt: skip

Features = tuple[float, ...]


def _chart() -> dict[str, Features]:
    chart: dict[str, Features] = {}
    for height, row in enumerate(_VOWELS):
        chart |= {letter: (100, height * 0.7, at // 2, at % 2 * 1.2) for at, letter in enumerate(row)}
    for manner, row in _CONSONANTS.items():
        for place, pair in enumerate(row.split()):
            chart |= {
                letter: (0, _OPENNESS[manner], place * 0.3, voiced * 0.8)
                for voiced, letter in enumerate(pair)
            }
    del chart["-"]
    return chart


_CHART = _chart()


def phones_in(transcription: str) -> tuple[str, ...]:
    """Without marks of stress and syllables, which belong to no phone."""
    return tuple(_PHONE.findall(unicodedata.normalize("NFC", re.sub("[ˈˌ]", "", transcription))))


def of_arpabet(phone: str) -> str | None:
    return ARPABET.get(phone) or ARPABET.get(
        phone[:-1] if phone[-1:] in "012" and phone[0] in "AEIOU" else ""
    )


def is_vowel(phone: str) -> bool:
    return any(_CHART[letter][0] for letter in _letters(phone) or "")


@cache
def _letters(phone: str) -> str | None:
    """A phone's letters of the chart. None if it has another, or none."""
    plain = unicodedata.normalize("NFD", phone.translate(_SPELT_OUT)).replace("c\u0327", "ç")
    # A tone may also be a number.
    letters = re.sub(rf"[{_MARK}]|(?<=\D)\d+$|[.ˈˌ]", "", plain)
    return letters if letters and all(letter in _CHART for letter in letters) else None


@cache
def units_of(phone: str, sounds: Sequence[str]) -> tuple[int, ...]:
    """One of `sounds` for each part of the phone, such as the two of a diphthong. None for what is no IPA."""
    letters, typical = _letters(phone), _typical(sounds)
    if letters is None:
        return ()
    if sounds is ENGLISH and "˞" in phone.translate(_SPELT_OUT) and letters in "əɜ":
        return (typical["ɜ"],)
    letters = re.sub("[tʈc][ɕʂç]", "tʃ", re.sub("[dɖɟ][ʑʐʝ]", "dʒ", letters))
    units = [
        typical[part] if part in typical else _nearest(part, typical) for part in _parts(letters, typical)
    ]
    return tuple(unit for at, unit in enumerate(units) if not at or unit != units[at - 1])


def _parts(letters: str, typical: dict[str, int]) -> list[str]:
    return re.findall("|".join([*(each for each in typical if len(each) > 1), "."]), letters)


@cache
def _typical(sounds: tuple[str, ...]) -> dict[str, int]:
    return {phone: unit for unit, sound in enumerate(sounds) for phone in _TYPICAL[sounds][sound].split()}


def _nearest(letter: str, typical: dict[str, int]) -> int:
    def distance(other: str) -> float:
        return sum(abs(ours - theirs) for ours, theirs in zip(_CHART[letter], _CHART[other], strict=True))

    return typical[min((each for each in typical if each in _CHART), key=distance)]
