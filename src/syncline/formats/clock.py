"""Times as subtitle files write them."""

from __future__ import annotations

import re

# Real files drop the hours or the fraction, and mix up the comma and the point.
CLOCK = r"(?:\d{1,6}:)?[0-5]?\d:[0-5]?\d(?:[.,]\d{1,9})?"


def parse_clock(text: str) -> float:
    """Seconds from colon-separated digits with an optional fraction."""
    whole, _, fraction = text.replace(",", ".").partition(".")
    seconds = 0
    for part in whole.split(":"):
        seconds = seconds * 60 + int(part)
    return float(f"{seconds}.{fraction}")


def is_clock(text: str) -> bool:
    return re.fullmatch(CLOCK, text) is not None


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def centiseconds(seconds: float) -> int:
    return round(seconds * 100)


def format_clock(seconds: float, point: str = ".") -> str:
    whole, fraction = divmod(milliseconds(seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{fraction:03}"
