"""Blocks of any layout and rate to one channel at one rate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from syncline.audio.source import Block

# Dialogue counts this many times as much as each channel of music and effects.
CENTRE_WEIGHT = 3.0
# A channel that correlates with the others by less than minus this is inverted before it is added.
OPPOSITE_PHASE = 0.5
# So many samples of a block tell its phase.
PHASE_SAMPLES = 4096
# A change of sign is spread over this many samples, so that it makes no click.
FADE_SAMPLES = 256


def to_mono(blocks: Iterable[Block], rate: int) -> Iterator[np.ndarray]:
    """Float32 samples at `rate`, neither delayed nor shortened."""
    seconds = 0.0
    given = 0

    def timed(run: Iterable[Block]) -> Iterator[Block]:
        nonlocal seconds
        count, start = 0, seconds
        for block in run:
            count += block.samples.shape[1]
            seconds = start + count / block.rate
            yield block

    for source_rate, run in groupby(blocks, key=lambda block: block.rate):
        mixed = _mix(timed(run))
        for samples in mixed if source_rate == rate else _resample(mixed, source_rate, rate):
            samples = samples[: round(seconds * rate) - given]
            given += len(samples)
            yield samples
        # The resampler rounds its last samples; without this, each change of rate would add drift.
        if (missing := round(seconds * rate) - given) > 0:
            given += missing
            yield np.zeros(missing, np.float32)


def _mix(blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    signs = np.ones(0, np.float32)
    for block in blocks:
        samples = block.samples
        channels = len(samples)
        if channels == 1:
            yield samples[0]
            continue
        weights = np.ones(channels, np.float32)
        if block.centre is not None:
            weights[block.centre] = CENTRE_WEIGHT
        weights /= weights.sum()
        samples = np.ascontiguousarray(samples)
        before = signs if len(signs) == channels else None
        signs = _signs(samples, before)
        # einsum and not `@`: BLAS would wake threads on cores that the model is using.
        mixed = np.einsum("c,cn->n", weights * signs, samples)
        if before is not None and (before != signs).any():
            head = samples[:, :FADE_SAMPLES]
            fade = np.linspace(1, 0, head.shape[1], dtype=np.float32)
            mixed[:FADE_SAMPLES] += fade * np.einsum("c,cn->n", weights * (before - signs), head)
        yield mixed


def _signs(samples: np.ndarray, before: np.ndarray | None) -> np.ndarray:
    """For each channel, the sign with which it does not cancel the loudest one."""
    signs = np.ones(len(samples), np.float32) if before is None else before.copy()
    sample = samples[:, :: samples.shape[1] // PHASE_SAMPLES + 1].astype(np.float64)
    # A shared DC offset would pass for agreement.
    sample -= sample.mean(axis=1, keepdims=True)
    powers = np.einsum("cn,cn->c", sample, sample)
    loudest = int(powers.argmax())
    products = np.einsum("cn,n->c", sample, sample[loudest])
    correlations = products / np.sqrt(np.maximum(powers * powers[loudest], 1e-60))
    # In between, as in a pause, a channel keeps the sign it had.
    signs[correlations < -OPPOSITE_PHASE] = -signs[loudest]
    signs[correlations > OPPOSITE_PHASE / 2] = signs[loudest]
    # The first channel is never inverted, so the mix does not depend on which one is loudest.
    return signs * signs[0]


def _resample(pieces: Iterable[np.ndarray], source_rate: int, rate: int) -> Iterator[np.ndarray]:
    import av
    import av.filter

    graph = av.filter.Graph()
    # By default every graph starts a pool of threads, which no audio filter here can use.
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(sample_rate=source_rate, format="fltp", layout="mono"),
        graph.add("aresample", str(rate)),
        graph.add("abuffersink"),
    ).configure()

    def drain() -> Iterator[np.ndarray]:
        with suppress(BlockingIOError, EOFError):
            while isinstance(frame := graph.pull(), av.AudioFrame):
                yield frame.to_ndarray()[0]

    for piece in pieces:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(piece)[None], "fltp", "mono")
        frame.sample_rate = source_rate
        graph.push(frame)
        yield from drain()
    graph.push(None)
    yield from drain()
