"""Alternating between fitting the network and relabelling the real speech with it."""

from __future__ import annotations

import math
import multiprocessing
import time
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from syncline.acoustic.builtin import HEADS, STRIDE
from syncline.audio.features import HOP, WINDOW
from syncline.refine.landmarks import STEP
from training.augment import CROP, Batches
from training.corpus import Clip, starts_of
from training.labels import IGNORED, aligned_sounds, corrected, known_sounds, state_labels
from training.network import BANDS, Network, mel_filters
from training.signals import FRAMES, chance, power_of, spectra

_shared: dict = {}


def _clip_labels(number: int) -> np.ndarray:
    clip, samples, scores = (_shared[name][number] for name in ("clips", "samples", "scores"))
    sounds = known_sounds(clip, samples) if clip.phones else aligned_sounds(clip, scores.astype(np.float32))
    sounds = sounds and corrected(sounds, clip.english, samples)
    return state_labels(sounds, clip.english, len(samples) // STEP)


class Trainer:
    """Works on torch's default device."""

    def __init__(
        self, clips: Sequence[Clip], samples: Sequence[np.ndarray], backing: Sequence[np.ndarray]
    ) -> None:
        self.clips, self.samples, self.starts = clips, samples, starts_of(samples)
        self.speech = torch.tensor(np.concatenate([*samples, np.zeros(2 * CROP, np.float16)]))
        self.backing = torch.tensor(np.concatenate(backing))
        self.labels = np.full((2, len(self.speech) // STEP), IGNORED, np.int8)
        self._label({number: None for number, clip in enumerate(clips) if clip.phones})

    def _label(self, scores: dict[int, np.ndarray | None]) -> None:
        # Forked workers inherit the clips and scores, which would be slow to send.
        _shared.update(clips=self.clips, samples=self.samples, scores=scores)
        with multiprocessing.get_context("fork").Pool() as pool:
            for number, labels in zip(scores, pool.imap(_clip_labels, scores, 32), strict=True):
                self.labels[:, self.starts[number] // STEP : self.starts[number + 1] // STEP] = labels
        _shared.clear()

    def fit(
        self, network: Network, steps: int, batch: int, shares: Sequence[float], singing: float, rate: float
    ) -> None:
        """`shares` says how much of a batch is synthetic speech, real English and other languages."""
        kinds = np.array([0 if clip.phones else 1 if clip.english else 2 for clip in self.clips])
        lengths = np.diff(self.starts)
        weights = torch.tensor(lengths * np.array(shares)[kinds] / np.bincount(kinds, lengths)[kinds])
        firsts, lengths = torch.tensor(self.starts[:-1]), torch.tensor(lengths)
        batches = Batches(self.speech, self.backing, singing)
        labels = torch.tensor(self.labels)
        filters = torch.stack([mel_filters(warp) for warp in np.exp(np.linspace(-0.12, 0.12, 25))])
        on_gpu = labels.is_cuda
        network.train().to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), weight_decay=0.05, fused=True)

        cumulative = (weights / weights.sum()).cumsum(0)
        began = time.monotonic()
        for number in range(steps):
            for group in optimiser.param_groups:
                group["lr"] = rate * min(
                    (number + 1) / 50, 0.505 + 0.495 * math.cos(math.pi * number / steps)
                )
            optimiser.zero_grad()
            chosen = torch.searchsorted(cumulative, torch.rand(batch, dtype=torch.float64)).clamp(
                max=len(firsts) - 1
            )
            starts = (
                firsts[chosen] + (lengths[chosen] * torch.rand(batch)).long() - FRAMES * HOP // 2
            ).clamp(min=0)
            with torch.no_grad():
                power, targets = batches.draw(starts, labels)
                features = _masked(network.features(power, filters[torch.randint(len(filters), (batch,))]))
            with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
                logits = network.logits(features.contiguous(memory_format=torch.channels_last))
            loss = sum(
                functional.cross_entropy(
                    logits[..., head.columns].float().flatten(0, 1), target.flatten(), reduction="sum"
                )
                for head, target in zip(HEADS, targets, strict=True)
            ) / (targets != IGNORED).sum().clamp(min=1)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            if (number + 1) % max(1, steps // 4) == 0:
                print(
                    f"step {number + 1}/{steps}  loss {loss:.3f}  {time.monotonic() - began:.0f} s",
                    flush=True,
                )
        for head, known in zip(HEADS, self.labels, strict=True):
            counts = np.bincount(known[known != IGNORED], minlength=head.topology.labels) + 100
            network.log_prior[head.columns] = torch.tensor(np.log(counts / counts.sum()))

    def relabel(self, network: Network) -> None:
        self._label(dict(self._scores(network)))

    @torch.no_grad()
    def _scores(self, network: Network):
        """Each real clip's number and scores. Runs of clips are scored together, as they lie."""
        network.eval()
        margin, most = (len(WINDOW) - HOP) // 2, 2_500 * STRIDE * HOP
        first, scores = 0, np.empty((0, 0))
        for number, clip in enumerate(self.clips):
            if clip.phones:
                continue
            start, stop = self.starts[number : number + 2] // HOP
            if stop > first + len(scores):
                wave = self.speech[start * HOP : start * HOP + most].float()
                wave = functional.pad(wave, (margin, margin + most - len(wave)))
                first, scores = start, network(power_of(spectra(wave[None])))[0].half().cpu().numpy()
            yield number, scores[start - first : stop - first]


def _masked(features: torch.Tensor) -> torch.Tensor:
    """Hide a few neighbouring bands, so that no decision rests on one."""
    count = len(features)
    distance = (torch.arange(BANDS) - torch.randint(BANDS, (count, 1))).abs()
    hidden = (distance < torch.randint(6, (count, 1))) & chance(count, 0.5)
    return features * ~hidden[..., None, None]
