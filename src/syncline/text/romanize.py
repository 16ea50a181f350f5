"""Any script to Latin letters, close to uroman's, which multilingual CTC models were trained on.

uroman takes seconds to load and is slow for each word, so widely used scripts have tables of their own.
A few accented letters in the output keep sounds apart for the built-in model; other spellers fold them.
"""

from __future__ import annotations

import unicodedata
from functools import cache
from itertools import groupby
from typing import Any

import regex

from syncline.text import indic, japanese, thai
from syncline.text.characters import compiled, fold, script_of
from syncline.text.rules import load_rules, read_sections

# Written characters, each with its Latin letters. None stands for a reading that is not known.
Pieces = list[tuple[str, str | None]]
# Unicode names each character of these after its sound.
_SYLLABARIES = {"ethiopic", "cherokee", "canadian", "vai"}


def script_runs(word: str) -> list[tuple[str, str]]:
    """The stretches of a word that are in one script, as (script, characters)."""
    if word.isascii():
        return [("latin", word)]
    return [(script, "".join(run)) for script, run in groupby(word, script_of)]


def romanize(run: str, script: str, language: str) -> Pieces:
    """Romanise lower-case characters of one script. The pieces' written parts add up to `run`."""
    if script == "latin":
        return [(char, char) for char in run]
    if script == "han":
        return _kanji(run) if language == "ja" else _pinyin(run)
    if script in indic.SCRIPTS:
        return list(indic.romanize(run, script))
    if script in thai.SCRIPTS:
        return list(thai.romanize(run))
    if script == "hangul":
        return [(char, _hangul(char)) for char in run]
    if script in _SYLLABARIES:
        return [(char, _by_name(char)) for char in run]
    if script in read_sections("scripts"):
        return _by_table(run, script, language)
    # A script has few distinct letters with their signs, so those cache well.
    return [(cluster, _by_uroman(cluster)) for cluster in compiled(r".\p{M}*").findall(run)]


def join(pieces: Pieces) -> str:
    return "".join([latin or "" for _, latin in pieces])


def _by_table(run: str, script: str, language: str) -> Pieces:
    rules = load_rules("scripts", f"{script}-{language}", script)
    if script == "kana":
        pieces, letters = [], iter(run)
        for kana, latin in rules.apply(japanese.to_hiragana(run)):
            pieces.append(("".join([next(letters) for _ in kana]), latin))
    else:
        pieces = rules.apply(run)
    return [(written, _rare(written, script) if latin == written else latin) for written, latin in pieces]


@cache
def _rare(char: str, script: str) -> str | None:
    plain = fold(char)
    if plain == char:
        return _by_uroman(char)
    return "".join(latin for _, latin in load_rules("scripts", script).apply(plain) if latin.isascii())


@cache
def _hangul(syllable: str) -> str:
    pieces = load_rules("scripts", "jamo").apply(unicodedata.normalize("NFKD", syllable))
    return "".join(latin for _, latin in pieces if latin.isascii())


@cache
def _by_name(syllable: str) -> str:
    name = unicodedata.name(syllable).lower()
    sound = regex.sub("^c(?!h)", "ch", name.split()[-1]).replace("x", "sh")
    # In Ethiopic, the form named with a single e is mostly a bare consonant.
    return regex.sub("(?<=.)e$", "", sound) if name.startswith("ethiopic") else sound


def pinyin_with_tones(run: str) -> list[str]:
    from pypinyin.constants import PHRASES_DICT, PINYIN_DICT

    # The run is one word already, and pypinyin's own functions spend most of their time splitting it again.
    if run in PHRASES_DICT:
        return [options[0] for options in PHRASES_DICT[run]]
    return [PINYIN_DICT.get(ord(char), "").split(",")[0] for char in run]


def _pinyin(run: str) -> Pieces:
    return [(char, _toneless(each) or None) for char, each in zip(run, pinyin_with_tones(run), strict=False)]


@cache
def _toneless(syllable: str) -> str:
    from pypinyin.contrib.tone_convert import to_normal

    return to_normal(syllable, v_to_u=True)


def _kanji(run: str) -> Pieces:
    kana = japanese.read_word(run)
    return [(run, None if kana is None else join(_by_table(kana, "kana", "ja")))]


@cache
def _uroman() -> Any:
    import uroman

    return uroman.Uroman()


@cache
def _by_uroman(cluster: str) -> str | None:
    return regex.sub("[^a-z]", "", _uroman().romanize_string(cluster).lower()) or None
