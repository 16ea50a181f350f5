"""Move boundaries to the quietest, steadiest frame near them, so that a cut splits no sound.

Neighbouring tokens share one boundary, searched for in their gap plus 40 ms each side and then kept inside
the gap. The first start, the last end and both sides of a long pause are edges, searched for within 80 ms.
A frame costs its RMS energy and its spectral flux, weighted, each scaled to 0-1 in the window. The cheapest
frame is taken only if its RMS is at most half the window's mean; otherwise the boundary is the gap's
midpoint, or the edge stays.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from syncline.audio import Recording
from syncline.options import SpectralOptions

# Samples at the source's own rate. Frame k is centred on sample k * HOP.
FRAME, HOP = 256, 64
GAP_MARGIN = 0.04
EDGE_MARGIN = 0.08
QUIET_SHARE = 0.5
MIN_SEGMENT = 0.05
# Frames analysed at once: their spectra fit the processor's cache.
BATCH_FRAMES = 1024
HANN = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def refine_spans(
    recording: Recording, spans: np.ndarray, options: SpectralOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Refine one speaker's [n, 2] spans, in seconds and in order.

    Returns the new spans, and for each whether a quiet frame was found for both its start and its end.
    """
    raw = np.array(spans, np.float64).reshape(-1, 2)
    if not len(raw):
        return raw, np.zeros(0, bool)
    audio = recording.at_rate(None)
    # Another rate can make the same audio longer by a fraction of a sample.
    duration = recording.duration
    pauses = raw[1:, 0] - raw[:-1, 1]
    # Whether a span's start and end are shared with its neighbours.
    shared = np.zeros(raw.shape, bool)
    shared[1:, 0] = shared[:-1, 1] = pauses < options.long_pause
    # The other side of the gap at each start and end.
    across = np.stack([np.append(-np.inf, raw[:-1, 1]), np.append(raw[1:, 0], np.inf)], axis=1)
    midpoints = (raw + across) / 2

    partner = np.where(shared, across, raw)
    low, high = np.minimum(raw, partner), np.maximum(raw, partner)
    margin = np.where(shared, GAP_MARGIN, EDGE_MARGIN)
    times = np.where(shared, midpoints, raw)
    found = np.zeros(raw.shape, bool)
    # A shared boundary is searched for once, as the end of the earlier span.
    searched = ~shared | [False, True]
    times[searched], found[searched] = _quietest(
        audio, (low - margin)[searched], (high + margin)[searched], times[searched], options
    )
    for values in (times, found):
        values[1:, 0] = np.where(shared[1:, 0], values[:-1, 1], values[1:, 0])
    times = np.where(shared, times.clip(low, high), times.clip(midpoints[:, :1], midpoints[:, 1:]))

    # The edge of a short span can find its quiet frame beyond the span's other end.
    crossed = (times[:, :1] >= times[:, 1:]) & ~shared
    times[crossed], found[crossed] = raw[crossed], False
    times = np.maximum.accumulate(times.clip(0, duration).ravel()).reshape(-1, 2)
    _lengthen(times, shared, duration)
    return times, np.logical_and(found[:, 0], found[:, 1])


