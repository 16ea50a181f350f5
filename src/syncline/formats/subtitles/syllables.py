"""A word's syllables as they are written, timed by its phones."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import regex

from syncline.formats.subtitles.cue import CueWord
from syncline.result import Sound
from syncline.text import ipa

# A run of vowel letters, a sign that is a syllable, or a Korean block.
_NUCLEUS = regex.compile(
    r"(?i)(?<![aeiou])y(?![aeiou])|(?:[aeiouæøœıəаеёиоуыэюяіїєαεηιουω]\p{M}*+)++(?:[wy](?![aeiou]))?"
    r"|[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}][ゃゅょャュョっッーんン]*"
)
# Letters that begin a syllable together.
_ONSET = regex.compile(r"(?i)(?:[bcdfgkptбвгдкпт][rр]|[bcfgkpбвгкп][lл]|[cgpstw]h|\p{L})\p{M}*$")


def syllables_of(word: CueWord, cue_text: str) -> list[CueWord]:
    """The word whole, where its letters and phones do not show the same syllables."""
    text, sounds = cue_text[word.first : word.last], word.sounds
    # Accents are taken off in place, so that the offsets hold.
    bare = "".join(unicodedata.normalize("NFD", c)[0] if c < "\u2000" and c not in "йЙ" else c for c in text)
    nuclei = [found.span() for found in _NUCLEUS.finditer(bare)]
    vowels = _vowels(sounds)
    while len(nuclei) > len(vowels) and (
        mute := [at for at in nuclei[1:] if bare[slice(*at)].lower() == "e"]
    ):
        # The last "e" is the likeliest to be silent, except in a "-ble".
        nuclei.remove(mute[-1] if _may_be_mute(bare[mute[-1][0] - 2 :]) or len(mute) < 2 else mute[0])
    if len(nuclei) != len(vowels) or len(nuclei) < 2:
        return [word]
    places, times = [0], [word.start]
    for ((_, after), (before, _)), (last, vowel) in zip(pairwise(nuclei), pairwise(vowels), strict=True):
        onset = _ONSET.search(bare, after, before)
        places.append(onset.start() if onset else before)
        is_cluster = bool(onset) and bare[places[-1] + 1 : before].lower() in ("r", "l", "р", "л")
        times.append(min(max(sounds[max(last + 1, vowel - 1 - is_cluster)].start, times[-1]), word.end))
    edges = zip(pairwise([*places, len(text)]), pairwise([*times, word.end]), strict=True)
    return [CueWord(word.first + first, word.first + stop, *span) for (first, stop), span in edges]


def _may_be_mute(ending: str) -> bool:
    return bool(regex.match(r"(?i)(?:[aeiouy]l|.[^l])e[sd]?\W*$", ending))


def _vowels(sounds: Sequence[Sound]) -> list[int]:
    """The position of each syllable's vowel. In IPA a diphthong may be two phones."""
    english = [ipa.of_arpabet(sound.text) for sound in sounds]
    flags = [ipa.is_vowel(known or sound.text) for known, sound in zip(english, sounds, strict=True)]
    return [at for at, flag in enumerate(flags) if flag and (english[at] or not (at and flags[at - 1]))]
