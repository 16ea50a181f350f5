"""The ways a written token may be read aloud.

A reading is a string of words. A letter followed by a dot stands for that letter's name: "S. Q. L.".
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from itertools import islice
from typing import TypeVar

import regex

from syncline.text import lexicon, numerals, quantities
from syncline.text.characters import SPOKEN_SYMBOLS, WORD, clean, compiled, fold, lower, script_of
from syncline.text.numerals import cardinal, ordinal, phrases, unique
from syncline.text.quantities import CURRENCIES, UNITS, amount, roman_value

MAX_ALTERNATIVES = 8

Choice = TypeVar("Choice")

_EDGES = "\"'“”„«»‹›()[]{}<>,;:!?¿¡…—–-*_♪、。「」"
_SCALES = {"thousand", "million", "billion", "trillion"}
_NUMBERED = {"chapter", "part", "book", "volume", "act", "scene", "section", "war", "type", "phase", "canto"}
_ORDINAL_ENDINGS = {
    "en": "st nd rd th d", "fr": "e er re ère ème eme es ers nd nde", "nl": "e de ste", "sv": "a e",
    "es": "o a er", "pt": "o a", "it": "o a", "ca": "r n t è a", "de": "te ten ter", "ro": "lea a",
}  # fmt: skip
# In these, "3." is "third".
_DOTTED_ORDINALS = {
    "de",
    "tr",
    "da",
    "no",
    "nb",
    "nn",
    "fi",
    "et",
    "cs",
    "sk",
    "pl",
    "hu",
    "hr",
    "sl",
    "is",
    "lv",
}
_BRACKETED = regex.compile(r"\[[^\]]*\]?|\([^)]*\)?|<[^>]*>|\{[^}]*\}|^\p{Lu}{2,}:(?=\p{L})")
# Letters such as "pdf" can only be spelt out, unlike a hum.
_NO_VOWELS = re.compile("(?i)(?![hm]+$)[b-df-hj-np-tv-xz]{2,6}")
_READING_WORD = regex.compile(rf"\p{{Lu}}\.|{WORD.pattern}")


class Cue(Enum):
    """What a token's neighbours say about its reading."""

    NONE = auto()
    AFTER_NUMBER = auto()
    # The neighbours are in capitals too, so capitals are no sign of an acronym.
    SHOUTED = auto()
    # After "Chapter" or "Henry".
    AFTER_TITLE = auto()
    BESIDE_MONTH = auto()
    BEFORE_NUMBER = auto()


def contexts(texts: Sequence[str], language: str) -> list[tuple[str, Cue]]:
    """Each token with its cue. The sign of "$5 million" moves to where it is said."""
    texts = [text if text.isascii() else clean(text) for text in texts]
    found = []
    for position, text in enumerate(texts):
        # Only beside a number, or in capitals, does a token's reading depend on its neighbours.
        if text.isalpha() and not text.isupper() and not (position and texts[position - 1][-1:].isdigit()):
            found.append((text, Cue.NONE))
            continue
        before = texts[position - 1] if position else ""
        after = texts[position + 1] if position + 1 < len(texts) else ""
        if after.rstrip(_EDGES + ".") in _SCALES and (
            money := compiled(r"\W*?(\p{Sc})([\d.,]+)").fullmatch(text)
        ):
            text, texts[position + 1] = money[2], f"{after.rstrip(_EDGES + '.')}{money[1]}"
        found.append((text, _cue(before, text, after, language)))
    return found


def _cue(before: str, text: str, after: str, language: str) -> Cue:
    if text[:1].isdigit():
        if re.fullmatch(r"[0-3]?\d\W*", text) and not _months(language).isdisjoint(
            (before.lower(), after.lower().rstrip(".,"))
        ):
            return Cue.BESIDE_MONTH
        return Cue.AFTER_NUMBER if before.isdigit() and len(before) < 4 else Cue.NONE
    if before[-1:].isdigit():
        return Cue.AFTER_NUMBER
    if after[:1].isdigit() and text.lower() in ("no.", "nos."):
        return Cue.BEFORE_NUMBER
    if not text.isupper():
        return Cue.NONE
    if before.lower() in _NUMBERED or (before.istitle() and before.isalpha() and len(before) > 3):
        return Cue.AFTER_TITLE
    return Cue.SHOUTED if any(len(word) > 1 and word.isupper() for word in (before, after)) else Cue.NONE


@cache
def _months(language: str) -> frozenset[str]:
    names = [name.lower() for name in numerals.month_names(language)]
    return frozenset([*names, "sept", "sept.", *(name[:3] + dot for name in names for dot in ("", "."))])


