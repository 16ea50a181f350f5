"""What the search pays for departing from the text, and words as slots that carry those costs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from syncline.search.graph import Slot
from syncline.text.tokens import UNKNOWN, Spellings, Token

# Leaving out part of a note. It is finite, since a passage may begin or end inside one.
_PARTING = 300.0
# Neighbouring frames share their evidence, so a probability counts this many times against their sum.
_PRIOR = 4.0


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
    # On top, for a line of one word: it is too short for a run of them to pass for a cut.
    skip_single: float = 0.0
    gap_between: float = inf
    gap_inside: float = inf
    # Where the text notes a sound.
    gap_noted: float = inf
    # Starting a pause inside a line; each frame of it, and on top inside a sentence; each of blank in a word.
    pause: float = 0.0
    pause_frame: float = 0.0
    sentence_frame: float = 0.0
    blank_frame: float = 0.0
    # Each frame of a vowel that is heard as another. Singers bend their vowels to the note.
    other_vowel: float = inf
    # What each unit of an aside, or of a label, must gain by being heard before it is timed.
    aside: float = inf
    label: float = inf
    # Against a backdrop: how much a hidden word's own score still counts, what each frame of it costs where
    # nothing sounds, and each frame of speech that no word explains, below the filler.
    hidden_evidence: float = 0.12
    hidden_in_silence: float = 8.0
    unexplained: float = 0.5
    # Turns the mean misfit of a frame into a confidence that means the same with every model.
    misfit_scale: float = 1.0
    # Sounds last about as long as usual, so one that does not is a sign of a wrong text.
    usual_pace: bool = False
    # Where noise hides the speech: what each unit left out costs on top, and how much dearer the rest is.
    masked_skip: float = 0.0
    masked_factor: float = 1.0
    masked_pause_frame: float = 0.0
    # Noise flattens the built-in model's scores, which would make any text seem to fit.
    masked_misfit: float = 0.0
    # Speech under noise passes for silence, so there each frame of silence costs this, wherever it is.
    masked_silence: float = 0.0
    # The models take a steady sound for background, so each loud frame of silence costs this.
    loud_silence: float = 0.0
    # The part of that which applies to the passage at hand.
    silence: float = 0.0

    def in_noise(self, masking: float) -> Costs:
        scale, silence = self.misfit_scale + masking * self.masked_misfit, masking * self.masked_silence
        return replace(self, misfit_scale=scale, silence=silence)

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
        return replace(self, skip=inf, gap_between=inf, gap_inside=inf, aside=inf)

    def slots(self, tokens: Sequence[Token], spelt: Sequence[Spellings]) -> list[Slot]:
        """One slot for each token, and one more for what follows the last."""
        slots: list[Slot] = []
        known: dict[object, Slot] = {}
        spoken: Token | None = None
        for last, token, after, spellings in zip(
            [None, *tokens], tokens, [*tokens[1:], None], spelt, strict=False
        ):
            new_line = spoken is None or spoken.line != token.line
            # A note is expected to be left out, and often stands for something that is not in the text.
            by_note = token.role != "speech" or (last is not None and last.role != "speech")
            between = new_line or by_note or bool(spoken and spoken.final)
            noted = last is not None and last.before_sound
            spoken = token if token.role == "speech" else spoken
            # Most words recur, and then so do their slots.
            single = new_line and not by_note and (after is None or after.line != token.line)
            place = token.role, token.joined, new_line, by_note, between, noted, single
            key = id(spellings) if spellings else token.text, place
            if key not in known:
                known[key] = self._slot(token, spellings, *place[2:])
            slots.append(known[key])
        # A CTC model ends the last word with a separator that the text lacks, and that alone is no gap.
        gap = self.gap_noted if tokens[-1].before_sound else 2 * self.gap_between
        return [*slots, Slot((), skip_edge=0.0 if tokens[-1].note else self.skip_between, gap=gap)]

    def _slot(
        self,
        token: Token,
        spellings: Spellings,
        new_line: bool,
        by_note: bool,
        between: bool,
        noted: bool,
        single: bool,
    ) -> Slot:
        readings = tuple(spelling.units for spelling in spellings) or (_unknown_reading(token.text),)
        gain = self.label if token.role == "label" else self.aside
        skip = -gain if token.note and gain < inf else self.skip
        if token.note and not spellings:
            # Punctuation given as a token has no sound, even where every word is forced.
            skip = min(skip, -1.0)
        edge = 0.0 if by_note else self.skip_between if between else self.skip_inside
        return Slot(
            readings,
            skip=skip * len(readings[0]) + self.skip_single * single,
            skip_edge=_PARTING if token.joined else edge,
            gap=self.gap_noted
            if noted
            else self.gap_between
            if between and not token.joined
            else self.gap_inside,
            pause=0.0 if new_line else self.pause,
            pause_frame=0.0
            if new_line
            else self.pause_frame + self.sentence_frame * (not (between or noted)),
            blank_frame=self.blank_frame,
            priors=tuple(_PRIOR * each.cost for each in spellings)
            if any(each.cost for each in spellings)
            else (),
        )


def _unknown_reading(text: str) -> tuple[int, ...]:
    """At least one sound for each letter or digit, and two for an ideograph."""
    sounds = sum(2 if "\u3400" <= char <= "\u9fff" else 1 for char in text if char.isalnum())
    return (UNKNOWN,) * min(max(sounds, 2), 24)
