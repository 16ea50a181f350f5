import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.audio import open_recording
from syncline.options import SpectralOptions
from syncline.refine import spectral


def refine(samples, spans, rate=16000, **options):
    with open_recording(samples, sample_rate=rate) as recording:
        return spectral.refine_spans(recording, np.array(spans), SpectralOptions(**options))


def noise(seconds, quiet=(), rate=16000):
    samples = np.random.default_rng(0).normal(0, 0.1, round(seconds * rate))
    for start, end in quiet:
        samples[round(start * rate) : round(end * rate)] *= 0.01
    return samples.astype("f4")


def reference(samples, rate, spans, options):
    padded = np.pad(samples.astype(float), 256)

    def frame(k):
        return padded[k * 64 + 128 :][:256]

    def magnitude(k):
        return np.abs(np.fft.rfft(frame(k) * np.hanning(257)[:-1]))

    def search(low, high, default):
        frames = [k for k in range(len(samples) // 64 + 1) if low <= k * 64 / rate <= high]
        rms = np.array([np.sqrt(np.mean(frame(k) ** 2)) for k in frames])
        flux = np.array([np.sum((magnitude(k) - magnitude(k - 1)) ** 2) for k in frames])
        cost = options.energy_weight * (rms - rms.min()) / np.ptp(rms)
        cost += options.flux_weight * (flux - flux.min()) / np.ptp(flux)
        best = cost.argmin()
        return (frames[best] * 64 / rate, True) if rms[best] <= rms.mean() / 2 else (default, False)

    def boundary(own, other):
        if abs(own - other) >= options.long_pause:
            return search(own - 0.08, own + 0.08, own)
        low, high = sorted((own, other))
        time, found = search(low - 0.04, high + 0.04, (low + high) / 2)
        return min(max(time, low), high), found

    times = [-np.inf, *np.ravel(spans), np.inf]
    results = [boundary(times[i], times[i - 1 if i % 2 else i + 1]) for i in range(1, len(times) - 1)]
    results = np.reshape(results, (-1, 2, 2))
    return results[..., 0], results[..., 1].all(axis=1)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize(
    "options", [{}, {"energy_weight": 0, "long_pause": 0.3}, {"flux_weight": 0, "long_pause": np.inf}]
)
def test_agrees_with_a_plain_loop(rate, options, monkeypatch):
    monkeypatch.setattr(spectral, "BATCH_FRAMES", 37)
    random = np.random.default_rng(rate)
    steps = np.stack([random.choice([0, 0.021, 0.13, 0.4, 1.3], 16), random.uniform(0.22, 0.4, 16)], axis=1)
    spans = 0.0313 + steps.cumsum().reshape(-1, 2)
    samples = noise(spans[-1, 1] + 0.02, rate=rate)
    samples *= np.interp(
        np.arange(len(samples)) / rate * 12, np.arange(400), random.uniform(0.1, 1, 400) ** 2
    )
    expected, expected_refined = reference(samples, rate, spans, SpectralOptions(**options))
    times, refined = refine(samples, spans, rate, **options)
    np.testing.assert_allclose(times, expected, atol=1e-9)
    assert list(refined) == list(expected_refined)
    assert refined.any()


def test_neighbours_meet_in_the_quiet():
    times, refined = refine(noise(2, [(1.05, 1.08)]), [[0.5, 0.8], [1.1, 1.5]])
    assert times[0, 1] == times[1, 0] == pytest.approx(1.065, abs=0.01)
    # Their outer edges found no quiet.
    assert not refined.any()
    assert list(refine(noise(2, [(0.45, 0.48), (1.05, 1.08)]), [[0.5, 0.8], [1.1, 1.5]])[1]) == [True, False]


def test_with_no_quiet_frame_they_meet_at_the_midpoint():
    times, refined = refine(noise(2), [[0.5, 0.75], [1.25, 1.5]])
    assert times.tolist() == [[0.5, 1.0], [1.0, 1.5]]
    assert not refined.any()


def test_a_quiet_frame_beside_the_gap_draws_the_boundary_only_to_its_limit():
    times, _ = refine(noise(2, [(1.11, 1.14)]), [[0.5, 0.8], [1.1, 1.5]])
    assert times[0, 1] == 1.1


def test_a_long_pause_belongs_to_neither_side():
    times, _ = refine(noise(4, [(1.03, 2.96)]), [[0.5, 1.0], [3.0, 3.5]])
    assert 1.03 < times[0, 1] <= 1.08
    assert 2.92 <= times[1, 0] < 2.96


def test_a_short_span_takes_what_its_neighbours_can_spare():
    times, _ = refine(noise(2), [[0.44, 0.5], [0.5, 0.51], [0.51, 1.0]])
    np.testing.assert_allclose(times, [[0.44, 0.49], [0.49, 0.54], [0.54, 1.0]])


def test_no_spans():
    times, refined = refine(noise(1), [])
    assert (times.shape, refined.shape) == ((0, 2), (0,))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0, 0.02, 0.06, 0.3]), st.sampled_from([0.005, 0.02, 0.1, 0.2])),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from([0.01, 0.05, 1.0]),
    st.sampled_from([0, 1]),
)
def test_spans_keep_their_order_and_are_short_only_when_hemmed_in(steps, long_pause, gain):
    spans = np.cumsum(steps).reshape(-1, 2)
    duration = spans[-1, 1]
    samples = noise(duration, [(time, time + 0.03) for time in np.arange(0, 5, 0.13)]) * gain
    times, _ = refine(samples, spans, long_pause=long_pause)
    lengths = times[:, 1] - times[:, 0]
    limits = np.concatenate([[0], times.ravel(), [len(samples) / 16000]])
    assert (lengths > 0).all()
    assert (np.diff(limits) >= 0).all()
    for i in np.flatnonzero(lengths < 0.05 - 1e-9):
        assert limits[2 * i] == times[i, 0]
        assert limits[2 * i + 3] == times[i, 1]


def test_memory_does_not_grow_with_the_audio():
    spans = np.arange(1500)[:, None] * 0.3 + [0, 0.2]
    with open_recording(noise(450), sample_rate=16000) as recording:
        assert recording.length
        tracemalloc.start()
        spectral.refine_spans(recording, spans, SpectralOptions())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 12e6
