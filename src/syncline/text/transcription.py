"""Written words to IPA, by orthography2ipa, with corrections for its commonest slips."""

from __future__ import annotations

import logging
import re
import threading
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from syncline.text.characters import fold, script_of
from syncline.text.ipa import phones_in
from syncline.text.lexicon import Phones

# Varieties that a language's code leaves open. The audio chooses between their readings.
_VARIETIES = {"pt": ("pt-BR", "pt-PT"), "sh": ("hr",)}
# Stress is not written in these, and decides how the other vowels sound.
_STRESSED = {"ru": "аеиоуыэюя"}
_MOST_STRESSES = 5

_lock = threading.Lock()


@lru_cache(maxsize=50_000)
def transcribe(word: str, language: str) -> tuple[Phones, ...]:
    """The readings of a lower-case word in one script, likeliest first. None where it cannot be spelt."""
    corrections = _corrections().get(language, {})
    if known := corrections.get("words", {}).get(word):
        return tuple(map(phones_in, known.split(",")))
    spelling = _rewritten(word, corrections.get("before", ())) or word
    readings = [
        _rewritten(found, corrections.get("after", ()))
        for engine in _engines(language)
        for written in _with_stress(spelling, language)
        if (found := _read(engine, written))
    ]
    readings += [_rewritten(reading, corrections["also"]) for reading in readings if "also" in corrections]
    return tuple(dict.fromkeys(filter(None, (_with_affricates(each, language) for each in readings))))


def _read(engine: Any, word: str) -> str | None:
    """A foreign accent is dropped. Any other letter that the language lacks leaves the word unread."""
    letters = _alphabet(engine)
    word = "".join(
        char if char in letters or script_of(char) != "latin" else fold(char) or char for char in word
    )
    if any(
        char.isalpha() and not (char in letters or letters.issuperset(normalize("NFD", char)))
        for char in word
    ):
        return None
    # Its caches are not made for threads.
    with _lock:
        return re.sub("[ˈˌ]", "", "".join(engine.word_candidates(word, k=1, beam_width=1)))


def _with_stress(word: str, language: str) -> Iterator[str]:
    vowels = [at for at, letter in enumerate(word) if letter in _STRESSED.get(language, "")]
    if len(vowels) < 2 or "ё" in word or "\u0301" in word:
        yield word
        return
    # The last but one is the commonest.
    for at in sorted(vowels, key=lambda at: abs(vowels.index(at) - len(vowels) + 2))[:_MOST_STRESSES]:
        yield f"{word[: at + 1]}\u0301{word[at + 1 :]}"


def _with_affricates(reading: str, language: str) -> Phones:
    """The library writes no ties, so "ts" is one phone only where a single letter can stand for it."""
    for affricate in _affricates(language):
        reading = reading.replace(affricate, "\u0361".join(affricate))
    return phones_in(reading)


def _rewritten(text: str, rules: Any) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


@cache
def _engines(language: str) -> tuple[Any, ...]:
    # It reports on optional plug-ins of its own.
    logging.getLogger("orthography2ipa").addHandler(logging.NullHandler())
    from orthography2ipa import G2P, get

    try:
        specs = [get(code) for code in _VARIETIES.get(language, (language,))]
    except KeyError:
        return ()
    # Asked for a language that it lacks, it may offer a neighbour's rules.
    own = (spec for spec in specs if language in (*_VARIETIES, spec.code.split("-")[0], spec.iso639_3))
    return tuple(G2P(spec.code) for spec in own if spec.graphemes and spec.quality.name != "STUB")


@cache
def _alphabet(engine: Any) -> frozenset[str]:
    letters = " ".join([*engine.spec.graphemes, *(engine.spec.positional_graphemes or ())]).lower()
    return frozenset(letters + normalize("NFC", letters))


@cache
def _affricates(language: str) -> tuple[str, ...]:
    single = {
        phone
        for engine in _engines(language)
        for letter, phones in engine.spec.graphemes.items()
        for phone in phones
        if len(letter) == 1 or phone == "pf"
    }
    return tuple(each for each in ("ts", "dz", "pf", "tʂ", "dʐ") if each in single)


@cache
def _corrections() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / "phones.toml").read_text("utf-8"))
