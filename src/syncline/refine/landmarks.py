"""Moving boundaries onto the acoustic events where phoneticians put them.

Where the manner of articulation changes, the spectrum changes abruptly, and a short window shows that instant
more sharply than a network does. Between vowels, glides and liquids there is no such event, so those stay.
Training uses the same rules to correct synthesisers' phone times and to keep its own labels from drifting.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.audio.features import HOP, short_spectra

# Samples in a step: times here are counted in steps, four to a frame.
STEP = HOP // 4
COMPRESSION = 0.15
_REACH = 12
_WINDOW = np.hanning(192).astype(np.float32)
_BAND_EDGES = [1, 7, 13, 20, 29, 40, 56, 80, 122]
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


def band_levels(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """[steps, bands] of compressed energy; row `i` is centred on the start of step `i`."""
    # The window spans five steps, so every other step is enough, and the rest are interpolated.
    padded = np.pad(samples, len(_WINDOW) // 2)
    bands = np.concatenate(
        [
            np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1]
            for power in short_spectra(padded, _WINDOW, 2 * STEP, 256)
        ]
    )
    edged = np.pad(bands, ((1, 1), (0, 0)), "edge")
    bands = 3 * bands + edged[:-2] + edged[2:]
    bands = (bands / (bands.sum(axis=1).mean() + 1e-20) + 1e-5) ** COMPRESSION
    levels = np.repeat(bands, 2, axis=0)
    levels[1:-1:2] = (bands[:-1] + bands[1:]) / 2
    return levels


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
    moves = np.where(abrupt, centres + (weights * shifts).sum(axis=1) / weights.sum(axis=1) - edges, 0)
    lengths = np.diff(edges, prepend=0, append=len(levels))
    return edges + np.clip(moves, -0.4 * lengths[:-1], 0.4 * lengths[1:])
