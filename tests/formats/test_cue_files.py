"""Reading and re-timing SRT, WebVTT, ASS and LRC."""

import re
import warnings
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import formats
from syncline.errors import InputError, SynclineWarning

SRT = """\
7
00:00:10,000 --> 00:00:12,000 X1:40 X2:600
{\\an8}<i>Fish &amp; chips,</i>
<font color="red">please.</font>

8
00:00:13,000 --> 00:00:14,000

12
00:00:15.5 --> 00:00:16
42
"""
VTT = """\
WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE not spoken

first
00:10.000 --> 00:12.000 line:0 align:start
<v Anna><b>Fish</b> &amp; <00:11.000>chips,
<ruby>please<rt>pliiz</rt></ruby>.

NOTE nor
is this

00:13.000 --> 00:14.000
Fine.
"""
ASS = """\
[Script Info]
Title: Dinner

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 1,0:00:13.00,0:00:14.00,Top,,0,0,0,,Fine, {\\p1}m 0 0 l 9 9{\\p0}then.
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,not spoken
Dialogue: 0,0:00:10.00,0:00:12.00,Default,Anna,0,0,0,,{\\pos(1,2)\\kf50}Fi{\\kf20}sh,\\N{\\i1}please.
"""
LRC = """\
[ti:Dinner]
[offset:+500]
[00:10.50][01:00.50]Fish and chips
[00:20.50]<00:20.50> Fi<00:21.00>ne <00:22.00> then <00:23.00>
[00:25.50]
"""
SAMPLES = {".srt": SRT, ".vtt": VTT, ".ass": ASS, ".lrc": LRC}


def cues(transcript):
    return [(line.text, line.cue.start, line.cue.end) for line in transcript.lines]


def srt_of(spans, text="some words here"):
    return "".join(
        f"00:{a // 60:02}:{a % 60:02},000 --> 00:{b // 60:02}:{b % 60:02},000\n{text}\n\n" for a, b in spans
    )


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (".srt", [("Fish & chips,\nplease.", 10, 12), ("", 13, 14), ("42", 15.5, 16)]),
        (".vtt", [("Fish & chips,\nplease.", 10, 12), ("Fine.", 13, 14)]),
        (".ass", [("Fish,\nplease.", 10, 12), ("Fine, then.", 13, 14)]),
        (".lrc", [("Fish and chips", 10, 20), ("Fine then", 20, 25), ("Fish and chips", 60, 70)]),
    ],
)
def test_cues_are_read_in_time_order_without_markup(read, suffix, expected):
    transcript = read(SAMPLES[suffix], suffix)
    assert cues(transcript) == expected
    assert transcript.lyrics == (suffix == ".lrc")
    assert transcript.lines[0].speaker == ("Anna" if suffix in (".vtt", ".ass") else None)


@pytest.mark.parametrize("suffix", SAMPLES)
@pytest.mark.parametrize("end", ["\r\n", "\r", " \n"])
def test_line_ends_change_nothing(read, suffix, end):
    saved = SAMPLES[suffix].replace("\n", end).encode("utf-16")
    assert read(saved, suffix).lines == read(SAMPLES[suffix], suffix).lines


@pytest.mark.parametrize("spacing", ["\n", "\n\n\n"])
def test_srt_with_too_few_or_too_many_blank_lines(read, spacing):
    assert (
        read(re.sub("\n+", spacing, SRT.replace("42", "Yes")), ".srt").lines
        == read(SRT.replace("42", "Yes"), ".srt").lines
    )


def test_lrc_stamps_stand_for_spaces_only_in_a_file_without_any(read):
    assert read("[00:01.00]<00:01.00>one<00:02.00>two", ".lrc").lines[0].text == "one two"
    assert read("[00:01.00]<00:01.00>你<00:02.00>好", ".lrc").lines[0].text == "你好"


