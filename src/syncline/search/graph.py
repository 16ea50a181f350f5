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
from syncline.text.tokens import BREAK, UNKNOWN

JUNCTION = -1
# `Graph.word`, `Graph.reading` and `Graph.position` of a state outside every word or unit.
OUTSIDE = -1
# The cost of hurrying through a phone without its middle state.
HURRY = 8.0
# A frame later than any recording has.
NEVER = 2**31 - 1


def frame_at(seconds: float, frame_rate: float) -> int:
    return round(min(seconds * frame_rate, NEVER))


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
    # Each reading's own cost, if they differ.
    priors: tuple[float, ...] = ()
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


class _Block(NamedTuple):
    """The states of a word or of what lies before it. Most recur, so they are built once."""

    # A `_Row` for each state, and then which reading it belongs to.
    states: NDArray[np.float32]
    # Source, target and weight, with states counted from the block's first.
    arcs: NDArray[np.float64]
    # The first and last state of each reading.
    firsts: tuple[int, ...] = ()
    lasts: tuple[int, ...] = ()


def _block(
    rows: Sequence[tuple[float, ...]], arcs: Sequence[tuple[int, int, float]], *ends: tuple[int, ...]
) -> _Block:
    return _Block(np.array(rows, np.float32), np.array(arcs, np.float64).reshape(-1, 3), *ends)


def build_graph(slots: Sequence[Slot], end: Slot, topology: Topology, *, continues: bool = False) -> Graph:
    """`end` holds the costs after the last word; `continues` says that another word follows it."""
    places, count = [*slots, end], len(slots)
    separated = [topology.separator is not None] * (count + 1)
    separated[0], separated[-1] = False, separated[-1] and continues and count > 0
    # With no separator between them, two equal letters would be read as one.
    doubled = [
        number for number in range(1, count + 1)
        if topology.ctc and not separated[number] and _share_a_letter(slots[number - 1], places[number])
    ]  # fmt: skip
    blocks, needs_a_frame = [], set(doubled)
    for number, slot in enumerate(places):
        costs = slot.gap, slot.pause, slot.pause_frame
        blocks.append(_boundary(topology, separated[number], *costs, number in needs_a_frame))
        if number < count:
            blocks.append(_word(topology, slot.readings, slot.blank_frame, slot.priors))

    states, own_arcs, firsts, lasts = zip(*blocks, strict=True)
    sizes = np.array(list(map(len, states)))
    starts = np.cumsum(sizes) - sizes
    inside = np.concatenate(own_arcs)
    inside[:, :2] += np.repeat(starts, list(map(len, own_arcs)))[:, None]
    touching = [
        (starts[2 * number - 1] + last, starts[2 * number + 1] + first, 0.0)
        for number in doubled
        if number < count
        for last, left in zip(lasts[2 * number - 1], slots[number - 1].readings, strict=True)
        for first, right in zip(firsts[2 * number + 1], slots[number].readings, strict=True)
        if left[-1] != right[0]
    ]
    skips = _skips(places, starts[::2], starts[::2] + sizes[::2] - 1, separated, doubled)
    arcs = np.concatenate((skips, inside, np.array(touching).reshape(-1, 3)))
    source, target, weight = arcs[np.argsort(arcs[:, 1], kind="stable")].T

    rows, size = np.concatenate(states).T, int(starts[-1] + sizes[-1])
    owners = np.full(len(blocks), OUTSIDE, np.int32)
    owners[1::2] = np.arange(count)
    # A pause may last from its left word's earliest frame to its right word's latest.
    earliest = np.maximum.accumulate([0] + [slot.earliest for slot in slots])
    limits = [frame for slot in slots for frame in (slot.start_by, slot.latest)] + [NEVER]
    return Graph(
        label=rows[0].astype(np.int32),
        near=np.ascontiguousarray(rows[2:5]),
        source=source.astype(np.int32),
        target=target.astype(np.int32),
        weight=weight.astype(np.float32),
        first_arc=np.searchsorted(target, np.arange(size + 1)).astype(np.int32),
        word=np.repeat(owners, sizes),
        reading=rows[5].astype(np.int32),
        position=rows[1].astype(np.int32),
        earliest=np.repeat(np.repeat(earliest, 2)[1:], sizes),
        latest=np.repeat(np.minimum.accumulate(limits[::-1])[::-1], sizes),
    )


def _share_a_letter(left: Slot, right: Slot) -> bool:
    return any(one[-1] == other[0] for one in left.readings for other in right.readings)


