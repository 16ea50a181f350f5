"""Extreme input and shared use: a right result or a clear refusal."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import syncline
from syncline import AlignmentError, InputError, SynclineError
from syncline.files import atomic_path

MODES = [{}, {"skip": False}, {"lyrics": True}, {"refine": "spectral"}, {"language": "fr"}, {"model": "auto"}]


@pytest.mark.parametrize("options", MODES, ids=str)
@pytest.mark.parametrize("length", [0, 1, 159, 800])
def test_audio_too_short_for_the_text_is_refused(length, options, talk, align):
    with pytest.raises(SynclineError, match="audio|samples"):
        align(talk.samples[16000 : 16000 + length], talk.text, **options)


@pytest.mark.parametrize("length", [1, 800])
def test_the_envelope_refuses_audio_too_short_for_the_text(length, talk, align):
    with pytest.raises(AlignmentError) as caught:
        align(talk.samples[16000 : 16000 + length], talk.text, "envelope")
    assert caught.value.reason == "too_few_frames"


@pytest.mark.parametrize("options", [{}, {"lyrics": True}, {"language": "fr"}], ids=str)
@pytest.mark.parametrize("sound", ["zeros", "nan", "constant", "noise", "music"])
@pytest.mark.parametrize("words", [2, 28])
def test_audio_without_speech_is_refused(words, sound, options, talk, align):
    noise = np.random.default_rng(0).normal(0, 0.1, 160000)
    sounds = {"zeros": 0 * noise, "nan": np.nan * noise, "constant": 0 * noise + 0.3, "noise": noise}
    with pytest.raises(SynclineError):
        align((sounds | {"music": talk.music(10)})[sound], talk.text.split()[:words], **options)


def test_truncated_media_times_what_is_there(talk, align, tmp_path):
    whole = talk.path.read_bytes()
    (tmp_path / "cut.opus").write_bytes(whole[: len(whole) * 3 // 5])
    result = align(tmp_path / "cut.opus", talk.text)
    assert talk.near(result.lines[0].words, [talk.times[:8]], 0.02)
    assert result.duration < 8 and result.lines[2].status == "unspoken"


def test_a_huge_token_is_refused_and_a_long_one_passed_over(talk, align):
    with pytest.raises(InputError) as caught:
        align(talk.samples, "a" * 1_000_000)
    assert caught.value.reason == "token_too_long"
    for token in ("ab" * 500, "7" * 1000):
        assert talk.near(align(talk.samples, talk.text + token, chars=True).words[:28], [talk.times], 0.02)


@pytest.mark.parametrize("options", [{}, {"skip": False}, {"lyrics": True}], ids=str)
def test_far_too_much_text_is_refused(options, talk, align):
    with pytest.raises(AlignmentError) as caught:
        align(talk.samples, "\n".join(talk.absent * 1000), **options)
    assert caught.value.reason == ("too_few_frames" if "skip" in options else "transcript_mismatch")


def test_one_aligner_serves_many_threads(talk):
    jobs = [(talk.join(at % 3)[0], talk.lines[at % 3]) for at in range(24)]
    aligner = syncline.Aligner("builtin", chars=True)
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda job: aligner.align(*job, sample_rate=16000), jobs))
    alone = [syncline.align(*job, sample_rate=16000, model="builtin", chars=True) for job in jobs[:3]]
    assert results == alone * 8


def test_a_home_that_cannot_be_written(talk, tmp_path):
    # A file in a folder's place stops root too.
    (tmp_path / "file").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "SYNCLINE_HOME"), str(tmp_path / "file" / "home"))
    script = "import sys, syncline; print(len(syncline.align(*sys.argv[1:]).words))"
    command = [sys.executable, "-c", script, talk.path, talk.text]
    assert subprocess.check_output(command, env=os.environ | homes, text=True).strip() == "28"


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.json"
    path.write_text("old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    with atomic_path(path) as partial:
        partial.write_text("new")
    assert path.read_text() == "new" and path.stat().st_mode == mode
    with pytest.raises(InputError, match="Cannot write"), atomic_path(path / "inside") as partial:
        partial.write_text("new")
