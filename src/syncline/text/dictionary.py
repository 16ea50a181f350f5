"""A user's pronunciations, in Montreal Forced Aligner's format: a word, up to four numbers, then phones."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from math import log

from syncline.errors import InputError
from syncline.result import UNKNOWN_SOUND
from syncline.text import ipa
from syncline.text.characters import clean, lower
from syncline.text.inventory import ENGLISH
from syncline.text.lexicon import UNITS, Phones
from syncline.text.tokens import UNKNOWN, Spelling, Spellings

MOST_READINGS = 32
_NUMBER = re.compile(r"\d*\.?\d+([eE][-+]?\d+)?")
_SILENCE = {"sil", "sp"}


class Dictionary:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        rows = list(_rows(path))
        first_lines: dict[str, int] = {}
        for number, _, _, phones in rows:
            for phone in phones:
                first_lines.setdefault(phone, number)
        symbols = [phone for phone in first_lines if phone.lower() != UNKNOWN_SOUND]
        # Lower-case ARPAbet looks like IPA, but no vowel of the one is a vowel of the other.
        self.is_arpabet = all(ipa.of_arpabet(phone.upper()) for phone in symbols)
        self._arpabet = {phone for phone in symbols if self.is_arpabet or ipa.of_arpabet(phone)}
        for phone in symbols:
            if not (phone in self._arpabet or ipa.units_of(phone, ENGLISH)):
                raise _fault(path, first_lines[phone], f"{phone[:20]!r} is neither IPA nor ARPAbet")
        self._rows = rows

    def spellings(self, language: str, sounds: tuple[str, ...]) -> Mapping[str, Spellings]:
        """Its words in lower case, in a model's sounds."""
        readings: dict[str, list[tuple[float, Phones]]] = {}
        for _, word, probability, phones in self._rows:
            readings.setdefault(lower(word, language), []).append((probability, phones))
        return _Spelt(readings, lambda phone: self._units(phone, sounds))

    def _units(self, phone: str, sounds: tuple[str, ...]) -> tuple[int, ...]:
        if phone.lower() == UNKNOWN_SOUND:
            return (UNKNOWN,) * 2
        if phone not in self._arpabet:
            return ipa.units_of(phone, sounds)
        if sounds is ENGLISH and phone.upper() in UNITS:
            return (UNITS[phone.upper()],)
        return ipa.units_of(ipa.of_arpabet(phone.upper()) or "", sounds)


def spelling_of(phones: Sequence[str], units: Sequence[tuple[int, ...]], guessed: bool = False) -> Spelling:
    """Each phone has its own units, and is named by the first."""
    symbols = [
        name for phone, own in zip(phones, units, strict=True) for name in (phone, "", "", "", "")[: len(own)]
    ]
    return Spelling(tuple(unit for own in units for unit in own[:5]), tuple(symbols), None, guessed)


class _Spelt(Mapping[str, Spellings]):
    """A word is spelt when it is first asked for: a text uses few of a dictionary's."""

    def __init__(
        self, readings: Mapping[str, list[tuple[float, Phones]]], units_of: Callable[[str], tuple[int, ...]]
    ) -> None:
        self._readings, self._units_of, self._known = readings, units_of, dict[str, Spellings]()

    def __getitem__(self, word: str) -> Spellings:
        if word not in self._known:
            ranked = sorted(self._readings[word], key=lambda reading: -reading[0])
            distinct: dict[tuple[int, ...], Spelling] = {}
            for probability, phones in ranked:
                spelling = spelling_of(phones, list(map(self._units_of, phones)))
                distinct.setdefault(spelling.units, replace(spelling, cost=log(ranked[0][0] / probability)))
            self._known[word] = tuple(distinct.values())[:MOST_READINGS]
        return self._known[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._readings)

    def __len__(self) -> int:
        return len(self._readings)


def _rows(path: str | os.PathLike[str]) -> Iterator[tuple[int, str, float, Phones]]:
    """Each entry's line, word, probability and phones. Those that name silence are left out."""
    from syncline.formats.decoding import read_text

    try:
        lines = read_text(path).split("\n")
    except InputError as error:
        raise InputError("bad_dictionary", f"Cannot read the dictionary. {error}") from error
    for number, line in enumerate(lines, 1):
        line = re.sub(r"^(;;;|#\s).*|\s#.*", "", line).strip() if "#" in line or ";" in line else line.strip()
        if not line:
            continue
        word, *fields = line.split()
        numbers = (
            list(takewhile(_NUMBER.fullmatch, fields[:4])) if fields and fields[0][0] in "0123456789." else []
        )
        if not (phones := tuple(fields[len(numbers) :])):
            raise _fault(path, number, "the word has no phones")
        if phones := tuple(phone for phone in phones if phone.lower() not in _SILENCE):
            word = re.sub(r"(?<=.)\(\d+\)$", "", word) if word.endswith(")") else word
            yield (
                number,
                word if word.isascii() else clean(word),
                max(float(numbers[0]) if numbers else 1, 1e-4),
                phones,
            )


def _fault(path: str | os.PathLike[str], line: int, problem: str) -> InputError:
    cure = "Write a word and its phones with spaces between, as in 'cat k æ t' or 'cat K AE1 T'."
    return InputError("bad_dictionary", f"{path}, line {line}: {problem}. {cure}", line=line)
