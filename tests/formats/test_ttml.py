import random

import pytest

from syncline import InputError, Span

TT = (
    '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter" '
    'xmlns:tts="http://www.w3.org/ns/ttml#styling" xmlns:ttm="http://www.w3.org/ns/ttml#metadata" {}>{}</tt>'
)
STYLED = TT.format(
    'ttp:tickRate="1000"',
    """<head><ttm:agent xml:id="a"><ttm:name>Ann</ttm:name></ttm:agent>
    <styling><style xml:id="i" tts:fontStyle="italic"/></styling></head><body><!-- kept --><div begin="10s">
    <p begin="1000t" end="3000t" ttm:agent="a" region="top">Fish
        &amp; <span style="i">chips</span><br/> please</p>
    <p begin="4s" dur="1500ms"><span tts:ruby="base">漢</span><span tts:ruby="text">kan</span></p>
    </div></body>""",
)


@pytest.mark.parametrize(
    ("root", "body", "spans"),
    [
        ('ttp:frameRate="25"', '<p begin="00:01:02:05" end="1600f">a</p>', [(62.2, 64)]),
        ("", '<p begin="0.01h" end="1m">a</p>', [(36, 60)]),
        (
            "",
            '<div timeContainer="seq"><p dur="2s">a</p><p begin="1s" dur="2s">b</p></div>',
            [(0, 2), (3, 5)],
        ),
        ("", '<p><span begin="2s" end="3s">a</span> <span begin="3s" end="5s">b</span></p>', [(2, 5)]),
        (
            'ttp:timeBase="smpte" ttp:frameRate="24" ttp:frameRateMultiplier="1000 1001"',
            '<p begin="00:16:40:00" end="00:16:41:00">a</p>',
            [(1001, 1002.001)],
        ),
        (
            'xmlns:itunes="urn:apple" itunes:timing="Line"',
            '<div begin="1:00.000"><p begin="1:02.500" end="1:04.000">a</p></div>',
            [(62.5, 64)],
        ),
    ],
)
def test_every_way_to_write_a_time(read, root, body, spans):
    lines = read(TT.format(root, f"<body>{body}</body>"), ".ttml").lines
    assert [line.cue for line in lines] == [Span(*span) for span in spans]


def test_cues_keep_their_styling_when_they_are_timed_again(read, speak, render):
    old = read(STYLED, ".xml")
    assert [(line.text, line.cue, line.speaker) for line in old.lines] == [
        ("Fish & chips\nplease", Span(11, 13), "Ann"), ("漢", Span(14, 15.5), None),
    ]  # fmt: skip
    result = speak(old, starts=[2, 6])
    written = render(result, "ttml")
    assert all(part in written for part in ("<!-- kept -->", 'region="top"', '<span style="i">chips', "kan"))
    assert [(line.text, line.cue.start) for line in read(written, ".ttml").lines] == [
        (old.lines[0].text, 2),
        ("漢", 6),
    ]
    assert "Fish & <i>chips</i>" in render(result, "srt")


def test_what_is_written_is_read_back(read, speak, render):
    result = speak("One <two> & three.\nFour.", starts=[2, 9])
    lines = read(render(result, "ttml"), ".ttml").lines
    assert [(line.text, line.cue.start) for line in lines] == [
        (line.text, line.start) for line in result.lines
    ]


def test_any_damage_gives_cues_or_one_error(read, speak, render):
    chance, outcomes = random.Random(0), set()
    for _ in range(500):
        at = chance.randrange(len(STYLED))
        content = (
            STYLED[:at]
            + chance.choice(["", "0", "9e999", "<", '"', ":", "-1"])
            + STYLED[at + chance.randrange(4) :]
        )
        try:
            transcript = read(content, ".ttml")
        except InputError as error:
            outcomes.add(error.reason)
        else:
            assert len(read(render(speak(transcript), "ttml"), ".ttml").lines) == len(transcript.lines)
            outcomes.add("read")
    assert outcomes == {"read", "malformed_file"}
