"""What Whisper and its relatives return, given to `align` as it is."""

from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def segments(talk):
    spans = zip(talk.lines, talk.cuts, talk.cuts[1:], strict=False)
    return [{"start": np.float32(start), "end": end, "text": f" {text}"} for text, start, end in spans]


@pytest.mark.parametrize(
    "shape", [lambda s: {"segments": s}, list, lambda s: (SimpleNamespace(**each) for each in s)]
)
def test_segments_are_lines(align, talk, segments, shape):
    result = align(talk.samples, shape(segments))
    assert [line.text for line in result.lines] == talk.lines and talk.near(result.words, [talk.times])


@pytest.mark.parametrize(
    ("stated", "given", "used"),
    [
        ({"language": "nl"}, None, "nl"),
        ({"language": "Dutch"}, None, "nl"),
        ({"result": {"language": "nl"}}, None, "nl"),
        ({"language": "nl"}, "de", "de"),
        ({"language": "not one"}, None, "en"),
    ],
)
def test_the_stated_language_is_used(align, talk, segments, stated, given, used):
    assert align(talk.samples, {"segments": segments, **stated}, "envelope", language=given).language == used


@pytest.mark.parametrize("cues", ["auto", "keep"])
@pytest.mark.parametrize("number", [0, 2])
@pytest.mark.parametrize("damage", [{"end": None}, {"end": float("inf")}, {"start": None}])
def test_a_missing_time_costs_nothing(align, talk, segments, number, damage, cues):
    segments[number] |= damage
    assert talk.near(align(talk.samples, segments, cues=cues).words, [talk.times])


@pytest.mark.parametrize("cues", ["auto", "keep"])
@pytest.mark.parametrize("token", ["ha" * 450, "ha" * 5000, "9" * 900, "no " * 400], ids=range(4))
def test_an_absurd_token_costs_its_own_segment_alone(align, talk, segments, token, cues):
    segments[1]["text"] += " " + token
    result = align(talk.samples, segments, cues=cues)
    for number in (0, 2):
        assert talk.near(result.lines[number].words, [talk.spans(talk.result.lines[number].words)])
