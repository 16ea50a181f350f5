"""What a search found, in seconds."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import exp
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.model import Model
from syncline.locate.passages import Passage
from syncline.pipeline import misreading
from syncline.result import DOUBTFUL, Sound, Span
from syncline.search.costs import Costs
from syncline.search.segments import run_edges
from syncline.search.traces import Trace
from syncline.text.tokens import ANY_OF, Spelling, Spellings

# In seconds: untranscribed sounds this close make one gap, and a gap holds at least this much speech.
_GAP_JOIN = 1.5
_GAP_SPEECH = 0.15


class Timing(NamedTuple):
    start: float
    end: float
    raw: Span | None = None
    # The mean misfit of the word's frames, and the misfit times seconds of the pause before it.
    misfit: float = float("inf")
    pause_misfit: float = 0.0
    score: float | None = None
    spoken: str | None = None
    guessed: bool = False
    estimated: bool = False
    refined: bool = False
    phones: tuple[Sound, ...] = ()
    # A CTC model's letters, or the built-in model's broad sounds.
    letters: tuple[Sound, ...] = ()
    # How many of either it has.
    units: int = 1
    # The confidence of the built-in model, where it refined another model's word.
    second_opinion: float = 0.0
    # Near 0 where it shows signs of a misreading. That lowers what users are told, and moves no word.
    plausibility: float = 1.0

    @property
    def confidence(self) -> float:
        return 0.0 if self.estimated else exp(-self.misfit)

    @property
    def doubt(self) -> float:
        """From 0 to 1. A word with no known reading leaves none that a model could settle."""
        return 0.0 if self.estimated else max(0.0, 1 - exp(-self.misfit) / DOUBTFUL)

    @property
    def support(self) -> float:
        """How well the word fits by the kinder of the models that heard it."""
        return max(self.confidence, self.second_opinion)

    @property
    def trusted(self) -> bool:
        return self.support >= DOUBTFUL

    def moved(self, start: float, end: float, **changes: Any) -> Timing:
        """The word refined to new times, its sounds stretched with it."""
        scale = (end - start) / (self.end - self.start)

        def moved(time: float) -> float:
            return end if time == self.end else min(start + (time - self.start) * scale, end)

        def stretched(sounds: tuple[Sound, ...]) -> tuple[Sound, ...]:
            return tuple(Sound(s.text, moved(s.start), moved(s.end)) for s in sounds)

        sounds = {"phones": stretched(self.phones), "letters": stretched(self.letters)}
        return self._replace(start=start, end=end, **{"refined": True, **sounds, **changes})

    def confined(self, room: Span) -> Timing | None:
        """The part of the word that lies in `room`, if any does."""
        start, end = max(self.start, room.start), min(self.end, room.end)
        if (start, end) == (self.start, self.end):
            return self
        return self.moved(start, end, refined=self.refined) if end - start > 1e-3 else None


Timings = list[Timing | None]


@dataclass(frozen=True, slots=True)
class Found:
    """A timing for each word of a passage, None where it was left out, and the speech passed over."""

    passage: Passage
    timings: Timings
    gaps: list[Span]
    # The parts in which the words could not be laid on the frames at all, and those where noise hides speech.
    pathless: tuple[Passage, ...] = ()
    masked: tuple[Passage, ...] = ()
    # The gaps in which words are read a second time.
    repeats: tuple[Span, ...] = ()

    @classmethod
    def untimed(cls, passage: Passage, *, pathless: bool = False) -> Found:
        return cls(passage, [None] * len(passage.words), [], (passage,) * pathless)

    @classmethod
    def joined(cls, parts: Sequence[Found]) -> Found:
        first, last = parts[0].passage, parts[-1].passage
        return cls(
            Passage(first.first, last.last, first.start, last.end),
            [timing for part in parts for timing in part.timings],
            [gap for part in parts for gap in part.gaps],
            tuple(each for part in parts for each in part.pathless),
            tuple(each for part in parts for each in part.masked),
        )

    def within(self, passage: Passage) -> Found:
        """The search rounds a passage to whole frames, which may reach into its neighbours."""
        room = Span(passage.start, passage.end)
        return replace(self, timings=[timing and timing.confined(room) for timing in self.timings])

    def without_estimates(self) -> Found:
        return replace(self, timings=[None if each and each.estimated else each for each in self.timings])

    def made_out(self, least: float) -> Timings:
        """The timings, with those below this confidence as estimates."""
        return [
            Timing(each.start, each.end, spoken=each.spoken, estimated=True)
            if each and each.confidence < least
            else each
            for each in self.timings
        ]

    def patched(self, parts: Sequence[Found]) -> Found:
        """With what was found again in these passages, which are in order and hold no word twice."""
        timings, places = list(self.timings), [part.passage for part in parts]
        for part in parts:
            timings[part.passage.first - self.passage.first : part.passage.last - self.passage.first] = (
                part.timings
            )
        starts = [place.start for place in places]

        def is_redone(time: float) -> bool:
            return (before := bisect_right(starts, time)) > 0 and time < places[before - 1].end

        gaps = [gap for gap in self.gaps if not is_redone((gap.start + gap.end) / 2)]
        gaps = sorted(gaps + [gap for part in parts for gap in part.gaps], key=lambda gap: gap.start)
        pathless = tuple(
            each
            for each in self.pathless
            if each not in places and not is_redone((each.start + each.end) / 2)
        )
        pathless += tuple(each for part in parts for each in part.pathless)
        return replace(self, timings=timings, gaps=gaps, pathless=pathless)


def read_timings(
    model: Model,
    costs: Costs,
    trace: Trace,
    edges: NDArray[np.float64] | None,
    spelt: Sequence[Spellings],
    *,
    letters: bool,
) -> tuple[Timings, list[Span]]:
    """The timings of a trace's words, and its gaps. `edges` are refined ones."""
    segments, scores, best, start, rate = (
        trace.segments,
        trace.scores,
        trace.best,
        trace.start,
        model.frame_rate,
    )
    topology, raw = model.topology, segments.edges
    frames = np.arange(raw[-1])
    labels = np.repeat(segments.label, np.diff(raw))
    on_path = scores[frames, labels]
    fit = on_path + costs.silence * (labels == topology.pause)
    for state in range(topology.states_per_unit * (not topology.ctc)):
        # Hearing the right phone in another of its states is no misfit.
        sibling = np.where(
            labels < topology.pause, labels - labels % topology.states_per_unit + state, labels
        )
        fit = np.maximum(fit, scores[frames, sibling])
    misfit = _running_sum(fit * (labels != topology.anything) * -costs.misfit_scale)[raw]
    probability = _running_sum(np.exp(on_path + best[frames]))[raw]

    firsts, stops = segments.units()
    timings: Timings = [None] * len(spelt)
    gaps = _gaps(model, costs, labels, scores[: len(frames)], start)
    if not len(firsts):
        return timings, gaps
    word_edges = run_edges(segments.word[firsts])
    word_first, word_stop = firsts[word_edges[:-1]], stops[word_edges[1:] - 1]
    word_misfit = (misfit[word_stop] - misfit[word_first]) / (raw[word_stop] - raw[word_first])
    pause_misfit = (misfit[word_first] - misfit[np.append(0, word_stop[:-1])]) / rate
    score = np.add.reduceat(probability[stops] - probability[firsts], word_edges[:-1])
    score /= np.add.reduceat(raw[stops] - raw[firsts], word_edges[:-1])

    plausible = np.ones(len(word_first))
    if costs.usual_pace and not topology.ctc:
        plausible = misreading.plausibility(model, trace, labels, -fit)

    raw_times = ((start + raw) / rate).round(9).tolist()
    times = raw_times if edges is None else ((start + edges) / rate).round(4).tolist()
    units = (
        np.stack((segments.position[firsts], firsts, stops), axis=1).tolist()
        if letters or not topology.ctc
        else []
    )

    def hear_vowel(vowels: str, first: int, stop: int) -> str:
        heard = scores[raw[first] : raw[stop]].sum(axis=0)
        return max(vowels, key=lambda vowel: heard[model.units.index(vowel) * topology.states_per_unit + 1])

    columns = (segments.word[word_first], segments.reading[word_first], word_first, word_stop)
    measures = (word_edges[:-1], word_edges[1:], word_misfit, pause_misfit, score.round(6), plausible)
    for word, reading, first, stop, a, b, *fits in zip(
        *(c.tolist() for c in columns + measures), strict=True
    ):
        span = Span(raw_times[first], raw_times[stop])
        if not spelt[word]:
            timings[word] = Timing(times[first], times[stop], span, estimated=True)
            continue
        spelling = spelt[word][reading]
        sounds = _sounds(spelling, units[a:b], times, hear_vowel) if units else ()
        timings[word] = Timing(
            times[first], times[stop], span, fits[0], fits[1], fits[2], spelling.spoken, spelling.guessed,
            False, edges is not None, sounds * spelling.phonetic, sounds * (not spelling.phonetic), b - a,
            0.0, fits[3],
        )  # fmt: skip
    return timings, gaps