def test_lrc_without_stamps_is_plain_lyrics(read):
    transcript = read("[ar:Someone]\nla la\nla\n", ".lrc")
    assert ([line.text for line in transcript.lines], transcript.lyrics) == (["la la", "la"], True)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "line"),
    [
        (".srt", "00:00:13,000 -->", "00:00:13,000 ->", 7),
        (".srt", "00:00:13,000", "00:00:73,000", 7),
        (".srt", "00:00:13,000 --> 00:00:14,000", "OO:OO:13", 7),
        (".srt", "7\n", "My subtitles\n7\n", 1),
        (".vtt", "WEBVTT", "WEB", 1),
        (".vtt", "00:14.000", "", 17),
        (".vtt", "00:13.000 -->", "00:13.000 ->", 17),
        (".ass", "0:00:14.00", "soon", 6),
        (".ass", ",Default,Anna,0,0,0,", "", 8),
        (".ass", "Start, ", "", 5),
        (".lrc", "[01:00.50]", "[01:0x.50]", 3),
        (".lrc", "+500", "late", 2),
    ],
)
def test_a_malformed_file_names_its_line(read, suffix, old, new, line):
    with pytest.raises(InputError, match=f"text\\{suffix}, line {line}:") as caught:
        read(SAMPLES[suffix].replace(old, new), suffix)
    assert (caught.value.reason, caught.value.details) == ("malformed_file", {"line": line})


@pytest.mark.parametrize(("suffix", "line"), [(".vtt", 20), (".lrc", 7)])
def test_text_outside_any_cue_is_reported(read, suffix, line):
    [notice] = read(SAMPLES[suffix] + "\nstray words\n", suffix).notices
    assert notice.message.startswith(f"text{suffix}, line {line}:")


def test_retimed_srt_differs_only_in_its_times(read, speak, render):
    written = render(speak(read(SRT, ".srt"), starts=[1, 5, 9]), "srt")
    times = re.compile(r"\S+ --> \S+")
    assert times.sub("", written) == times.sub("", SRT)
    assert [(start, end) for _, start, end in cues(read(written, ".srt"))] == [(1, 2.235), (5, 6), (9, 10)]


def test_retimed_vtt_gets_new_word_times(read, speak, render):
    result = speak(read(VTT, ".vtt"), starts=[1, 5])
    assert render(result, "vtt") == (
        VTT.replace("00:10.000 --> 00:12.000", "00:00:01.000 --> 00:00:02.235")
        .replace("00:13.000 --> 00:14.000", "00:00:05.000 --> 00:00:06.000")
        .replace("&amp; <00:11.000>", "<00:00:01.300>&amp; <00:00:01.600>")
        .replace("<ruby>", "<ruby><00:00:01.900>")
    )
    assert "<00:" not in render(result, "vtt", word_times=False)


def test_retimed_ass_gets_new_karaoke_only_where_it_had_some(read, speak, render):
    result = speak(read(ASS, ".ass"), starts=[1, 5])
    assert render(result, "ass") == (
        ASS.replace("0:00:10.00,0:00:12.00", "0:00:01.00,0:00:02.00")
        .replace("0:00:13.00,0:00:14.00", "0:00:05.00,0:00:06.00")
        .replace("\\kf50}Fi{\\kf20}sh", "}{\\kf30}Fish")
        .replace("please", "{\\kf30}please")
    )
    assert "{\\k30}Fine, " in render(result, "ass", word_times=True)


def test_retimed_lrc_keeps_metadata_and_writes_each_repeat(read, speak, render):
    result = speak(read(LRC, ".lrc"), starts=[1, 5, 70])
    assert render(result, "lrc").splitlines() == [
        "[ti:Dinner]",
        "[offset:0]",
        "[00:01.00]<00:01.00>Fish <00:01.30>and <00:01.60>chips<00:01.90>",
        "[00:05.00]<00:05.00>Fine <00:05.30>then<00:05.60>",
        "[00:05.60]",
        "[01:10.00]<01:10.00>Fish <01:10.30>and <01:10.60>chips<01:10.90>",
    ]


