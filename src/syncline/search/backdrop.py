"""Scores for sounds that the models miss: under another voice, too faint or blurred, or too steady."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syncline.result import Span
from syncline.search.costs import Costs
from syncline.search.topology import Topology


class Backdrop(NamedTuple):
    # The words that other voices are known to say.
    words: Sequence[Span]
    # Moments in order, and whether anything sounds at each.
    times: NDArray[np.float64]
    is_sounding: NDArray[np.bool_]


def against_backdrop(
    scores: NDArray[np.float32], backdrop: Backdrop, topology: Topology, costs: Costs, start: int, rate: float
) -> NDArray[np.float32]:
    """A pause now scores as whatever else explains its frame, and any sound a little below that.

    So a word goes where it explains most, and is left out only if it is long and explains nothing.
    """
    filler, silence = scores[:, topology.any_sound], scores[:, topology.pause]
    sounding = np.interp((start + np.arange(len(scores)) + 0.5) / rate, backdrop.times, backdrop.is_sounding)
    explained = np.maximum(silence, filler - costs.unexplained)
    cover = np.maximum(filler, silence - costs.hidden_in_silence * (1 - sounding))
    for word in backdrop.words:
        frames = slice(max(0, round(word.start * rate) - start), max(0, round(word.end * rate) - start))
        explained[frames] = cover[frames] = 0
    lifted = scores.copy()
    sounds = lifted[:, : topology.pause]
    np.maximum(sounds, cover[:, None] + costs.hidden_evidence * sounds, out=sounds)
    lifted[:, topology.pause] = explained
    return lifted


@contextmanager
def loud_frames_sounding(scores: NDArray[np.float32], topology: Topology, cost: float) -> Iterator[None]:
    """Meanwhile silence costs this in the loud frames, if they stand out. It steers the path, and no more."""
    silence, anything = scores[:, topology.pause].copy(), scores[:, topology.anything].copy()
    if cost:
        levels = 10 * np.log10(scores[:, topology.anything + 1 :].sum(axis=1) + 1e-12)
        quiet, loud = np.sort(levels)[[len(levels) // 10, len(levels) * 19 // 20]]
        scores[:, topology.pause] -= cost * np.clip((levels - max(loud - 20, quiet + 15)) / 10, 0, 1)
        scores[:, topology.anything] = np.maximum(scores[:, topology.any_sound], scores[:, topology.pause])
    yield
    scores[:, topology.pause], scores[:, topology.anything] = silence, anything
