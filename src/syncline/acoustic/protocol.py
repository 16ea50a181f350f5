"""What Syncline needs from an acoustic model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class AcousticModel(Protocol):
    """A CTC model. Implement this to bring your own."""

    @property
    def sample_rate(self) -> int: ...

    @property
    def hop(self) -> int:
        """Samples per frame: frame `i` stands for samples `i * hop` to `(i + 1) * hop`."""

    @property
    def vocabulary(self) -> Sequence[str]:
        """The label of each column of the scores."""

    @property
    def blank(self) -> int: ...

    @property
    def separator(self) -> int | None:
        """The label between words, if the model has one."""

    def scores(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Logits or log-probabilities, [frames, labels], for mono samples. Called from several threads."""
