"""What the search pays for departing from the text, with each kind of model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf

from syncline.search.graph import Slot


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
# A model of another language mishears many letters.
CTC_FOREIGN = replace(
    CTC_SPEECH, filler=4.5, skip=2, skip_between=15, skip_inside=60, gap_between=25, gap_inside=60
)
CTC_SONG = Costs(filler=3.0, pause_frame=0.3, blank_frame=0.3, note=1.0)
ENGLISH_SPEECH = Costs(
    filler=2.05, skip=0.2, skip_between=15, skip_inside=45, gap_between=35, gap_inside=80,
    pause=2.0, pause_frame=0.005, note=2.0, misfit_scale=0.5,
    masked_skip=10, masked_factor=3, masked_pause_frame=0.1, masked_misfit=0.15,
)  # fmt: skip
WORLD_SPEECH = replace(ENGLISH_SPEECH, misfit_scale=0.4)
BUILTIN_SONG = Costs(filler=2.0, pause=2.0, pause_frame=0.3, note=2.0, misfit_scale=0.4)
