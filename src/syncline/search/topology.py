"""How a model's units map to the columns of its scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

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
    # The column of the middle state of each vowel.
    vowels: tuple[int, ...] = ()
    # For each unit, the one that stands for it where a text is looked for. Empty if each stands for itself.
    kindred: tuple[int, ...] = ()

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

    def relative(self, logits: NDArray[np.floating], likeliest: NDArray[np.integer]) -> NDArray[np.float32]:
        """Scores as they are searched: below each frame's `likeliest` label, with two more columns.

        Until `set_fillers`, those hold the best label that is no pause, and the log-probability of the best.
        Any columns after the labels' follow unchanged.
        """
        scores = np.empty((len(logits), logits.shape[1] + 2), np.float32)
        relative = logits[:, : self.labels] - logits[np.arange(len(logits)), likeliest, None]
        scores[:, : self.labels], scores[:, self.labels + 2 :] = relative, logits[:, self.labels :]
        relative[:, self.pause] = -np.inf
        scores[:, self.any_sound] = relative[np.arange(len(logits)), relative.argmax(axis=1)]
        total = np.einsum("fl->f", np.exp(relative, out=relative)) + np.exp(scores[:, self.pause])
        scores[:, self.anything] = -np.log(total)
        return scores

    def pool_vowels(self, scores: NDArray[np.float32], cost: float) -> None:
        """Let any held vowel stand for any other, at this cost."""
        held = scores[:, self.vowels]
        scores[:, self.vowels] = np.maximum(held, held.max(axis=1, keepdims=True) - cost)

    def set_fillers(
        self, scores: NDArray[np.float32], cost: float, pause_cost: float = 0
    ) -> NDArray[np.float32]:
        """Fill the two added columns in place. Returns the log-probability of each frame's best label."""
        best = scores[:, self.anything].copy()
        scores[:, self.pause] -= pause_cost
        scores[:, self.any_sound] -= cost
        np.maximum(scores[:, self.any_sound], scores[:, self.pause], out=scores[:, self.anything])
        return best


class ScoreReader(Protocol):
    """A recording's scores, by frame."""

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        """A new array, as `Topology.relative` gives it."""

    def likeliest(self, start: int, stop: int) -> NDArray[np.integer]:
        """Each frame's best label."""
