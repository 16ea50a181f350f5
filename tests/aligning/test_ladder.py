"""Which model gets to hear what, and what happens when one cannot run."""

import numpy as np
import pytest

import syncline
from syncline import InputError, Span, SynclineWarning, Transcript, TranscriptLine

pytestmark = pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")


@pytest.fixture(scope="module")
def din(talk, align):
    """So much noise that the built-in model is unsure, though it still finds the words."""
    noise = sum(np.roll(talk.samples[::-1], shift) for shift in (0, 20000, 50000, 90000))
    mixes = (talk.samples + gain * noise for gain in np.arange(0.4, 2, 0.05))
    return next(mix for mix in mixes if np.mean([w.confidence for w in align(mix, talk.text).words]) < 0.55)


def cued(talk):
    return Transcript(
        tuple(TranscriptLine(line.text, Span(line.start, line.end)) for line in talk.result.lines)
    )


def test_clean_speech_loads_no_larger_model(talk, shelf, parrot):
    shelf["base-en"] = parrot
    assert syncline.align(talk.path, talk.text, offer=pytest.fail).models == ("builtin",)
    assert not parrot.calls


def test_hard_audio_goes_to_the_model_for_its_language(talk, din, align, shelf, parrot, broken):
    shelf.update({"mms": broken, "base-en": parrot})
    result = align(din, talk.text, "auto")
    assert result.models == ("builtin", "base-en") and not broken.calls
    assert talk.near(result.words, [talk.times], 0.25) and result.lines[0].confidence > 0.9


def test_other_languages_prefer_mms(talk, din, align, shelf, parrot, broken):
    shelf.update({"mms": parrot, "base-en": broken})
    assert align(din, talk.text, "auto", language="de").models == ("builtin", "mms")


def test_an_absent_model_is_offered_once(talk, din, align, shelf, parrot):
    asked = []

    def accept(name):
        asked.append(name)
        shelf[name] = parrot
        return True

    assert "base-en" in align(din, cued(talk), "auto", offer=accept).models
    assert asked == ["base-en"]


@pytest.mark.parametrize("offer", [None, lambda name: False])
def test_without_the_model_the_command_is_named(offer, talk, din):
    with pytest.warns(SynclineWarning, match="syncline models pull base-en"):
        assert syncline.align(din, talk.text, sample_rate=16000, offer=offer).models == ("builtin",)


def test_songs_go_straight_to_a_present_model(talk, align, shelf, parrot):
    shelf["base-en"] = parrot
    result = align(talk.samples, talk.text, "auto", lyrics=True)
    assert set(result.models) == {"builtin", "base-en"} and talk.near(result.words, [talk.times])


@pytest.mark.parametrize("lyrics", [False, True])
@pytest.mark.parametrize("when", ["loading", "scoring"])
def test_a_broken_larger_model_leaves_the_builtin_result(when, lyrics, talk, din, align, shelf, broken):
    shelf["base-en"] = broken if when == "scoring" else OSError("out of memory")
    with pytest.warns(SynclineWarning, match="base-en cannot run .*out of memory.* times are kept"):
        result = syncline.align(din, talk.text, sample_rate=16000, lyrics=lyrics)
    assert result == align(din, talk.text, lyrics=lyrics)


@pytest.mark.parametrize("lyrics", [False, True])
@pytest.mark.parametrize("when", ["loading", "scoring"])
def test_cues_survive_a_model_that_cannot_run(when, lyrics, talk, shelf, broken, checked):
    shelf["base-en"] = broken if when == "scoring" else OSError("out of memory")
    with pytest.warns(SynclineWarning, match="out of memory.* estimated from the cues"):
        result = checked(syncline.align(talk.path, cued(talk), model="base-en", lyrics=lyrics))
    assert result.models == ("envelope",) and {word.status for word in result.words} == {"estimated"}
    assert talk.near(result.words, [talk.times], 0.4)


def test_plain_text_is_not_guessed_when_the_model_cannot_run(talk, broken):
    with pytest.raises(InputError, match="out of memory") as caught:
        syncline.align(talk.path, talk.text, model=broken)
    assert caught.value.reason == "bad_model" and caught.value.__cause__ is broken.error


def test_a_missing_model_is_still_an_error_with_cues(talk):
    with pytest.raises(InputError, match="models pull"):
        syncline.align(talk.path, cued(talk), model="base-en")


@pytest.mark.parametrize("with_cues", [False, True])
def test_the_envelope_alone(with_cues, talk, checked):
    with pytest.warns(SynclineWarning, match="28 of 28 words have estimated times"):
        result = checked(syncline.align(talk.path, cued(talk) if with_cues else talk.text, model="envelope"))
    assert result.models == ("envelope",) and talk.near(result.words, [talk.times], 0.4 if with_cues else 0.8)
    assert {(line.status, line.confidence) for line in result.lines} == {("estimated", 0)}
