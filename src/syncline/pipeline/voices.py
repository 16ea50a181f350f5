"""A transcript as voices: the lines that follow each other in time, with their words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from syncline.locate.bounds import Bounds, from_lines
from syncline.locate.cues import Cues
from syncline.pipeline.attempts import Attempt
from syncline.pipeline.profiles import Profile
from syncline.search.graph import Slot
from syncline.text.tokens import Spellings, Token, words_by_line
from syncline.transcript import Transcript, TranscriptLine


@dataclass(frozen=True, slots=True)
class Spelt:
    """Words in one attempt's units. There is one more slot than words, for what follows the last."""

    attempt: Attempt
    spellings: Sequence[Spellings]
    slots: Sequence[Slot]

    @classmethod
    def of(cls, attempt: Attempt, tokens: Sequence[Token], spellings: Sequence[Spellings]) -> Spelt:
        return cls(attempt, spellings, attempt.costs.slots(tokens, spellings))

    def forced(self, optional: Sequence[bool]) -> Spelt:
        """No word may be left out, except the optional ones."""
        pairs = zip(self.slots, [*optional, True], strict=True)
        return replace(self, slots=[slot if keep else slot._replace(skip=inf) for slot, keep in pairs])


@dataclass(frozen=True)
class Voice:
    lines: Sequence[TranscriptLine]
    # Their `line` counts within the voice.
    tokens: Sequence[Token]
    # Where each line and token stands in the whole transcript.
    line_numbers: Sequence[int] = ()
    token_numbers: Sequence[int] = ()
    _spelt: dict[Attempt, Spelt] = field(default_factory=dict)

    @cached_property
    def words_of(self) -> dict[int, range]:
        return words_by_line(self.tokens)

    @cached_property
    def cues(self) -> Cues:
        return [line.cue for line in self.lines]

    @cached_property
    def rules(self) -> Cues:
        return [line.bounds for line in self.lines]

    def bounds(self, cues: Cues, profile: Profile) -> list[Bounds]:
        return from_lines(self.words_of, self.rules, cues, profile.latest_start)

    def spoken(self, words: range) -> list[int]:
        """Those that are no notes."""
        return [word for word in words if not self.tokens[word].note]

    def spelt(self, attempt: Attempt) -> Spelt:
        if attempt not in self._spelt:
            self._spelt[attempt] = Spelt.of(attempt, self.tokens, attempt.speller.spell(self.tokens))
        return self._spelt[attempt]

    def as_heard(self, attempt: Attempt, readings: Mapping[int, str | None]) -> Spelt:
        """Only these words, each with the reading that was heard, and none left out."""
        known = self.spelt(attempt).spellings
        chosen = [
            tuple(s for s in known[w] if s.spoken == heard) or known[w] for w, heard in readings.items()
        ]
        return Spelt.of(attempt, [self.tokens[word] for word in readings], chosen).forced(
            [False] * len(chosen)
        )


def voices_of(transcript: Transcript, tokens: Sequence[Token]) -> Iterator[Voice]:
    """One for each tier that has words. Subtitle files need not list their cues in order."""
    lines, words_of = transcript.lines, words_by_line(tokens)
    order = list(range(len(lines)))
    if all(line.cue for line in lines):
        order.sort(key=lambda number: cue.start if (cue := lines[number].cue) else 0)
    tiers: dict[str | None, list[int]] = {}
    for number in order:
        tiers.setdefault(lines[number].speaker if transcript.tiers else None, []).append(number)
    for numbers in tiers.values():
        if words := [(place, word) for place, line in enumerate(numbers) for word in words_of.get(line, ())]:
            own = [
                tokens[w] if tokens[w].line == place else replace(tokens[w], line=place) for place, w in words
            ]
            yield Voice([lines[line] for line in numbers], own, numbers, [word for _, word in words])
