"""Labelling clips: synthetic speech by its known times, and real speech by a network's forced path."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from syncline.acoustic.builtin import STRIDE
from syncline.audio.features import HOP, WINDOW
from syncline.refine.landmarks import STEP
from training.augment import CROP
from training.corpus import Clip, starts_of
from training.crops import Crops
from training.labels import IGNORED, aligned_sounds, corrected, known_sounds, state_labels
from training.network import Network
from training.signals import power_of, spectra

_shared: dict = {}


def labelled(
    sources: Sequence[Sequence[Clip]],
    samples: Sequence[np.ndarray],
    backing: Sequence[np.ndarray],
    network: Network | None,
) -> Crops:
    """`samples` are those of all the sources' clips. With no network, real speech stays unlabelled."""
    clips, starts = [clip for source in sources for clip in source], starts_of(samples)
    speech = np.concatenate([*samples, np.zeros(2 * CROP, np.float16)])
    labels = np.full((2, len(speech) // STEP), IGNORED, np.int8)
    scores = {number: None for number, clip in enumerate(clips) if clip.phones}
    scores.update(_scores(network, clips, speech, starts) if network else ())
    # Forked workers inherit the clips and scores, which would be slow to send.
    _shared.update(clips=clips, samples=samples, scores=scores)
    with multiprocessing.get_context("fork").Pool() as pool:
        for number, own in zip(scores, pool.imap(_clip_labels, scores, 32), strict=True):
            labels[:, starts[number] // STEP : starts[number + 1] // STEP] = own
    _shared.clear()
    group = np.repeat(range(len(sources)), list(map(len, sources)))
    return Crops(speech, np.concatenate(backing), labels, starts, group).trimmed()


def _clip_labels(number: int) -> np.ndarray:
    clip, samples, scores = (_shared[name][number] for name in ("clips", "samples", "scores"))
    sounds = known_sounds(clip, samples) if clip.phones else aligned_sounds(clip, scores.astype(np.float32))
    sounds = sounds and corrected(sounds, clip.english, samples)
    return state_labels(sounds, clip.english, len(samples) // STEP)


@torch.no_grad()
def _scores(
    network: Network, clips: Sequence[Clip], speech: np.ndarray, starts: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each real clip's number and scores. Runs of clips are scored together, as they lie."""
    network.eval()
    margin, most = (len(WINDOW) - HOP) // 2, 2_500 * STRIDE * HOP
    first, scores = 0, np.empty((0, 0))
    for number, clip in enumerate(clips):
        if clip.phones:
            continue
        start, stop = starts[number : number + 2] // HOP
        if stop > first + len(scores):
            wave = torch.tensor(speech[start * HOP : start * HOP + most]).float()
            wave = functional.pad(wave, (margin, margin + most - len(wave)))
            first, scores = start, network(power_of(spectra(wave[None])))[0].half().cpu().numpy()
        yield number, scores[start - first : stop - first]
