"""Scoring audio of any length through overlapping windows.

Every window starts on a frame boundary and keeps only its middle, so frames join with no drift. Where the
windows fall depends on the frames asked for and never on the number of threads, so neither do the scores.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.model import Model, Scorer, as_bad_model
from syncline.errors import InputError

# Windows start on a multiple of this many frames, so a model that downsamples inside keeps its phase.
FRAME_MULTIPLE = 4
# Unpadded convolutions lose a few frames at the end. Any more, and the model's hop is wrong.
FRAME_TOLERANCE = 4


class Samples(Protocol):
    """The part of a `Recording` that scoring reads."""

    @property
    def expected_duration(self) -> float | None: ...

    def available(self, stop: int) -> int: ...

    def read(self, start: int, stop: int) -> NDArray[np.float32]: ...

    def at_rate(self, rate: int | None) -> Samples: ...


@dataclass(frozen=True, slots=True)
class Window:
    # The frames to keep.
    start: int
    stop: int
    # What the model hears, context included.
    first_frame: int
    stop_sample: int


def plan_windows(scorer: Scorer, recording: Samples, start: int, stop: int) -> Iterator[Window]:
    """To `stop` or the recording's end. Each comes as soon as its samples have been decoded."""
    hop, context = scorer.hop, scorer.context_frames
    span = max(scorer.window_frames, FRAME_MULTIPLE) + 2 * context
    position = start
    while position < stop:
        first = _round_down(position - context)
        limit = min(first + span, stop + context)
        # One sample more tells whether the audio goes on.
        available = recording.available(limit * hop + 1)
        if available <= limit * hop:
            keep_until = stop = min(stop, -(-available // hop))
        else:
            keep_until = limit - context
        if keep_until <= position:
            return
        if keep_until == stop and position > start:
            # Models normalise over their window, so a short remainder gets more of what came before.
            first = min(first, _round_down(stop - span // 2))
        yield Window(position, keep_until, first, min(available, limit * hop))
        position = keep_until


def _round_down(frame: int) -> int:
    return max(0, frame - frame % FRAME_MULTIPLE)


def score_window(model: Model, scorer: Scorer, recording: Samples, window: Window) -> NDArray[np.float32]:
    """The logits of the frames to keep."""
    samples = recording.read(window.first_frame * scorer.hop, window.stop_sample)
    with as_bad_model(model.name):
        logits = np.asarray(scorer.score(samples), np.float32)
        frames, labels = -(-len(samples) // scorer.hop), model.topology.labels + scorer.bands
        if logits.shape[1:] != (labels,) or not len(logits) or abs(len(logits) - frames) > FRAME_TOLERANCE:
            raise InputError(
                "bad_model",
                f"The model gave scores of shape {logits.shape} where ({frames}, {labels}) was expected. "
                "Check its hop and vocabulary.",
            )
        if (lost := window.stop - window.first_frame - len(logits)) > 0:
            # The last frame stands in for those that the model lost at the end.
            logits = np.pad(logits, ((0, lost), (0, 0)), "edge")
        logits = logits[window.start - window.first_frame : window.stop - window.first_frame]
        if not (
            np.isfinite(logits).all() or np.isfinite(logits[:, : model.topology.labels].max(axis=1)).all()
        ):
            raise InputError(
                "bad_model", "The model gave scores that are NaN or infinite. Check its weights."
            )
    return logits
