"""The readings of what is written with digits: amounts, money, measures, times, dates and fractions."""

from __future__ import annotations

import re
from functools import cache

from syncline.text import numerals
from syncline.text.numerals import MAX_DIGITS, cardinal, digit_by_digit, ordinal, phrases, unique

CURRENCIES = {
    "$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₺": "TRY", "₽": "RUB",
    "₩": "KRW", "₪": "ILS", "฿": "THB", "₫": "VND", "₴": "UAH", "₦": "NGN", "₱": "PHP", "R$": "BRL",
    "¢": "USD",
}  # fmt: skip
UNITS = {
    "%": "percent", "‰": "permille", "°": "degree", "°C": "celsius", "°F": "fahrenheit", "km": "kilometer",
    "m": "meter", "cm": "centimeter", "mm": "millimeter", "nm": "nanometer", "mi": "mile", "ft": "foot",
    "yd": "yard", "kg": "kilogram", "g": "gram", "mg": "milligram", "lb": "pound", "lbs": "pound",
    "oz": "ounce", "l": "liter", "L": "liter", "ml": "milliliter", "mL": "milliliter", "h": "hour",
    "hr": "hour", "hrs": "hour", "min": "minute", "mins": "minute", "s": "second", "sec": "second",
    "ms": "millisecond", "km/h": "kilometer-per-hour", "kph": "kilometer-per-hour", "mph": "mile-per-hour",
    "m/s": "meter-per-second", "m²": "square-meter", "km²": "square-kilometer", "m³": "cubic-meter",
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "W": "watt",
    "kW": "kilowatt", "MW": "megawatt", "V": "volt", "kWh": "kilowatt-hour", "KB": "kilobyte",
    "kB": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte", "Mbps": "megabit-per-second",
    "kcal": "kilocalorie", "tsp": "teaspoon", "tbsp": "tablespoon",
}  # fmt: skip


def amount(written: str, language: str) -> list[str]:
    """Digits that may hold grouping and decimal marks."""
    groups = re.split("[.,']", written)
    digits = "".join(groups)
    if len(digits) > MAX_DIGITS:
        return digit_by_digit(digits, language)
    if len(groups) == 1:
        return _whole(digits, language)
    marks = re.findall("[.,']", written)
    as_decimal = as_grouped = []
    if marks[-1] not in marks[:-1] and marks[-1] != "'":
        as_decimal = numerals.decimal("".join(groups[:-1]), groups[-1], language)
    if re.fullmatch(r"[1-9]\d{0,2}([.,'])(?:\d{2,3}\1)*\d{3}", written):
        as_grouped = cardinal(int(digits), language) + _hundreds(int(digits), language)
    if marks[-1] == numerals.decimal_mark(language) and as_decimal:
        return as_decimal + as_grouped[:1]
    if as_grouped or as_decimal:
        return as_grouped + as_decimal[: 1 if as_grouped else None]
    return groups_in_turn(written, language)


def groups_in_turn(written: str, language: str) -> list[str]:
    """A version, an address or a list: each group of digits is a number."""
    words = [amount(group, language)[0] for group in re.findall(r"\d+", written)]
    links = ["point", "dot", ""] if language == "en" else sign(".", language)[::-1]
    return [f" {link} ".join(words) for link in (links if "." in written and links else [""])]


def _hundreds(number: int, language: str) -> list[str]:
    in_hundreds = 1100 <= number < 10_000 and number % 100 == 0
    return numerals.year(number, language)[:1] if in_hundreds else []


def _whole(digits: str, language: str) -> list[str]:
    number = int(digits)
    single = digit_by_digit(digits, language)
    if digits[0] == "0":
        return unique(single + cardinal(number, language)[:1])
    counted = cardinal(number, language)
    if len(digits) < 3:
        return counted
    if len(digits) == 4:
        as_year = numerals.year(number, language)
        likely = as_year[:1] + counted[:2] if 1100 <= number < 2100 else counted[:2] + as_year[:1]
        return unique(likely + as_year + counted + single)
    if len(digits) == 3 and language == "en" and number % 100:
        counted.append(f"{cardinal(number // 100, 'en')[0]} {_minutes(digits[1:], 'en')}")
    return unique(single + counted[:2] if len(digits) > 6 and number % 1000 else counted + single)


