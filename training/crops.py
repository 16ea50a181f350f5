"""Labelled speech, end to end, and the random crops of it that both models learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from syncline.acoustic.builtin import HEADS
from syncline.audio.features import HOP
from syncline.refine.landmarks import STEP
from training.augment import Batches
from training.labels import IGNORED
from training.signals import FRAMES

# In steps: a quarter of a second.
_MARGIN = 100


@dataclass(frozen=True)
class Crops:
    speech: np.ndarray
    backing: np.ndarray
    # [2, steps], as `labels.state_labels` gives them.
    labels: np.ndarray
    # Where each clip starts in `speech`, and where the last ends; and which source each is from.
    starts: np.ndarray
    group: np.ndarray

    def trimmed(self) -> Crops:
        """Without most of the silence around each clip, which would fill a third of every crop."""
        kept, lengths = np.zeros(self.labels.shape[1], bool), []
        margins = (
            np.random.default_rng(0).exponential(_MARGIN, (len(self.group), 2)).astype(int) + _MARGIN // 4
        )
        for first, stop, (before, after) in zip(
            self.starts // STEP, self.starts[1:] // STEP, margins, strict=False
        ):
            spoken = first + np.flatnonzero(self.labels[1, first:stop] != HEADS[1].topology.pause)
            if len(spoken):
                kept[max(first, spoken[0] - before) : min(stop, spoken[-1] + after)] = True
            lengths.append(kept[first:stop].sum() * STEP)
        kept[self.starts[-1] // STEP :] = True
        speech = self.speech.reshape(-1, STEP)[kept].ravel()
        return replace(self, speech=speech, labels=self.labels[:, kept], starts=np.cumsum([0, *lengths]))

    def sampler(self, shares: Sequence[float], singing: float, droning: float = 0):
        """A function from a count to power spectra and targets, on torch's default device.

        `shares` says how much is drawn from each source.
        """
        lengths = np.diff(self.starts)
        weights = lengths * np.array(shares)[self.group] / np.bincount(self.group, lengths)[self.group]
        speech, backing, labels, firsts, lengths, weights = map(
            torch.as_tensor, (self.speech, self.backing, self.labels, self.starts[:-1], lengths, weights)
        )
        batches = Batches(speech, backing, singing, droning)

        @torch.no_grad()
        def draw(count: int, fillers: int = 0) -> tuple[Tensor, Tensor]:
            chosen = torch.multinomial(weights, count, replacement=True)
            middles = firsts[chosen] + (lengths[chosen] * torch.rand(count)).long()
            return batches.draw((middles - FRAMES * HOP // 2).clamp(min=0), labels, fillers)

        return draw

    def log_prior(self) -> Tensor:
        counts = [
            np.bincount(known[known != IGNORED], minlength=head.topology.labels) + 100
            for head, known in zip(HEADS, self.labels, strict=True)
        ]
        return torch.tensor(
            np.concatenate([np.log(each / each.sum()) for each in counts]), dtype=torch.float32
        )