def _sounds(
    spelling: Spelling,
    units: Sequence[Sequence[int]],
    times: Sequence[float],
    hear_vowel: Callable[[str, int, int], str],
) -> tuple[Sound, ...]:
    """Each of `units` is a position in the spelling, and the edges at which it starts and stops."""
    sounds: list[Sound] = []
    for at, first, stop in units:
        if symbol := spelling.symbols[at]:
            sounds.append(
                Sound(
                    hear_vowel(symbol[1:], first, stop) if symbol[0] == ANY_OF else symbol,
                    times[first],
                    times[stop],
                )
            )
        elif sounds:
            sounds[-1] = Sound(sounds[-1].text, sounds[-1].start, times[stop])
    return tuple(sounds)


def _running_sum(values: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.concatenate(([0.0], np.cumsum(values, dtype=np.float64)))


def _gaps(
    model: Model, costs: Costs, labels: NDArray[np.int32], scores: NDArray[np.float32], start: int
) -> list[Span]:
    """The stretches of speech among the frames that the filler took."""
    topology, rate = model.topology, model.frame_rate
    speech = np.flatnonzero(
        (labels == topology.anything) & (scores[:, topology.pause] < -costs.filler - costs.silence)
    )
    if not len(speech):
        return []
    words_so_far = np.cumsum((labels != topology.anything) & (labels != topology.pause))[speech]
    parted = (np.diff(speech) > round(_GAP_JOIN * rate)) | (np.diff(words_so_far) > 0)
    # CTC labels are spikes, which take up about a third of the speech.
    fewest = round(_GAP_SPEECH * rate) // (3 if topology.ctc else 1)
    runs = [run for run in np.split(speech, np.flatnonzero(parted) + 1) if len(run) >= fewest]
    return [Span((start + int(run[0])) / rate, (start + int(run[-1]) + 1) / rate) for run in runs]


def mean_confidence(timings: Sequence[Timing | None]) -> float:
    """Words with no known reading say nothing either way."""
    values = [timing.confidence if timing else 0.0 for timing in timings if not (timing and timing.estimated)]
    return fmean(values) if values else 1.0
