"""A model together with what the search must know to use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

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
    # Where noise hides the speech: what each unit left out costs on top, and how much dearer the rest is.
    masked_skip: float = 0.0
    masked_factor: float = 1.0
    masked_pause_frame: float = 0.0
    # Noise flattens the built-in model's scores, which would make any text seem to fit.
    masked_misfit: float = 0.0

    def cautious(self, slot: Slot, masking: float) -> Slot:
        """In noise, not hearing a word is weak evidence that it was not said, or that the line pauses."""
        if not masking or slot.skip < 0:
            return slot
        factor = 1 + masking * (self.masked_factor - 1)
        return slot._replace(
            skip=slot.skip + masking * self.masked_skip * len(slot.readings[0] if slot.readings else ()),
            skip_edge=slot.skip_edge * factor,
            gap=slot.gap * factor,
            pause_frame=slot.pause_frame and slot.pause_frame + round(masking * self.masked_pause_frame, 2),
        )

    def forced(self) -> Costs:
        return replace(self, skip=inf, gap_between=inf, gap_inside=inf, note=inf)


PLAIN_CTC = Costs(filler=3.0)
CTC_SPEECH = Costs(
    filler=3.0, skip=0.5, skip_between=8, skip_inside=20, gap_between=15, gap_inside=30,
    pause_frame=0.005, blank_frame=0.02, note=1.0, masked_skip=15, masked_factor=3, masked_pause_frame=0.1,
)  # fmt: skip
CTC_SONG = Costs(filler=3.0, pause_frame=0.3, blank_frame=0.3, note=1.0)
ENGLISH_SPEECH = Costs(
    filler=2.15, skip=0.5, skip_between=15, skip_inside=40, gap_between=40, gap_inside=55,
    pause=2.0, pause_frame=0.005, note=2.0, misfit_scale=0.5,
    masked_skip=10, masked_factor=3, masked_pause_frame=0.1, masked_misfit=0.15,
)  # fmt: skip
WORLD_SPEECH = replace(ENGLISH_SPEECH, misfit_scale=0.4)
BUILTIN_SONG = Costs(filler=2.0, pause=2.0, pause_frame=0.3, note=2.0, misfit_scale=0.4)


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