def _skips(
    places: Sequence[Slot],
    skipping: NDArray[np.int64],
    leaving: NDArray[np.int64],
    separated: Sequence[bool],
    doubled: Sequence[int],
) -> NDArray[np.float64]:
    """The arc that opens the graph, and those that begin, continue and end a run of left-out words."""
    opening = np.array([[0.0, 1.0, 0.0]])
    skip = np.array([slot.skip for slot in places[:-1]])
    if not (skip < inf).any():
        return opening
    edge, arrived = np.array([slot.skip_edge for slot in places]), skipping + 1 + 3 * np.array(separated)
    after = np.flatnonzero(skip < inf) + 1
    later, direct = after[after > 1], np.array([n for n in doubled if skip[n - 1] < inf], int)
    sources = (skipping[later - 1], leaving[after - 1], skipping[after], skipping[direct])
    targets = (skipping[later], skipping[after], arrived[after], leaving[direct])
    costs = (skip[later - 1], skip[after - 1] + edge[after - 1], edge[after], edge[direct])
    arcs = np.array([np.concatenate(sources), np.concatenate(targets), -np.concatenate(costs)])
    return np.concatenate((opening, arcs.T))


def frames_needed(slots: Sequence[Slot], topology: Topology) -> NDArray[np.int64]:
    """The fewest frames that the first 0, 1, 2... words take, each with a separator after it."""
    return np.cumsum(
        [0] + [_word_frames(slot.readings, topology) if slot.skip == inf else 0 for slot in slots]
    )


@lru_cache(maxsize=20_000)
def _word_frames(readings: tuple[tuple[int, ...], ...], topology: Topology) -> int:
    return min(_fewest_frames(units, topology) for units in readings) + (topology.separator is not None)


def _fewest_frames(units: tuple[int, ...], topology: Topology) -> int:
    if topology.separator is None:
        units = tuple(unit for unit in units if unit != BREAK)
    if not topology.ctc:
        return 2 * len(units)
    return len(units) + sum(left == right for left, right in pairwise(units))


@lru_cache(maxsize=1024)
def _boundary(
    topology: Topology, separated: bool, gap: float, pause: float, pause_frame: float, needs_a_frame: bool
) -> _Block:
    rows, arcs = [_JUNCTION_ROW, _JUNCTION_ROW], []
    if separated:
        assert topology.separator is not None
        rows += [
            (topology.pause, OUTSIDE, -pause_frame, -pause_frame, -inf),
            (topology.separator, OUTSIDE, 0, 0, 0),
            _JUNCTION_ROW,
        ]
        arcs.append((3, 4, 0.0))
    arrived = len(rows) - 1
    rows.append((topology.anything, OUTSIDE, 0, -inf, -inf))
    rows += [(topology.pause, OUTSIDE, -inf, -pause_frame, -inf)] * (topology.shortest_pause - 1)
    rows += [(topology.pause, OUTSIDE, -pause_frame, -pause_frame, -inf), _JUNCTION_ROW]
    filler, leaving = arrived + 1, len(rows) - 1
    if gap < inf:
        arcs += [(arrived, filler, -gap), (filler, leaving, 0.0)]
    arcs += [(arrived, filler + 1, -pause), (leaving - 1, leaving, 0.0)]
    if not needs_a_frame:
        arcs.append((arrived, leaving, 0.0))
    return _block([(*row, OUTSIDE) for row in rows], arcs)


@lru_cache(maxsize=20_000)
def _word(
    topology: Topology, readings: tuple[tuple[int, ...], ...], blank_frame: float, priors: tuple[float, ...]
) -> _Block:
    """Each reading leads from `leaving`, just before the block, to the next boundary's `ended`."""
    rows: list[tuple[float, ...]] = []
    arcs, firsts, lasts = [], [], []
    for choice, units in enumerate(readings):
        own, shortcuts = (
            (_ctc_rows(topology, units, blank_frame), []) if topology.ctc else _sound_rows(topology, units)
        )
        arcs += [
            (-1, len(rows), -priors[choice] if priors else 0.0),
            *((len(rows) + a, len(rows) + b, 0.0) for a, b in shortcuts),
        ]
        firsts.append(len(rows))
        rows += [(*row, choice) for row in own]
        lasts.append(len(rows) - 1)
    return _block(rows, arcs + [(last, len(rows) + 1, 0.0) for last in lasts], tuple(firsts), tuple(lasts))


def _sound_rows(topology: Topology, units: tuple[int, ...]) -> tuple[list[_Row], list[tuple[int, int]]]:
    """The states of one reading, and its arcs that the dense arrays cannot hold."""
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
    return rows, shortcuts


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
