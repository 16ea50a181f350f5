import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.audio import open_recording
from syncline.refine.envelope import estimate_spans


def estimate(sounds, start, end, lengths, gain=1.0):
    samples = np.random.default_rng(0).normal(0, 1e-3 * gain, 16000 * 12)
    for first, last in sounds:
        samples[round(first * 16000) : round(last * 16000)] *= 100
    with open_recording(samples, sample_rate=16000) as recording:
        return estimate_spans(recording, start, end, lengths)


@pytest.mark.parametrize("gain", [1, 1e-6])
def test_words_share_the_loud_time_by_their_lengths(gain):
    np.testing.assert_allclose(estimate([(2, 2.8)], 0, 12, [1, 3], gain), [[2, 2.2], [2.2, 2.8]], atol=0.015)


def test_a_pause_falls_between_words_and_a_click_takes_none():
    spans = estimate([(0.6, 0.62), (1, 2), (4, 4.7)], 0.5, 6, [1, 1, 1])
    np.testing.assert_allclose(spans, [[1, 1.5], [1.5, 2], [4, 4.7]], atol=0.015)


@pytest.mark.parametrize("gain", [0, 1])
def test_a_flat_envelope_spreads_the_words_evenly(gain):
    np.testing.assert_allclose(estimate([], 1, 4, [1, 2], gain), [[1, 2], [2, 4]])


def test_no_words_and_no_time():
    assert estimate([], 1, 2, []).shape == (0, 2)
    with pytest.raises(ValueError, match="No time"):
        estimate([], 2, 2, [1])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(st.floats(0, 11), st.floats(0.01, 1)), max_size=8),
    st.floats(0, 3),
    st.sampled_from([0.001, 0.04, 1, 8, 14]),
    st.lists(st.integers(0, 20), min_size=1, max_size=30),
)
def test_spans_are_positive_ordered_and_inside(sounds, start, length, lengths):
    spans = estimate([(at, at + size) for at, size in sounds], start, start + length, lengths, gain=1e-9)
    assert spans.shape == (len(lengths), 2)
    assert (spans[:, 1] > spans[:, 0]).all()
    assert (np.diff([start, *spans.ravel(), start + length]) >= 0).all()
