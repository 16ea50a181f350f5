"""The words that deserve a second look, and where the turns around them leave them room.

The first search lays all words end to end. In talk, turns overlap: they begin in the text's order, and only
one speaker's words must follow each other.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from math import inf

from syncline.locate.bounds import Bounds
from syncline.pipeline.profiles import Profile
from syncline.pipeline.timings import Timing, Timings
from syncline.pipeline.voices import Voice
from syncline.result import Span

# Seconds that a run of words may take: for each word, and for its pauses.
_PER_WORD, _PAUSES = 0.6, 3.0
# How many words away a limit is looked for.
_REACH = 300


class Turns:
    """`timings` starts without the loose words, and `settle` puts them back."""

    def __init__(self, voice: Voice, timings: Timings, profile: Profile) -> None:
        self._voice, self._profile, self.timings = voice, profile, list(timings)
        turns: list[range] = []
        for line, words in voice.words_of.items():
            goes_on = turns and voice.is_dialogue and voice.lines[line].in_turn
            turns.append(range(turns.pop().start if goes_on else words.start, words.stop))
        self._turns, self._starts = turns, [turn.start for turn in turns]
        self.runs = self._in_order([run for turn in turns for run in self._loose(turn)])
        self._heard = dict(_spoken(range(len(timings)), timings)) if self.runs else {}
        self._by_start = sorted((span.start, word) for word, span in self._heard.items())
        for word in chain.from_iterable(self.runs):
            self.timings[word] = None

    def settle(self, words: range, timings: Timings) -> None:
        self.timings[words.start : words.stop] = timings
        for word in words:
            self._heard.pop(word, None)
        for word, heard in _spoken(words, timings):
            self._heard[word] = heard
            insort(self._by_start, (heard.start, word))

    def heard(self, start: float, end: float, besides: range) -> list[Span]:
        """The other words that were heard then, settled or not."""
        near = self._by_start[bisect_left(self._by_start, (start - 2,)) : bisect_left(self._by_start, (end,))]
        return [self._heard[word] for _, word in near if word in self._heard and word not in besides]

    def parts(self, words: range) -> list[range]:
        """A run's words in each of its turns."""
        turns = self._turns[
            bisect_right(self._starts, words.start) - 1 : bisect_left(self._starts, words.stop)
        ]
        return [range(max(turn.start, words.start), min(turn.stop, words.stop)) for turn in turns]

    def bounds(self, words: range) -> list[Bounds]:
        return [each for part in self.parts(words) for each in self._bounds(part)]

    def kept(self, words: range, old: Timings) -> Timings:
        """Their old timings, as far as their speaker's other words now leave room."""
        room = self._bounds(words)[0].span
        return [timing and timing.confined(room) for timing in old[words.start : words.stop]]

    def _turn_of(self, word: int) -> range:
        return self._turns[bisect_right(self._starts, word) - 1]

    def _loose(self, turn: range) -> Iterator[range]:
        """Runs of left-out words with the unsure ones beside them, and in a dialogue a turn's weak edges."""
        voice, profile, timings = self._voice, self._profile, self.timings
        if all(timings[turn.start : turn.stop]) and not voice.is_dialogue:
            return
        if voice.lines[voice.tokens[turn.start].line].cue and not voice.is_dialogue:
            return
        firm = [word for word in turn if (timing := timings[word]) and timing.trusted]
        if voice.is_dialogue:
            firm = self._without_stranded(firm) if len(turn) > profile.short_turn else []
        for before, after in zip([turn.start - 1, *firm], [*firm, turn.stop], strict=True):
            run = range(before + 1, after)
            spoken = voice.spoken(run)
            is_edge = run.start == turn.start or run.stop == turn.stop
            is_wanted = (voice.is_dialogue and is_edge) or not all(timings[word] for word in spoken)
            is_absent = not any(timings[turn.start : turn.stop]) if run == turn else False
            most = profile.short_turn if is_absent and not voice.is_dialogue else profile.looked_words
            if is_wanted and 0 < len(spoken) <= most and (voice.is_dialogue or not self._ends_a_cut(run)):
                yield run

    def _ends_a_cut(self, words: range) -> bool:
        """Whether the text is also left out on the other side of its line's end."""
        beside = (words.start - 1, words.stop)
        inside = (word for word in beside if 0 <= word < len(self.timings))
        return any(not (self.timings[word] or self._voice.tokens[word].note) for word in inside)

    def _without_stranded(self, firm: list[int]) -> list[int]:
        """A word or two beyond a pause may be another speaker's."""
        timed = [timing for word in firm if (timing := self.timings[word])]
        pauses = [
            at for at in range(1, len(firm)) if timed[at].start - timed[at - 1].end > self._profile.stranded
        ]
        first = max((at for at in pauses if at <= 2), default=0)
        last = min((at for at in pauses if at >= max(len(firm) - 2, first + 1)), default=len(firm))
        return firm[first:last] if last - first > 1 else []

    def _in_order(self, runs: Sequence[range]) -> list[range]:
        """Those with most to go by come first. Short turns in a row are one run, to keep their order."""
        ordered: list[tuple[int, range]] = []
        for run in runs:
            rank = 0 if run != self._turn_of(run.start) else 1 if len(run) > self._profile.short_turn else 2
            last_rank, last = ordered[-1] if ordered else (0, run)
            if rank == last_rank == 2 and last.stop == run.start and len(last) < self._profile.looked_words:
                run = range(ordered.pop()[1].start, run.stop)
            ordered.append((rank, run))
        return [run for _, run in sorted(ordered, key=lambda each: (each[0], -len(each[1])))]

    def _bounds(self, words: range) -> list[Bounds]:
        voice, slack, turn = self._voice, self._profile.turn_slack, self._turn_of(words.start)
        speaker, length = voice.speaker_of(words.start), _PAUSES + _PER_WORD * len(words)
        floor, ceiling, start_by = 0.0, inf, inf
        for word, timing in self._timed(range(words.start - 1, max(-1, words.start - _REACH), -1)):
            if voice.speaker_of(word) == speaker:
                floor, ceiling = max(floor, timing.end), timing.end + length if word in turn else inf
                break
            if not timing.estimated:
                floor = max(floor, self._earliest_start(word, timing) - slack)
        for word, timing in self._timed(range(words.stop, min(len(self.timings), words.stop + _REACH))):
            if word not in turn and not timing.estimated:
                start_by = min(start_by, timing.start + slack)
            if voice.speaker_of(word) == speaker:
                is_last = words.start == turn.start or word not in turn
                ceiling = min(ceiling if is_last else inf, timing.start)
                floor = max(floor, timing.start - length) if word in turn and is_last else floor
                break
        if words.start > turn.start:
            return [Bounds(floor, ceiling)] * len(words)
        # A turn that begins with a laugh has its first word later.
        start_by += 0 if self._opens(turn.start) else 2 * _PAUSES
        rest = Bounds(floor, min(ceiling, start_by + length))
        return [rest._replace(start_by=start_by), *[rest] * (len(words) - 1)]

    def _earliest_start(self, word: int, timing: Timing) -> float:
        """Of the word's turn, if no word before it says more."""
        before = range(self._turn_of(word).start, word)
        if any(not each.estimated for _, each in self._timed(before[::-1])):
            return 0.0
        return timing.start if self._opens(word) else timing.start - _PAUSES - _PER_WORD * len(before)

    def _opens(self, word: int) -> bool:
        """Whether the word's start is its turn's."""
        return word == self._turn_of(word).start and not self._voice.tokens[word].after_sound

    def _timed(self, words: range) -> Iterator[tuple[int, Timing]]:
        return ((word, timing) for word in words if (timing := self.timings[word]))


def _spoken(words: range, timings: Timings) -> Iterator[tuple[int, Span]]:
    pairs = zip(words, timings, strict=True)
    return ((word, Span(each.start, each.end)) for word, each in pairs if each and not each.estimated)


def by_speaker(voice: Voice) -> list[list[int]]:
    """The words of each speaker, which never overlap."""
    words = sorted(range(len(voice.tokens)), key=lambda word: voice.speaker_of(word) or "")
    return [list(own) for _, own in groupby(words, voice.speaker_of)]
