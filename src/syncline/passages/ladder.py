"""The ladder of retries: the first model, a larger one, single lines, and last the envelope estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from statistics import fmean

from syncline.passages.job import Bounds, Job, Stretch
from syncline.passages.polish import polish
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


@dataclass
class Ladder:
    # None asks for the estimate alone.
    first: Rung | None
    builtin: Rung
    # Called only once a passage needs it, since loading it, or offering to fetch it, is slow.
    larger: Callable[[], Rung | None] = lambda: None
    used: dict[str, None] = field(default_factory=dict)

    def listen(self, job: Job, bounds: Sequence[Bounds] | None = None) -> Found:
        """Time all the words. Within `bounds`, words that do not fit are left untimed for `rescue`."""
        if self.first is None:
            return Found([None] * len(job.tokens), [])
        stretches = self._hear(job, self.first, Stretch(0, len(job.tokens), 0.0, inf), bounds)
        parts = []
        for unsure, run in groupby(stretches, lambda stretch: _is_unsure(job, stretch)):
            part = list(run)
            if unsure and (larger := self.larger()):
                again = self._hear(job, larger, Stretch.joined(part), bounds)
                better = _confidence(job, Stretch.joined(again)) > _confidence(job, Stretch.joined(part))
                # A witness adds to the same evidence, so there is nothing to choose between.
                part = again if better or larger.witness else part
            parts += part
        if bounds is None and not all(part.found for part in parts):
            raise too_few_frames(job.spelt(self.first)[1], self.first.listener, job.store.recording.duration)
        return Found.joined([part.found or Found(part.timings, []) for part in parts])

    def _hear(
        self, job: Job, rung: Rung, where: Stretch, bounds: Sequence[Bounds] | None, forced: bool = False
    ) -> list[Stretch]:
        self.used.update(dict.fromkeys(each.name for each in (rung.witness, rung) if each))
        stretches = job.hear(rung, where, bounds, forced=forced)
        if not rung.listener.topology.ctc or job.options.refine != "learned":
            return stretches
        self.used[self.builtin.name] = None
        runs = [(fits, list(run)) for fits, run in groupby(stretches, lambda stretch: bool(stretch.found))]
        return [
            part
            for fits, run in runs
            for part in ([polish(job, self.builtin, Stretch.joined(run))] if fits else run)
        ]

    def rescue(
        self, job: Job, found: Found, bounds: Sequence[Bounds], expected: Sequence[Span | None]
    ) -> Found:
        """Give times to the words of each line that was not heard. `expected` has an entry for each line."""
        timings = list(found.timings)
        lines = [list(words) for _, words in groupby(range(len(timings)), lambda word: job.tokens[word].line)]
        lost = [
            words
            for words in lines
            if expected[job.tokens[words[0]].line] and not self._heard(job, timings, words)
        ]
        for word in (word for words in lost for word in words):
            timings[word] = None
        for words in lost if self.first else ():
            first, last = words[0], words[-1] + 1
            room = _room(timings, first, last, Span(bounds[first].floor, bounds[first].ceiling), job)
            if self.first and room.start < room.end:
                alone = self._hear(
                    job, self.first, Stretch(first, last, room.start, room.end), None, forced=True
                )
                timings[first:last] = Stretch.joined(alone).timings
            if not self._heard(job, timings, words):
                timings[first:last] = [None] * len(words)
        for words in lost:
            span = expected[job.tokens[words[0]].line]
            if span and not any(timings[word] for word in words):
                following = expected[job.tokens[min(words[-1] + 1, len(timings) - 1)].line]
                end = following.start if following and span.start < following.start < span.end else span.end
                self.estimate(job, timings, words, Span(span.start, end))
        return Found(timings, found.gaps)

    def estimate(self, job: Job, timings: list[Timing | None], words: Sequence[int], span: Span) -> None:
        from syncline.refine.envelope import estimate_spans

        spoken = [word for word in words if not job.tokens[word].note]
        room = _room(timings, words[0], words[-1] + 1, span, job)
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


def _room(timings: Sequence[Timing | None], first: int, last: int, span: Span, job: Job) -> Span:
    """The part of `span` that lies in the audio and that no timed word before or after these has taken."""
    before = next((t.end for word in range(first - 1, -1, -1) if (t := timings[word])), 0.0)
    # Looking ahead is capped, so that estimating every line of a long text stays linear.
    after = next((timing.start for timing in timings[last : last + 2000] if timing), inf)
    return Span(max(span.start, before), min(span.end, after, job.store.recording.duration))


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
