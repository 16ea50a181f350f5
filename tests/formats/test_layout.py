"""Subtitles from plain text."""

import textwrap
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import formats
from syncline.errors import SynclineWarning
from syncline.transcript import Transcript, TranscriptLine

PROSE = (
    "The ferry left before dawn, and nobody on the quay had thought to wake Dr. Moss. "
    "He found the note at seven. It said that the island would be closed until the end of the month, "
    "that the keys were under the mat, and that he should feed the goat."
)


@pytest.fixture(scope="module")
def lay_out(read, render):
    return lambda alignment, **options: (
        read(render(alignment, "srt", **options), ".srt", encoding="utf-8").lines
    )


def test_cues_break_at_sentences_and_clauses(lay_out, speak):
    assert [cue.text for cue in lay_out(speak(PROSE))] == [
        "The ferry left before dawn, and nobody\non the quay had thought to wake Dr. Moss.",
        "He found the note at seven.",
        "It said that the island would be closed\nuntil the end of the month,",
        "that the keys were under the mat,\nand that he should feed the goat.",
    ]


@pytest.mark.parametrize("width", [30, 45, 60, 72, 100])
def test_hard_wrapped_prose_flows(lay_out, speak, width):
    assert lay_out(speak(textwrap.fill(PROSE, width))) == lay_out(speak(PROSE))


def test_a_heading_does_not_run_into_its_paragraph(lay_out, speak):
    assert (
        lay_out(speak("The Empty Quay At Dawn\n" + textwrap.fill(PROSE, 70)))[0].text
        == "The Empty Quay At Dawn"
    )


def test_unpunctuated_utterances_stay_apart(lay_out, speak):
    lines = [
        "so we went down there",
        "nobody had told us that it was closed for the winter",
        "what a day that was",
    ]
    assert [cue.text.replace("\n", " ") for cue in lay_out(speak("\n".join(lines)))] == lines


def test_cues_break_at_pauses(lay_out, speak):
    cues = lay_out(speak("we waited for hours nobody came to the door", pauses={3: 0.9}))
    assert [cue.text for cue in cues] == ["we waited for hours", "nobody came to the door"]


def test_a_sentence_too_brief_to_read_joins_its_neighbour(lay_out, speak):
    assert [cue.text for cue in lay_out(speak("No. Not at all today."))] == ["No. Not at all today."]


def test_a_brief_cue_stays_to_be_read_but_not_past_the_audio(lay_out, speak):
    first, last = (cue.cue for cue in lay_out(speak("Yes.\nNo.", starts=[1, 9], duration=9.5)))
    assert (first.start, first.end, last.start, last.end) == (1, 2, 8.5, 9.5)


def test_a_new_speaker_gets_a_new_cue(lay_out, speak):
    lines = (TranscriptLine("so I said", speaker="A"), TranscriptLine("you did not", speaker="B"))
    assert [cue.text for cue in lay_out(speak(Transcript(lines)))] == ["so I said", "you did not"]


def test_chinese_rows_are_narrow_and_gain_no_spaces(lay_out, speak):
    text = "今天早上我们一起去公园散步，看见很多老人在湖边打\n太极拳。后来天气变得很热，我们就回家休息了。"
    rows = [row for cue in lay_out(speak(text, language="zh")) for row in cue.text.split("\n")]
    assert "".join(rows) == text.replace("\n", "")
    assert max(map(len, rows)) <= 16


def test_lines_words_and_lyrics(lay_out, speak):
    lines = textwrap.wrap(PROSE, 60)
    result = speak("\n".join(lines))
    assert [cue.text.replace("\n", " ") for cue in lay_out(result, layout="lines")] == lines
    assert [cue.text for cue in lay_out(replace(result, lyrics=True))] == lines
    assert [(cue.text, cue.cue.start, cue.cue.end) for cue in lay_out(result, layout="words")] == [
        (word.text, word.start, word.end) for word in result.words
    ]


