"""What a search found, in seconds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syncline.passages.listener import Listener
from syncline.result import DOUBTFUL, Sound, Span
from syncline.search.segments import Segments, run_edges
from syncline.text.tokens import Spellings

# Words whose mean confidence is below this are worth a second opinion.
UNSURE = 0.6
# In seconds: untranscribed sounds this close make one gap, and a gap holds at least this much speech.
_GAP_JOIN = 1.5
_GAP_SPEECH = 0.15


@dataclass(frozen=True, slots=True)
class Timing:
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
    # The confidence of the built-in model, where it refined another model's word.
    second_opinion: float = 0.0

    @property
    def confidence(self) -> float:
        return 0.0 if self.estimated else exp(-self.misfit)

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
        return replace(self, start=start, end=end, **{"refined": True, **sounds, **changes})


@dataclass(frozen=True, slots=True)
class Found:
    """A timing for each word, None where it was left out, and the speech that was passed over."""

    timings: list[Timing | None]
    gaps: list[Span]

    @classmethod
    def joined(cls, parts: Sequence[Found]) -> Found:
        return cls([t for part in parts for t in part.timings], [gap for part in parts for gap in part.gaps])


def read_timings(
    listener: Listener,
    segments: Segments,
    edges: NDArray[np.float64] | None,
    scores: NDArray[np.float32],
    best: NDArray[np.float32],
    start: int,
    spelt: Sequence[Spellings],
    *,
    letters: bool,
) -> Found:
    """`scores` are relative to each frame's `best`, and begin at frame `start`; `edges` are refined ones."""
    topology, raw = listener.topology, segments.edges
    frames = np.arange(raw[-1])
    labels = np.repeat(segments.label, np.diff(raw))
    on_path = scores[frames, labels]
    fit = on_path
    for state in range(topology.states_per_unit * (not topology.ctc)):
        # Hearing the right phone in another of its states is no misfit.
        sibling = np.where(
            labels < topology.pause, labels - labels % topology.states_per_unit + state, labels
        )
        fit = np.maximum(fit, scores[frames, sibling])
    misfit = _running_sum(fit * (labels != topology.anything) * -listener.costs.misfit_scale)[raw]
    probability = _running_sum(np.exp(on_path + best[frames]))[raw]

    firsts, stops = segments.units()
    found = Found([None] * len(spelt), _gaps(listener, labels, scores[: len(frames)], start))
    if not len(firsts):
        return found
    word_edges = run_edges(segments.word[firsts])
    word_first, word_stop = firsts[word_edges[:-1]], stops[word_edges[1:] - 1]
    word_misfit = (misfit[word_stop] - misfit[word_first]) / (raw[word_stop] - raw[word_first])
    pause_misfit = listener.seconds(misfit[word_first] - misfit[np.append(0, word_stop[:-1])])
    score = np.add.reduceat(probability[stops] - probability[firsts], word_edges[:-1])
    score /= np.add.reduceat(raw[stops] - raw[firsts], word_edges[:-1])

    raw_times = listener.seconds(start + raw).round(9).tolist()
    times = raw_times if edges is None else listener.seconds(start + edges).round(4).tolist()
    units = (
        np.stack((segments.position[firsts], firsts, stops), axis=1).tolist()
        if listener.phonetic or letters
        else []
    )
    columns = (segments.word[word_first], segments.reading[word_first], word_first, word_stop)
    measures = (word_edges[:-1], word_edges[1:], word_misfit, pause_misfit, score.round(6))
    for word, reading, first, stop, a, b, *fits in zip(
        *(c.tolist() for c in columns + measures), strict=True
    ):
        span = Span(raw_times[first], raw_times[stop])
        if not spelt[word]:
            found.timings[word] = Timing(times[first], times[stop], span, estimated=True)
            continue
        spelling = spelt[word][reading]
        sounds = tuple([Sound(spelling.symbols[at], times[i], times[j]) for at, i, j in units[a:b]])
        found.timings[word] = Timing(
            times[first], times[stop], span, fits[0], fits[1], fits[2], spelling.spoken, spelling.guessed,
            refined=edges is not None,
            phones=sounds if listener.phonetic else (),
            letters=() if listener.phonetic else sounds,
        )  # fmt: skip
    return found


def _running_sum(values: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.concatenate(([0.0], np.cumsum(values, dtype=np.float64)))


def _gaps(
    listener: Listener, labels: NDArray[np.int32], scores: NDArray[np.float32], start: int
) -> list[Span]:
    """The stretches of speech among the frames that the filler took."""
    topology = listener.topology
    speech = np.flatnonzero(
        (labels == topology.anything) & (scores[:, topology.pause] < -listener.costs.filler)
    )
    if not len(speech):
        return []
    words_so_far = np.cumsum((labels != topology.anything) & (labels != topology.pause))[speech]
    parted = (np.diff(speech) > listener.frame(_GAP_JOIN)) | (np.diff(words_so_far) > 0)
    # CTC labels are spikes, which take up about a third of the speech.
    fewest = listener.frame(_GAP_SPEECH) // (3 if topology.ctc else 1)
    runs = [run for run in np.split(speech, np.flatnonzero(parted) + 1) if len(run) >= fewest]
    return [
        Span(listener.seconds(start + int(run[0])), listener.seconds(start + int(run[-1]) + 1))
        for run in runs
    ]


def mean_confidence(timings: Sequence[Timing | None]) -> float:
    """Words with no known reading say nothing either way."""
    values = [timing.confidence if timing else 0.0 for timing in timings if not (timing and timing.estimated)]
    return fmean(values) if values else 1.0
