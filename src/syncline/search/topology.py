"""How a model's units map to the columns of its scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


# Compared by identity, since graph building looks up its caches by it for every word.
@dataclass(frozen=True, slots=True, eq=False)
class Topology:
    """CTC labels (one state a unit, blanks between) or phones (several states a unit, no blanks)."""

    labels: int
    # The blank of a CTC model, or the silence of a phone model.
    pause: int
    separator: int | None = None
    # Unit `u` owns the columns from `u * states_per_unit`.
    states_per_unit: int = 1
    # Frames that a pause between words lasts at least.
    shortest_pause: int = 1

    @property
    def ctc(self) -> bool:
        return self.states_per_unit == 1

    @property
    def any_sound(self) -> int:
        """The added column that matches whatever is being said."""
        return self.labels

    @property
    def anything(self) -> int:
        """The added column that matches both speech and pauses."""
        return self.labels + 1

    def with_fillers(self, scores: NDArray[np.float32], cost: float) -> NDArray[np.float32]:
        """Scores relative to each frame's best label, with the two filler columns added."""
        extended = np.empty((len(scores), self.labels + 2), np.float32)
        relative = extended[:, : self.labels]
        np.subtract(scores, scores.max(axis=1, keepdims=True), out=relative)
        pause = relative[:, self.pause].copy()
        relative[:, self.pause] = -np.inf
        extended[:, self.any_sound] = relative.max(axis=1) - cost
        relative[:, self.pause] = pause
        extended[:, self.anything] = np.maximum(extended[:, self.any_sound], pause)
        return extended
