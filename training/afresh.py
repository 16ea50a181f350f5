"""The built-in model from nothing: learn from synthetic speech, then label and learn real speech in turns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import torch

from training.crops import Crops
from training.fitting import fit, label_loss
from training.network import BANDS, Network, warped_filters
from training.signals import chance

# Each round's part of the steps, and the parts of its crops that are synthetic and that are sung.
ROUNDS = ((0.015, 1, 0), (0.02, 0.3, 0), (0.04, 0.15, 0.1), (0.125, 0.1, 0.25), (0.8, 0.07, 0.28))


def train_afresh(
    label: Callable[[Network | None], Crops], shares: Sequence[float], steps: int, batch: int, seed: int
) -> Network:
    """`label` gives the sources that have these `shares`, and after them the synthetic speech."""
    torch.manual_seed(seed)
    network = Network().to(memory_format=torch.channels_last)
    for number, (length, synthetic, singing) in enumerate(ROUNDS):
        crops = label(network if number else None)
        draw = crops.sampler([*(share * (1 - synthetic) for share in shares), synthetic], singing)
        fit(network.train(), partial(_loss, network, draw, batch), max(1, round(length * steps)), rate=3e-3)
        network.log_prior.copy_(crops.log_prior())
    return network.eval()


def _loss(network: Network, draw: Callable, batch: int) -> torch.Tensor:
    power, targets = draw(batch)
    features = _masked(network.features(power, warped_filters(batch)))
    with torch.autocast("cuda", torch.bfloat16, enabled=features.is_cuda):
        return label_loss(network.logits(features.contiguous(memory_format=torch.channels_last)), targets)


def _masked(features: torch.Tensor) -> torch.Tensor:
    """Hide a few neighbouring bands, so that no decision rests on one."""
    count = len(features)
    distance = (torch.arange(BANDS) - torch.randint(BANDS, (count, 1))).abs()
    hidden = (distance < torch.randint(6, (count, 1))) & chance(count, 0.5)
    return features * ~hidden[..., None, None]
