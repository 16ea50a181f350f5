"""The built-in model goes on learning, from the labels and from the robust model."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from syncline.acoustic.builtin import HEADS
from syncline.acoustic.robust_network import Head
from training.fillers import tones
from training.fitting import fit, label_loss
from training.head import standardised
from training.labels import IGNORED
from training.lessons import Lessons, batches_of
from training.network import Network, warped_filters
from training.signals import FRAMES, power_of, spectra

BATCH = 6
# The teacher's part in the loss, and the first network's part in the teacher.
TEACHER_SHARE, OWN_SHARE = 0.5, 0.35
# The crops of a batch that have fillers, and the weight of a filler's frame beside any other.
FILLED, FILLER_WEIGHT = 2, 0.4


def distil(start: Network, head: Head, lessons: Sequence[Lessons], epochs: float, seed: int) -> Network:
    """First from the labels alone, then with the last lessons and the teacher: the head with `start`."""
    network = copy.deepcopy(start.eval().to(memory_format=torch.channels_last))

    @torch.no_grad()
    def teacher(each: Lessons, rows: np.ndarray, bands: Tensor) -> Tensor:
        return torch.lerp(head.logits(standardised(each, rows, head)), start.logits(bands), OWN_SHARE)

    learn(network, None, lessons[:-1], epochs, seed)
    learn(network, teacher, lessons, epochs, seed + 1)
    # Half-way back to the start is more precise than either end.
    with torch.no_grad():
        for learnt, first in zip(network.parameters(), start.parameters(), strict=True):
            learnt.lerp_(first, 0.5)
    return network


def learn(
    network: Network, teacher: Callable | None, lessons: Sequence[Lessons], epochs: float, seed: int
) -> None:
    """Its norms stay as they are: these batches are too small to measure new ones."""
    torch.manual_seed(seed)
    batches = batches_of(lessons, BATCH, seed)

    def loss() -> Tensor:
        each, rows = next(batches)
        bands = torch.tensor(each.bands[rows]).float().contiguous(memory_format=torch.channels_last)
        logits = network.logits(bands)
        hard = label_loss(logits, torch.tensor(each.targets[rows]).long().transpose(0, 1))
        if teacher is None:
            return hard
        ours, theirs = logits.flatten(0, 1), teacher(each, rows, bands).flatten(0, 1)
        soft = sum(
            functional.cross_entropy(ours[:, h.columns], theirs[:, h.columns].softmax(1)) for h in HEADS
        )
        return torch.lerp(hard, soft / len(HEADS), TEACHER_SHARE)

    steps = max(1, round(epochs * sum(len(each.targets) for each in lessons) / BATCH))
    fit(network, loss, steps, rate=1e-4, decay=0)


def learn_fillers(
    start: Network, draw: Callable, lessons: Sequence[Lessons], steps: int, seed: int
) -> Network:
    """Everywhere else, and in the lessons' noise and song, it is held to what it said before."""
    torch.manual_seed(seed)
    network, batches = copy.deepcopy(start.eval()), batches_of(lessons, BATCH - FILLED, seed)
    silence = torch.tensor([[[head.topology.pause] * FRAMES] for head in HEADS])

    def loss() -> Tensor:
        (power, targets), (each, rows) = draw(FILLED, FILLED), next(batches)
        power = torch.cat((power, power_of(spectra(tones()[None]))))
        targets = torch.cat((targets, silence), 1)
        made = start.features(power, warped_filters(len(power)))
        bands = torch.cat((made, torch.tensor(each.bands[rows]).float()))
        bands = bands.contiguous(memory_format=torch.channels_last)
        targets = functional.pad(targets, (0, 0, 0, len(rows)), value=IGNORED).flatten(1)
        with torch.no_grad():
            before = start.logits(bands).flatten(0, 1)
        now, total = network.logits(bands).flatten(0, 1), 0
        for head, labels in zip(HEADS, targets, strict=True):
            wanted, is_filler = before[:, head.columns].softmax(1), labels != IGNORED
            wanted[is_filler] = functional.one_hot(labels[is_filler], head.topology.labels).float()
            errors = functional.cross_entropy(now[:, head.columns], wanted, reduction="none")
            total += (errors * torch.where(is_filler, FILLER_WEIGHT, 1.0)).mean()
        return total

    fit(network, loss, steps, rate=1.5e-4, decay=0)
    return network