def combine(options: Sequence[Sequence[Choice]]) -> list[list[Choice]]:
    """The likeliest few ways to take one choice from each list, where each list is likeliest first."""
    if len(options) == 1:
        return [[choice] for choice in options[0]]
    best: list[tuple[int, list[Choice]]] = [(0, [])]
    for choices in options:
        if len(choices) == 1:
            for _, chosen in best:
                chosen.append(choices[0])
            continue
        longer = [(cost + rank, [*chosen, new]) for cost, chosen in best for rank, new in enumerate(choices)]
        best = sorted(longer, key=lambda entry: entry[0])[:MAX_ALTERNATIVES]
    return [chosen for _, chosen in best]


def readings(text: str, cue: Cue, language: str) -> list[str]:
    """The readings of a cleaned token, likeliest first. None at all means that the reading is unknown."""
    core = text.strip(_EDGES)
    bare = core.rstrip(_EDGES + ".")
    found = _abbreviation(core, bare, cue, language)
    if found and (bare.islower() or bare.istitle() or "." in bare) and cue is not Cue.AFTER_NUMBER:
        return _tidy(found)
    plain = (bare.isalpha() or WORD.fullmatch(bare)) and not (language == "en" and _NO_VOWELS.fullmatch(bare))
    if plain and not found and (bare[1:].islower() or bare.lower() == bare.upper()):
        return [bare]
    # A note that touches a word, as in "word[3]", is more often silent than not.
    outside = _BRACKETED.sub(" ", text)
    for variant in [outside, text] if outside != text and any(map(str.isalnum, outside)) else [text]:
        parts = [_read_part(match, cue, language) for match in _scanner().finditer(variant)]
        found += map(" ".join, combine(parts))
    return _tidy(found)


def _tidy(found: list[str]) -> list[str]:
    words = (_READING_WORD.findall(reading if reading.isascii() else clean(reading)) for reading in found)
    return list(islice(filter(None, unique(map(" ".join, words))), MAX_ALTERNATIVES))


def _abbreviation(core: str, bare: str, cue: Cue, language: str) -> list[str]:
    if cue is Cue.AFTER_NUMBER and bare in UNITS and bare[0].isalpha():
        return [pattern.format(n="") for pattern in quantities.unit_patterns(bare, 5, language)]
    if cue is Cue.BEFORE_NUMBER and language == "en":
        return ["number" if len(bare) == 2 else "numbers", bare]
    table = phrases(language).get("abbreviations", {})
    dotted = f"{bare}." if core[len(bare) : len(bare) + 1] == "." else bare
    # A single capital is an initial, not a "p." or "v.".
    for key in (dotted, bare) if len(bare) == 1 else (dotted, bare, dotted.lower(), bare.lower()):
        if key in table:
            return table[key].split("|")
    return []


@cache
def _scanner() -> regex.Pattern[str]:
    number = r"(?:\d+(?:[.,]\d+|'\d{3}(?!\d))*|(?<![\w.])\.\d+)"
    currency, unit = (
        "|".join(map(regex.escape, sorted(s, key=len, reverse=True))) for s in (CURRENCIES, UNITS)
    )
    return regex.compile(
        rf"""(?P<date>\d{{1,4}}(?P<mark>[-./])\d\d?(?P=mark)\d{{1,4}})(?![-./]?\d)
        | (?P<telephone>(?:\d{{1,4}}-){{2,5}}\d{{2,4}}|\d{{3}}-\d{{3}}[1-9])(?!\d)
        | (?P<hours>\d\d?)[:h](?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?!\d)
        | (?P<unit>{currency}|(?<!\d)%)(?P<number>{number})(?P<scale>(?i:bn|mn|tn|[kmb])\b)?
            (?:'(?P<ending>\p{{L}}+))?
        | (?P<top>\d{{1,3}})/(?P<bottom>\d{{1,3}})(?![\d/])
        | (?<![\p{{L}}\d])(?P<decade>\d{{1,3}}0)'?s\b
        | (?<!\p{{L}})(?P<number>{number})-?(?P<unit>{currency}|{unit})(?![\p{{L}}\d])
            (?:'(?P<ending>\p{{L}}+))?
        | (?P<number>{number})(?:(?P<link>\.?'|-(?=\p{{Cyrillic}}{{1,3}}\b)|:|\.?(?=[ºª])|)
            (?P<ending>[\p{{Ll}}ºª]+)(?!\p{{L}}))?
        | (?P<word>{WORD.pattern})
        | (?P<range>(?<=[\d%])[-–~:](?=\p{{Sc}}?\d))
        | (?P<minus>(?<![\w-])[-−](?=\p{{Sc}}?\d))
        | (?P<vulgar>\p{{No}})
        | (?P<sign>°[CF]|[{SPOKEN_SYMBOLS}])
        | (?P<quiet>\#(?=\w)|(?<=\b\p{{Lu}})\#|(?<=\w)[/_](?=\w)|(?<=\w)\.(?=\p{{Ll}}\w))""",
        regex.VERBOSE,
    )


