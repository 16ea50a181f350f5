"""Cutting a passage into shorter ones that can be searched by themselves."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from syncline.locate.anchors import Anchor
from syncline.search.graph import NEVER, Slot, frames_needed
from syncline.search.topology import Topology

# A passage is cut at the first pause after this many seconds, or at any anchor after half as many again.
_SECONDS = 20
# Within it, words are held in runs of at least this many, to within this many seconds of their anchors.
_HELD_WORDS, _SLACK = 5, 1.0
# Words with time bounds cost little however many are searched together.
_BOUNDED_SECONDS = 120
_SAMPLES, _SAMPLE_SECONDS, _SAMPLE_WORDS = 3, 15, 1000


class Passage(NamedTuple):
    """The words [first, last), and the seconds between which they are looked for."""

    first: int
    last: int
    start: float
    end: float

    @property
    def words(self) -> range:
        return range(self.first, self.last)

    @property
    def seconds(self) -> float:
        return self.end - self.start


def _between(cuts: Sequence[tuple[int, ...]], whole: Passage, frame_rate: float) -> list[Passage]:
    """Each cut is a word, counted from the start of `whole`, and a frame."""
    edges = [(whole.first + cut[0], cut[1] / frame_rate) for cut in cuts]
    pairs = pairwise([(whole.first, whole.start), *edges, (whole.last, whole.end)])
    return [Passage(first, last, start, end) for (first, start), (last, end) in pairs]


def split_at_anchors(
    whole: Passage, slots: Sequence[Slot], anchors: Sequence[Anchor], topology: Topology, frame_rate: float
) -> tuple[list[Passage], list[Slot]]:
    """The passages, and the slots of their words, each held between the anchors around it.

    Anchors inside a passage change no path, and narrow its search many times.
    """
    length, slack = _SECONDS * frame_rate, round(_SLACK * frame_rate)
    needed = frames_needed(slots, topology).tolist()
    end = Anchor(len(slots), round(whole.end * frame_rate), 0)
    cuts = [Anchor(0, round(whole.start * frame_rate), 0)]
    holds = cuts.copy()

    def fits(left: Anchor, right: Anchor) -> bool:
        return bool(needed[right.word] - needed[left.word] <= right.frame - left.frame)

    for anchor, following in pairwise([*anchors, end]):
        is_due = anchor.frame - cuts[-1].frame > (length if anchor.pause > 0.1 * frame_rate else 1.5 * length)
        # Cutting on both sides of a long stretch with no anchor keeps that costly passage short.
        is_edge = (
            following.frame - anchor.frame > length / 2
            or following.word - anchor.word > 100
            or anchor.frame - holds[-1].frame > length / 2
            or anchor.word - holds[-1].word > 100
        )
        is_wanted = is_due or is_edge or anchor.word - holds[-1].word >= _HELD_WORDS
        if is_wanted and fits(holds[-1], anchor) and fits(anchor, end):
            holds.append(anchor)
            cuts += [anchor] * (is_due or is_edge)
    held = [
        Slot(*slot[:-3], left.frame - slack, right.frame + slack)
        for left, right in pairwise([*holds, end])
        for slot in slots[left.word : right.word]
    ]
    return _between(cuts[1:], whole, frame_rate), held


def split_at_bounds(whole: Passage, slots: Sequence[Slot], frame_rate: float) -> list[Passage]:
    """Cut where the bounds of neighbours leave the most room between them."""
    floors = np.maximum.accumulate([slot.earliest for slot in slots])
    ceilings = np.minimum.accumulate([slot.latest for slot in reversed(slots)])[::-1]
    room = floors[1:] - ceilings[:-1]
    cuts, stop = [(0, round(whole.start * frame_rate))], round(whole.end * frame_rate)
    while True:
        word, frame = cuts[-1]
        reach = int(np.searchsorted(floors, max(frame, floors[word]) + _BOUNDED_SECONDS * frame_rate))
        if reach >= len(slots):
            break
        word = (word + reach) // 2 + int(room[(word + reach) // 2 : reach].argmax()) + 1
        if ceilings[word - 1] == NEVER:
            break
        cuts.append((word, min(stop, max(frame, int(floors[word] + ceilings[word - 1]) // 2))))
    return _between(cuts[1:], whole, frame_rate)


def samples_of(whole: Passage) -> list[Passage]:
    """Short stretches of a long passage, each with the words that an even pace puts roughly there."""
    samples = []
    for share in ((number + 0.5) / _SAMPLES for number in range(_SAMPLES)):
        word, start = whole.first + round(share * len(whole.words)), whole.start + share * whole.seconds
        first, last = max(whole.first, word - _SAMPLE_WORDS // 2), min(whole.last, word + _SAMPLE_WORDS // 2)
        samples.append(Passage(first, last, start, min(start + _SAMPLE_SECONDS, whole.end)))
    return samples