def _minutes(digits: str, language: str) -> str:
    words = cardinal(int(digits), language)[0]
    return f"oh {words}" if language == "en" and digits[0] == "0" else words


def plural_count(written: str) -> int:
    """A small number that takes the same form of a noun as the written one."""
    if not written.isdigit():
        return 5
    return int(written) if len(written) < 3 else 100 + int(written[-2:])


def unit_patterns(symbol: str, count: int, language: str) -> list[str]:
    """The ways to say a count of a unit or currency, with {n} for the number."""
    if symbol in phrases(language).get("money", ()):
        one, many, *_ = phrases(language)["money"][symbol].split("|")
        return [f"{{n}} {name}" for name in unique([one if count == 1 else many, one])]
    if symbol in CURRENCIES:
        code = "CNY" if symbol == "¥" and language == "zh" else CURRENCIES[symbol]
        full = numerals.measure(f"currency/{code}", count, language)
        # People leave out the country that ICU puts in: "dollars", not "dollars des États-Unis".
        words = re.findall(r"[^\s{}-]{3,}", full)
        return unique([*(f"{{n}} {word}" for word in words[:1] + words[-1:]), full])
    full = numerals.measure(f"unit/{UNITS[symbol]}", count, language)
    patterns = full.split("|")
    if symbol in ("°C", "°F"):
        patterns.append(numerals.measure("unit/degree", count, language))
    elif language == "en":
        patterns += [
            numerals.measure(f"unit/{UNITS[symbol]}", 1, "en"),
            full.replace(" per hour", " an hour"),
        ]
    return unique(patterns)


def measured(written: str, symbol: str, language: str, scale: str = "") -> list[str]:
    """An amount with a unit or currency. `scale` is a multiplier such as the "bn" of "$3bn"."""
    numbers = amount(written, language)[:3]
    if written.isdigit() and len(written) == 4:
        numbers = unique(cardinal(int(written), language)[:2] + numbers)
    if scale:
        words = phrases(language).get("scales", {}).get(scale.lower(), f"{scale.upper()}.").split("|")
        numbers = [f"{number} {word}" for word in words for number in numbers[:2]]
    patterns = unit_patterns(symbol, 5 if scale else plural_count(written), language)
    readings = [pattern.format(n=number) for pattern in patterns for number in numbers]
    price = re.fullmatch(r"([\d.,']{1,15})[.,](\d\d)", written)
    if symbol in CURRENCIES and price and not scale:
        return _price(int(re.sub(r"\D", "", price[1]) or 0), price[2], symbol, language) + readings[:1]
    return readings + numbers[:1] if symbol in CURRENCIES else readings


def _price(whole: int, cents: str, symbol: str, language: str) -> list[str]:
    number = cardinal(whole, language)[0]
    main = unit_patterns(symbol, plural_count(str(whole)), language)[0].format(n=number)
    if cents == "00":
        return [main, number]
    small = cardinal(int(cents), language)[0]
    readings = [f"{main} {small}", f"{number} {_minutes(cents, language)}"]
    if symbol in phrases(language).get("money", ()):
        coins = f"{small} {phrases(language)['money'][symbol].split('|')[2 if cents == '01' else 3]}"
        link = sign("&", language)[0]
        return [f"{main} {link} {coins}", *readings, f"{main} {coins}"] if whole else [coins, *readings]
    return readings


