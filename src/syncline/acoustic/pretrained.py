"""What the ONNX and PyTorch models share: a checkpoint's labels, and a runtime loaded on first use."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.checkpoint import Checkpoint
from syncline.acoustic.model import Network
from syncline.result import Notice

# Eight seconds in all. Attention's cost grows with a window and the overlap's shrinks, and their sum is
# least about here. More context does not move words.
WINDOW_SECONDS = 7.52
CONTEXT_SECONDS = 0.24


class PretrainedModel(ABC):
    """An `AcousticModel` made of a checkpoint."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.name = checkpoint.name
        self.sample_rate = checkpoint.sample_rate
        self.vocabulary = checkpoint.vocabulary
        self.blank = checkpoint.blank
        self.separator = checkpoint.separator
        # Complete once it has scored.
        self.notices: list[Notice] = []
        self._scorer: Network | None = None
        self._loading = threading.Lock()

    @cached_property
    def hop(self) -> int:
        if self.checkpoint.hop:
            return self.checkpoint.hop
        # The difference between two lengths cancels the frames lost at the edges. These lengths differ by a
        # multiple of every hop in use.
        step = self.sample_rate * 384 // 100
        noise = np.random.default_rng(0).standard_normal(self.sample_rate + step, np.float32)
        return round(step / max(1, len(self.scores(noise)) - len(self.scores(noise[:-step]))))

    @property
    def window_frames(self) -> int:
        return round(WINDOW_SECONDS * self.sample_rate / self.hop)

    @property
    def context_frames(self) -> int:
        return round(CONTEXT_SECONDS * self.sample_rate / self.hop)

    def scores(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        with self._loading:
            if self._scorer is None:
                self._scorer = self._load()
        return self._scorer(samples)

    @abstractmethod
    def _load(self) -> Network: ...
