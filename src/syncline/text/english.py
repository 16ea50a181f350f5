"""English words to the built-in model's phones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from syncline.text import lexicon
from syncline.text.characters import Translation, fold, lower
from syncline.text.dictionary import Dictionary
from syncline.text.guess import guess_phones
from syncline.text.inventory import ENGLISH
from syncline.text.ipa import of_arpabet
from syncline.text.lexicon import UNITS, Phones
from syncline.text.romanize import join, romanize, script_runs
from syncline.text.speller import Speller
from syncline.text.tokens import Spelling, Spellings

LookUp = Callable[[str], list[Phones]]

_FOLDED = Translation(lambda char: re.sub("[^a-z']", "", fold(char)))
_HISSING = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH", "S", "SH", "CH"}
_ENDING = re.compile(r"(?:'s|'d|'ll|'ve|'re|'st|s|ed|ing|ly|ness|less|ful|ment)$")
_FIXED_ENDINGS = {
    "'ll": "AH0 L", "'ve": "AH0 V", "'re": "ER0", "'st": "S T", "ing": "IH0 NG", "ly": "L IY0",
    "ness": "N AH0 S", "less": "L AH0 S", "ful": "F AH0 L", "ment": "M AH0 N T",
}  # fmt: skip
_PREFIX = re.compile("un|non|dis|mis|re|pre")
_PREFIXES = {
    "un": "AH0 N",
    "non": "N AA2 N",
    "dis": "D IH0 S",
    "mis": "M IH0 S",
    "re": "R IY0",
    "pre": "P R IY0",
}
_BRITISH = {"our": "or", "ise": "ize", "isi": "izi", "isa": "iza", "yse": "yze", "tre": "ter", "ae": "e"}
_BRITISH_SPELLING = re.compile(f"(?<=..)(?:{'|'.join(_BRITISH)})")
# Fillers and slurred words, as they are said in talk. They come after CMUdict's readings.
_IN_TALK = {
    word: [tuple(phones.split()) for phones in readings.split(",")]
    for words, readings in {
        "uh uhh er": "AH1,AH0,AA1,EH1", "um umm uhm erm": "AH1 M,AH0 M,EH1 M", "mm mmm": "M",
        "hm hmm hmmm": "HH M,M", "mhm mm-hmm mm-hm mmhmm": "M HH M,M", "yeah": "Y EH1 AH0",
        "kinda": "K AY1 N D AH0,K AY1 N AH0", "your you're": "Y ER0", "you": "Y AH0", "and": "AH0 N",
        "because": "K AH1 Z", "don't": "D OW1 N", "just": "JH IH0 S", "probably": "P R AA1 B L IY0",
    }.items()
    for word in words.split()
}  # fmt: skip
# Shorter dictionary words turn up inside too many others by chance.
_SHORTEST_PART = 4
_LONGEST_COMPOUND = 30


class EnglishSpeller(Speller):
    """Spells in the units of `inventory.ENGLISH`, with phones in ARPAbet or in IPA."""

    def __init__(self, dictionary: Dictionary | None = None, ipa: bool = False) -> None:
        super().__init__("en", dictionary.spellings("en", ENGLISH) if dictionary else None)
        self._in_ipa = ipa or bool(dictionary and not dictionary.is_arpabet)

    def spell_word(self, word: str) -> Spellings:
        word = lower(word, "en")
        if word in self._own:
            return self._own[word]
        if word.endswith("'s") and word[:-2] in self._own:
            return tuple(map(self._possessive, self._own[word[:-2]]))
        if word.isascii():
            return self._shown(pronounce(word, _look_up))
        runs = script_runs(word)
        latin = "".join(join(romanize(run, script, "en")) for script, run in runs)
        found = self._shown(pronounce(latin.translate(_FOLDED), _look_up))
        if all(script == "latin" for script, _ in runs):
            return found
        return tuple(replace(spelling, guessed=True) for spelling in found)

    def spell_letter(self, letter: str) -> Spellings:
        names = lexicon.look_up(f"{letter.lower()}.") + ([("Z", "EH1", "D")] if letter == "Z" else [])
        return self._shown(_spellings(names)) or super().spell_letter(letter)

    def spell_whole(self, text: str) -> Spellings:
        if "-" not in text and "'" not in text:
            return ()
        bare = re.sub(r"^[^\w']+|[^\w']+$", "", lower(text, "en"))
        # CMUdict lists some hyphenated and clipped words: "x-ray", "'cause", "goin'".
        listed = _look_up(bare) if "-" in bare or bare.strip("'") != bare else []
        if not listed and bare.endswith("in'") and not bare.startswith("'"):
            listed = [(*phones[:-1], "N") for phones in lexicon.look_up(f"{bare[:-1]}g")]
        return self._shown(_spellings(listed))

    def _possessive(self, stem: Spelling) -> Spelling:
        [ending] = self._shown(_spellings([_add_ending((ENGLISH[stem.units[-1]],), "s")[1:]]))
        return replace(stem, units=stem.units + ending.units, symbols=stem.symbols + ending.symbols)

    def _shown(self, spellings: Spellings) -> Spellings:
        if not self._in_ipa:
            return spellings
        return tuple(replace(each, symbols=in_ipa(each.symbols)) for each in spellings)


def in_ipa(phones: Phones) -> Phones:
    return tuple([of_arpabet(phone) or phone for phone in phones])


def _look_up(word: str) -> list[Phones]:
    return lexicon.look_up(word) + _IN_TALK.get(word, [])


def pronounce(word: str, look_up: LookUp = lexicon.look_up) -> Spellings:
    """Pronounce a lower-case word: from the dictionary, from its parts, or else by rule."""
    if known := look_up(word) or _inflected(word, look_up):
        return _spellings(known)
    if word.endswith("'s") and not word.endswith("'s's") and (stems := pronounce(word[:-2], look_up)):
        return _spellings((_add_ending(stem.symbols, "s") for stem in stems), guessed=True)
    guesses = _respelt(word, look_up) or [*_compound(word, look_up), guess_phones(word)]
    if not any(guesses):
        guesses = [tuple(phone for letter in word for name in look_up(f"{letter}.")[:1] for phone in name)]
    return _spellings(guesses, guessed=True)


def _spellings(pronunciations: Iterable[Phones], guessed: bool = False) -> Spellings:
    distinct: dict[tuple[int, ...], Phones] = {}
    for phones in pronunciations:
        distinct.setdefault(tuple([UNITS[phone] for phone in phones]), phones)
    return tuple([Spelling(units, phones, None, guessed) for units, phones in distinct.items() if units])


def _add_ending(stem: Phones, ending: str) -> Phones:
    if ending in ("s", "'s"):
        return (
            (*stem, "IH0", "Z") if stem[-1] in _HISSING else (*stem, "S" if stem[-1] in _VOICELESS else "Z")
        )
    if ending in ("ed", "'d"):
        return (
            (*stem, "IH0", "D") if stem[-1] in ("T", "D") else (*stem, "T" if stem[-1] in _VOICELESS else "D")
        )
    added = _FIXED_ENDINGS[ending].split()
    return (*stem, *added[added[0] == stem[-1] :])


def _inflected(word: str, look_up: LookUp) -> list[Phones]:
    """A known word with a regular ending."""
    match = _ENDING.search(word)
    if not match or match.start() < (1 if "'" in match[0] else 3):
        return []
    stem, ending = word[: match.start()], match[0]
    stems = [stem]
    if ending in ("ed", "'d", "ing"):
        stems = [stem, stem[:-1]] if stem[-2:] == stem[-1] * 2 else [f"{stem}e", stem]
    elif ending == "s" and stem.endswith(("se", "xe", "he")):
        stems.append(stem[:-1])
    if stem.endswith("ie" if ending == "s" else "i") and ending != "ing":
        stems.append(re.sub("ie?$", "y", stem))
    return next(
        ([_add_ending(phones, ending) for phones in found] for found in map(look_up, stems) if found), []
    )


def _respelt(word: str, look_up: LookUp) -> list[Phones]:
    """A known word in British spelling, or stretched as in "sooo"."""
    spellings = [_BRITISH_SPELLING.sub(lambda match: _BRITISH[match[0]], word)]
    if re.search(r"(.)\1\1", word):
        spellings += [re.sub(r"(.)\1\1+", kept, word) for kept in (r"\1", r"\1\1")]
    return [
        phones
        for other in spellings
        if other != word
        for phones in look_up(other) or _inflected(other, look_up)
    ]


def _compound(word: str, look_up: LookUp) -> list[Phones]:
    """A known word after a prefix or another known word."""
    prefix = _PREFIX.match(word)
    if prefix and len(word) - prefix.end() >= _SHORTEST_PART and (rest := look_up(word[prefix.end() :])):
        return [(*_PREFIXES[prefix[0]].split(), *rest[0])]
    if len(word) <= _LONGEST_COMPOUND:
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if (second := look_up(word[cut:])) and (first := look_up(word[:cut])):
                return [(*first[0], *(phone.replace("1", "2") for phone in second[0]))]
    return []
