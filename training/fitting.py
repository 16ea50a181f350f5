"""The one optimisation loop, and its loss."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from syncline.acoustic.builtin import HEADS
from training.labels import IGNORED


def fit(network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, decay: float = 0.05) -> None:
    """`loss` draws a batch. The rate warms up, and falls along a cosine."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), weight_decay=decay, fused=True)
    began, recent = time.monotonic(), []
    for number in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = rate * min((number + 1) / 50, 0.505 + 0.495 * math.cos(math.pi * number / steps))
        optimiser.zero_grad()
        recent.append((value := loss()).detach())
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        if (number + 1) % max(1, steps // 8) == 0:
            mean, recent = torch.stack(recent).mean(), []
            print(f"step {number + 1}/{steps}  loss {mean:.3f}  {time.monotonic() - began:.0f} s", flush=True)


def label_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """[batch, frames, states of both outputs] against [2, batch, frames]."""
    total = sum(
        functional.cross_entropy(
            logits[..., head.columns].float().flatten(0, 1), target.flatten(), reduction="sum"
        )
        for head, target in zip(HEADS, targets, strict=True)
    )
    return total / (targets != IGNORED).sum().clamp(min=1)
