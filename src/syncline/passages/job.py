"""One speaker's words and one recording, taken down the stages by any rung."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any, cast

from syncline.acoustic.builtin import BuiltinModel
from syncline.acoustic.fusion import FusedScores
from syncline.acoustic.protocol import AcousticModel
from syncline.acoustic.windows import Scores, score_frames
from syncline.audio import Recording
from syncline.audio.masking import masking
from syncline.options import Options
from syncline.passages.listener import Bounds
from syncline.passages.plan import Passage, split_at_anchors, split_at_bounds
from syncline.passages.rungs import Rung, as_bad_model
from syncline.passages.searcher import Searcher
from syncline.passages.timing import Found, Timing
from syncline.passages.verdict import frames_needed
from syncline.refine.learned import learned_edges
from syncline.search.graph import Slot
from syncline.text.tokens import Spellings, Token

Progress = Callable[[str, float, float | None], None]
_LONGEST_SONG = 600


@dataclass(frozen=True, slots=True)
class Stretch:
    """The words [first, last) between two times, and what was found there: None if nothing fits."""

    first: int
    last: int
    start: float
    end: float
    found: Found | None = None

    @property
    def timings(self) -> list[Timing | None]:
        return self.found.timings if self.found else [None] * (self.last - self.first)

    @classmethod
    def joined(cls, parts: Sequence[Stretch]) -> Stretch:
        found = Found.joined([part.found or Found(part.timings, []) for part in parts])
        return cls(parts[0].first, parts[-1].last, parts[0].start, parts[-1].end, found)


class _Guarded:
    """A rung's model, whose own failures can be told from those of the audio or the caller."""

    def __init__(self, rung: Rung) -> None:
        self._rung = rung

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rung.model, name)

    def scores(self, samples: Any) -> Any:
        with as_bad_model(self._rung.name):
            return self._rung.model.scores(samples)


class ScoreStore:
    """Each model's scores for a recording, made once however often they are searched."""

    def __init__(self, recording: Recording, threads: int, progress: Progress | None) -> None:
        self.recording, self.threads, self._progress = recording, threads, progress
        self._kept: list[tuple[Rung, int, float, Scores]] = []

    def scores(self, rung: Rung, start: float, end: float) -> Scores | FusedScores:
        own = self._own_scores(rung, start, end)
        if rung.witness and isinstance(rung.model, BuiltinModel):
            return FusedScores(
                rung.model, own, rung.witness.model, self._own_scores(rung.witness, start, end)
            )
        return own

    def _own_scores(self, rung: Rung, start: float, end: float) -> Scores:
        first, stop = rung.listener.frame(start), rung.listener.frame(end)
        for kept, kept_first, kept_stop, scores in self._kept:
            if kept.model is rung.model and kept_first <= first and stop <= kept_stop:
                return scores
        done, total = 0.0, self.recording.expected_duration
        total = total and min(total, end) - start

        def report(seconds: float) -> None:
            nonlocal done
            done += seconds
            if self._progress:
                self._progress(f"Listening ({rung.name})", done, total)

        model = cast(AcousticModel, _Guarded(rung))
        scores = score_frames(model, self.recording, first, stop, threads=self.threads, progress=report)
        self._kept.append((rung, first, stop, scores))
        return scores

    def __enter__(self) -> ScoreStore:
        return self

    def __exit__(self, *exception: object) -> None:
        for *_, scores in self._kept:
            scores.close()


class Job:
    def __init__(self, store: ScoreStore, tokens: Sequence[Token], options: Options, lyrics: bool) -> None:
        self.store, self.tokens, self.options, self.lyrics = store, tokens, options, lyrics
        self._spelt: dict[Rung, tuple[list[Spellings], list[Slot]]] = {}

    def spelt(self, rung: Rung) -> tuple[list[Spellings], list[Slot]]:
        if rung not in self._spelt:
            spellings = rung.speller.spell(self.tokens)
            self._spelt[rung] = spellings, rung.listener.slots(self.tokens, spellings)
        return self._spelt[rung]

    def hear(
        self, rung: Rung, where: Stretch, bounds: Sequence[Bounds] | None = None, *, forced: bool = False
    ) -> list[Stretch]:
        """Time these words, passage by passage. `bounds` has an entry for every word of the job."""
        spellings, slots = self.spelt(rung)
        slots = slots[where.first : where.last + 1]
        if forced:
            notes = [token.note for token in self.tokens[where.first : where.last]] + [True]
            slots = [
                slot if note else slot._replace(skip=inf) for slot, note in zip(slots, notes, strict=True)
            ]
        own_bounds = bounds[where.first : where.last] if bounds else None
        return self.search(rung, where, spellings[where.first : where.last], slots, own_bounds)

    def search(
        self,
        rung: Rung,
        where: Stretch,
        spellings: Sequence[Spellings],
        slots: Sequence[Slot],
        bounds: Sequence[Bounds] | None,
    ) -> list[Stretch]:
        listener = rung.listener
        scores = self.store.scores(rung, where.start, where.end)
        stop = min(scores.stop, listener.frame(where.end))
        whole = Passage(0, len(spellings), min(stop, listener.frame(where.start)), stop)
        if bounds:
            slots = listener.bounded(slots, bounds)
            passages = split_at_bounds(slots[:-1], whole, listener.frame_rate)
        elif frames_needed(slots, listener) > whole.stop - whole.start:
            return [replace(where, found=None)]
        elif self.lyrics and listener.seconds(whole.stop - whole.start) < _LONGEST_SONG:
            # Refrains make anchors ambiguous, and one search can hold a whole song.
            passages = [whole]
        else:
            passages = split_at_anchors(slots[:-1], scores, listener.topology, whole, listener.frame_rate)
        refine = None
        if self.options.refine == "learned" and isinstance(rung.model, BuiltinModel):
            # In a song, the sharpest changes belong to the band.
            refine = partial(learned_edges, None if self.lyrics else self.store.recording, rung.model.sounds)
        noise = partial(masking, self.store.recording)
        searcher = Searcher(listener, scores, slots, spellings, refine, self.options.chars, noise)
        return [
            Stretch(
                where.first + first,
                where.first + last,
                listener.seconds(start),
                listener.seconds(stop),
                found,
            )
            for (first, last, start, stop), found in zip(
                passages, searcher.search_all(passages, self.store.threads), strict=True
            )
        ]
