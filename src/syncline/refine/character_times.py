"""Times for a word's written characters, from the times of the sounds or letters that were heard."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from syncline.result import Sound

_ALIKE = ("aeiouyə", "ckqxs", "gj", "sz", "fvp", "wu")


def time_characters(text: str, sounds: Sequence[Sound]) -> tuple[Sound, ...]:
    """Characters that spell one sound share its time; one that spells several spans them all."""
    characters = _characters(text)
    if not characters or not sounds:
        return ()
    owners = _owners(characters, tuple(sound.text for sound in sounds))
    runs = [(owner, len(list(run))) for owner, run in groupby(owners)]
    firsts = [0] + [owner for owner, _ in runs[1:]]
    timed: list[Sound] = []
    for (_, count), first, stop in zip(runs, firsts, [*firsts[1:], len(sounds)], strict=True):
        start, end = sounds[first].start, sounds[stop - 1].end
        edges = [start + (end - start) * part / count for part in range(count)] + [end]
        timed += [Sound(characters[len(timed) + part], edges[part], edges[part + 1]) for part in range(count)]
    return tuple(timed)


def _characters(text: str) -> tuple[str, ...]:
    """Letters, digits, inner apostrophes and symbols, each with its combining marks."""
    characters: list[str] = []
    for place, char in enumerate(text):
        kind = unicodedata.category(char)[0]
        inner = char in "'’" and text[place - 1 : place].isalpha() and text[place + 1 : place + 2].isalpha()
        if kind == "M" and characters:
            characters[-1] += char
        elif kind in "LNS" or inner or char in "&%@":
            characters.append(char)
    return tuple(characters)


@lru_cache(maxsize=20_000)
def _owners(characters: tuple[str, ...], sounds: tuple[str, ...]) -> list[int]:
    """The first sound of each character: the likest match that keeps the order, at an even pace."""
    best: list[tuple[float, list[int]]] = [(0.0, [])] * len(sounds)
    for place, character in enumerate(characters):
        row, earlier = [], (-1e9, list[int]())
        for owner, sound in enumerate(sounds):
            # Sharing a sound with the character before earns nothing.
            shared = (best[owner][0] - (_likeness(character, sound) - 0.1 if place else 0), best[owner][1])
            total, path = max(earlier, shared)
            drift = abs(place / len(characters) - owner / len(sounds))
            row.append((total + _likeness(character, sound) - drift / 2, [*path, owner]))
            earlier = max(earlier, best[owner]) if place else earlier
        best = row
    return max(best)[1]


def _likeness(character: str, sound: str) -> float:
    letter, heard = (unicodedata.normalize("NFD", each.casefold())[:1] for each in (character, sound))
    return (
        2.0
        if letter == heard
        else 1.0
        if any(letter in group and heard in group for group in _ALIKE)
        else 0.3
    )
