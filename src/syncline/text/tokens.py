"""The words of a text and the ways they may be spoken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# Stands between the spoken words of one token ("nineteen oh six") in `Spelling.units`.
BREAK = -1
# A unit that stands for any sound.
UNKNOWN = -2
# Begins the symbol of a vowel that the script leaves out. The rest lists those that the audio chooses from.
ANY_OF = "?"
# Characters. Nothing longer is a word that could be read out.
MAX_TOKEN_LENGTH = 1000

# An aside (brackets, a heading) or a label is timed only if it is clearly heard. A sound ("[laughs]") is
# never pronounced, a remark ("[door slams]") is a sound unless it is read out, and silence is never timed.
Role = Literal["speech", "aside", "label", "remark", "sound", "silent"]


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    line: int
    offsets: tuple[int, int]
    index: int
    role: Role = "speech"
    # A sentence ends after this token.
    final: bool = False
    # It goes on with the note of the token before it: they are spoken or not as a whole.
    joined: bool = False
    # What is read out, where the text has markup in it.
    said: str | None = None
    # A sound, which the search does not see, comes next; or comes before it in its line.
    before_sound: bool = False
    after_sound: bool = False

    @property
    def note(self) -> bool:
        return self.role != "speech"


def words_by_line(tokens: Sequence[Token]) -> dict[int, range]:
    """The positions of each line's tokens, for the lines that have some."""
    firsts = [at for at, token in enumerate(tokens) if not at or token.line != tokens[at - 1].line]
    return {tokens[a].line: range(a, b) for a, b in zip(firsts, [*firsts[1:], len(tokens)], strict=False)}


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way to say a token, in a model's units."""

    units: tuple[int, ...]
    # What a result calls each unit: a phone, or the letter it came from. "" goes on with the one before.
    symbols: tuple[str, ...]
    spoken: str | None = None
    guessed: bool = False
    # The symbols are phones that a result can show.
    phonetic: bool = True
    # In nats: how much less likely it is than the likeliest.
    cost: float = 0.0


# A token's alternatives, likeliest first. None at all means that its reading is unknown.
Spellings = tuple[Spelling, ...]
