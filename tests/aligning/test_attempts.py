"""Which model gets to hear what, and what happens when one cannot run."""

import numpy as np
import pytest

import syncline
from syncline import InputError, Span, SynclineWarning, Transcript, TranscriptLine
from syncline.acoustic import builtin
from syncline.search import traces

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


class Twin:
    """Stands in for the robust model with the built-in network, and notes how much it has heard."""

    def __init__(self, error=None):
        self.error, self.seconds = error, 0

    def model(self, output):
        def network(power):
            self.seconds += len(power) / 100
            if self.error:
                raise self.error
            return builtin.run_builtin(power)

        return output.model("robust", network, 880, 60)


def test_clean_speech_loads_no_larger_model(talk, shelf):
    shelf["robust"] = OSError("must not be loaded")
    result = syncline.align(talk.path, talk.text, offer=pytest.fail)
    assert result.models == ("builtin",) and not result.notices


@pytest.mark.parametrize("language", ["en", "de"])
def test_hard_audio_goes_to_robust_in_any_language(language, talk, din, align, shelf, broken):
    shelf.update({"robust": Twin(), "base-en": broken, "mms": broken})
    assert align(din, talk.text, "auto", language=language, skip=False).models == ("builtin", "robust")
    assert shelf["robust"].seconds > 11 and not broken.calls


@pytest.mark.parametrize("flaw", ["wrong word", "left-out line", "gap"])
def test_only_the_doubtful_part_is_heard_again(flaw, talk, align, shelf):
    samples, _ = talk.join(0, 1, 2, 0, 1, 2, 0, 1, 2)
    lines = talk.lines * 3
    lines[4:5] = {
        "wrong word": [lines[4].replace("garden with", "chimney fox")],
        "left-out line": [lines[4], talk.absent[0]],
        "gap": [],
    }[flaw]
    shelf["robust"] = Twin()
    result, alone = (align(samples, "\n".join(lines), model) for model in ("auto", "builtin"))
    assert result.models == ("builtin", "robust") and 1 < shelf["robust"].seconds < 12
    assert [word.status for word in result.words] == [word.status for word in alone.words]
    assert len(result.gaps) == len(alone.gaps)
    timed = [[word for word in each.words if word.start is not None] for each in (result, alone)]
    assert talk.near(timed[0], [talk.spans(timed[1])], 0.02)


def test_an_absent_model_is_offered_once(talk, din, align, shelf):
    asked = []

    def accept(name):
        asked.append(name)
        shelf[name] = Twin()
        return True

    assert "robust" in align(din, cued(talk), "auto", offer=accept).models
    assert asked == ["robust"]


@pytest.mark.parametrize("offer", [None, lambda name: False])
def test_without_the_model_the_command_is_named_once(offer, talk, din):
    with pytest.warns(SynclineWarning, match="syncline models pull robust"):
        result = syncline.align(din, cued(talk), sample_rate=16000, offer=offer)
    assert (
        result.models[0] == "builtin" and [each.reason for each in result.notices].count("model_absent") == 1
    )


def test_songs_go_straight_to_robust(talk, align, shelf):
    shelf["robust"] = Twin()
    result = align(talk.samples, talk.text, "auto", lyrics=True)
    assert result.models == ("robust",) and talk.near(result.words, [talk.times])


@pytest.mark.parametrize("lyrics", [False, True])
def test_a_ctc_model_works_by_name(lyrics, talk, align, shelf, parrot):
    shelf["base-en"] = parrot
    result = align(talk.samples, talk.text, "base-en", lyrics=lyrics)
    assert result.models == ("base-en", "builtin") and talk.near(result.words, [talk.times])


@pytest.mark.parametrize("lyrics", [False, True])
@pytest.mark.parametrize("when", ["loading", "scoring"])
def test_a_broken_larger_model_leaves_the_builtin_result(when, lyrics, talk, din, align, shelf):
    shelf["robust"] = Twin(OSError("out of memory")) if when == "scoring" else OSError("out of memory")
    with pytest.warns(SynclineWarning, match="robust cannot run .*out of memory.* times are kept"):
        result = syncline.align(din, talk.text, sample_rate=16000, lyrics=lyrics)
    assert result.lines == align(din, talk.text, lyrics=lyrics).lines and result.models == ("builtin",)


def test_a_long_wrong_text_is_refused_from_samples(talk, align, monkeypatch):
    searched, best_path = [], traces.best_path
    monkeypatch.setattr(
        traces,
        "best_path",
        lambda graph, scores, *a, **k: searched.append(len(scores)) or best_path(graph, scores, *a, **k),
    )
    with pytest.raises(syncline.AlignmentError, match="is not what is said"):
        align(np.tile(talk.samples, 12), "\n".join(talk.absent * 12))
    assert 0 < sum(searched) <= 4500


def test_a_long_right_text_needs_no_anchor(talk, align, monkeypatch):
    monkeypatch.setattr("syncline.pipeline.stages.anchors_of", lambda *arguments: [])
    assert {word.status for word in align(np.tile(talk.samples, 12), talk.text * 12).words} == {"aligned"}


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