def _read_part(match: regex.Match[str], cue: Cue, language: str) -> list[str]:
    if match["word"]:
        return _read_word(match, cue, language)
    if match["sign"] or match["quiet"]:
        alone = match["sign"] and not any(map(str.isalnum, match.string))
        return quantities.sign(match[0], language) or ([] if alone else [""])
    if language not in numerals.SPELT_LANGUAGES:
        return []
    if match["range"]:
        return unique([*phrases(language).get("range", "").split("|"), ""])
    if match["minus"]:
        return [numerals.minus(language), *(["negative"] if language == "en" else []), ""]
    if match["vulgar"]:
        return _read_small_number(match, language)
    if match["date"]:
        plain = quantities.groups_in_turn(match[0], language)
        return quantities.calendar_date(match[0], language)[:6] + plain
    if match["telephone"]:
        single = numerals.digit_by_digit(match[0].replace("-", ""), language)
        return single + quantities.groups_in_turn(match[0], language)
    if match["hours"]:
        return quantities.clock(match["hours"], match["minutes"], match["seconds"], language)
    if match["top"]:
        return quantities.fraction(int(match["top"]), int(match["bottom"]), language)
    if match["decade"]:
        years = amount(match["decade"], language)[:2]
        if language != "en":
            return years
        decades = [re.sub("y$", "ie", words) + "s" for words in years]
        return decades + quantities.measured(match["decade"], "s", "en")[:1]
    return _read_number(match, cue, language)


def _read_small_number(match: regex.Match[str], language: str) -> list[str]:
    top, _, bottom = unicodedata.normalize("NFKC", match[0]).strip("().").partition("⁄")
    if top.isdecimal() and bottom:
        return quantities.fraction(int(top), int(bottom), language)
    # A raised digit is a power or a footnote mark.
    powers = {"²": ["squared"], "³": ["cubed"]}.get(match[0], []) if language == "en" else []
    counted = cardinal(int(top), language)[:1] if top.isdecimal() else []
    return ["", *powers, *counted] if match.start() else counted


def _read_number(match: regex.Match[str], cue: Cue, language: str) -> list[str]:
    written, ending, unit = match["number"], match["ending"] or "", match["unit"]
    if unit:
        found = quantities.measured(written, unit, language, match["scale"] or "")
        found = [reading.strip() + ending for reading in found]
        if unit.isalpha():
            scaled = phrases(language).get("scales", {}).get(unit, "").split("|")[:1]
            first = amount(written, language)[0]
            found = found[:5] + [f"{first} {words}" for words in (*scaled, _letter_names(unit)) if words]
        return found
    found = amount(written, language)
    digits = re.sub(r"[.,](?=\d{3})", "", written)
    ranked = (
        ordinal(int(digits), language)
        if digits.isdigit() and len(digits) < 8 and _may_rank(match, cue)
        else []
    )
    if ending:
        return _with_ending(found, ranked, match["link"], ending, language)
    if cue is Cue.BESIDE_MONTH and ranked:
        ranked = (
            [ranked[0], f"the {ranked[0]}", f"{ranked[0]} of", f"the {ranked[0]} of"]
            if language == "en"
            else ranked
        )
        return ranked[:4] + found if language in ("en", "ru", *_DOTTED_ORDINALS) else found + ranked[:1]
    if ranked and language in _DOTTED_ORDINALS and len(digits) < 4:
        return ranked[:4] + found
    if cue is Cue.AFTER_NUMBER and len(written) == 3 and written.isdigit():
        grouped = [numerals.thousands(int(written), language)]
        return grouped + found if written == "000" else found[:4] + grouped
    if len(written) > 1 and written.isdigit() and compiled(r"\p{L}-?$").search(match.string[: match.start()]):
        # In a code, digits are often said one by one.
        single = numerals.digit_by_digit(written, language)
        return unique(single + found if len(written) > 4 else found[:2] + single + found)
    return found


def _may_rank(match: regex.Match[str], cue: Cue) -> bool:
    return bool(match["ending"]) or cue is Cue.BESIDE_MONTH or match.string[match.end() :] == "."


