"""Places where the text is heard beyond doubt.

Free decoding gives the sounds that were heard. Short runs of them that also occur in the text are seeds.
Seeds that keep step with each other form chains, and the best ordered set of chains is kept: starting a
chain has a price that chance matches cannot pay. A word boundary inside a seed, well within a chain, is an
anchor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.kernels import Kernel
from syncline.search.graph import Slot
from syncline.search.segments import run_edges
from syncline.search.topology import ScoreReader, Topology
from syncline.text.tokens import BREAK, UNKNOWN

# A seed is looked for at no more than this many of its places in the text.
_MOST_PLACES = 24
# In matched sounds: the price of a chain, and how much of it must lie on each side of an anchor.
_CHAIN_PRICE = 20.0
_SUPPORT = 14.0
# On top, for a chain that goes back in the text.
_BACK_PRICE = 15.0
# The most sounds between two seeds of one chain.
_REACH = 48
# Where few sounds are heard right, a chain goes on across this many, if as many are written to within this
# share. A lone seed cannot pay for that.
_FAR, _IN_STEP = 600, 0.1
# The sounds of a long line.
_RETAKE = 80


class Anchor(NamedTuple):
    word: int
    # The word starts at or after this frame, and the word before it has ended.
    frame: int
    # Frames between the two words.
    pause: int


class Chains(NamedTuple):
    """The seeds that are kept, in the order in which they are heard."""

    in_heard: NDArray[np.int64]
    in_text: NDArray[np.int64]
    # The total so far, and where each chain has its first seed.
    worth: NDArray[np.float32]
    firsts: NDArray[np.int64]
    # The frames of each heard sound, and the word of each written one.
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    words: NDArray[np.int64]
    size: int

    @property
    def is_in_order(self) -> bool:
        return bool(np.all(np.diff(self.in_text) > 0))

    def word_ranges(self) -> list[range]:
        """The words that each chain spans."""
        lasts = np.append(self.firsts[1:], len(self.in_text))[: len(self.firsts)] - 1
        ends = self.words[self.in_text[lasts] + self.size - 1] + 1
        return list(map(range, self.words[self.in_text[self.firsts]].tolist(), ends.tolist()))


def find_chains(
    slots: Sequence[Slot],
    scores: ScoreReader,
    topology: Topology,
    start: int,
    stop: int,
    any_order: bool = False,
) -> Chains:
    heard, starts, ends = _decode_freely(scores, topology, start, stop)
    readings = [slot.readings[0] for slot in slots]
    written = np.fromiter(chain.from_iterable(readings), np.int64)
    words = np.repeat(np.arange(len(slots)), list(map(len, readings)))
    written, words = written[written != BREAK], words[written != BREAK]
    if topology.kindred:
        # The last entries keep unknown sounds unknown.
        kindred = np.array([*topology.kindred, UNKNOWN, UNKNOWN])
        runs, firsts = run_edges(kindred[heard]), run_edges(kindred[written])[:-1]
        heard, starts, ends = kindred[heard[runs[:-1]]], starts[runs[:-1]], ends[runs[1:] - 1]
        written, words = kindred[written[firsts]], words[firsts]

    # Longer texts need longer seeds to keep chance matches rare, and so do fewer or weaker units.
    size = max(4, math.ceil(math.log10(len(written) + 1))) + (topology.ctc or bool(topology.kindred))
    none = np.empty(0, np.int64)
    in_heard, in_text, worth = none, none, np.empty(0, np.float32)
    if min(len(heard), len(written)) >= size:
        places, first, counts = _seeds(heard, written, size)
        if total := int(counts.sum()):
            seeds, worth, path = (
                np.empty((total, 3), np.int32),
                np.empty(total, np.float32),
                np.empty_like(counts),
            )
            latest, leaders = np.full(len(written), -1), np.full(len(written) + 1, -1)
            back = _BACK_PRICE if any_order else math.inf
            length = _chain(
                places, first, counts, size, back, seeds, worth, latest, leaders, path, passes=total * _REACH
            )
            path = path[:length][::-1]
            in_heard, in_text, worth = (
                seeds[path, 0].astype(np.int64),
                seeds[path, 1].astype(np.int64),
                worth[path],
            )
    # The total only drops where a new chain pays its price.
    firsts = np.flatnonzero(np.diff(worth, prepend=np.inf) < size + 1 - _CHAIN_PRICE)
    return Chains(in_heard, in_text, worth, firsts, starts, ends, words, size)


def anchors_of(chains: Chains, topology: Topology) -> list[Anchor]:
    """Of chains that are in the text's order."""
    if not len(chains.firsts):
        return []
    inside = _well_within(chains)
    in_heard, in_text = chains.in_heard[inside] + chains.size // 2, chains.in_text[inside] + chains.size // 2
    at_boundary = chains.words[in_text] > chains.words[in_text - 1]
    in_heard, words = in_heard[at_boundary], chains.words[in_text[at_boundary]]
    pauses = chains.starts[in_heard] - chains.ends[in_heard - 1]
    # A CTC word's separator comes at any time before the next letter.
    frames = chains.starts[in_heard] - (0 if topology.ctc else pauses // 2)
    return list(map(Anchor, words.tolist(), frames.tolist(), pauses.tolist()))


def _decode_freely(
    scores: ScoreReader, topology: Topology, start: int, stop: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The likeliest units, and the frames at which each starts and ends."""
    best = scores.likeliest(start, stop) // topology.states_per_unit
    edges = run_edges(best)
    units = best[edges[:-1]]
    keep = (units != topology.pause // topology.states_per_unit) & (units != topology.separator)
    if not topology.ctc:
        keep &= np.diff(edges) >= 2
    return units[keep].astype(np.int64), start + edges[:-1][keep], start + edges[1:][keep]


def _seeds(
    heard: NDArray[np.int64], written: NDArray[np.int64], size: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Text positions sorted by the run that starts there, and each heard run's range among them."""

    def keys(units: NDArray[np.int64]) -> NDArray[np.int64]:
        windows = np.lib.stride_tricks.sliding_window_view(units, size)
        return windows @ np.random.default_rng(0).integers(1 << 62, size=size)

    kinds, kind_written = np.unique(keys(written), return_inverse=True)
    wanted = keys(heard)
    kind = np.minimum(np.searchsorted(kinds, wanted), len(kinds) - 1)
    places = np.argsort(kind_written, kind="stable")
    ordered = kind_written[places] * len(written) + places
    first, stop = (np.searchsorted(ordered, (kind + after) * len(written)) for after in (0, 1))
    # Of a refrain's many places, take those nearest to an even pace through the text.
    nearest = np.searchsorted(
        ordered, kind * len(written) + np.arange(len(kind)) * len(written) // len(heard)
    )
    first = np.maximum(first, np.minimum(nearest - _MOST_PLACES // 2, stop - _MOST_PLACES))
    return places, first, np.minimum(stop - first, _MOST_PLACES) * (kinds[kind] == wanted)


def _well_within(chains: Chains) -> NDArray[np.bool_]:
    in_text, gained, firsts = chains.in_text, chains.worth, chains.firsts
    own = np.searchsorted(firsts, np.arange(len(gained)), side="right") - 1
    lasts = np.append(firsts[1:], len(gained)) - 1
    inside = (gained - gained[firsts][own] >= _SUPPORT) & (gained[lasts][own] - gained >= _SUPPORT)
    # Where the speech jumps and the text does not, a line may have been read twice. The chains can change
    # takes anywhere in it, so the search, which prefers whole lines, is left to choose.
    for last, first_after in zip(lasts[:-1], firsts[1:], strict=True):
        if in_text[first_after] - in_text[last] < _REACH:
            begin, end = np.searchsorted(in_text, (in_text[last] - _RETAKE, in_text[first_after] + _RETAKE))
            inside[begin:end] = False
    return inside


@Kernel
def _chain(
    places: NDArray[np.int64],
    first: NDArray[np.int64],
    counts: NDArray[np.int64],
    size: int,
    back_price: float,
    seeds: NDArray[np.int32],
    worth: NDArray[np.float32],
    latest: NDArray[np.int64],
    leaders: NDArray[np.int64],
    path: NDArray[np.int64],
) -> int:
    """Fill `path` with the best seeds, last first, and return their number.

    A row of `seeds` is a heard position, a text position and the seed before. `latest` has the newest seed
    at each text position, and `leaders` is a Fenwick tree of the best seed before each.
    """
    number, winner = 0, 0
    for heard in range(len(counts)):
        leader = winner if number else -1
        # Backwards through the text, so that seeds of one heard position never follow each other.
        for place in range(first[heard] + counts[heard] - 1, first[heard] - 1, -1):
            text = places[place]
            before, best, node = -1, 0.0, text
            while node > 0:
                if leaders[node] >= 0 and (before < 0 or worth[leaders[node]] > best):
                    before, best = leaders[node], worth[leaders[node]]
                node -= node & -node
            price = _CHAIN_PRICE
            if before >= 0:
                apart, back = heard - seeds[before, 0], text - seeds[before, 1]
                drift = abs(apart - back) / (_IN_STEP * back + 2)
                if drift < 1 and size < min(apart, back) < _FAR:
                    price = size + 0.5 + drift
            best -= price
            if leader >= 0 and worth[leader] - back_price - _CHAIN_PRICE > best:
                before, best = leader, worth[leader] - back_price - _CHAIN_PRICE
            best += size
            for back in range(1, min(_REACH, text) + 1):
                other = latest[text - back]
                if other >= 0 and heard - seeds[other, 0] <= _REACH:
                    apart = heard - seeds[other, 0]
                    value = worth[other] + min(size, back, apart) - 0.5 * abs(apart - back) * (1 + 4 / back)
                    if value > best:
                        before, best = other, value
                    if back == apart == 1:
                        break
            seeds[number, 0], seeds[number, 1], seeds[number, 2], worth[number] = heard, text, before, best
            latest[text], node = number, text + 1
            while node < len(leaders) and (leaders[node] < 0 or worth[leaders[node]] < best):
                leaders[node] = number
                node += node & -node
            if best > worth[winner]:
                winner = number
            number += 1
    length = 0
    while winner >= 0:
        path[length] = winner
        winner, length = seeds[winner, 2], length + 1
    return length
