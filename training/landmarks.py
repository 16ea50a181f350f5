"""Moving label boundaries onto the acoustic events where phoneticians put them.

A synthesiser's phone times are off by up to 25 ms in ways that depend on the voice, and a network that
labels its own data drifts. Where the manner of articulation changes, the spectrum changes abruptly, and
that instant anchors both. Between vowels, glides and liquids there is no such event, so those stay.
"""

from __future__ import annotations

import numpy as np

from syncline.audio.features import HOP

# Labels have four steps to a frame.
STEP = HOP // 4
COMPRESSION = 0.15
_REACH = 12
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


def band_levels(samples: np.ndarray) -> np.ndarray:
    """[steps, bands] of compressed energy; row `i` is centred on the start of step `i`."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples.astype(np.float32), 96), 192)[::STEP]
    spectra = np.fft.rfft(frames * np.hanning(192).astype(np.float32), 256)
    bands = np.add.reduceat(spectra.real**2 + spectra.imag**2, _BAND_EDGES, axis=1)[:, :-1]
    padded = np.pad(bands, ((2, 2), (0, 0)), "edge")
    bands = sum(weight * padded[shift : shift + len(bands)] for shift, weight in enumerate((1, 3, 4, 3, 1)))
    return ((bands / (bands.sum(axis=1).mean() + 1e-9) + 1e-5) ** COMPRESSION).astype(np.float16)


def snapped(edges: np.ndarray, names: list[str], levels: np.ndarray) -> np.ndarray:
    """`edges[i]`, in steps, parts the sounds `names[i]` and `names[i + 1]`; a pause is named ""."""
    manners = [manner_of(name) for name in names]
    # An affricate begins like a stop and ends like a fricative.
    left = np.array(["fricative" if manner == "affricate" else manner for manner in manners[:-1]])
    right = np.array(["stop" if manner == "affricate" else manner for manner in manners[1:]])
    abrupt = (left != right) & ~((left == "nasal") & (right == "stop"))

    def around(offsets: np.ndarray) -> np.ndarray:
        return levels[np.clip(centres[:, None] + offsets, 0, len(levels) - 1)].astype(np.float32)

    centres, shifts = edges.round().astype(int), np.arange(-_REACH, _REACH + 1)
    direction = around(np.arange(4, 12)).mean(axis=1) - around(np.arange(-11, -3)).mean(axis=1)
    # A stop ends where voicing sets in, not at its burst.
    released = (left == "stop") & (right == "open")
    direction[released] = np.arange(levels.shape[1]) < _VOICING_BANDS
    direction[(left != "pause") & (right == "stop")] = np.minimum(
        direction[(left != "pause") & (right == "stop")], 0
    )
    change = around(shifts + 2) + around(shifts + 3) - around(shifts - 2) - around(shifts - 3)
    slope = np.maximum(np.einsum("esb,eb->es", change, direction), 0).astype(np.float64)
    weights = (slope * np.exp(-0.5 * (shifts / 8) ** 2)) ** 4 + 1e-30
    moves = np.where(abrupt, centres + weights @ shifts / weights.sum(axis=1) - edges, 0)
    lengths = np.diff(edges, prepend=0, append=len(levels))
    return edges + np.clip(moves, -0.4 * lengths[:-1], 0.4 * lengths[1:])
