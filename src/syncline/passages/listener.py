"""A model together with what the search must know to use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from syncline.search.graph import NEVER, UNKNOWN, Slot
from syncline.search.topology import Topology
from syncline.text.tokens import Spellings, Token


@dataclass(frozen=True, slots=True)
class Costs:
    """In nats. Skips and gaps are cheap between lines and sentences and dear inside them."""

    # Each frame that a filler takes, below the best label.
    filler: float
    # Each unit left out.
    skip: float = inf
    # Each end of a run of left-out words.
    skip_between: float = 0.0
    skip_inside: float = 0.0
    gap_between: float = inf
    gap_inside: float = inf
    # Starting a pause inside a line; and each frame of it, or of blank inside a word.
    pause: float = 0.0
    pause_frame: float = 0.0
    blank_frame: float = 0.0
    # What each unit of a note must gain by being heard before the note is timed.
    note: float = inf
    # Turns the mean misfit of a frame into a confidence that means the same with every model.
    misfit_scale: float = 1.0

    def forced(self) -> Costs:
        return replace(self, skip=inf, gap_between=inf, gap_inside=inf, note=inf)


PLAIN_CTC = Costs(filler=3.0)
CTC_SPEECH = Costs(3.0, 0.5, 4, 12, 10, 20, blank_frame=0.02, note=1.0)
CTC_SONG = Costs(3.0, gap_between=inf, pause_frame=0.3, blank_frame=0.3, note=1.0)
ENGLISH_SPEECH = Costs(2.0, 0.5, 10, 30, 20, 40, pause=2.0, note=2.0, misfit_scale=0.5)
WORLD_SPEECH = Costs(2.0, 0.5, 10, 30, 20, 40, pause=2.0, note=2.0, misfit_scale=0.4)
BUILTIN_SONG = Costs(2.0, gap_between=inf, pause=2.0, pause_frame=0.3, note=2.0, misfit_scale=0.4)


@dataclass(frozen=True, slots=True)
class Listener:
    topology: Topology
    costs: Costs
    frame_rate: float
    # Its units are phones that a result can show.
    phonetic: bool = False

    def seconds(self, frames):  # type: ignore[no-untyped-def]
        """The one place where frames, singly or in arrays, become time."""
        return frames / self.frame_rate

    def frame(self, seconds: float) -> int:
        return round(min(seconds * self.frame_rate, NEVER))

    def slots(self, tokens: Sequence[Token], spelt: Sequence[Spellings]) -> list[Slot]:
        """One slot for each token, and one more for what follows the last."""
        costs = self.costs
        slots = []
        for number, (token, spellings) in enumerate(zip(tokens, spelt, strict=True)):
            previous = tokens[number - 1] if number else None
            new_line = previous is None or previous.line != token.line or previous.note
            between = previous is None or new_line or previous.final or token.note
            readings = tuple(spelling.units for spelling in spellings) or (_unknown_reading(token.text),)
            is_note = token.note and costs.note < inf
            slots.append(
                Slot(
                    readings,
                    skip=(-costs.note if is_note else costs.skip) * len(readings[0]),
                    skip_edge=costs.skip_between if between else costs.skip_inside,
                    gap=costs.gap_between if between else costs.gap_inside,
                    pause=0.0 if new_line else costs.pause,
                    pause_frame=0.0 if new_line else costs.pause_frame,
                    blank_frame=costs.blank_frame,
                )
            )
        return [*slots, Slot((), skip_edge=costs.skip_between, gap=costs.gap_between)]


def _unknown_reading(text: str) -> tuple[int, ...]:
    """At least one sound for each letter or digit, and two for an ideograph."""
    sounds = sum(2 if "\u3400" <= char <= "\u9fff" else 1 for char in text if char.isalnum())
    return (UNKNOWN,) * min(max(sounds, 2), 24)
