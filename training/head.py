"""Fitting the robust model's head to lessons."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from syncline.acoustic.robust_network import Head, load_encoder
from training.fitting import fit, label_loss
from training.lessons import LEVELS, Lessons, batches_of
from training.network import PRIOR_SHARE

WIDTH = 256
BATCH, FRESH_BATCH = 12, 8


def standardised(lessons: Lessons, rows: Sequence[int], head: Head) -> torch.Tensor:
    """The encoder's features of some crops, on the head's own scale."""
    gain = head.gain / torch.tensor(lessons.gain) / LEVELS
    shift = (torch.tensor(lessons.centre) - head.centre) * head.gain
    return torch.addcmul(shift, torch.tensor(lessons.encoded[rows]), gain)


def train_head(lessons: Sequence[Lessons], log_prior: torch.Tensor, epochs: float, seed: int) -> Head:
    torch.manual_seed(seed)
    head = Head(len(lessons[0].centre), WIDTH, len(log_prior))
    head.centre, head.gain = torch.tensor(lessons[0].centre), torch.tensor(lessons[0].gain)
    head.prior = PRIOR_SHARE * log_prior
    batches = batches_of(lessons, BATCH, seed)

    def loss() -> torch.Tensor:
        each, rows = next(batches)
        targets = torch.tensor(each.targets[rows]).long().transpose(0, 1)
        return label_loss(head.logits(standardised(each, rows, head)), targets)

    fit(head, loss, max(1, round(epochs * sum(len(each.targets) for each in lessons) / BATCH)), rate=2e-3)
    return head.eval()


def learn_fresh_crops(head: Head, whisper: Path, draw: Callable, steps: int, seed: int) -> Head:
    """The lessons are soon known by heart, so it ends on crops that it hears only once."""
    torch.manual_seed(seed)
    encoder = load_encoder(json.loads((whisper / "config.json").read_bytes()), whisper / "model.safetensors")

    def loss() -> torch.Tensor:
        power, targets = draw(FRESH_BATCH)
        with torch.no_grad():
            features = encoder(power)
        return label_loss(head.logits((features - head.centre) * head.gain), targets)

    fit(head, loss, steps, rate=3e-4, decay=0.02)
    return head
