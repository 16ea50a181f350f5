"""The words of a text and the ways they may be spoken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

# Stands between the spoken words of one token ("nineteen oh six") in `Spelling.units`.
BREAK = -1
# Characters. Nothing longer is a word that could be read out.
MAX_TOKEN_LENGTH = 1000


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    line: int
    offsets: tuple[int, int]
    index: int
    # A speaker label, sound note or heading: timed only if it is clearly heard.
    note: bool = False
    # A sentence ends after this token.
    final: bool = False


def words_by_line(tokens: Sequence[Token]) -> dict[int, range]:
    """The positions of each line's tokens, for the lines that have some."""
    firsts = [at for at, token in enumerate(tokens) if not at or token.line != tokens[at - 1].line]
    return {tokens[a].line: range(a, b) for a, b in zip(firsts, [*firsts[1:], len(tokens)], strict=False)}


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way to say a token, in a model's units."""

    units: tuple[int, ...]
    # What each unit is called in a result: a phone with its stress, or the character it came from.
    symbols: tuple[str, ...]
    spoken: str | None = None
    guessed: bool = False


# A token's alternatives, likeliest first. None at all means that its reading is unknown.
Spellings = tuple[Spelling, ...]
