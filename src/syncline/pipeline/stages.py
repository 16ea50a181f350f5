"""One attempt's way down the stages: score, locate, search, refine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from syncline import kernels
from syncline.acoustic.model import Model
from syncline.acoustic.scores import Progress, Scores, SpooledScores
from syncline.audio import Recording
from syncline.audio.masking import masking
from syncline.locate.activity import RATE as ACTIVITY_RATE
from syncline.locate.activity import Activity
from syncline.locate.anchors import Chains, anchors_of, find_chains
from syncline.locate.bounds import Bounds, bounded
from syncline.locate.order import reading_order
from syncline.locate.passages import Passage, split_at_anchors, split_at_bounds
from syncline.options import Options, usable_cores
from syncline.pipeline.profiles import Profile
from syncline.pipeline.timings import Found, read_timings
from syncline.pipeline.voices import Spelt
from syncline.refine.learned import learned_edges
from syncline.result import Notice
from syncline.search.backdrop import Backdrop
from syncline.search.graph import Slot, frame_at, frames_needed
from syncline.search.jumps import Jump
from syncline.search.traces import Search, within_reach
from syncline.threads import in_order

# Words a second that nobody reaches: a text so much longer than its audio is cut at anchors too.
_FASTEST = 16
# Seconds of audio that are certain to need compiled kernels.
_NEEDS_NUMBA = 30


@dataclass(frozen=True, slots=True)
class Located:
    passage: Passage
    # One for each word, with its bounds, and one more for what follows.
    slots: Sequence[Slot]
    # One of its ends is a cut, so that its words begin or end there.
    is_cut: bool = False


class Stages:
    """For one recording. It keeps each model's scores, however often they are searched."""

    def __init__(
        self,
        recording: Recording | None,
        profile: Profile,
        options: Options,
        progress: Progress | None = None,
    ) -> None:
        self.recording, self.profile, self.options = recording, profile, options
        self.scores: dict[Model, Scores] = {}
        # The name of each model that has searched, with its notices.
        self.used: dict[str, Sequence[Notice]] = {}
        self._threads, self._progress = options.threads or usable_cores(), progress
        self._known_chains: tuple[Spelt, Passage, Chains] | None = None

    def close(self) -> None:
        for scores in self.scores.values():
            scores.close()

    @contextmanager
    def of_channel(self, channel: int | None) -> Iterator[Stages]:
        if channel is None or self.recording is None:
            yield self
            return
        with (
            self.recording.of_channel(channel) as recording,
            closing(Stages(recording, self.profile, self.options, self._progress)) as stages,
        ):
            stages.used = self.used
            yield stages

    def run(
        self,
        spelt: Spelt,
        passages: Sequence[Passage],
        bounds: Sequence[Bounds] | None = None,
        backdrop: Backdrop | None = None,
    ) -> list[Found]:
        """What is found in each passage. `bounds` has an entry for every word."""
        return self.search(spelt, self.locate(spelt, passages, bounds), backdrop)

    def locate(
        self, spelt: Spelt, passages: Sequence[Passage], bounds: Sequence[Bounds] | None
    ) -> list[list[Located]]:
        """Each passage, scored and cut into the parts that will be searched."""
        return [self._cut(spelt, passage, bounds) for passage in self._scored(spelt.attempt.model, passages)]

    def reading_order(self, spelt: Spelt) -> list[int] | None:
        """Of all the words in the whole recording, if they are not read in the text's order."""
        whole = self._whole(spelt.attempt.model, len(spelt.spellings))
        if not self._is_long(whole):
            return None
        chains = self._chains(spelt, whole, any_order=True)
        if chains.is_in_order:
            self._known_chains = spelt, whole, chains
            return None
        return reading_order(chains.word_ranges(), whole.last)

    def sung_order(self, spelt: Spelt, jumps: Sequence[Jump]) -> list[int]:
        """The words as they come in a song, repeats included. None in a recording too long to be one."""
        model = spelt.attempt.model
        whole = self._whole(model, len(spelt.spellings))
        search = Search(
            model.topology, self.scores[model], model.frame_rate, spelt.attempt.costs, spelt.slots
        )
        return [] if self._is_long(whole) else search.order(jumps, frame_at(whole.end, model.frame_rate))

    def activity(self, model: Model) -> Activity:
        """The probability of speech all through the recording."""
        whole = self._whole(model, 0)
        step, topology = round(model.frame_rate / ACTIVITY_RATE), model.topology
        self.used[model.name], stop, block = model.notices, frame_at(whole.end, model.frame_rate), 1000 * step
        blocks = (self.scores[model].read(at, min(stop, at + block)) for at in range(0, stop, block))
        silence = np.exp(
            np.concatenate([each[:, topology.pause] + each[:, topology.anything] for each in blocks])
        )
        return (1 - np.add.reduceat(silence, np.arange(0, stop, step)) / step).astype(np.float32)

    def _whole(self, model: Model, words: int) -> Passage:
        return self._scored(model, [Passage(0, words, 0.0, inf)])[0]

    def _scored(self, model: Model, passages: Sequence[Passage]) -> list[Passage]:
        """The passages on whole frames, and inside the audio."""
        if model not in self.scores:
            assert self.recording
            if (self.recording.expected_duration or 0) > _NEEDS_NUMBA:
                kernels.load_soon()
            self.scores[model] = SpooledScores(model, self.recording, self._threads, self._progress)
        rate = model.frame_rate
        spans = [(frame_at(each.start, rate), frame_at(each.end, rate)) for each in passages]
        end = self.scores[model].prepare(spans)
        return [
            each._replace(start=min(start, end) / rate, end=min(stop, end) / rate)
            for each, (start, stop) in zip(passages, spans, strict=True)
        ]

    def _is_long(self, passage: Passage) -> bool:
        longest = self.profile.searched_whole
        return passage.seconds >= longest or (
            passage.seconds > 0 and len(passage.words) >= _FASTEST * longest
        )

    def _chains(self, spelt: Spelt, passage: Passage, any_order: bool = False) -> Chains:
        if (known := self._known_chains) and known[0] is spelt and known[1] == passage:
            return known[2]
        model, slots = spelt.attempt.model, spelt.slots[passage.first : passage.last]
        start, stop = (frame_at(time, model.frame_rate) for time in (passage.start, passage.end))
        return find_chains(slots, self.scores[model], model.topology, start, stop, any_order)

    def _cut(self, spelt: Spelt, whole: Passage, bounds: Sequence[Bounds] | None) -> list[Located]:
        model, slots = spelt.attempt.model, spelt.slots[whole.first : whole.last]
        rate, parts = model.frame_rate, [whole]
        if bounds:
            slots = bounded(slots, bounds[whole.first : whole.last], rate)
            parts = split_at_bounds(whole, slots, rate)
        elif self._is_long(whole):
            anchors = anchors_of(self._chains(spelt, whole), model.topology)
            parts, slots = split_at_anchors(whole, slots, anchors, model.topology, rate)
        # Whatever follows the whole passage is not searched for.
        slots = [*slots, spelt.slots[whole.last]._replace(readings=())]
        return [
            Located(part, slots[part.first - whole.first : part.last - whole.first + 1], len(parts) > 1)
            for part in parts
        ]

    def search(
        self, spelt: Spelt, located: Sequence[Sequence[Located]], backdrop: Backdrop | None = None
    ) -> list[Found]:
        """Search and refine all the parts, on every core."""
        self.used[spelt.attempt.model.name] = spelt.attempt.model.notices
        parts = (part for each in located for part in each)
        with closing(in_order(partial(self._time, spelt, backdrop), parts, self._threads)) as found:
            return [Found.joined([next(found) for _ in each]) for each in located]

    def _time(self, spelt: Spelt, backdrop: Backdrop | None, located: Located) -> Found:
        model, costs, passage = spelt.attempt.model, spelt.attempt.costs, located.passage
        topology, rate, slots = model.topology, model.frame_rate, located.slots
        start, stop = frame_at(passage.start, rate), frame_at(passage.end, rate)
        if frames_needed(slots[:-1], topology)[-1] - (topology.separator is not None) > stop - start:
            return Found.untimed(passage, pathless=True)
        if start >= stop:
            return Found.untimed(passage)
        noise = self.masking(passage) if model.scorer else 0.0
        if noise:
            slots = slots if backdrop else [costs.cautious(slot, noise) for slot in slots]
            costs = costs.in_noise(noise)
        found = replace(Found.untimed(passage), masked=(passage,) * (noise >= self.profile.masked))
        words = within_reach(slots[:-1], passage.seconds, located.is_cut)
        search = Search(topology, self.scores[model], rate, costs, slots, backdrop)
        for trace in search.traces(words, start, stop):
            if trace is None:
                return Found.untimed(passage, pathless=True)
            edges = None
            if self.options.refine == "learned" and not topology.ctc and len(trace.segments.label):
                edges = learned_edges(
                    trace, topology, model.units, model.durations, self.profile.has_landmarks
                )
            spellings = [spelt.spellings[passage.first + word] for word in trace.words]
            timings, gaps = read_timings(model, costs, trace, edges, spellings, letters=self.options.chars)
            for word, timing in zip(trace.words, timings, strict=True):
                found.timings[word] = timing
            found.gaps.extend(gaps)
        return found

    def masking(self, passage: Passage) -> float:
        return masking(self.recording, passage.start, passage.end) if self.recording else 0.0
