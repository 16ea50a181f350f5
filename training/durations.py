"""How long each state lasts in the labelled speech: the table that refinement weighs timings by."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from syncline.acoustic.builtin import HEADS, STATES
from syncline.audio.features import HOP
from syncline.files import write_bytes
from syncline.refine.landmarks import STEP
from syncline.search.segments import run_edges
from training.labels import IGNORED


def write_durations(labels: np.ndarray, path: Path) -> None:
    """`labels` is [2, steps]. A row for each state: the mean and deviation of the logarithm of its frames."""
    rows = []
    for output, own in zip(HEADS, labels, strict=True):
        edges = run_edges(own)
        states, logarithms = own[edges[:-1]], np.log(np.diff(edges) * STEP / HOP)
        for state in range(output.topology.pause):
            seen = logarithms[states == state] if state in states else logarithms[states != IGNORED]
            rows.append(f"{output.sounds[state // STATES]}\t{seen.mean():.3f}\t{max(seen.std(), 0.1):.3f}\n")
    write_bytes(path, "".join(rows).encode())