def _quietest(
    audio: Recording, starts: np.ndarray, ends: np.ndarray, defaults: np.ndarray, options: SpectralOptions
) -> tuple[np.ndarray, np.ndarray]:
    """For each window, the time of its cheapest frame or else its default, and which of the two."""
    frame_rate, last_frame = audio.rate / HOP, audio.length // HOP
    # The allowance keeps a frame that lies exactly on a window's limit from depending on rounding.
    firsts = np.ceil(starts * frame_rate - 1e-6).clip(0, last_frame).astype(np.int64)
    counts = np.floor(ends * frame_rate + 1e-6).clip(firsts, last_frame).astype(np.int64) - firsts + 1
    times, found = defaults.copy(), np.zeros(len(defaults), bool)
    batches = np.flatnonzero(np.diff(np.cumsum(counts) // (16 * BATCH_FRAMES))) + 1
    for windows in np.split(np.arange(len(counts)), batches):
        sizes = counts[windows]
        heads = np.cumsum(sizes) - sizes
        frames = np.repeat(firsts[windows] - heads, sizes) + np.arange(sizes.sum())
        rms, flux = np.concatenate(
            [_measure(audio, frames[at : at + BATCH_FRAMES]) for at in range(0, len(frames), BATCH_FRAMES)],
            axis=1,
        )
        cost = options.energy_weight * _scaled(rms, heads, sizes) + options.flux_weight * _scaled(
            flux, heads, sizes
        )
        # Of equally cheap frames, as in digital silence, the one that moves the boundary least.
        distance = np.abs(frames / frame_rate - np.repeat(defaults[windows], sizes))
        distance[~_is_least(cost, heads, sizes)] = np.inf
        winners = np.flatnonzero(_is_least(distance, heads, sizes))
        best = winners[np.searchsorted(winners, heads)]
        found[windows] = rms[best] <= QUIET_SHARE * np.add.reduceat(rms, heads) / sizes
        times[windows] = np.where(found[windows], frames[best] / frame_rate, defaults[windows])
    return times, found


def _measure(audio: Recording, frames: np.ndarray) -> np.ndarray:
    """[2, frames]: the RMS and the flux of these frames, which come in consecutive runs."""
    is_head = np.append(True, np.diff(frames) != 1)
    runs = zip(frames[is_head].tolist(), frames[np.roll(is_head, -1)].tolist(), strict=True)
    # Each run is read with the frame before it, which its flux needs. Frames across the joins go unused.
    samples = np.concatenate(
        [audio.read((first - 1) * HOP - FRAME // 2, last * HOP + FRAME // 2) for first, last in runs]
    )
    rows = np.arange(len(frames)) + (np.cumsum(is_head) - 1) * (FRAME // HOP) + 1
    windows = sliding_window_view(samples, FRAME)[::HOP]
    rms = np.sqrt(np.einsum("ij,ij->i", windows, windows) / FRAME)
    # Any scale would do; with one, NumPy stays in single precision.
    change = np.diff(np.abs(np.fft.rfft(windows * HANN, norm="ortho")), axis=0)
    return np.stack([rms[rows], np.einsum("ij,ij->i", change, change)[rows - 1]], dtype=np.float64)


def _scaled(values: np.ndarray, heads: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    least = np.minimum.reduceat(values, heads)
    extent = np.maximum.reduceat(values, heads) - least
    return (values - np.repeat(least, sizes)) / np.repeat(np.where(extent > 0, extent, 1), sizes)


def _is_least(values: np.ndarray, heads: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return values == np.repeat(np.minimum.reduceat(values, heads), sizes)


def _lengthen(times: np.ndarray, shared: np.ndarray, duration: float) -> None:
    """Grow short spans in place, evenly, into pauses and into what their neighbours can spare."""
    starts, ends = times.T
    # Spans three apart have no neighbour in common, so they can grow at once.
    for turn in range(3):
        spare = np.maximum(ends - starts - MIN_SEGMENT, 0)
        floors = np.append(0, ends[:-1] - spare[:-1] * shared[1:, 0])
        ceilings = np.append(starts[1:] + spare[1:] * shared[:-1, 1], duration)
        short = np.flatnonzero(ends - starts < MIN_SEGMENT)
        short = short[short % 3 == turn]
        centred = (starts[short] + ends[short] - MIN_SEGMENT) / 2
        starts[short] = np.maximum(np.minimum(centred, ceilings[short] - MIN_SEGMENT), floors[short])
        ends[short] = np.minimum(starts[short] + MIN_SEGMENT, ceilings[short])
        before, after = short[shared[short, 0]], short[shared[short, 1]]
        ends[before - 1], starts[after + 1] = starts[before], ends[after]
