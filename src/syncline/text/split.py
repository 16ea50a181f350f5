"""Lines of text to words that know where they were written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from syncline.text.tokens import Token


def split_tokens(lines: Sequence[str], language: str, *, tokenized: bool = False) -> list[Token]:
    from icu4py.breakers import WordBreaker

    tokens: list[Token] = []
    for number, line in enumerate(lines):
        for match in re.finditer(r"\S+", line):
            unspaced = not tokenized and re.search("[\u0e00-\u0eff\u3040-\u9fff]", match[0])
            start = match.start()
            for piece in WordBreaker(match[0], language) if unspaced else [match[0]]:
                if tokenized or any(char.isalnum() for char in piece):
                    tokens.append(Token(piece, number, (start, start + len(piece)), len(tokens)))
                start += len(piece)
    return tokens
