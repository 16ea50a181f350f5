"""New files, read back by other programs."""

import csv
import io
import re
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import av
import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import formats
from syncline.errors import SynclineWarning
from syncline.formats.subtitles.cue import CueWord
from syncline.formats.subtitles.syllables import syllables_of
from syncline.result import Sound
from syncline.transcript import Transcript, TranscriptLine

TTML = "{http://www.w3.org/ns/ttml}"
AWKWARD = r"a <i>b</i> & &amp; {\an8}c {d} --> e\Nf [00:01.00] <00:02.00>"


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "lrc"])
def test_ffmpeg_finds_each_cue(speak, tmp_path, format):
    path = tmp_path / f"a.{format}"
    speak(f"{AWKWARD}\nSecond line", starts=[1.5, 3700], lyrics=True).save(path, word_times=format != "ass")
    with av.open(str(path)) as file:
        assert [float(packet.pts * packet.time_base) for packet in file.demux() if packet.size] == [1.5, 3700]


def test_vtt_word_times_lie_inside_their_cue(speak):
    result = speak(Transcript((TranscriptLine("one two three", speaker="Anna <A>"),)), pauses={1: 0.1})
    assert formats.render(result, "vtt") == (
        "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n"
        "<v Anna &lt;A&gt;>one <00:00:01.300>two <00:00:01.700>three\n"
    )


def test_karaoke_has_a_tag_for_each_word_and_pause(speak):
    result = speak("one two three", pace=0.5, pauses={0: 0.25})
    (event,) = pysubs2.SSAFile.from_string(formats.render(result, "ass"))
    assert (event.start, event.end, event.text) == (1000, 2750, r"{\k50}one{\k25} {\k50}two {\k50}three")
    assert "\\k" not in formats.render(result, "ass", word_times=False)


def test_karaoke_rounding_does_not_add_up(speak):
    written = formats.render(speak("la " * 100, pace=0.114, lyrics=True), "ass")
    assert sum(map(int, re.findall(r"\\kf(\d+)", written))) == 100 + 1140


def test_plain_lrc_clears_the_display_in_long_pauses(speak):
    result = speak("one\ntwo\nthree", starts=[1, 2, 30], lyrics=True)
    assert formats.render(result, "lrc", word_times=False).split() == [
        "[00:01.00]one",
        "[00:02.00]two",
        "[00:02.30]",
        "[00:30.00]three",
        "[00:30.30]",
    ]


def test_ttml_spans_count_from_their_paragraph(speak):
    root = ElementTree.fromstring(formats.render(speak("one <two>\x01", starts=[60]), "ttml"))
    (paragraph,) = root.iter(f"{TTML}p")
    assert paragraph.attrib == {"begin": "00:01:00.000", "end": "00:01:01.000"}
    assert [(span.text, span.get("begin")) for span in paragraph] == [
        ("one", "00:00:00.000"),
        ("<two>", "00:00:00.300"),
    ]


markup = st.sampled_from(
    [*"<>{}[]&\\:,.-/ 01aNh;#", "-->", "<i>", "</i>", "&amp;", "00:01.00", "00:00:01,000", "{\\k1}"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(markup, max_size=10).map("".join).filter(str.strip), min_size=1, max_size=3))
def test_text_stays_text(read, speak, lines):
    result = speak("\n".join([*lines, AWKWARD]), lyrics=True)
    expected = [line.text.split() for line in result.lines]
    for format in ("srt", "vtt", "ass", "lrc"):
        for word_times in (True, False):
            back = read(formats.render(result, format, word_times=word_times), f".{format}", encoding="utf-8")
            assert [line.text.split() for line in back.lines] == expected
    root = ElementTree.fromstring(formats.render(result, "ttml"))
    assert ["".join(paragraph.itertext()).split() for paragraph in root.iter(f"{TTML}p")] == expected


def test_ctm_has_six_fields_and_counts_what_it_leaves_out(speak):
    result = speak("one two three", unspoken={1}, audio_path="talks/my talk.wav")
    with pytest.warns(SynclineWarning, match="CTM.*1 unspoken word left out"):
        assert (
            formats.render(result, "ctm")
            == "my_talk 1 1.000 0.300 one 0.900\nmy_talk 1 1.300 0.300 three 0.900\n"
        )


def test_csv_marks_status_and_holds_no_formula(speak):
    rows = list(csv.DictReader(io.StringIO(formats.render(speak('=1+1 "a,b"', unspoken={1}), "csv"))))
    assert [(row["text"], row["start"], row["status"]) for row in rows] == [
        ("'=1+1", "1.000", "aligned"),
        ('"a,b"', "", "unspoken"),
    ]


@pytest.mark.parametrize(
    "format", sorted(formats.EXTENSIONS.keys() - {"html", "epub", "proof", "labels", "cues"})
)
def test_an_unspoken_label_is_no_cause_for_warning(speak, format):
    (line,) = (result := speak("ANNA: Hello", unspoken={0})).lines
    line = replace(line, words=(replace(line.words[0], note=True), line.words[1]))
    with warnings.catch_warnings():
        warnings.simplefilter("error", SynclineWarning)
        assert "Hello" in formats.render(replace(result, lines=(line,)), format)


def test_a_sung_line_comes_early_with_the_next_beneath_it(speak, read):
    result = speak("one two\nthree four\nfive six", starts=[5, 6, 30], pace=0.4, lyrics=True)
    written = formats.render(result, "ass")
    events = [(e.style, e.start, e.end, e.plaintext) for e in pysubs2.SSAFile.from_string(written)]
    assert events == [
        ("Default", 3500, 5800, "one two"), ("Next", 3500, 5800, "three four"),
        ("Default", 5800, 7000, "three four"), ("Default", 28500, 31000, "five six"),
    ]  # fmt: skip
    assert r"{\kf150}{\kf40}one {\kf40}two" in written
    again = read(written, ".ass")
    assert again.lyrics and [(line.text, line.cue.start) for line in again.lines] == [
        (line.text, line.start) for line in result.lines
    ]


@pytest.mark.parametrize(
    ("text", "phones", "expected"),
    [
        ("grandmother,", "G R AE1 N D M AH2 DH ER0", "grand0 mo5 ther,7"),
        ("believe", "B IH0 L IY1 V", "be0 lieve2"),
        ("everything", "EH1 V R IY0 TH IH2 NG", "eve0 ry2 thing4"),
        ("table", "T EY1 B AH0 L", "ta0 ble2"),
        ("time", "T AY1 M", "time0"),
        ("extraña", "e k s t ɾ a ɲ a", "ex0 tra3 ña6"),
        ("молоко", "m ə l ɐ k o", "мо0 ло2 ко4"),
        ("你好", "n i x a u", "你0 好2"),
        ("1962", "N AY1 N T IY1 N", "19620"),
    ],
)
def test_syllables_begin_with_their_phones(text, phones, expected):
    sounds = tuple(Sound(phone, at, at + 1) for at, phone in enumerate(phones.split()))
    syllables = syllables_of(CueWord(0, len(text), 0, len(sounds), sounds), text)
    assert " ".join(f"{text[each.first : each.last]}{each.start}" for each in syllables) == expected
