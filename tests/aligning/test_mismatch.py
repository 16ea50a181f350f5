"""Text and audio that differ."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import syncline
from syncline import AlignmentError, Span, SynclineWarning, Transcript, TranscriptLine


def refusal(align, *arguments, **options):
    with pytest.raises(AlignmentError) as caught:
        align(*arguments, **options)
    return caught.value.reason


@pytest.mark.parametrize("ctc", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        "ANNA: {}\nBOB: {}\nANNA: {}",
        "[laughs] {} (door slams)\n{} [applause]\n[music]\n{}",
        "# Chapter One\n{}\n{}\n## The End\n{}",
        "{} 😀\n🎉 {}\n{} 👍🏽",
    ],
)
def test_notes_change_no_spoken_times(form, ctc, talk, align, parrot):
    model = parrot if ctc else "builtin"
    result = align(talk.samples, form.format(*talk.lines), model)
    assert all(word.status == "unspoken" for word in result.words if word.note)
    spoken = talk.spans(word for word in result.words if not word.note)
    assert spoken == pytest.approx(talk.spans(align(talk.samples, talk.text, model).words), abs=0.002)


def test_invisible_characters_change_no_times(talk, align):
    text = talk.text.replace("grandmother", "grand\u00admother").replace("garden", "gar\u200bden")
    assert np.array_equal(talk.spans(align(talk.samples, text).words), talk.times)


@pytest.mark.parametrize("said", ["with white blossom", "grandmother", "Every spring,", "warm pie?", "this"])
@pytest.mark.parametrize("brackets", ["()", "[]"])
def test_bracketed_words_that_are_spoken_are_timed(said, brackets, talk, align):
    text = talk.text.replace(said, brackets[0] + said + brackets[1])
    assert talk.near(align(talk.samples, text).words, [talk.times], 0.02)


@pytest.mark.parametrize("ctc", [False, True])
@pytest.mark.parametrize(("word", "number"), [("garden", 13), ("blossom", 16), ("Every", 8)])
def test_a_token_with_no_reading_is_estimated_in_place(word, number, ctc, talk, align, parrot):
    result = align(talk.samples, talk.text.replace(word, "𓀀𓀁𓀂"), parrot if ctc else "builtin")
    assert [at for at, word in enumerate(result.words) if word.status != "aligned"] == [number]
    assert result.words[number].status == "estimated"
    assert talk.near(result.words, [talk.times], 0.05)


def test_strict_refuses_what_cannot_be_spelt(talk, align):
    assert refusal(align, talk.samples, talk.text + "𓀀", strict=True) == "unalignable_chars"
    assert talk.near(align(talk.samples, talk.text, strict=True).words, [talk.times], 0.001)


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("place", [0, 1, 3])
def test_unspoken_lines_and_chapters(place, repeats, talk, align):
    extra = list(talk.absent * repeats)[: 1 if repeats == 1 else None]
    result = align(talk.samples, "\n".join(talk.lines[:place] + extra + talk.lines[place:]))
    assert [line.text for line in result.lines if line.status == "unspoken"] == extra
    assert talk.near([word for word in result.words if word.start is not None], [talk.times], 0.02)


@pytest.mark.parametrize("missing", [0, 1, 2])
def test_speech_that_the_text_lacks_is_a_gap(missing, talk, align):
    kept = [number for number in range(3) if number != missing]
    result = align(talk.samples, "\n".join(talk.lines[number] for number in kept))
    assert talk.near(result.words, [talk.spans(talk.result.lines[number].words) for number in kept], 0.02)
    (gap,), line = result.gaps, talk.result.lines[missing]
    assert (gap.start, gap.end) == pytest.approx((line.start, line.end), abs=0.3)


@pytest.mark.parametrize("order", [(1, 0, 2), (0, 1, 2), (0, 2, 1)])
def test_a_retake_is_passed_over_whole(talk, align, order):
    samples, times = talk.join(*order[:2], *order[1:])
    result = align(samples, "\n".join(talk.lines[at] for at in order))
    assert any(talk.near(result.words, [times[0], times[take], times[3]], 0.03) for take in (1, 2))
    assert len(result.gaps) == 1


def test_one_line_in_a_long_recording(talk, align):
    samples, times = talk.join(*[0, 2] * 10, 1, *[2, 0] * 10)
    assert talk.near(align(samples, talk.lines[1]).words, [times[20]], 0.03)


def test_a_run_that_skipped_says_how_much(talk):
    text = "\n".join([*talk.lines[:2], "[pause]"])
    with pytest.warns(SynclineWarning, match=r"^8 of 25 words were not heard .*; 2\.\d s of speech"):
        syncline.align(talk.path, talk.absent[1] + "\n" + text, model="builtin")


def test_no_skip_forces_every_word(talk, align):
    result = align(talk.samples, talk.text + talk.absent[0], skip=False)
    assert all(word.status == "aligned" for word in result.words) and not result.gaps
    assert result.lines[-1].confidence < syncline.DOUBTFUL < result.lines[0].confidence
    assert refusal(align, talk.samples, talk.text * 20, skip=False) == "too_few_frames"


@pytest.mark.parametrize("ctc", [False, True])
@pytest.mark.parametrize("lines", [1, 3, 60])
def test_another_recordings_text_is_refused(lines, ctc, talk, align, parrot):
    text = "\n".join((talk.absent * 20)[:lines])
    assert refusal(align, talk.samples, text, parrot if ctc else "builtin") == "transcript_mismatch"


def test_a_wrong_word_has_the_lowest_confidence(talk, align):
    words = align(talk.samples, talk.text.replace("garden", "kitchen")).words
    wrong = min(words, key=lambda word: word.confidence)
    assert wrong.text == "kitchen" and wrong.confidence < syncline.DOUBTFUL


@settings(
    max_examples=120, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_any_mixture_gives_a_sound_result_or_a_reason(talk, align, parrot, data):
    draw = data.draw
    samples, _ = talk.join(*draw(st.sampled_from([(0, 1, 2), (0, 1), (0, 2.0, 2), (1, 1), (2, 0)])))
    samples = samples[: len(samples) - draw(st.integers(0, 30000))]
    extras = st.sampled_from([talk.absent[0], "[music]", "♪", "ANNA: yes", "𓀀 £3.50 你好", "a"])
    texts = list(talk.lines)
    for extra in draw(st.lists(extras, max_size=3)):
        texts.insert(draw(st.integers(0, len(texts))), extra)
    hint = draw(st.sampled_from(["", "cue", "bounds"]))
    lines, start = [], 0.0
    for text in texts:
        span = Span(start, start + draw(st.sampled_from([0.013, 1.0, 3.777, 6.0])))
        start += draw(st.sampled_from([0.001, 0.505, 3.9]))
        hinted = hint == "cue" or (hint and draw(st.booleans()))
        lines.append(TranscriptLine(text, **({hint: span} if hinted else {})))
    options = {
        "model": draw(st.sampled_from(["builtin", parrot, "envelope"])),
        "refine": draw(st.sampled_from(["learned", "spectral", "none"])),
        "cues": draw(st.sampled_from(["auto", "keep", "ignore"])),
        "language": draw(st.sampled_from(["en", "de"])),
        "lyrics": draw(st.booleans()),
        "skip": draw(st.booleans()),
    }
    try:
        result = align(samples, Transcript(tuple(lines)), chars=True, **options)
    except AlignmentError as error:
        assert error.reason in ("transcript_mismatch", "too_few_frames")
        return
    for given_line, line in zip(lines, result.lines, strict=True):
        assert line.text == given_line.text and (line.start is not None or not given_line.cue)
        if given_line.bounds and line.start is not None:
            assert given_line.bounds.start <= line.start < line.end <= given_line.bounds.end
