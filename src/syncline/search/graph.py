"""Words as a graph of states.

Most arcs lead from a state to itself or to one of the next two, so those are three dense arrays and only
the rest are listed. Junction states take no frame: they join alternatives and chain skipped words. Every
arc leads forward. Between two words the states are, in order:

    skipping, (ended, blank, separator), arrived, filler, pause..., leaving
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.search.topology import Topology
from syncline.text.tokens import BREAK

JUNCTION = -1
# A unit that stands for any sound, in a word whose reading is unknown.
UNKNOWN = -2
# `Graph.word`, `Graph.reading` and `Graph.position` of a state outside every word or unit.
OUTSIDE = -1
# The cost of hurrying through a phone without its middle state.
HURRY = 8.0
# A frame later than any recording has.
NEVER = 2**31 - 1


class Slot(NamedTuple):
    """A word as the search sees it. Costs are in nats; an infinite one forbids."""

    readings: tuple[tuple[int, ...], ...]
    # Leaving this word out; and, on top, starting or ending a run of left-out words just before it.
    skip: float = inf
    skip_edge: float = 0.0
    # Speech that the text lacks, just before this word.
    gap: float = inf
    # Starting a pause just before this word, and each frame of it.
    pause: float = 0.0
    pause_frame: float = 0.0
    # Each frame of blank inside this word.
    blank_frame: float = 0.0
    # The word lies within the frames [earliest, latest), and has begun at `start_by`.
    earliest: int = 0
    latest: int = NEVER
    start_by: int = NEVER


@dataclass(frozen=True, slots=True)
class Graph:
    label: NDArray[np.int32]
    # [3, states]: log weights of the arcs into each state from itself, from one back and from two back.
    near: NDArray[np.float32]
    # The other arcs, sorted by target; those into state `s` begin at `first_arc[s]`.
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float32]
    first_arc: NDArray[np.int32]
    # Which slot, which of its readings, and which unit of that reading each state belongs to.
    word: NDArray[np.int32]
    reading: NDArray[np.int32]
    position: NDArray[np.int32]
    # The frames [earliest, latest) in which each state may be used. Both never decrease.
    earliest: NDArray[np.int64]
    latest: NDArray[np.int64]


# label, position, and the weights from itself, from one back and from two back
_Row = tuple[int, int, float, float, float]
_JUNCTION_ROW: _Row = (JUNCTION, OUTSIDE, -inf, -inf, -inf)


def build_graph(slots: Sequence[Slot], end: Slot, topology: Topology, *, continues: bool = False) -> Graph:
    """`end` holds the costs after the last word; `continues` says that another word follows it."""
    builder = _Builder(topology)
    for number, slot in enumerate(slots):
        builder.add_boundary(slot, slots[number - 1] if number else None, separated=number > 0)
        builder.add_word(number, slot)
    builder.add_boundary(end, slots[-1] if slots else None, separated=continues and bool(slots))
    return builder.finish(slots)


def fewest_frames(slot: Slot, topology: Topology) -> int:
    """What the word and a separator after it need, or 0 if it may be left out."""
    if slot.skip < inf:
        return 0
    return min(_fewest_frames(units, topology) for units in slot.readings) + (topology.separator is not None)


@lru_cache(maxsize=20_000)
def _fewest_frames(units: tuple[int, ...], topology: Topology) -> int:
    if topology.separator is None:
        units = tuple(unit for unit in units if unit != BREAK)
    if not topology.ctc:
        return 2 * len(units)
    return len(units) + sum(left == right for left, right in pairwise(units))


class _Builder:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.blocks: list[NDArray[np.float32]] = []
        self.owners: list[tuple[int, int]] = []
        self.arcs: list[tuple[int, int, float]] = []
        self.size = 0
        self.skipping = self.leaving = 0
        # The last state and last unit of each reading of the latest word.
        self.ends: list[tuple[int, int]] = []
        # Those of `ends` that lead straight into the next word unless that would merge a doubled letter.
        self.touching: list[tuple[int, int]] = []
        self.boundary_starts: list[int] = []
        self.word_starts: list[int] = []

    def add_boundary(self, slot: Slot, previous: Slot | None, *, separated: bool) -> None:
        topology, arcs, first = self.topology, self.arcs, self.size
        with_separator = separated and topology.separator is not None
        self.boundary_starts.append(first)
        self._add(_boundary_states(topology, with_separator, slot.pause_frame), OUTSIDE, OUTSIDE)
        skipping, ended, leaving = first, first + 1, self.size - 1
        arrived = first + 4 if with_separator else ended
        filler, pause = arrived + 1, arrived + 2

        if previous is None:
            arcs.append((skipping, arrived, 0.0))
        elif previous.skip < inf:
            if len(self.boundary_starts) > 2:
                arcs.append((self.skipping, skipping, -previous.skip))
            arcs.append((self.leaving, skipping, -previous.skip - previous.skip_edge))
            arcs.append((skipping, arrived, -slot.skip_edge))
        arcs.extend((state, ended, 0.0) for state, _ in self.ends)
        if with_separator:
            arcs.append((arrived - 1, arrived, 0.0))
        if slot.gap < inf:
            arcs += [(arrived, filler, -slot.gap), (filler, leaving, 0.0)]
        arcs += [(arrived, pause, -slot.pause), (leaving - 1, leaving, 0.0)]

        firsts = {reading[0] for reading in slot.readings}
        doubled = topology.ctc and not with_separator and any(unit in firsts for _, unit in self.ends)
        self.touching = self.ends if doubled else []
        if not doubled:
            arcs.append((arrived, leaving, 0.0))
        elif previous is not None and previous.skip < inf:
            arcs.append((skipping, leaving, -slot.skip_edge))
        self.skipping, self.leaving = skipping, leaving

    def add_word(self, number: int, slot: Slot) -> None:
        self.word_starts.append(self.size)
        self.ends = []
        for choice, units in enumerate(slot.readings):
            self.arcs.append((self.leaving, self.size, 0.0))
            self.arcs.extend((state, self.size, 0.0) for state, unit in self.touching if unit != units[0])
            states, shortcuts = _word_states(self.topology, units, slot.blank_frame)
            self.arcs.extend((self.size + source, self.size + target, 0.0) for source, target in shortcuts)
            self._add(states, number, choice)
            self.ends.append((self.size - 1, units[-1]))

    def _add(self, states: NDArray[np.float32], word: int, reading: int) -> None:
        self.blocks.append(states)
        self.owners.append((word, reading))
        self.size += len(states)

    def finish(self, slots: Sequence[Slot]) -> Graph:
        rows = np.concatenate(self.blocks).T
        word, reading = np.repeat(np.array(self.owners, np.int32).T, [len(b) for b in self.blocks], axis=1)
        arcs = np.array(self.arcs)
        source, target, weight = arcs[np.argsort(arcs[:, 1], kind="stable")].T
        # A pause may last from its left word's earliest frame to its right word's latest.
        earliest = np.maximum.accumulate([0] + [slot.earliest for slot in slots])
        limits = [frame for slot in slots for frame in (slot.start_by, slot.latest)] + [NEVER]
        latest = np.minimum.accumulate(limits[::-1])[::-1]
        return Graph(
            label=rows[0].astype(np.int32),
            near=np.ascontiguousarray(rows[2:]),
            source=source.astype(np.int32),
            target=target.astype(np.int32),
            weight=weight.astype(np.float32),
            first_arc=np.searchsorted(target, np.arange(self.size + 1)).astype(np.int32),
            word=word,
            reading=reading,
            position=rows[1].astype(np.int32),
            earliest=np.repeat(earliest, np.diff([0, *self.word_starts, self.size])),
            latest=np.repeat(latest, np.diff(sorted([*self.boundary_starts, *self.word_starts, self.size]))),
        )


@lru_cache(maxsize=256)
def _boundary_states(topology: Topology, with_separator: bool, pause_frame: float) -> NDArray[np.float32]:
    rows = [_JUNCTION_ROW, _JUNCTION_ROW]
    if with_separator:
        assert topology.separator is not None
        rows += [
            (topology.pause, OUTSIDE, -pause_frame, -pause_frame, -inf),
            (topology.separator, OUTSIDE, 0, 0, 0),
            _JUNCTION_ROW,
        ]
    rows.append((topology.anything, OUTSIDE, 0, -inf, -inf))
    rows += [(topology.pause, OUTSIDE, -inf, -pause_frame, -inf)] * (topology.shortest_pause - 1)
    rows += [(topology.pause, OUTSIDE, -pause_frame, -pause_frame, -inf), _JUNCTION_ROW]
    return np.array(rows, np.float32)


@lru_cache(maxsize=20_000)
def _word_states(
    topology: Topology, units: tuple[int, ...], blank_frame: float
) -> tuple[NDArray[np.float32], tuple[tuple[int, int], ...]]:
    """The states of one reading, and its arcs that the dense arrays cannot hold."""
    if topology.ctc:
        return np.array(_ctc_rows(topology, units, blank_frame), np.float32), ()
    rows: list[_Row] = []
    shortcuts = []
    for position, unit in enumerate(units):
        if unit == BREAK:
            shortcuts.append((len(rows) - 1, len(rows) + topology.shortest_pause))
            rows += [(topology.pause, OUTSIDE, 0, 0, -inf)] * topology.shortest_pause
            continue
        for state in range(topology.states_per_unit):
            label = topology.any_sound if unit == UNKNOWN else unit * topology.states_per_unit + state
            rows.append((label, position, 0, 0 if rows else -inf, -HURRY if state == 2 else -inf))
    return np.array(rows, np.float32), tuple(shortcuts)


def _ctc_rows(topology: Topology, units: tuple[int, ...], blank_frame: float) -> list[_Row]:
    rows: list[_Row] = []
    for position, unit in enumerate(units):
        if unit != BREAK:
            label, between = (
                (topology.any_sound, topology.anything) if unit == UNKNOWN else (unit, topology.pause)
            )
        elif topology.separator is not None:
            label, between, position = topology.separator, topology.pause, OUTSIDE
        else:
            continue
        if rows:
            # Two equal labels in a row would be read as one, so a blank must part them.
            over_blank = -inf if label == rows[-1][0] else 0.0
            rows += [
                (between, OUTSIDE, -blank_frame, -blank_frame, -inf),
                (label, position, 0, 0, over_blank),
            ]
        else:
            rows.append((label, position, 0, -inf, -inf))
    return rows
