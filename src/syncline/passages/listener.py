"""A model together with what the search must know to use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

from syncline.passages.costs import Costs
from syncline.search.graph import NEVER, UNKNOWN, Slot
from syncline.search.topology import Topology
from syncline.text.tokens import Spellings, Token


class Bounds(NamedTuple):
    """In seconds: a word lies between `floor` and `ceiling`, and has begun at `start_by`."""

    floor: float = 0.0
    ceiling: float = inf
    start_by: float = inf


@dataclass(frozen=True, slots=True)
class Listener:
    topology: Topology
    costs: Costs
    frame_rate: float
    # Its units are phones that a result can show.
    phonetic: bool = False

    def in_noise(self, masking: float) -> Listener:
        scale = self.costs.misfit_scale + masking * self.costs.masked_misfit
        return replace(self, costs=replace(self.costs, misfit_scale=scale))

    def seconds(self, frames: Any) -> Any:
        """The one place where frames, singly or in arrays, become time."""
        return frames / self.frame_rate

    def frame(self, seconds: float) -> int:
        return round(min(seconds * self.frame_rate, NEVER))

    def slots(self, tokens: Sequence[Token], spelt: Sequence[Spellings]) -> list[Slot]:
        """One slot for each token, and one more for what follows the last."""
        costs = self.costs
        slots = []
        spoken: Token | None = None
        for number, (token, spellings) in enumerate(zip(tokens, spelt, strict=True)):
            new_line = spoken is None or spoken.line != token.line
            # A note is expected to be left out, and often stands for a sound that is not in the text.
            by_note = token.note or (number > 0 and tokens[number - 1].note)
            between = new_line or by_note or bool(spoken and spoken.final)
            spoken = spoken if token.note else token
            readings = tuple(spelling.units for spelling in spellings) or (_unknown_reading(token.text),)
            skip = -costs.note if token.note and costs.note < inf else costs.skip
            if token.note and not spellings:
                # Punctuation given as a token has no sound, even where every word is forced.
                skip = min(skip, -1.0)
            slots.append(
                Slot(
                    readings,
                    skip=skip * len(readings[0]),
                    skip_edge=0.0 if by_note else costs.skip_between if between else costs.skip_inside,
                    gap=costs.gap_between if between else costs.gap_inside,
                    pause=0.0 if new_line else costs.pause,
                    pause_frame=0.0 if new_line else costs.pause_frame,
                    blank_frame=costs.blank_frame,
                )
            )
        # A CTC model ends the last word with a separator that the text lacks, and that alone is no gap.
        end = Slot((), skip_edge=0.0 if tokens[-1].note else costs.skip_between, gap=2 * costs.gap_between)
        return [*slots, end]

    def bounded(self, slots: Sequence[Slot], bounds: Sequence[Bounds]) -> list[Slot]:
        frames = ([self.frame(seconds) for seconds in each] for each in bounds)
        pairs = zip(slots[:-1], frames, strict=True)
        return [*(slot._replace(earliest=a, latest=b, start_by=c) for slot, (a, b, c) in pairs), slots[-1]]


def _unknown_reading(text: str) -> tuple[int, ...]:
    """At least one sound for each letter or digit, and two for an ideograph."""
    sounds = sum(2 if "\u3400" <= char <= "\u9fff" else 1 for char in text if char.isalnum())
    return (UNKNOWN,) * min(max(sounds, 2), 24)
