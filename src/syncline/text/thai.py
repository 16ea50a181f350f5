"""Thai and Lao to Latin letters, by syllable: a vowel may be written before, around or not at all."""

from __future__ import annotations

import re
from functools import cache

SCRIPTS = {"thai", "lao"}

# Lao is encoded in Thai's order, apart from a few letters.
_LAO_TO_THAI = {code: code - 0x80 for code in range(0xE81, 0xEDB)} | str.maketrans("ຊຍົຽໍໜໝຼ", "ซย็ีอนมล")


def _table(groups: str) -> dict[str, str]:
    return {char: latin for group in groups.split() for chars, latin in [group.split(">")] for char in chars}


_INITIALS = _table(
    "ก>k ขฃคฅฆ>kh ง>ng จฉชฌ>ch ซศษส>s ญย>y ฎด>d ฏต>t ฐฑฒถทธ>th ณน>n บ>b ป>p ผพภ>ph ฝฟ>f ม>m ร>r ลฬ>l ว>w "
    "หฮ>h อ> ฤ>rü ฦ>lü"
)
_FINALS = _table("กขคฆ>k ง>ng จชซฌฎฏฐฑฒดตถทธศษส>t ญณนรลฬ>n บปพฟภ>p ม>m ย>i ว>o")
_MERGED_INITIALS = {"ทร": "s", "สร": "s", "ศร": "s", "จร": "ch", "อย": "y"}
_VOWELS = {
    "ะ": "a", "ั": "a", "า": "a", "ำ": "am", "ิ": "i", "ี": "i", "ึ": "ə", "ื": "ə", "ือ": "ə", "ุ": "u", "ู": "u",
    "อ": "o", "็": "o", "็อ": "o", "ัว": "ua", "ว": "ua", "รร": "a", "เ": "e", "เา": "ao", "เาะ": "o", "เอ": "ə",
    "เอะ": "ə", "เิ": "ə", "เีย": "ia", "เือ": "əa", "เ็า": "ao", "แ": "ae", "โ": "o", "ใ": "ai", "ไ": "ai",
}  # fmt: skip
_TONES = str.maketrans("", "", "่้๊๋")
_SIGN = "[ะ-ู็-๋]"
_SYLLABLE = re.compile(
    rf"""(?P<before>[เ-ไ])?
    (?P<initial>ห[งญนมยรลว] | อย(?=[ู่]|า) | [กขคปพบฟตดทสศจ]ร(?!ร|$) | [กขคปผพบฟ]ล(?!$)
        | [กขค]ว(?={_SIGN}) | [ก-ฮ])
    (?P<after>[่-๋]?(?:ั[่-๋]?ว | ี[่-๋]?ย(?!{_SIGN}) | ื[่-๋]?อ | าะ | อะ | ็?อ(?!{_SIGN}) | รร
        | ว(?=[ก-ฮ](?!{_SIGN})) | [ะ-ู็]?[่-๋]?[าำะ]?))
    (?P<final>(?<![ะำ])(?![กคตปพ][รล]{_SIGN}|(?<!ั)[กคพ]ร$)[ก-ศษสฬ]
        (?!{_SIGN}|[์ฺ]|อ(?!{_SIGN})|(?<=[ก-ฮ]{{2}})[ก-ฮ]$)
        (?:(?<=[ตทก])ร$|(?<=ท)ธ$)?)?
    (?:[ก-ฮ]{{1,2}}[ิุ]?์)?
    | .""",
    re.VERBOSE,
)


@cache
def _read(before: str, initial: str, after: str, final: str) -> str:
    if len(initial) > 1 and initial[0] == "ห":
        initial = initial[1:]
    start = _MERGED_INITIALS.get(initial) or "".join(_INITIALS.get(char, "") for char in initial)
    signs = before + after.translate(_TONES)
    if not signs:
        vowel = "" if initial in "ฤฦ" else "o" if final else "a"
    elif signs == "เ" and final == "ย":
        vowel = "ə"
    else:
        vowel = _VOWELS.get(signs) or _VOWELS.get(signs[0], "")
    end = _FINALS.get(final[:1], "n" if signs == "รร" else "")
    return start + vowel + ("" if vowel.endswith(end) else end)


def romanize(word: str) -> list[tuple[str, str]]:
    pieces: list[tuple[str, str]] = []
    for match in _SYLLABLE.finditer(word.translate(_LAO_TO_THAI)):
        # ๆ repeats what stands before it.
        latin = pieces[-1][1] if match[0] == "ๆ" and pieces else _read(*match.groups("")) if match[2] else ""
        pieces.append((word[match.start() : match.end()], latin))
    return pieces
