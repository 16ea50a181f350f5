"""The ladder of retries: the first model, a larger one, single lines, and last the envelope estimate."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import inf
from statistics import fmean

from syncline.errors import InputError, SynclineWarning
from syncline.passages.cues import TOLERANCE
from syncline.passages.job import Job, Stretch
from syncline.passages.listener import Bounds
from syncline.passages.polish import confined, polish
from syncline.passages.rungs import Rung
from syncline.passages.timing import Found, Timing
from syncline.passages.verdict import too_few_frames
from syncline.result import Span

# A passage goes to the larger model when its words' mean confidence is below this.
_UNSURE = 0.6
_UNSURE_SONG = 0.72
# A cued line of speech whose words' mean confidence is below this was not heard.
_UNHEARD = 0.3
# An estimated word lasts at least this long, in seconds.
_SHORTEST_WORD = 0.01
# A line leaves its cue for a place where its words' mean confidence is higher by this much.
_CLEARLY_BETTER = 0.2
# Seconds that a line must lose at either end to count as cut short by its cue.
_CUT_SHORT = 0.15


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
            for line, words in _lines(job).items()
            if (span := expected[line]) and not self._heard(job, timings, words)
        }
        for word in (word for words, _ in lost.values() for word in words):
            timings[word] = None
        for words, room in _rooms(job, timings, [words for words, _ in lost.values()]):
            room = _common(room, Span(bounds[words.start].floor, bounds[words.start].ceiling))
            if self.first and room.start < room.end:
                timings[words.start : words.stop] = self._alone(job, self.first, words, room, forced=True)
                if not self._heard(job, timings, words):
                    timings[words.start : words.stop] = [None] * len(words)
        unheard = [words for words, _ in lost.values() if not any(timings[word] for word in words)]
        for words, room in _rooms(job, timings, unheard):
            span = lost[job.tokens[words.start].line][1]
            following = expected[job.tokens[min(words.stop, len(timings) - 1)].line]
            end = following.start if following and span.start < following.start < span.end else span.end
            place = _common(room, Span(span.start, end))
            if place.end - place.start < _SHORTEST_WORD * len(words):
                # Its neighbours took the cue's time, but the tolerance may leave some.
                place = _common(room, Span(bounds[words.start].floor, bounds[words.start].ceiling))
            self.estimate(job, timings, words, place)

        # Lines with no time of their own may have been lost along with a line that had no path.
        for words, room in _rooms(job, timings, _untimed_runs(job, timings, expected)):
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
        return _mean_confidence(spoken) >= _UNHEARD


def heard_better(job: Job, cued: Found, free: Found) -> list[range]:
    """The lines that the free search heard clearly better than the search within cues, or that a cue cut."""
    lines = []
    for words in _lines(job).values():
        spoken = [word for word in words if not job.tokens[word].note]
        within, without = ([found.timings[word] for word in spoken] for found in (cued, free))
        margin = 0.0 if _is_cut_short(within, without) else _CLEARLY_BETTER
        if _mean_confidence(without) >= max(_UNSURE, _mean_confidence(within) + margin) and spoken:
            lines.append(words)
    return lines


def _is_cut_short(part: Sequence[Timing | None], whole: Sequence[Timing | None]) -> bool:
    inner, outer = ([timing for timing in timings if timing] for timings in (part, whole))
    if not inner or not outer or inner[-1].end <= outer[0].start or outer[-1].end <= inner[0].start:
        return False
    # A line that is longer for a long pause inside it was pieced together from two repeats.
    if any(right.start - left.end > TOLERANCE for left, right in pairwise(outer)):
        return False
    return max(inner[0].start - outer[0].start, outer[-1].end - inner[-1].end) > _CUT_SHORT


def best_of(job: Job, cued: Found, free: Found) -> Found:
    timings, strays = list(cued.timings), heard_better(job, cued, free)
    for word in (word for words in strays for word in words):
        timings[word] = None
    for words, room in _rooms(job, timings, strays):
        for found in (free, cued):
            own = [(timing := found.timings[word]) and confined(timing, room) for word in words]
            if all(new or not found.timings[word] for word, new in zip(words, own, strict=True)):
                timings[words.start : words.stop] = own
                break
    return Found(timings, cued.gaps)


def _lines(job: Job) -> dict[int, range]:
    runs = ((line, list(run)) for line, run in groupby(range(len(job.tokens)), lambda w: job.tokens[w].line))
    return {line: range(words[0], words[-1] + 1) for line, words in runs}


def _untimed_runs(job: Job, timings: Sequence[Timing | None], expected: Sequence[Span | None]) -> list[range]:
    """The words of each run of lines that have neither times nor a cue or bounds."""
    runs: list[range] = []
    for line, words in _lines(job).items():
        if not expected[line] and not any(timings[word] for word in words):
            start = runs.pop().start if runs and runs[-1].stop == words.start else words.start
            runs.append(range(start, words.stop))
    return runs


def _rooms(job: Job, timings: Sequence[Timing | None], runs: Sequence[range]) -> Iterator[tuple[range, Span]]:
    """Each run of untimed words with the time between its neighbours. The caller may time it meanwhile."""
    floor, behind, ahead = 0.0, 0, 0
    for words in runs:
        floor = max([floor, *(timing.end for timing in timings[behind : words.start] if timing)])
        behind, ahead = words.start, max(ahead, words.stop)
        while ahead < len(timings) and not timings[ahead]:
            ahead += 1
        following = timings[ahead] if ahead < len(timings) else None
        yield words, Span(floor, min(following.start if following else inf, job.store.recording.duration))


def _common(one: Span, other: Span) -> Span:
    return Span(max(one.start, other.start), min(one.end, other.end))


def _is_unsure(job: Job, stretch: Stretch) -> bool:
    if stretch.found and not stretch.found.gaps and any(stretch.timings):
        # Words left out with no speech to spare were simply not said.
        return _mean_confidence([t for t in stretch.timings if t]) < (_UNSURE_SONG if job.lyrics else _UNSURE)
    return _confidence(job, stretch) < _UNSURE


def _confidence(job: Job, stretch: Stretch) -> float:
    tokens = job.tokens[stretch.first : stretch.last]
    return _mean_confidence([t for token, t in zip(tokens, stretch.timings, strict=True) if not token.note])


def _mean_confidence(timings: Sequence[Timing | None]) -> float:
    """Words with no known reading say nothing either way."""
    values = [timing.confidence if timing else 0.0 for timing in timings if not (timing and timing.estimated)]
    return fmean(values) if values else 1.0