def clock(hours: str, minutes: str, seconds: str | None, language: str) -> list[str]:
    hour, minute = int(hours), int(minutes)
    names = unique(cardinal(number, language)[0] for number in (hour, hour % 12 or 12))
    if seconds:
        parts = zip((hours, minutes, seconds), ("h", "min", "s"), strict=True)
        in_units = [measured(str(int(part)), unit, language)[0] for part, unit in parts if int(part)]
        plain = f"{names[0]} {_minutes(minutes, language)} {_minutes(seconds, language)}"
        return [plain, " ".join(in_units) or plain]
    patterns = phrases(language)["clock" if minute else "hour"].split("|")
    readings = [
        pattern.format(h=name, m=_minutes(minutes, language)) for name in names for pattern in patterns
    ]
    if language == "en" and minute:
        # The last is a chapter and verse, or a score.
        past = {15: "quarter past", 30: "half past"}.get(minute, f"{cardinal(minute, 'en')[0]} past")
        to = "quarter to" if minute == 45 else f"{cardinal(abs(60 - minute), 'en')[0]} to"
        relative = f"{past} {names[-1]}" if minute <= 30 else f"{to} {cardinal(hour % 12 + 1, 'en')[0]}"
        readings += [relative, f"{names[0]} verse {cardinal(minute, 'en')[0]}"]
    return readings


def calendar_date(written: str, language: str) -> list[str]:
    """Three numbers as a date, in every order that makes one. Empty if none does."""
    first, second, third = re.split("[-./]", written)
    orders = [(first, second, third)] if len(first) == 4 else [(third, second, first), (third, first, second)]
    if language == "en" and "/" in written:
        orders.reverse()
    dates = [
        _date(year, int(month), int(day), language)
        for year, month, day in orders
        if len(year) in (2, 4) and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    ]
    return [reading for rank in zip(*dates, strict=False) for reading in rank]


def _date(year: str, month: int, day: int, language: str) -> list[str]:
    years = _whole(year, language)[:2] if len(year) == 4 else [_minutes(year, language)]
    if language == "en":
        name, nth = numerals.month_names("en")[month - 1], ordinal(day, "en")[0]
        days = [f"{name} {nth}", f"the {nth} of {name}", f"{name} the {nth}"]
        return [f"{words} {when}" for when in years for words in days][:4]
    pattern = re.sub(r" г\.|\.", "", numerals.date_pattern(month, language))
    pattern = pattern.replace("1999", " {year} ").replace("15", " {day} ")
    pattern = re.sub(r"\d+", lambda number: f" {cardinal(int(number[0]), language)[0]} ", pattern)
    counted, ranked = cardinal(day, language)[:1], ordinal(day, language)[:3]
    days = ranked + counted if day == 1 or language in ("de", "ru", "pl") else counted + ranked[:1]
    return [pattern.format(year=years[0], day=words) for words in days]


def fraction(top: int, bottom: int, language: str) -> list[str]:
    count, total = cardinal(top, language)[0], cardinal(bottom, language)[0]
    if language != "en":
        return [f"{count} {ordinal(bottom, language)[0]}", f"{count} {total}"]
    readings = [f"{count} {total}", f"{count} over {total}", f"{count} out of {total}"]
    if top <= 12 and top and 0 < bottom <= 31:
        readings.append(f"{numerals.month_names('en')[top - 1]} {ordinal(bottom, 'en')[0]}")
    if top >= bottom:
        return readings
    part = {2: "half", 4: "quarter"}.get(bottom) or ordinal(bottom, "en")[0].removeprefix("one ")
    named = [f"one {part}", f"a {part}", f"and a {part}", part] if top == 1 else [f"{count} {part}s"]
    return named + readings if top == 1 else [*named, f"and {named[0]}", *readings]


@cache
def sign(symbol: str, language: str) -> list[str]:
    """The readings of a symbol by itself. "" is silence; none at all means that the reading is unknown."""
    if symbol in phrases(language)["signs"]:
        return phrases(language)["signs"][symbol].split("|")
    if symbol in UNITS or symbol in CURRENCIES:
        return [pattern.format(n="") for pattern in unit_patterns(symbol, 5, language)]
    return []


def roman_value(numeral: str) -> int | None:
    if not re.fullmatch("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})", numeral):
        return None
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}[char] for char in numeral]
    pairs = zip(values, [*values[1:], 0], strict=False)
    return sum(-value if value < following else value for value, following in pairs) or None
