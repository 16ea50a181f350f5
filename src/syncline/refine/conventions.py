"""Segmentation conventions for the boundaries that have no single obvious place."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syncline.refine.landmarks import COMPRESSION, manner_of

# In steps of 2.5 ms.
_SHORTEST = 7
_UNRELEASED_STOP = 28
_LONGEST_CREAK = 56
_PEAK_WITHIN = 80
# A voice has stopped once it is this many decibels below its recent peak; the rest is breath and room.
_FADED = 23


def by_convention(
    edges: NDArray[np.float64], names: Sequence[str], levels: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Takes and returns edges as `landmarks.snapped` does. A pause may end up with no length."""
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
        elif names[edge] == names[edge + 1]:
            edges[edge] = (edges[edge - 1] + end) / 2
        elif left == "stop" and right == "pause":
            edges[edge] = max(edges[edge], min(start + _UNRELEASED_STOP, end - 1))
        elif left in ("open", "nasal") and right == "pause" and now > start + _SHORTEST:
            loud = decibels[start:now] > decibels[max(0, now - _PEAK_WITHIN) : now].max() - _FADED
            last = start + (int(np.flatnonzero(loud)[-1]) + 1 if loud.any() else 0)
            edges[edge] = max(last, now - 24, start + _SHORTEST)
        elif left == "pause" and now - start < _LONGEST_CREAK and manners[edge - 1] != "open":
            # After a consonant, a brief hush or creak before a vowel is the vowel's glottal onset.
            before_vowel = names[edge + 1][0].lower() in "aeiouəü"
            if before_vowel and decibels[start : max(start, now) + 1].mean() > -_FADED:
                edges[edge] = edges[edge - 1]
    return np.maximum.accumulate(edges)
