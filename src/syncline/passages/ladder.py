"""The ladder of retries: the first model, a larger one, single lines, and last the envelope estimate."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from math import inf

from syncline.errors import InputError, SynclineWarning
from syncline.passages.job import Job, Stretch
from syncline.passages.lines import overlap, rooms, untimed_runs, words_by_line
from syncline.passages.listener import Bounds
from syncline.passages.polish import confined, polish
from syncline.passages.rungs import Rung
from syncline.passages.timing import UNSURE, Found, Timing, mean_confidence
from syncline.passages.verdict import too_few_frames
from syncline.result import Span

# A song goes to the larger model when its words' mean confidence is below this.
_UNSURE_SONG = 0.72
# A cued line of speech whose words' mean confidence is below this was not heard.
_UNHEARD = 0.3
# An estimated word lasts at least this long, in seconds.
_SHORTEST_WORD = 0.01


@contextmanager
def surviving_the_model(outcome: str | None) -> Iterator[None]:
    """Turn a model's failure into a warning that ends with the `outcome`, if there is one."""
    try:
        yield
    except InputError as error:
        if outcome is None or error.reason not in ("bad_model", "extra_missing"):
            raise
        warnings.warn(f"{error} {outcome}", SynclineWarning, stacklevel=3)


@dataclass
class Ladder:
    # None asks for the estimate alone.
    first: Rung | None
    builtin: Rung
    # Called only once a passage needs it, since loading it, or offering to fetch it, is slow.
    larger: Callable[[], Rung | None] = lambda: None
    # The larger model hears every passage, and not only the doubtful ones.
    eager: bool = False
    used: dict[str, None] = field(default_factory=dict)

    def listen(self, job: Job, bounds: Sequence[Bounds] | None = None, *, or_fail: bool = False) -> Found:
        """Time all the words. Those with no path are left untimed for `rescue`, unless `or_fail`."""
        if self.first is None:
            return Found([None] * len(job.tokens), [])
        stretches = self._hear(job, self.first, Stretch(0, len(job.tokens), 0.0, inf), bounds)
        if or_fail and not all(stretch.found for stretch in stretches):
            raise too_few_frames(job.spelt(self.first)[1], self.first.listener, job.store.recording.duration)
        parts = []
        for unsure, run in groupby(stretches, lambda stretch: self.eager or _is_unsure(job, stretch)):
            part = list(run)
            parts += self._second_try(job, part, bounds) if unsure else part
        return Found.joined([part.found or Found(part.timings, []) for part in parts])

    def _second_try(self, job: Job, part: list[Stretch], bounds: Sequence[Bounds] | None) -> list[Stretch]:
        whole = Stretch.joined(part)
        if whole.end <= whole.start:
            return part
        with surviving_the_model("The built-in model's times are kept."):
            if not (larger := self.larger()):
                return part
            again = self._hear(job, larger, whole, bounds)
            if all(each.found for each in part) and not all(each.found for each in again):
                return part
            # A witness adds to the same evidence, so there is nothing to choose between.
            better = larger.witness or _confidence(job, Stretch.joined(again)) > _confidence(job, whole)
            return again if better else part
        self.larger = lambda: None
        return part

    def _hear(
        self, job: Job, rung: Rung, where: Stretch, bounds: Sequence[Bounds] | None, forced: bool = False
    ) -> list[Stretch]:
        stretches = job.hear(rung, where, bounds, forced=forced)
        self.used.update(dict.fromkeys(each.name for each in (rung.witness, rung) if each))
        if not rung.listener.topology.ctc or job.options.refine != "learned":
            return stretches
        self.used[self.builtin.name] = None
        runs = [(fits, list(run)) for fits, run in groupby(stretches, lambda stretch: bool(stretch.found))]
        return [
            part
            for fits, run in runs
            for part in ([polish(job, self.builtin, Stretch.joined(run), bounds)] if fits else run)
        ]

    def rescue(
        self, job: Job, found: Found, bounds: Sequence[Bounds], expected: Sequence[Span | None]
    ) -> Found:
        """Give times to the words of each line that was not heard. `expected` has an entry for each line."""
        timings = list(found.timings)
        lost = {
            line: (words, span)
            for line, words in words_by_line(job).items()
            if (span := expected[line]) and not self._heard(job, timings, words)
        }
        for word in (word for words, _ in lost.values() for word in words):
            timings[word] = None
        for words, room in rooms(job, timings, [words for words, _ in lost.values()]):
            room = overlap(room, Span(bounds[words.start].floor, bounds[words.start].ceiling))
            if self.first and room.start < room.end:
                timings[words.start : words.stop] = self._alone(job, self.first, words, room, forced=True)
                if not self._heard(job, timings, words):
                    timings[words.start : words.stop] = [None] * len(words)
        unheard = [words for words, _ in lost.values() if not any(timings[word] for word in words)]
        for words, room in rooms(job, timings, unheard):
            span = lost[job.tokens[words.start].line][1]
            following = expected[job.tokens[min(words.stop, len(timings) - 1)].line]
            end = following.start if following and span.start < following.start < span.end else span.end
            place = overlap(room, Span(span.start, end))
            if place.end - place.start < _SHORTEST_WORD * len(words):
                # Its neighbours took the cue's time, but the tolerance may leave some.
                place = overlap(room, Span(bounds[words.start].floor, bounds[words.start].ceiling))
            self.estimate(job, timings, words, place)

        # Lines with no time of their own may have been lost along with a line that had no path.
        for words, room in rooms(job, timings, untimed_runs(job, timings, expected)):
            if self.first is None:
                self.estimate(job, timings, words, room)
            elif room.start < room.end:
                timings[words.start : words.stop] = self._alone(job, self.first, words, room, forced=False)
        return Found(timings, found.gaps)

    def _alone(self, job: Job, rung: Rung, words: range, room: Span, forced: bool) -> list[Timing | None]:
        where = Stretch(words.start, words.stop, room.start, room.end)
        timings = Stretch.joined(self._hear(job, rung, where, None, forced)).timings
        # The search rounds the room to whole frames.
        return [timing and confined(timing, room) for timing in timings]

    def estimate(self, job: Job, timings: list[Timing | None], words: range, room: Span) -> None:
        from syncline.refine.envelope import estimate_spans

        spoken = [word for word in words if not job.tokens[word].note]
        if not spoken or room.end - room.start < _SHORTEST_WORD * len(spoken):
            return
        self.used["envelope"] = None
        slots = job.spelt(self.builtin)[1]
        lengths = [len(slots[word].readings[0]) for word in spoken]
        spans = estimate_spans(job.store.recording, room.start, room.end, lengths).tolist()
        for word, (start, end) in zip(spoken, spans, strict=True):
            timings[word] = Timing(start, end, estimated=True)

    @staticmethod
    def _heard(job: Job, timings: Sequence[Timing | None], words: Sequence[int]) -> bool:
        spoken = [timings[word] for word in words if not job.tokens[word].note]
        if job.lyrics or not job.options.skip:
            return all(spoken)
        return mean_confidence(spoken) >= _UNHEARD


def _is_unsure(job: Job, stretch: Stretch) -> bool:
    if stretch.found and not stretch.found.gaps and any(stretch.timings):
        # Words left out with no speech to spare were simply not said.
        return mean_confidence([t for t in stretch.timings if t]) < (_UNSURE_SONG if job.lyrics else UNSURE)
    return _confidence(job, stretch) < UNSURE


def _confidence(job: Job, stretch: Stretch) -> float:
    tokens = job.tokens[stretch.first : stretch.last]
    return mean_confidence([t for token, t in zip(tokens, stretch.timings, strict=True) if not token.note])