def test_another_format_keeps_cues_rows_and_emphasis(read, speak, render):
    assert "<i>Fish &amp; chips,</i>\nplease." in render(speak(read(SRT, ".srt")), "vtt", word_times=False)
    assert "Fish,\n<i>please.</i>\n" in render(speak(read(ASS, ".ass")), "srt")
    assert "{\\b1}Fish{\\b0} & chips,\\N" in render(speak(read(VTT, ".vtt")), "ass", word_times=False)


def test_a_line_corrected_in_the_result_replaces_its_cues_text(read, speak, render):
    old = read(SRT, ".srt")
    lines = (old.lines[0], replace(old.lines[1], text="New"), replace(old.lines[2], text="43"))
    written = render(speak(replace(old, lines=lines)), "srt")
    assert [line.text for line in read(written, ".srt").lines] == [line.text for line in lines]
    assert "<font" in written


def test_a_result_with_lines_removed_says_that_styling_is_lost(read, speak):
    old = read(SRT, ".srt")
    with pytest.warns(SynclineWarning, match="no longer match"):
        assert "Fish & chips," in formats.render(speak(replace(old, lines=old.lines[:1])), "srt")


def test_cues_without_speech_make_way_and_are_counted(read, speak):
    old = read(srt_of([(0, 2), (2, 4), (4, 6), (6, 8)]), ".srt")
    with pytest.warns(SynclineWarning, match="6 words with estimated times, 2 cues placed without"):
        written = formats.render(speak(old, starts=[10, 13, 13, 13], estimated={1, 2}), "srt", min_gap=0)
    assert [(start, end) for _, start, end in cues(read(written, ".srt"))] == [
        (10, 11),
        (11, 12),
        (12, 13),
        (13, 14),
    ]


def test_a_translation_stays_with_its_cue_and_a_hidden_cue_stays_hidden(read, speak, render):
    old = read(srt_of([(0, 0), (2, 4), (2, 4)]), ".srt")
    written = render(speak(old, starts=[3, 10, 11], estimated={0, 2}), "srt")
    assert [(start, end) for _, start, end in cues(read(written, ".srt"))] == [(3, 3), (10, 11), (10, 11)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 30), st.integers(1, 6), st.integers(0, 300), st.booleans()),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(["srt", "ass"]),
)
def test_retiming_keeps_every_cue_and_adds_no_overlap(read, speak, render, plan, format):
    plan.sort()
    spans = [(start, start + length) for start, length, _, _ in plan]
    old = read("".join(srt_of([span], f"cue {number}") for number, span in enumerate(spans)), ".srt")
    moved = {number for number, step in enumerate(plan) if step[3]}
    written = render(speak(old, starts=[step[2] / 10 for step in plan], estimated=moved), format)
    new = [line.cue for line in sorted(read(written, f".{format}").lines, key=lambda line: line.text)]
    assert len(new) == len(spans) and all(cue.end > cue.start >= 0 for cue in new)
    for first, second in combinations(range(len(new)), 2):
        assert spans[first][1] > spans[second][0] or new[first].end <= new[second].start


FRAGMENTS = [
    *"\n\n <>{}[]&\\:,.-0159aé\u2060\x0c",
    "-->",
    "<i>",
    "<rt>",
    "\\N",
    "\\k1",
    "{\\p1}",
    "00:01.000",
    "&lt;",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 6), st.sampled_from(FRAGMENTS)), max_size=6),
)
def test_a_damaged_file_names_a_line_or_survives_retiming(read, speak, render, suffix, edits):
    content = SAMPLES[suffix]
    for place, length, fragment in edits:
        place %= len(content)
        content = content[:place] + fragment + content[place + length :]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SynclineWarning)
        try:
            old = read(content, suffix, encoding="utf-8")
        except InputError as error:
            assert 1 <= error.details["line"] <= content.count("\n") + 1
            return
        if old.source:
            written = render(speak(old, starts=range(0, 100, 10)), suffix)
            new = read(written, suffix, encoding="utf-8")
            assert [line.text.split() for line in new.lines] == [line.text.split() for line in old.lines]