def _with_ending(counted: list[str], ranked: list[str], link: str, ending: str, language: str) -> list[str]:
    if ranked and (ending in "ºª" or ending in _ORDINAL_ENDINGS.get(language, "").split()):
        if language == "en":
            return [*ranked, f"the {ranked[0]}"]
        return sorted(ranked, key=lambda words: words[-1] != fold(ending[-1]))
    if link == "-":
        return sorted(ranked + counted, key=lambda words: not words.endswith(ending))
    if link == ".'" and ranked:
        return [words + ending for words in ranked]
    if link or language in ("tr", "fi", "hu", "de"):
        if language == "tr" and fold(ending[0]) in "aeiou":
            counted = [re.sub("dört$", "dörd", words) for words in counted]
        return [words + ending for words in counted]
    if ending in phrases(language).get("scales", ()):
        endings = phrases(language)["scales"][ending].split("|")
    elif ending == "x":
        endings = ["X.", *quantities.sign("×", language)]
    else:
        endings = [_letter_names(ending)] if len(ending) < 3 else [ending]
    return [" ".join(choice) for choice in combine([counted, endings])]


def _letter_names(letters: str) -> str:
    return " ".join(f"{letter}." for letter in letters.upper())


def _spelt_out(capitals: str, ending: str, language: str) -> str:
    if ending.lower() == "s" and language == "en":
        return f"{_letter_names(capitals[:-1])} {capitals[-1]}'s"
    return f"{_letter_names(capitals)} {ending}"


def _read_word(match: regex.Match[str], cue: Cue, language: str) -> list[str]:
    word, text = match[0], match.string
    stem, _, ending = word.partition("'")
    in_code = any(map(str.isdigit, text))
    if len(word) == 1 and word.upper().isupper():
        found = _read_letter(match, in_code)
    elif word in ("am", "pm") and (in_code or cue is Cue.AFTER_NUMBER):
        found = [_letter_names(word), word]
    elif stem.isupper() and 1 < len(stem) <= 8 and script_of(stem[0]) in ("latin", "cyrillic", "greek"):
        cue = Cue.NONE if cue is Cue.SHOUTED and (in_code or "&" in text) else cue
        found = _read_capitals(word, _spelt_out(stem, ending, language), cue, language)
    elif mixed := compiled(r"(\p{L}*\p{Ll})?(\p{Lu}{2,6})(\p{Ll}*)").fullmatch(word):
        found = [f"{mixed[1] or ''} {_spelt_out(mixed[2], mixed[3], language)}", word]
    elif _NO_VOWELS.fullmatch(word) and (language == "en" or in_code):
        found = [word, _letter_names(word)]
    else:
        found = [word]
    return _with_roman_numeral(word, found, cue, language)


def _read_letter(match: regex.Match[str], in_code: bool) -> list[str]:
    letter, text = match[0], match.string
    if in_code or compiled(r"\b\p{L}[.&/]\p{L}\b").search(text):
        return [_letter_names(letter)]
    return [letter, _letter_names(letter)] if letter.isupper() and letter not in "AI" else [letter]


def _read_capitals(word: str, spelt: str, cue: Cue, language: str) -> list[str]:
    plain = lower(word, language)
    has_vowel = re.search("[aeiouyаеёиоуыэюяαεηιουω]", "".join(map(fold, plain)))
    known = language == "en" and lexicon.look_up(plain)
    if cue is Cue.SHOUTED and (known or (has_vowel and (language != "en" or len(word) > 4))):
        return [word]
    if not has_vowel or (len(word) < 4 and not known):
        return [spelt, word]
    return [word, spelt] if len(word) < 6 or not known else [word]


def _with_roman_numeral(word: str, found: list[str], cue: Cue, language: str) -> list[str]:
    numeral = word.removesuffix("'s")
    if language == "fr" and len(word) > 2:
        numeral = re.sub("(?:e|er|ème)$", "", word)
    elif re.fullmatch("(?!xi$)[ivx]{2,}", word) and language == "en":
        numeral = word.upper()
    value = roman_value(numeral)
    if not value or language not in numerals.SPELT_LANGUAGES:
        return found
    if len(numeral) == 1 and cue is not Cue.AFTER_TITLE and numeral not in "VX":
        return found
    counted, ranked = cardinal(value, language)[:1], ordinal(value, language)[:2]
    if language == "en":
        ending = "'s" if word.endswith("'s") else ""
        counted = numerals.year(value, "en")[:1] if value > 1000 else counted
        numbers = [words + ending for words in (*counted, f"the {ranked[0]}", ranked[0])]
    else:
        numbers = counted + ranked + ([f"der {ranked[0]}"] if language == "de" else [])
    return numbers + found if len(numeral) > 1 and set(numeral) <= set("IVX") else found + numbers
