import av
import numpy as np
import pytest

from syncline.audio import open_recording
from syncline.errors import InputError

pytestmark = pytest.mark.usefixtures("both_decoders")


def near(*times, within=0.0011):
    return pytest.approx(list(times), abs=within)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s16le", 44100),
        ("a.wav", "pcm_u8", 8000),
        ("a.wav", "pcm_s24le", 96000),
        ("a.wav", "pcm_f64le", 16000),
        ("a.wav", "pcm_mulaw", 8000),
        ("a.flac", "flac", 22050),
        ("a.mp3", "libmp3lame", 44100),
        ("a.mp3", "libmp3lame", 16000),
        ("a.m4a", "aac", 44100),
        ("a.m4a", "alac", 44100),
        ("a.mka", "aac", 48000),
        ("a.mka", "libmp3lame", 44100),
        ("a.opus", "libopus", 48000),
        ("a.webm", "libopus", 48000),
        ("a.webm", "libopus", 16000),
        ("a.opus", "libopus", 16000),
        ("a.mp4", "libopus", 48000),
    ],
)
def test_encoder_delay_shifts_nothing(studio, skip_if_misdated, name, codec, rate):
    path = studio.write(name, studio.sound([0.5, 2.9], rate=rate), codec=codec, rate=rate)
    skip_if_misdated(path)
    assert studio.find(path) == near(0.5, 2.9)
    with open_recording(path) as recording:
        assert recording.duration == pytest.approx(3, abs=0.03)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "flac"), ("a.mp4", "aac"), ("a.ts", "aac")])
def test_audio_that_starts_after_the_picture(studio, name, codec):
    path = studio.write(name, studio.sound([0.5]), codec=codec, video=True, edit=studio.shift(2))
    assert studio.find(path) == near(2.5)


@pytest.mark.parametrize(("name", "codec"), [("a.mka", "pcm_s16le"), ("a.webm", "libopus")])
@pytest.mark.parametrize("lost", [(1.0, 1.02), (2.0, 2.6), (3.4, 3.5)])
def test_lost_packets_leave_silence(studio, name, codec, lost):
    def lose(packet, seconds):
        return None if lost[0] - 1e-6 <= seconds < lost[1] - 1e-6 else packet

    path = studio.write(name, studio.sound([0.5, 3.7], 4), codec=codec, edit=lose)
    assert studio.find(path) == near(0.5, 3.7)


def test_two_losses_close_together(studio):
    def lose(packet, seconds):
        return None if round(seconds * 50) in (50, 53, 56) else packet

    path = studio.write("a.mka", studio.sound([0.5, 2.5]), edit=lose)
    assert studio.find(path) == near(0.5, 2.5)


def test_a_long_gap_is_kept(studio):
    path = studio.write("a.mka", studio.sound([0.5, 2.5]), edit=studio.shift(40, since=2))
    assert studio.find(path) == near(0.5, 42.5)


def test_damaged_packets_shift_nothing_and_are_reported(studio):
    def damage(packet, seconds):
        if 3.0 < seconds < 3.3:
            packet.update(b"\x40" * packet.size)
        return packet

    path = studio.write("a.m4a", studio.sound([0.5, 4.5], 5), codec="aac", edit=damage)
    assert studio.find(path) == near(0.5, 4.5)
    with open_recording(path) as recording:
        assert recording.notices[0].message.startswith("a.m4a is damaged")


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.opus", "libopus"), ("a.ts", "aac")])
def test_overwritten_bytes_shift_nothing(studio, name, codec):
    path = studio.write(name, studio.sound([0.5, 7.5], 8), codec=codec)
    clean = studio.find(path)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1500] = bytes(1500)
    path.write_bytes(data)
    assert studio.find(path) == near(*clean)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.webm", "libopus")],
)
def test_a_truncated_file_gives_what_it_has(studio, name, codec):
    path = studio.write(name, studio.sound([0.5, 5.5], 6), codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert studio.find(path) == near(0.5)


@pytest.mark.parametrize(("rate", "layout"), [(22050, "mono"), (48000, "stereo"), (48000, "mono")])
def test_files_joined_end_to_end_may_change_format_and_clock(studio, rate, layout):
    first = studio.write("a.ts", studio.sound([0.5], 4.8), codec="mp2")
    sound = np.tile(studio.sound([1.0], rate=rate), (av.AudioLayout(layout).nb_channels, 1))
    second = studio.write("b.ts", sound, codec="mp2", rate=rate, layout=layout)
    expected = [*studio.find(first), 4.8 + studio.find(second)[0]]
    first.write_bytes(first.read_bytes() + second.read_bytes())
    # FFmpeg gives the first frame after a change of rate the old rate.
    assert studio.find(first) == near(*expected, within=0.0011 if rate == 48000 else 0.03)


def test_a_broadcast_that_restarts_its_clock_goes_straight_on(studio):
    sound = studio.sound([0.5, 2.5])
    clean = studio.find(studio.write("a.ts", sound, codec="mp2"))
    path = studio.write("b.ts", sound, codec="mp2", edit=studio.shift(20_000, since=1.5))
    assert studio.find(path) == near(*clean)


def test_an_absurd_jump_is_refused_without_filling_it(studio):
    path = studio.write("a.mka", studio.sound([0.5]), edit=studio.shift(1e7, since=2))
    with pytest.raises(InputError) as caught:
        studio.find(path)
    assert caught.value.reason == "audio_too_long"
