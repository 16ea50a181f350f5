import os
import socket

import numpy as np
import pytest

from syncline.audio import media, open_recording
from syncline.audio.timeline import Clock, join, place
from syncline.errors import InputError


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        open_recording(source, **options)
    assert "\n" not in str(caught.value)
    return caught.value.reason


def samples_of(source, **options):
    with open_recording(source, **options) as recording:
        return recording.read(0, recording.length)


@pytest.mark.usefixtures("both_decoders")
@pytest.mark.parametrize(
    ("layout", "gains"),
    [
        ("stereo", [1, 0]),
        ("stereo", [0, 1]),
        ("stereo", [1, -1]),
        ("stereo", [-0.8, 1]),
        ("5.1", [0, 0, 1, 0, 0, 0]),
        ("5.1", [0, 0, 0, 1, 0, 0]),
        ("7.1", [0, 0, 0, 0, 0, 0, 1, -1]),
    ],
)
def test_no_channel_is_lost(studio, layout, gains):
    path = studio.write("a.wav", np.outer(gains, studio.sound([0.5, 2.0])), layout=layout)
    assert studio.find(path) == [0.5, 2.0]


def test_phase_may_change_along_the_file(studio):
    sound = np.tile(studio.sound([0.5, 3.5, 6.0], 7), (2, 1))
    sound[1, 2 * 48000 : 5 * 48000] *= -1
    assert studio.find(studio.write("a.wav", sound, layout="stereo")) == [0.5, 3.5, 6.0]


@pytest.mark.usefixtures("both_decoders")
def test_tracks_count_from_zero_among_the_audio(studio):
    path = studio.write("a.mkv", studio.sound([0.5]), studio.sound([1.5]), video=True)
    assert [studio.find(path, track=track) for track in (None, 0, 1)] == [[0.5], [0.5], [1.5]]
    assert refusal(path, track=2) == refusal(path, track=-1) == "no_such_track"


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s16le"),
        ("a.flac", "flac"),
        ("a.mp3", "libmp3lame"),
        ("a.m4a", "aac"),
        ("a.opus", "libopus"),
    ],
)
@pytest.mark.parametrize("count", [3 << 16, 150_001])
def test_healthy_files_decode_in_bulk_to_the_same_samples(studio, monkeypatch, name, codec, count):
    path = studio.write(name, studio.sound([0.5], count / 48000), codec=codec)
    by_packets = samples_of(path)
    monkeypatch.setattr(media, "BULK_SECONDS", 0)
    monkeypatch.delattr(media.MediaSource, "_decode")
    np.testing.assert_array_equal(samples_of(path), by_packets)


@pytest.mark.parametrize(
    ("errors", "seconds"), [({20: 1e6}, 1.0), ({20: -5, 21: 0.02}, 1.0), ({49: 1e6}, 1.0), ({0: 1e6}, 1.0)]
)
def test_a_stray_timestamp_is_ignored(studio, errors, seconds):
    frames = list(studio._frames(np.ones((1, 48000)), 48000, "mono"))
    for number, error in errors.items():
        frames[number].pts += round(error * 48000)
    blocks = place(join(frames, Clock(1 / 48000, 0, np.inf)))
    assert sum(block.samples.sum() for block in blocks) == seconds * 48000


def test_sound_that_overlaps_is_dropped(studio):
    frames = list(studio._frames(np.ones((1, 48000)), 48000, "mono"))
    for frame in frames[20:]:
        frame.pts -= 4800
    assert sum(block.samples.size for block in place(join(frames, Clock(1 / 48000, 0, np.inf)))) == 43200


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.opus", "libopus")])
def test_fifty_milliseconds(studio, name, codec):
    assert len(samples_of(studio.write(name, studio.sound([0], 0.05), codec=codec))) == 800


def test_quiet_float_audio_keeps_its_detail(studio):
    sound = studio.sound([0.5])
    loud = samples_of(studio.write("a.wav", sound, codec="pcm_f32le"))
    quiet = samples_of(studio.write("b.wav", sound * 1e-7, codec="pcm_f32le"))
    np.testing.assert_allclose(quiet * 1e7, loud, atol=1e-5)


def test_nan_in_a_file_is_silence(studio):
    sound = studio.sound([0.5])
    sound[[100, 24500]] = np.nan, np.inf
    path = studio.write("a.wav", sound, codec="pcm_f32le")
    assert studio.find(path) == [0.5]
    with open_recording(path) as recording:
        assert "2 NaN" in recording.notices[0].message


def test_tags_in_a_legacy_encoding_stop_nothing(studio):
    path = studio.write("a.wav", studio.sound([0.5]), codec="pcm_s16le")
    tag = b"LIST\x12\0\0\0INFOINAM\6\0\0\0caf\xe9\0\0"
    path.write_bytes(path.read_bytes().replace(b"data", tag + b"data", 1))
    assert studio.find(path) == [0.5]


@pytest.mark.usefixtures("both_decoders")
@pytest.mark.parametrize("name", ["concat:a|b.wav", "12:30 it's, [x];%d\\.wav", "-é語.wav", "a.mp3", "a"])
def test_any_name_is_a_local_file(studio, monkeypatch, name):
    monkeypatch.chdir(studio.folder)
    studio.write("plain.wav", studio.sound([0.5])).rename(name)
    assert studio.find(name) == [0.5]


def test_neither_urls_nor_playlists_reach_a_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        assert refusal(url) == "audio_missing"
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}\n#EXT-X-ENDLIST\n"
        )
        (tmp_path / "a.ffconcat").write_text(f"ffconcat version 1.0\nfile '{url}'\n")
        assert refusal(tmp_path / "a.m3u8") == refusal(tmp_path / "a.ffconcat") == "unreadable_audio"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_bad_files_are_refused_by_cause(studio):
    folder = studio.folder
    (folder / "empty.wav").touch()
    (folder / "talk.txt").write_text("Hello there.\n" * 200)
    (folder / "talk.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    (folder / "noise.m4a").write_bytes(bytes(range(256)) * 20)
    whole = studio.write("a.wav", studio.sound([])).read_bytes()
    (folder / "header.wav").write_bytes(whole[: whole.index(b"data") + 8])
    assert refusal(folder / "absent.wav") == refusal("a\0b") == "audio_missing"
    assert refusal(folder / "empty.wav") == refusal(folder / "header.wav") == "empty_audio"
    assert refusal(folder / "noise.m4a") == refusal("x" * 5000) == "unreadable_audio"
    assert refusal(folder / "talk.txt") in ("no_audio_track", "unreadable_audio")
    assert refusal(folder / "talk.srt") == refusal(studio.write("mute.mkv", video=True)) == "no_audio_track"
    assert refusal(b"RIFF") == "bad_audio"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    assert refusal(tmp_path / "a.wav") == "unreadable_audio"
