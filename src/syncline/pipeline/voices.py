"""A transcript as voices: the lines that follow each other in time, with their words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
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

    def of_words(self, words: Sequence[int]) -> Spelt:
        return Spelt(self.attempt, [self.spellings[w] for w in words], [self.slots[w] for w in (*words, -1)])

    def part(self, words: range, forced: Sequence[bool], pause_frame: float) -> Spelt:
        """These words alone, held closer together."""
        slots = [
            slot._replace(
                skip=inf if is_forced else slot.skip,
                gap=inf,
                pause_frame=slot.pause_frame and slot.pause_frame + pause_frame,
            )
            for slot, is_forced in zip(
                self.slots[words.start : words.stop + 1], [*forced, False], strict=True
            )
        ]
        return Spelt(self.attempt, self.spellings[words.start : words.stop], slots)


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

    @cached_property
    def is_dialogue(self) -> bool:
        return len({self.lines[line].speaker for line in self.words_of} - {None}) > 1

    def speaker_of(self, word: int) -> str | None:
        """Only in a dialogue can two speak at once."""
        return self.lines[self.tokens[word].line].speaker if self.is_dialogue else None

    def bounds(self, cues: Cues, profile: Profile) -> list[Bounds]:
        return from_lines(self.words_of, self.rules, cues, profile.latest_start)

    def within_cues(self) -> Voice:
        """Each cue as a rule."""
        lines = [
            replace(line, bounds=line.cue) if line.cue and line.cue.start < line.cue.end else line
            for line in self.lines
        ]
        return replace(self, lines=lines)

    def of_words(self, words: Sequence[int]) -> Voice:
        """These words in this order, with the spellings that they have. A line that is broken becomes two."""
        lines: list[TranscriptLine] = []
        tokens = []
        for last, word in zip([None, *words], words, strict=False):
            token = self.tokens[word]
            if last != word - 1 or token.line != self.tokens[word - 1].line:
                lines.append(self.lines[token.line])
            tokens.append(replace(token, line=len(lines) - 1))
        spelt = {
            each: Spelt.of(each, tokens, [old.spellings[w] for w in words])
            for each, old in self._spelt.items()
        }
        return Voice(lines, tokens, _spelt=spelt)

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
    """One for each tier that has words to search for."""
    words_of = words_by_line(tokens)
    for numbers in tiers_of(transcript):
        own: list[Token] = []
        words = []
        for place, line in enumerate(numbers):
            for word in words_of.get(line, ()):
                token = tokens[word]
                if token.role == "sound" and own:
                    own[-1] = replace(own[-1], before_sound=True)
                elif token.role not in ("sound", "silent"):
                    noted = word > words_of[line].start and tokens[word - 1].role == "sound"
                    is_same = token.line == place and not noted
                    own.append(token if is_same else replace(token, line=place, after_sound=noted))
                    words.append(word)
        if own:
            yield Voice([transcript.lines[line] for line in numbers], own, numbers, words)


def tiers_of(transcript: Transcript) -> list[list[int]]:
    """The lines of each tier, in the order in which they begin. Subtitle files need not list them so."""
    lines = transcript.lines
    # A line with no cue stays behind the one before it.
    starts = list(accumulate(lines, lambda last, line: line.cue.start if line.cue else last, initial=-inf))[
        1:
    ]
    order = sorted(range(len(lines)), key=starts.__getitem__)
    tiers: dict[str | None, list[int]] = {}
    for number in order:
        tiers.setdefault(lines[number].speaker if transcript.tiers else None, []).append(number)
    return list(tiers.values())
