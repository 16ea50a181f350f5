"""The schedule: learn from synthetic speech, then again and again label real speech and learn from it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import torch

from training.network import Network
from training.trainer import Trainer


class Round(NamedTuple):
    # This round's part of all the steps.
    length: float
    # The parts of a batch that are synthetic speech, real English and other languages.
    shares: tuple[float, float, float]
    singing: float


ROUNDS = (
    Round(0.015, (1, 0, 0), 0),
    Round(0.02, (0.3, 0.45, 0.25), 0),
    Round(0.04, (0.15, 0.55, 0.3), 0.1),
    Round(0.125, (0.1, 0.58, 0.32), 0.25),
    Round(0.8, (0.07, 0.61, 0.32), 0.28),
)


def train(trainer: Trainer, steps: int, batch: int, seed: int) -> Iterator[Network]:
    """Yields the network after each round."""
    torch.manual_seed(seed)
    network = Network()
    for number, (length, shares, singing) in enumerate(ROUNDS):
        if number:
            trainer.relabel(network)
        trainer.fit(network, max(1, round(length * steps)), batch, shares, singing, rate=3e-3)
        yield network
