"""Where the labels put two kinds of boundary that have no obvious place, following TIMIT's practice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.audio.features import BAND_EDGES, band_energies, short_spectra
from syncline.refine.landmarks import STEP, manner_of

# In steps of 2.5 ms.
_SHORTEST = 7
_PEAK_WITHIN = 80
# A voice has stopped once it is this many decibels below its recent peak; the rest is breath and room.
_FADED = 23
COMPRESSION = 0.15
_WINDOW = np.hanning(192).astype(np.float32)


def sharp_levels(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """As `landmarks.band_levels`, from a window of 12 ms. Labels are made once, so they can afford it."""
    # The window spans five steps, so every other step is enough, and the rest are interpolated.
    padded = np.pad(samples, len(_WINDOW) // 2)
    bands = band_energies(short_spectra(padded, _WINDOW, 2 * STEP, 256), [edge // 2 for edge in BAND_EDGES])
    edged = np.pad(bands, ((1, 1), (0, 0)), "edge")
    bands = 3 * bands + edged[:-2] + edged[2:]
    bands = (bands / (bands.sum(axis=1).mean() + 1e-20) + 1e-5) ** COMPRESSION
    levels = np.repeat(bands, 2, axis=0)
    levels[1:-1:2] = (bands[:-1] + bands[1:]) / 2
    return levels


def by_convention(
    edges: NDArray[np.float64], names: Sequence[str], levels: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Takes and returns edges as `landmarks.snapped` does."""
    edges = np.minimum(edges, len(levels) - 1)
    manners = [manner_of(name) for name in names]
    decibels = 10 * np.log10((levels ** (1 / COMPRESSION)).sum(axis=1))
    padded = np.pad(levels[:, 2:].mean(axis=1), 2, "edge")
    rise = padded[4:] - padded[:-4]
    for edge in range(1, len(edges)):
        left, right = manners[edge], manners[edge + 1]
        start, end = int(edges[edge - 1]), int(edges[edge + 1]) if edge + 1 < len(edges) else len(levels) - 1
        now = int(edges[edge])
        if left == "stop" and right in ("stop", "affricate", "fricative", "nasal"):
            # A closure belongs to the stop that made it, so the next consonant starts at the release.
            window = rise[start + _SHORTEST : end - _SHORTEST + 1]
            if len(window) and window.max() > 0.02:
                release = start + _SHORTEST + int(np.argmax(window > 0.5 * window.max()))
                edges[edge] = max(edges[edge], min(release, now + 28))
        elif left in ("open", "nasal") and right == "pause" and now > start + _SHORTEST:
            loud = decibels[start:now] > decibels[max(0, now - _PEAK_WITHIN) : now].max() - _FADED
            last = start + (int(np.flatnonzero(loud)[-1]) + 1 if loud.any() else 0)
            edges[edge] = max(last, now - 24, start + _SHORTEST)
    return np.maximum.accumulate(edges)
