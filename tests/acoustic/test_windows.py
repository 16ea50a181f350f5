import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import spool
from syncline.acoustic.model import Model
from syncline.acoustic.scores import SpooledScores
from syncline.errors import InputError

HOP = 10


class Ramp:
    """A recording whose samples are their own positions."""

    expected_duration = None

    def __init__(self, length):
        self._length = length

    def at_rate(self, rate):
        return self

    def available(self, stop):
        return min(stop, self._length)

    def read(self, start, stop):
        assert 0 <= start < stop <= self._length
        return np.arange(start, stop, dtype=np.float32)


class Clock:
    """A model whose two logits differ by the number of the frame it heard."""

    sample_rate, hop, vocabulary, blank, separator = 1000, HOP, ("_", "a"), 0, None

    def __init__(self, window_frames=20, context_frames=5):
        self.window_frames, self.context_frames = window_frames, context_frames
        self.heard, self.threads = [], set()

    def scores(self, samples):
        self.heard.append((int(samples[0]), len(samples)))
        self.threads.add(threading.current_thread())
        frames = samples[::HOP] / HOP
        return np.stack([frames, np.zeros_like(frames)], axis=1)


class Scored(SpooledScores):
    def __init__(self, model, recording, start=0, stop=None, *, threads, progress=None):
        super().__init__(Model.of(model), recording, threads, progress)
        self.start = start
        self.stop = max(start, self.prepare([(start, 10**9 if stop is None else stop)]))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


def frame_numbers(scores):
    block = scores.read(scores.start, scores.stop)
    return np.rint(block[:, 0] - block[:, 1]).astype(int).tolist()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    length=st.integers(0, 2000),
    start=st.integers(0, 120),
    stop=st.none() | st.integers(0, 250),
    window=st.integers(1, 40),
    context=st.integers(0, 9),
    threads=st.integers(1, 3),
)
def test_windows_join_without_drift(length, start, stop, window, context, threads):
    model, seconds = Clock(window, context), [0]
    with Scored(
        model,
        Ramp(length),
        start,
        stop,
        threads=threads,
        progress=lambda _, done, total: seconds.append(done),
    ) as scores:
        expected = list(range(-(-length // HOP)))[start:stop]
        assert frame_numbers(scores) == expected
    assert seconds[-1] == pytest.approx(len(expected) * HOP / 1000)
    assert all(first % (4 * HOP) == 0 for first, _ in model.heard)


def test_a_short_clip_goes_through_whole_on_the_calling_thread():
    model = Clock()
    with Scored(model, Ramp(293), threads=4) as scores:
        block = scores.read(0, 30)
        assert np.exp(block[:, :2] + block[:, -1:]).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert model.heard == [(0, 293)]
    assert model.threads == {threading.current_thread()}


def test_a_range_is_heard_with_its_context():
    model = Clock(context_frames=8)
    Scored(model, Ramp(5000), 100, 110, threads=1).close()
    assert model.heard == [(92 * HOP, 26 * HOP)]


def test_a_lost_last_frame_is_repeated():
    class Lossy(Clock):
        def scores(self, samples):
            return super().scores(samples)[:-1]

    with Scored(Lossy(), Ramp(1000), threads=2) as scores:
        assert frame_numbers(scores) == [*range(99), 98]


def test_large_scores_are_read_back_by_range(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100)
    with Scored(Clock(), Ramp(5000), 7, threads=2) as scores:
        assert frame_numbers(scores) == list(range(7, 500))
        assert np.array_equal(scores.read(200, 210), scores.read(7, 500)[193:203])
        with pytest.raises(IndexError):
            scores.read(0, 10)


@pytest.mark.parametrize(
    "spoil", [lambda x: x[::2], lambda x: x[:, :1], lambda x: x[None], lambda x: x * np.nan]
)
def test_a_model_that_breaks_the_protocol_is_named(spoil):
    class Broken(Clock):
        def scores(self, samples):
            return spoil(super().scores(samples))

    with pytest.raises(InputError) as error:
        Scored(Broken(), Ramp(5000), threads=2)
    assert error.value.reason == "bad_model"


def test_no_frame_is_scored_twice():
    model = Clock(window_frames=100, context_frames=0)
    with Scored(model, Ramp(5000), 40, 60, threads=1) as scores:
        scores.prepare([(20, 80), (100, 120)])
        assert model.heard == [(400, 200), (200, 200), (600, 200), (1000, 200)]
        assert np.rint(-scores.read(20, 80)[:, 1]).tolist() == list(range(20, 80))
