"""Matching text: what a result holds, how it is refined, and what must not change it."""

import av
import numpy as np
import pytest

import syncline
from syncline import InputError, Sound, Span
from syncline.refine.character_times import time_characters

RATE = 16000


def test_a_file_and_its_transcript(talk, align, tmp_path):
    result = align(talk.path, talk.path.with_suffix(".txt"), model="auto")
    assert [line.text for line in result.lines] == talk.lines
    assert [word.text for word in result.words] == talk.text.split()
    assert (result.language, result.models, result.gaps) == ("en", ("builtin",), ())
    for line, start, end in zip(result.lines, talk.cuts, talk.cuts[1:], strict=False):
        assert start + 0.1 < line.start < start + 0.5 and end - 0.7 < line.end < end - 0.1
        assert line.status == "aligned" and line.confidence > syncline.DOUBTFUL
    assert result.words[7].spoken.replace("-", " ") == "nineteen sixty two"
    assert [phone.text.rstrip("012") for phone in result.words[5].phones] == ["T", "R", "IY"]
    result.save(tmp_path / "talk.json")
    assert syncline.load(tmp_path / "talk.json").lines == result.lines


@pytest.mark.parametrize("refine", ["learned", "spectral", "none"])
@pytest.mark.parametrize("ctc", [False, True])
def test_refinements_keep_the_raw_times(refine, ctc, talk, align, parrot):
    model = parrot if ctc else "builtin"
    raw = align(talk.samples, talk.text, model, refine="none")
    result = align(talk.samples, talk.text, model, refine=refine, chars=True)
    assert [word.raw for word in result.words] == [Span(word.start, word.end) for word in raw.words]
    assert any(word.refined for word in result.words) == (refine != "none")
    assert talk.near(result.words, [talk.times], 0.02 if refine == "learned" else 0.15)
    assert all(word.phones for word in result.words) == (refine == "learned" or not ctc)
    assert ["".join(char.text for char in w.chars) for w in result.words] == [
        word.text.strip(".,?") for word in result.words
    ]
    assert ("builtin" in result.models) == (refine == "learned" or not ctc)


def test_characters_follow_the_sounds_they_spell():
    sounds = [Sound("N", 0, 1), Sound("AY1", 1, 2), Sound("T", 2, 3)]
    timed = time_characters("“Night,", sounds)
    assert [char.text for char in timed] == list("Night")
    assert (timed[0], timed[1].start, timed[-1].end) == (Sound("N", 0, 1), 1, 3) and timed[-1].start >= 2


def test_a_dictionary_replaces_a_guess(talk, align, tmp_path):
    text = talk.text.replace("blossom", "blossum")
    assert [word.text for word in align(talk.samples, text).words if word.guessed] == ["blossum."]
    (tmp_path / "own.dict").write_text("blossum\tB L AA1 S AH0 M\n")
    word = align(talk.samples, text, dictionary=tmp_path / "own.dict").words[16]
    assert not word.guessed and " ".join(phone.text for phone in word.phones) == "B L AA1 S AH0 M"


@pytest.mark.parametrize("gain", [1e-4, 0.02, 30, 32768])
def test_loudness_changes_nothing(gain, talk, align):
    assert talk.near(align(talk.samples * gain, talk.text).words, [talk.times], 0.005)


def test_a_quiet_speaker_beside_a_loud_one(talk, align):
    samples = talk.samples.copy()
    samples[round(talk.cuts[1] * RATE) : round(talk.cuts[2] * RATE)] *= 0.02
    assert talk.near(align(samples, talk.text).words, [talk.times], 0.04)


@pytest.mark.parametrize("filling", ["zeros", "hiss", "music"])
def test_silence_and_music_belong_to_no_word(filling, talk, align):
    pause = {"zeros": np.zeros(40 * RATE), "hiss": 40.0, "music": talk.music(40)}[filling]
    samples, times = talk.join(pause, 0, pause, 1, 2, pause)
    result = align(samples, talk.text)
    assert talk.near(result.words, times, 0.03)
    assert filling == "music" or not result.gaps


def test_a_long_file_does_not_drift_or_depend_on_threads(talk, align):
    samples, times = talk.join(*[0, 1, 2] * 12)
    result = align(samples, talk.text * 12, threads=3)
    assert talk.near(result.words, times, 0.02)
    assert align(samples, talk.text * 12, threads=1) == result


def telephone(samples):
    frequencies = np.fft.rfftfreq(len(samples), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(samples) * ((frequencies > 300) & (frequencies < 3400)))


def reverberant(samples):
    tail = np.random.default_rng(0).normal(0, 0.04, RATE // 2) * np.exp(-np.arange(RATE // 2) / 1100)
    tail[0] = 1
    return np.fft.irfft(np.fft.rfft(samples) * np.fft.rfft(tail, len(samples)))


def clipped(samples):
    return np.clip(samples * 20, -1, 1)


def hissing(samples):
    return samples + np.random.default_rng(0).normal(0, samples.std() / 2, len(samples))


def offset(samples):
    return samples + 0.5


def with_nan(samples):
    spoilt = samples.copy()
    spoilt[::5000], spoilt[7::9000] = np.nan, np.inf
    return spoilt


@pytest.mark.parametrize("damage", [telephone, reverberant, clipped, hissing, offset, with_nan])
def test_damaged_sound(damage, talk, align):
    assert talk.near(align(damage(talk.samples), talk.text).words, [talk.times], 0.08)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.wav", "pcm_mulaw")])
def test_codecs_at_eight_kilohertz(name, codec, talk, align, tmp_path, skip_if_misdated):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, rate=8000, layout="mono", bit_rate=16000)
        frame = av.AudioFrame.from_ndarray(talk.samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    skip_if_misdated(tmp_path / name)
    assert talk.near(align(tmp_path / name, talk.text).words, [talk.times], 0.06)


def test_line_breaks_and_tokens_change_no_times(talk, align):
    words = talk.text.split()
    wrapped = "\r\n".join(" ".join(words[at : at + 5]) for at in range(0, len(words), 5))
    for text in (words, wrapped, talk.text.upper(), "\ufeff" + talk.text):
        assert talk.near(align(talk.samples, text).words, [talk.times], 0.01)


def test_progress_reaches_the_duration_and_may_cancel(talk):
    seen = []
    aligner = syncline.Aligner("builtin")
    aligner.align(talk.path, talk.text, progress=lambda *report: seen.append(report))
    assert seen[-1][1] == pytest.approx(seen[-1][2], abs=0.1)
    with pytest.raises(ZeroDivisionError):
        aligner.align(talk.path, talk.text, progress=lambda *report: 1 / 0)


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("talk.txt", {}, "text_is_file_name"),
        (" \n", {}, "no_alignable_text"),
        ("... ♪", {}, "no_alignable_text"),
        ("hello", {"model": "nonsense"}, "unknown_model"),
        ("hello", {"model": "base-en"}, "model_missing"),
        ("hello", {"model": None}, "bad_model"),
        ("hello", {"refine": "best"}, "bad_option"),
        ("hello", {"langauge": "en"}, "bad_option"),
    ],
)
def test_bad_arguments_are_refused(text, options, reason, talk):
    with pytest.raises(InputError) as caught:
        syncline.align(talk.path, text, **options)
    assert caught.value.reason == reason
