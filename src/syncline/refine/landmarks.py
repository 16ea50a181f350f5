"""Moving boundaries onto the acoustic events where phoneticians put them.

Where the manner of articulation changes, the spectrum changes abruptly, and its bands show that instant
more sharply than a network does. Between vowels, glides and liquids there is no such event, so those stay.
Training uses the same rules to correct synthesisers' phone times and to keep its own labels from drifting.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.audio.features import HOP

# Samples in a step: times here are counted in steps, four to a frame.
STEP = HOP // 4
COMPRESSION = 0.15
_REACH = 12
_CLOSURE = 28
_SMEAR = 1.0
_VOICING_BANDS = 3
_MANNERS = {
    "stop": "p t k b d g",
    "affricate": "ch j jh",
    "fricative": "s sh z zh f th v dh h hh",
    "nasal": "m n ng",
    "pause": "",
}
_MANNER = {sound: manner for manner, sounds in _MANNERS.items() for sound in sounds.split(" ")}


def manner_of(name: str) -> str:
    return _MANNER.get(name.lower(), "open")


def band_levels(energies: NDArray[np.float32]) -> NDArray[np.float32]:
    """[steps, bands] of compressed energy, from each frame's. Row `i` is centred on the start of step `i`."""
    steps = HOP // STEP
    levels = (energies / (energies.mean() * energies.shape[1] + 1e-20) + 1e-5) ** COMPRESSION
    edged = np.concatenate((levels[:1], levels, levels[-1:]))
    shares = np.arange(steps, dtype=np.float32)[:, None] / steps
    between = edged[:-1, None] + shares * np.diff(edged, axis=0)[:, None]
    return between.reshape(-1, levels.shape[1])[steps // 2 : steps // 2 + steps * len(levels) + 1]


def snapped(
    edges: NDArray[np.float64], names: Sequence[str], levels: NDArray[np.float32]
) -> NDArray[np.float64]:
    """`edges[i]`, in steps, parts the sounds `names[i]` and `names[i + 1]`; a pause is named ""."""
    manners = [manner_of(name) for name in names]
    # An affricate begins like a stop and ends like a fricative.
    left = np.array(["fricative" if manner == "affricate" else manner for manner in manners[:-1]])
    right = np.array(["stop" if manner == "affricate" else manner for manner in manners[1:]])
    abrupt = (left != right) & ~((left == "nasal") & (right == "stop"))

    centres, shifts = edges.round().astype(int), np.arange(-_REACH, _REACH + 1)
    middle = _REACH + 3
    near = levels[np.clip(centres[:, None] + np.arange(-middle, middle + 1), 0, len(levels) - 1)]
    direction = near[:, middle + 4 : middle + 12].mean(axis=1) - near[:, middle - 11 : middle - 3].mean(
        axis=1
    )
    # A stop ends where voicing sets in, not at its burst, and it begins with a fall.
    direction[(left == "stop") & (right == "open")] = np.arange(levels.shape[1]) < _VOICING_BANDS
    closing = (left != "pause") & (right == "stop")
    direction[closing] = np.minimum(direction[closing], 0)
    along = np.einsum("esb,eb->es", near, direction).astype(np.float64)
    slope = np.maximum(along[:, 6:] + along[:, 5:-1] - along[:, 1:-5] - along[:, :-6], 0)
    weights = (slope * np.exp(-0.5 * (shifts / 8) ** 2)) ** 4 + 1e-30
    # A window hears a sound before its middle reaches it, so a rise seems early.
    events = (
        centres + (weights * shifts).sum(axis=1) / weights.sum(axis=1) + _SMEAR * (direction.sum(axis=1) > 0)
    )
    moves = np.where(abrupt, events - edges, 0)
    lengths = np.diff(edges, prepend=0, append=len(levels))
    moved = edges + np.clip(moves, -0.4 * lengths[:-1], 0.4 * lengths[1:])
    # A stop before a pause is often not released, and its silent closure is still part of the word.
    closed = np.flatnonzero((left == "stop") & (right == "pause"))
    closed = closed[closed > 0]
    following = np.append(moved, len(levels) - 1)[closed + 1]
    moved[closed] = np.maximum(moved[closed], np.minimum(moved[closed - 1] + _CLOSURE, following - 1))
    return moved