def test_unspoken_text_is_left_out_unless_it_is_a_slip_and_the_run_says_so(speak):
    result = speak("We saw the boat.\nThis line was cut.\nIt sank.", unspoken={2, 4, 5, 6, 7})
    with pytest.warns(SynclineWarning, match="4 unspoken words left out, 1 unspoken word still shown"):
        written = formats.render(result, "srt")
    assert "We saw the boat." in written and "cut" not in written


def test_spacing_and_punctuation_come_from_the_line(lay_out, speak):
    result = speak("« Oui »  — non\xa0!")
    (line,) = result.lines
    first, second = line.words[1], line.words[4]
    words = (replace(first, text="«Oui»—", offsets=(0, 10)), replace(second, text="non!", offsets=(11, 16)))
    assert lay_out(replace(result, lines=(replace(line, words=words),)))[0].text == line.text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(PROSE.split()), st.sampled_from([0, 0, 0, 0.2, 0.8, 3])),
        min_size=1,
        max_size=60,
    ),
    st.sampled_from([0.05, 0.3, 0.9]),
    st.integers(10, 50),
    st.integers(1, 3),
)
def test_every_layout_keeps_the_text_and_the_limits(lay_out, speak, words, pace, max_chars, max_lines):
    text = " ".join(word for word, _ in words)
    result = speak(text, pace=pace, pauses={number: pause for number, (_, pause) in enumerate(words)})
    cues = lay_out(result, max_chars=max_chars, max_lines=max_lines, max_duration=5)
    assert " ".join(cue.text.replace("\n", " ") for cue in cues) == text
    assert all(first.cue.end < second.cue.start for first, second in pairwise(cues))
    said = iter(result.words)
    for cue in cues:
        rows = cue.text.split("\n")
        assert len(rows) <= max_lines and max(map(len, rows)) <= max_chars
        assert cue.cue.end - cue.cue.start <= 5.001
        assert all(
            cue.cue.start <= word.start < word.end <= cue.cue.end + 0.085
            for _, word in zip(cue.text.split(), said, strict=False)
        )


def test_a_cue_does_not_end_one_sentence_and_only_begin_the_next(lay_out, speak):
    text = "“Fear,” he said. If he expected her to give him any encouragement to proceed he was disappointed."
    assert lay_out(speak(text, pace=0.4))[0].text == "“Fear,” he said."


@pytest.mark.parametrize("rate", [None, 23.976, 25, 59.94])
@pytest.mark.parametrize("pace", [0.21, 0.33])
def test_cues_leave_two_frames_and_lie_on_the_frames(lay_out, speak, rate, pace):
    exact = rate and (rate if rate == 25 else round(rate) / 1.001)
    cues = [line.cue for line in lay_out(speak(PROSE * 3, pace=pace, frame_rate=exact))]
    assert min(b.start - a.end for a, b in pairwise(cues)) == pytest.approx(2 / (exact or 23.976), abs=0.0011)
    if rate:
        times = [time for cue in cues for time in (cue.start, cue.end)]
        assert all(abs(time - round(time * exact) / exact) < 0.00051 for time in times)
        assert [line.cue for line in lay_out(speak(PROSE * 3, pace=pace), frame_rate=rate)] == cues


def test_the_layout_works_toward_the_reading_speed(lay_out, speak):
    def too_fast(**options):
        result = speak(PROSE, pace=0.24, pauses={15: 0.5, 29: 0.9})
        return sum(len(c.text) > 20.02 * (c.cue.end - c.cue.start) for c in lay_out(result, **options))

    assert too_fast() < too_fast(reading_speed=1000)


def test_cues_that_break_a_rule_are_listed(speak):
    result = speak("Fine.\n=Extraordinarily incomprehensible.\nYes.", starts=[1, 9, 9.6], pace=0.25)
    with pytest.warns(SynclineWarning, match=r"1 of 3 cues break a rule \(too fast: 2\)"):
        formats.render(result, "srt", layout="lines")
    rows = formats.render(result, "cues", layout="lines").splitlines()
    assert rows[1:] == ["2,00:00:08.516,00:00:09.516,34.0,too fast,'=Extraordinarily incomprehensible."]
