import io
import subprocess
import sys
import tempfile
import threading
import wave
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from syncline import spool
from syncline.audio import Recording, open_recording, wav_bytes
from syncline.audio.source import Block
from syncline.errors import InputError

NOISE = np.random.default_rng(0).uniform(-0.9, 0.9, 16000).astype("f4")


class SlowSource:
    frame_rate = None
    """One second of sound, and the rest only when told."""

    name, path, rate, expected_duration = "slow", None, 16000, 100.0

    def __init__(self, error=None):
        self.go, self.error = threading.Event(), error

    def blocks(self):
        yield Block(NOISE[None], 16000)
        self.go.wait(30)
        if self.error:
            raise self.error
        yield Block(NOISE[None], 16000)


@pytest.mark.parametrize(
    "array",
    [
        NOISE,
        NOISE.astype(">f8"),
        NOISE[None, None],
        np.stack([NOISE, NOISE]),
        np.stack([NOISE, -NOISE], axis=1),
        (NOISE * 2**15).astype("i2"),
        (NOISE * 2**15).astype("i8"),
        (NOISE * 2**23).astype("i4"),
        (NOISE * 2**31).astype("i4"),
        (NOISE * 2**15 + 2**15).astype("u2"),
    ],
)
def test_arrays_of_any_type_and_shape(array):
    with open_recording(array, sample_rate=16000) as recording:
        assert (recording.length, recording.expected_duration, recording.path) == (16000, 1, None)
        np.testing.assert_allclose(recording.read(0, 16000), NOISE, atol=1e-4)


@pytest.mark.parametrize(
    ("array", "rate", "reason"),
    [
        (NOISE, None, "no_sample_rate"),
        (NOISE, 16, "bad_sample_rate"),
        (NOISE, float("nan"), "bad_sample_rate"),
        (NOISE, "16000", "bad_sample_rate"),
        (NOISE[:0], 16000, "empty_audio"),
        (NOISE.astype(complex), 16000, "bad_audio"),
        (NOISE.reshape(80, 200), 16000, "bad_audio"),
        (NOISE.reshape(2, 2, -1), 16000, "bad_audio"),
        (np.broadcast_to(np.float32(0), 49 * 3600 * 16000), 16000, "audio_too_long"),
    ],
)
def test_bad_arrays(array, rate, reason):
    with pytest.raises(InputError) as caught:
        open_recording(array, sample_rate=rate)
    assert caught.value.reason == reason


def test_nan_is_silence_and_the_callers_array_is_untouched():
    array = NOISE.copy()
    array[5] = np.nan
    with open_recording(array, sample_rate=16000) as recording:
        assert "1 NaN" in recording.notices[0].message
        assert list(recording.read(4, 7)) == [NOISE[4], 0, NOISE[6]]
    assert np.isnan(array[5])


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 192000])
def test_resampling_keeps_times_and_length(studio, rate):
    sound = studio.sound([0.4, 39.8], 40, rate)
    assert studio.find(sound, sample_rate=rate) == pytest.approx([0.4, 39.8], abs=1e-4)
    with open_recording(sound[:30], sample_rate=rate) as recording:
        assert recording.length == round(30 * 16000 / rate)


def test_reading_outside_the_audio_gives_zeros():
    with open_recording(NOISE, sample_rate=16000) as recording:
        np.testing.assert_array_equal(recording.read(-3, 16002), np.pad(NOISE, (3, 2)))
        assert not recording.read(-9, -4).any()
        assert not recording.read(20000, 20010).any()
        assert recording.available(10**9) == 16000


def test_a_long_recording_is_read_from_disk_by_many_threads(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1 << 16)
    sound = np.random.default_rng(1).uniform(-1, 1, 40 * 16000).astype("f4")
    with open_recording(sound, sample_rate=16000) as recording, ThreadPoolExecutor(4) as pool:
        pieces = pool.map(lambda start: recording.read(start, start + 6400), range(0, len(sound), 6400))
        np.testing.assert_array_equal(np.concatenate(list(pieces)), sound)


def test_the_start_is_readable_while_the_rest_decodes():
    source = SlowSource()
    with Recording(source, 16000) as recording:
        np.testing.assert_array_equal(recording.read(0, 16000), NOISE)
        source.go.set()
        assert recording.length == 32000
    with pytest.raises(ValueError, match="closed"):
        recording.read(0, 1)


def test_a_late_failure_reaches_the_reader():
    source = SlowSource(InputError("unreadable_audio", "Gone."))
    with Recording(source, 16000) as recording:
        source.go.set()
        with pytest.raises(InputError, match="Gone"):
            recording.read(0, 20000)


def test_no_room_for_the_temporary_file(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="TMPDIR"):
        open_recording(NOISE, sample_rate=16000)


def test_a_short_clip_needs_no_thread_or_temporary_file(studio, monkeypatch):
    path = studio.write("a.flac", studio.sound([]), codec="flac")
    monkeypatch.delattr(threading, "Thread")
    monkeypatch.delattr(tempfile, "TemporaryFile")
    with open_recording(path) as recording:
        assert recording.length == 48000


def test_an_array_at_the_wanted_rate_does_not_import_av():
    code = (
        "import sys, numpy; from syncline.audio import open_recording;"
        "open_recording(numpy.ones((2, 800)), sample_rate=16000).read(0, 9); sys.exit('av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_clips_at_the_sources_rate_are_bit_exact(studio):
    pcm = np.random.default_rng(2).integers(-(2**15), 2**15, 100_000).astype("i2")
    path = studio.write("a.flac", pcm / 2**15, codec="flac", rate=44100)
    with open_recording(path) as recording:
        original = recording.at_rate(None)
        assert original is recording.at_rate(44100)
        assert original.at_rate(16000) is recording
        data = wav_bytes(original.read(65000, 67000), original.rate)
    with wave.open(io.BytesIO(data)) as clip:
        assert (clip.getframerate(), clip.readframes(9999)) == (44100, pcm[65000:67000].tobytes())
    with pytest.raises(ValueError, match="closed"):
        original.read(0, 1)


@pytest.mark.parametrize("gain", [1e-5, 1, 3])
def test_wav_bytes_keep_quiet_sound_and_clip_loud_sound(tmp_path, gain):
    (tmp_path / "a.wav").write_bytes(wav_bytes(NOISE * gain, 16000))
    with open_recording(tmp_path / "a.wav") as recording:
        np.testing.assert_allclose(recording.read(0, 16000), (NOISE * gain).clip(-1, 1), atol=gain * 1e-4)
