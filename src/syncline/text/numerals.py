"""Numbers, dates and measures in words, from ICU. Every function gives alternatives, likeliest first."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

# ICU spells numbers in these languages. For any other it silently uses English or the system's language.
SPELT_LANGUAGES = frozenset(
    re.findall(
        r"\w+",
        """af ak am ar az be bg bs ca ccp chr cs cy da de ee el en eo es et fa ff fi fil fo fr ga gu he hi
        hr ht hu hy id is it ja ka kk kl km ko ky lb lo lrc lt lv mk ms mt my nb ne nl nn no pl pt qu ro ru
        se sh sk sl sq sr su sv sw ta th tl tr uk vi yue zh""",
    )
)
# Longer numbers are read digit by digit.
MAX_DIGITS = 15


@cache
def _spoken_words() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / "spoken.toml").read_text("utf-8"))


@cache
def phrases(language: str) -> dict[str, Any]:
    """The language's section of spoken.toml, over the defaults."""
    return _spoken_words()["default"] | _spoken_words().get(language, {})


def unique(readings: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(readings))


@cache
def _formatter(style: str, language: str) -> Any:
    from icu4py.messageformat import MessageFormat

    return MessageFormat(f"{{n,{style}}}", "fil" if language == "tl" else language)


def _format(value: int | Decimal | date, style: str, language: str) -> str:
    return _formatter(style, language).format({"n": value})


def _spell(number: int, rule_sets: str, language: str) -> list[str]:
    # ICU answers with the plain number for a rule set that the language lacks.
    return unique(_format(number, f"spellout,%spellout-{name}", language) for name in rule_sets.split("|"))


def cardinal(number: int, language: str) -> list[str]:
    readings = _spell(number, phrases(language)["cardinals"], language)
    if language == "en":
        readings += [f"a {words[4:]}" for words in readings[::-1] if words.startswith("one ")]
    elif language == "de":
        readings += [words[4:] for words in readings[:1] if words.startswith("ein\xad")]
    elif language == "ru":
        readings = [words.removeprefix("одна ") if number > 1 else words for words in readings]
    elif number == 2 and "two" in phrases(language):
        readings.append(phrases(language)["two"])
    return readings


def ordinal(number: int, language: str) -> list[str]:
    readings = _spell(number, phrases(language)["ordinals"], language)
    plain = _format(number, "spellout", language)
    readings = [words for words in readings if words != plain] or readings
    return [words.removeprefix("одна ") for words in readings] if language == "ru" else readings


def year(number: int, language: str) -> list[str]:
    readings = _spell(number, "numbering-year", language)
    if language == "en" and number % 1000 >= 100:
        century, rest = (cardinal(part, "en")[0] for part in divmod(number, 100))
        readings += [f"{century} hundred {link}{rest}" for link in ("and ", "") if number % 100]
    elif language == "en" and 0 < number % 1000 < 10:
        readings.append(f"{cardinal(number // 100, 'en')[0]} oh {cardinal(number % 10, 'en')[0]}")
    elif language in ("ru", "pl", "uk"):
        readings = ordinal(number, language)[:3] + readings
    return readings


@cache
def _digit_names(language: str) -> dict[int, str]:
    return {ord(str(digit)): f" {_format(digit, 'spellout', language)}" for digit in range(10)}


def digit_by_digit(digits: str, language: str) -> list[str]:
    words = digits.translate(_digit_names(language)).strip()
    return unique([words, words.replace("zero", "oh")] if language == "en" else [words])


def decimal(whole: str, fraction: str, language: str) -> list[str]:
    start = cardinal(int(whole or 0), language)[0]
    point = _point(language)
    ends = digit_by_digit(fraction, language)
    if len(fraction) <= 3 and not fraction.startswith("0"):
        ends += cardinal(int(fraction), language)[:1]
    readings = [f"{start} {point} {end}" for end in ends]
    if not int(whole or 0):
        readings.insert(1 if whole else 0, f"{point} {ends[0]}")
    if language != "en" and len(whole + fraction) <= 9:
        readings.insert(0, _format(Decimal(f"{whole}.{fraction}"), "spellout", language).replace("・", "点"))
    return unique([*readings, f"{start} {ends[-1]}"])


def _without(words: str, *numbers: int, language: str) -> str:
    for number in numbers:
        words = words.replace(_format(number, "spellout", language), " ", 1)
    return words.strip(" \xad\u200b")


@cache
def _point(language: str) -> str:
    return _without(
        _format(Decimal("7.5"), "spellout", language).replace("・", "点"), 7, 5, language=language
    )


@cache
def minus(language: str) -> str:
    return _without(_format(-7, "spellout", language), 7, language=language)


def thousands(group: int, language: str) -> str:
    """The rest of a number whose thousands stand in the word before, as in "12 500"."""
    return _without(_format(7000 + group, "spellout", language), 7, language=language)


@cache
def decimal_mark(language: str) -> str:
    return "," if "," in _format(Decimal("1.5"), "number", language) else "."


@cache
def month_names(language: str) -> list[str]:
    """As they are said beside a day, which in some languages is not how they stand alone."""
    return [
        re.sub(r"^\W*15\W*|\W*15\W*$", "", date_pattern(month, language, "dMMMM")) for month in range(1, 13)
    ]


@cache
def date_pattern(month: int, language: str, fields: str = "dMMMMy") -> str:
    """How the language writes the 15th of this month in 1999."""
    return _format(date(1999, month, 15), f"date,::{fields}", f"{language}@calendar=gregorian;numbers=latn")


@cache
def measure(unit: str, count: int, language: str) -> str:
    """A count of an ICU unit or currency in full, with {n} in place of the number."""
    if unit == "unit/percent" and "percent" in phrases(language):
        return phrases(language)["percent"]
    words = _format(count, f"number,::{unit} unit-width-full-name precision-integer latin", language)
    return re.sub(r"\d+", " {n} ", words, count=1)
