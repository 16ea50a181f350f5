"""A word beside a pause lasts as long as it sounds. The models give up on one that fades in or out slowly."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

# In decibels below its peak, where a word ends and where it starts; and above the background, and a band's.
_FADED, _FAINT_START, _ABOVE_FLOOR, _ABOVE_BAND = 21.0, 30.0, 8.0, 12.0
# In frames: the shortest pause, what must be left of it, the longest fade, and the least in running speech.
_PAUSE, _KEPT, _LONGEST, _SHORTEST = 8, 4, 20, 3
# The most sounds of a word that is said by itself.
_ALONE = 9


def with_fades(
    starts: NDArray[np.float64], ends: NDArray[np.float64], energies: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """New starts and ends, in frames, for sounds in order. `energies` are each frame's bands."""
    pauses = np.append(starts, len(energies)) - np.append(0, ends)
    places = np.flatnonzero(pauses > _PAUSE).tolist()
    if not places:
        return starts, ends
    starts, ends = starts.copy(), ends.copy()
    total = _decibels(energies.sum(axis=1))
    floor = np.sort(total)[len(total) // 10] + _ABOVE_FLOOR
    for first, stop in zip([0, *places], [*places, len(starts)], strict=True):
        if first == stop:
            continue
        # A word or two said by themselves are said with care, and their last sound has a peak of its own.
        is_alone = stop - first <= _ALONE and pauses[first] > _PAUSE
        if pauses[stop] > _PAUSE:
            end, since = ends[stop - 1], starts[max(first, stop - (1 if is_alone else 4))]
            level = max(total[int(since) : int(end) + 1].max() - _FADED, floor)
            fade = _run(total[int(end) :][: int(min(_LONGEST, pauses[stop] - _KEPT))] > level)
            if fade >= (1 if is_alone else _SHORTEST):
                ends[stop - 1] = max(end, int(end) + fade)
        if is_alone:
            start, room = int(starts[first]), starts[first] - (ends[first - 1] if first else 0) - _KEPT
            before = _decibels(energies[max(0, start - 2 * _LONGEST) : int(ends[first]) + 1])
            own = min(start, 2 * _LONGEST)
            level = np.maximum(before[own:].max() - _FAINT_START, before[:own].min(axis=0) + _ABOVE_BAND)
            fade = _run((before[:own][::-1][: int(max(0, min(_LONGEST, room)))] > level).any(axis=1))
            starts[first] -= fade * (fade >= _SHORTEST)
    return starts, ends


def _run(is_sounding: NDArray[np.bool_]) -> int:
    return int(np.append(is_sounding, False).argmin())


def _decibels(energies: NDArray[np.float32]) -> NDArray[np.float32]:
    """Smoothed over three frames."""
    levels = 10 * np.log10(np.concatenate((energies[:1], energies, energies[-1:])) + 1e-12)
    return (levels[:-2] + levels[1:-1] + levels[2:]) / 3
