"""Cutting a span of text and a span of audio into passages that can be searched by themselves."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from syncline.acoustic.protocol import ScoreReader
from syncline.passages.anchors import Anchor, find_anchors
from syncline.search.graph import NEVER, Slot, fewest_frames
from syncline.search.topology import Topology

# A passage is cut at the first pause after this many seconds, or at any anchor after twice as many.
_SECONDS = 10
# Words with time bounds cost little however many are searched together.
_BOUNDED_SECONDS = 120


class Passage(NamedTuple):
    """The slots [first, last) and the frames [start, stop)."""

    first: int
    last: int
    start: int
    stop: int


def split_at_anchors(
    slots: Sequence[Slot], scores: ScoreReader, topology: Topology, whole: Passage, frame_rate: float
) -> list[Passage]:
    length = _SECONDS * frame_rate
    if whole.stop - whole.start < 3 * length and len(slots) < 500:
        return [whole]
    needed = np.cumsum([0] + [fewest_frames(slot, topology) for slot in slots])
    anchors = find_anchors(slots, scores, topology, whole.start, whole.stop)
    end = Anchor(whole.last, whole.stop, 0)
    cuts = [Anchor(whole.first, whole.start, 0)]

    def fits(left: Anchor, right: Anchor) -> bool:
        return bool(needed[right.word] - needed[left.word] <= right.frame - left.frame)

    for anchor, following in pairwise([*anchors, end]):
        lasted = anchor.frame - cuts[-1].frame
        # Cutting just before a long stretch with no anchor keeps that costly passage short.
        due = (
            lasted > 2 * length
            or following.frame - anchor.frame > length
            or following.word - anchor.word > 100
        )
        if (
            due or (lasted > length and anchor.pause > 0.1 * frame_rate) or anchor.word - cuts[-1].word > 100
        ) and (fits(cuts[-1], anchor) and fits(anchor, end)):
            cuts.append(anchor)
    return [Passage(a.word, b.word, a.frame, b.frame) for a, b in pairwise([*cuts, end])]


def split_at_bounds(slots: Sequence[Slot], whole: Passage, frame_rate: float) -> list[Passage]:
    """Cut where the bounds of neighbours leave the most room between them."""
    floors = np.maximum.accumulate([slot.earliest for slot in slots])
    ceilings = np.minimum.accumulate([slot.latest for slot in reversed(slots)])[::-1]
    room = floors[1:] - ceilings[:-1]
    cuts = [(whole.first, whole.start)]
    while True:
        word, frame = cuts[-1]
        reach = int(np.searchsorted(floors, max(frame, floors[word]) + _BOUNDED_SECONDS * frame_rate))
        if reach >= len(slots):
            break
        word = (word + reach) // 2 + int(room[(word + reach) // 2 : reach].argmax()) + 1
        if ceilings[word - 1] == NEVER:
            break
        cuts.append((word, min(whole.stop, max(frame, int(floors[word] + ceilings[word - 1]) // 2))))
    return [Passage(a[0], b[0], a[1], b[1]) for a, b in pairwise([*cuts, (whole.last, whole.stop)])]
