"""Choosing which words go into each clip."""

from __future__ import annotations

import math
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, get_args

from syncline.errors import InputError
from syncline.options import MAX_RATE, MIN_RATE, SpectralOptions
from syncline.result import SUSPECT, Word

Unit = Literal["word", "line", "sentence", "utterance"]

UTTERANCE_SECONDS = (1.0, 15.0)
# No utterance spans a longer pause.
LONGEST_PAUSE = 2.0
# What an utterance's edge costs, in words left out: by its place in the sentence, and for lack of a pause.
SENTENCE_COST, CLAUSE_COST, PHRASE_COST = 0.05, 0.4, 1.0
NO_PAUSE_COST = 1.5
FULL_PAUSE = 0.25


@dataclass(frozen=True, slots=True)
class CutOptions:
    by: Unit = "line"
    # Seconds. None is no limit, except for utterances.
    min_duration: float | None = None
    max_duration: float | None = None
    # No clip holds a word below this. None leaves out those that are probably wrong, unless flaws are kept.
    min_confidence: float | None = None
    # Keep clips that hold a gap, another speaker's words, a sound, or an unspoken or estimated word.
    keep_flawed: bool = False
    spectral: SpectralOptions = field(default_factory=SpectralOptions)
    # Of the clips. None is the recording's own.
    rate: int | None = None

    def __post_init__(self) -> None:
        if self.by not in get_args(Unit):
            raise InputError("bad_option", f"Cannot cut by {self.by!r}: use {', '.join(get_args(Unit))}.")
        shortest, longest = self.durations
        if not (0 <= shortest <= longest and longest > 0):
            raise InputError(
                "bad_option",
                f"Clips cannot last from {shortest:g} to {longest:g} s: give both limits, in order.",
            )
        if self.rate is not None and not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError("bad_option", f"Clips cannot have {self.rate} samples a second: try 16000.")
        if not 0 <= self.least_confidence <= 1:
            raise InputError("bad_option", "The least confidence must be from 0 to 1.")

    @property
    def least_confidence(self) -> float:
        return SUSPECT * (not self.keep_flawed) if self.min_confidence is None else self.min_confidence

    @property
    def durations(self) -> tuple[float, float]:
        shortest, longest = UTTERANCE_SECONDS if self.by == "utterance" else (0.0, math.inf)
        return (
            shortest if self.min_duration is None else self.min_duration,
            longest if self.max_duration is None else self.max_duration,
        )


@dataclass(slots=True)
class Piece:
    """A timed word, with where it may be cut and what lies between it and its speaker's next timed word."""

    word: Word
    line: int
    sentence: int
    ends_sentence: bool
    # Samples: the quiet points on either side.
    start: int = 0
    stop: int = 0
    # The silence after it, in seconds.
    pause: float = math.inf
    # It is estimated, or sounds together with another word or a gap.
    flawed: bool = False
    # A gap, or another speaker, comes next.
    interrupted: bool = False
    unspoken_next: bool = False


def group(pieces: Sequence[Piece], broken: set[int], options: CutOptions, rate: int) -> Iterator[list[Piece]]:
    """The clips of one speaker's words. `broken` has the lines or sentences that hold an unspoken word."""
    shortest, longest = (seconds * rate for seconds in options.durations)

    def usable(piece: Piece) -> bool:
        return piece.word.confidence >= options.least_confidence and (options.keep_flawed or not piece.flawed)

    def unit(piece: Piece) -> int:
        return piece.line if options.by == "line" else piece.sentence

    def ends_run(piece: Piece, following: Piece) -> bool:
        if options.by == "utterance":
            flaw = (piece.interrupted or piece.unspoken_next) and not options.keep_flawed
            return flaw or abs(piece.pause) > LONGEST_PAUSE or not (usable(piece) and usable(following))
        return options.by == "word" or unit(piece) != unit(following)

    for run in _split(pieces, ends_run):
        if not all(map(usable, run)):
            continue
        if options.by == "utterance":
            yield from _utterances(run, shortest, longest)
            continue
        flawed = options.by != "word" and (
            unit(run[0]) in broken or any(each.interrupted for each in run[:-1])
        )
        if (options.keep_flawed or not flawed) and max(shortest, 1) <= run[-1].stop - run[0].start <= longest:
            yield run


def _split(pieces: Sequence[Piece], between: Callable[[Piece, Piece], bool]) -> Iterator[list[Piece]]:
    cuts = [index for index, pair in enumerate(pairwise(pieces), 1) if between(*pair)]
    return (list(pieces[first:last]) for first, last in pairwise([0, *cuts, len(pieces)]) if first < last)


def _edge_cost(piece: Piece) -> float:
    if piece.ends_sentence:
        place = SENTENCE_COST
    else:
        place = CLAUSE_COST if unicodedata.category(piece.word.text[-1])[0] == "P" else PHRASE_COST
    return place + NO_PAUSE_COST * (1 - min(max(piece.pause, 0) / FULL_PAUSE, 1))


def _utterances(run: list[Piece], shortest: float, longest: float) -> list[list[Piece]]:
    """The clips within the length range that hold the most words, less the cost of their edges.

    A dynamic programme over the places between words. The starts that suit an end form a sliding window,
    whose best is kept at the front of a deque, so the time is linear.
    """
    costs = [0.0, *map(_edge_cost, run[:-1]), 0.0]
    best = [0.0]
    # For each place, where the clip that ends there starts; None if the word before it is left out.
    starts: list[int | None] = [None]
    window: deque[tuple[float, int]] = deque()
    candidate = 0
    for end, piece in enumerate(run, 1):
        while candidate < end and piece.stop - run[candidate].start >= max(shortest, 1):
            value = best[candidate] - candidate - costs[candidate]
            while window and window[-1][0] <= value:
                window.pop()
            window.append((value, candidate))
            candidate += 1
        while window and piece.stop - run[window[0][1]].start > longest:
            window.popleft()
        with_clip = window[0][0] + end - costs[end] if window else -math.inf
        starts.append(window[0][1] if with_clip > best[-1] else None)
        best.append(max(with_clip, best[-1]))
    clips = []
    end = len(run)
    while end:
        start = starts[end]
        if start is not None:
            clips.append(run[start:end])
        end = end - 1 if start is None else start
    return clips[::-1]
