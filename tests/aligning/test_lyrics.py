import numpy as np
import pytest

from syncline import AlignmentError, formats
from syncline.search import jumps
from syncline.text.lyrics import mark_in


def sung(result):
    return [(line.text, line.repeat) for line in result.lines if line.start is not None]


@pytest.mark.parametrize("mark", ["[Chorus]", "Repeat chorus", "(Chorus x2)", ""])
def test_a_chorus_that_is_written_once_is_timed_each_time(talk, align, mark):
    samples, times = talk.join(0, 1, 2, 0, 1, 0, 1)
    result = align(samples, "\n".join(["[Guitar Solo]", *talk.lines, mark]), lyrics=True)
    assert sung(result) == [(talk.lines[n], at > 2) for at, n in enumerate((0, 1, 2, 0, 1, 0, 1))]
    assert talk.near([word for word in result.words if not word.note], times, 0.1)
    written = formats.render(result, "lrc", word_times=False)
    assert written.count("grandmother") == 3 and "horus" not in written and "Solo" not in written


def test_a_count_after_a_line_is_not_sung(talk, align):
    result = align(talk.join(0, 0, 1)[0], f"{talk.lines[0]} (x2)\n{talk.lines[1]}", lyrics=True)
    assert sung(result) == [(f"{talk.lines[0]} (x2)", False), (talk.lines[0], True), (talk.lines[1], False)]
    assert "x2" not in formats.render(result, "lrc")


def test_the_order_is_the_same_through_a_sliding_window(talk, align, monkeypatch):
    samples = talk.join(0, 1, 2, 1, 2, 0)[0]
    whole = align(samples, talk.text, lyrics=True)
    monkeypatch.setattr(jumps, "MOST_CELLS", 300_000)
    assert align(samples, talk.text, lyrics=True) == whole and len(whole.lines) == 6


def test_more_lines_than_one_junction_takes(talk, align, monkeypatch):
    monkeypatch.setattr(jumps, "_MOST_ARCS", 2)
    assert [again for _, again in sung(align(talk.join(0, 0, 1, 2, 1)[0], talk.text, lyrics=True))] == [
        False, True, False, False, True,
    ]  # fmt: skip


def test_lines_that_are_not_sung_are_unspoken_and_singing_without_lyrics_is_a_gap(talk, align):
    result = align(talk.samples, "\n".join([talk.lines[0], *talk.absent, talk.lines[2]]), lyrics=True)
    assert sung(result) == [(talk.lines[0], False), (talk.lines[2], False)]
    [gap] = result.gaps
    assert (gap.start, gap.end) == pytest.approx(talk.spans([talk.result.lines[1]])[0], abs=0.3)


def test_a_short_wrong_lyric_is_refused(talk, align):
    with pytest.raises(AlignmentError):
        align(np.tile(talk.samples, 3), talk.absent[0], lyrics=True)


@pytest.mark.parametrize(
    "line",
    ["[Guitar Solo]", "[Verse 1: Ann & Bo]", "Chorus:", "(Pre-Chorus 2)", "Repeat Chorus x2",
     "(x3)", "2x", "Repeat", "[Chorus] (x2)", "**Bridge**", "(Guitar solo)",
     "Instrumental break", "Verse II", "Припев:", "(bis)", "{Refrain}"],
)  # fmt: skip
def test_headings(line):
    assert mark_in(line) == 0


@pytest.mark.parametrize(
    "line",
    [
        "Bridge over the water",
        "I fly solo",
        "(Oh, yeah)",
        "Repeat after me",
        "Break",
        "Hook me up",
        "One time",
    ],
)
def test_sung_lines_that_look_like_headings(line):
    assert mark_in(line) == len(line)
