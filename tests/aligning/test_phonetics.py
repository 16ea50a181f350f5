"""Phones in any language, channels, and TextGrids that a person marked."""

import json
import wave
from itertools import pairwise

import numpy as np
import pytest
from praatio import textgrid

import syncline
from syncline.corpus import align_corpus, cut, segments
from syncline.formats import render

RATE = 16000


def grid(path, *tiers, end=20.0):
    file = textgrid.Textgrid(0, end)
    for name, entries in tiers:
        kind = textgrid.PointTier if entries and len(entries[0]) == 2 else textgrid.IntervalTier
        file.addTier(kind(name, entries, 0, end))
    file.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


@pytest.fixture
def stereo(talk):
    """Two who talk at once, with some of each on the other's microphone."""
    left, right = talk.join(0, 1, 1.0)[0], talk.join(1.5, 2, 5.0)[0]
    left, right = left[: len(right)], right[: len(left)]
    return np.stack((left + 0.02 * right, 0.5 * right + 0.01 * left))


def times(words):
    return [(word.start, word.end) for word in words if not word.note]


def test_english_in_ipa_has_the_same_times(talk, align):
    word = align(talk.samples, talk.text, phones="ipa").words[4]
    assert [phone.text for phone in word.phones] == ["p", "ɛ", "ɹ"]
    assert [phone.start for phone in word.phones] == [phone.start for phone in talk.result.words[4].phones]


def test_another_language_has_phones_that_fill_their_words(talk, align):
    result = align(talk.join(0)[0][: int(2.9 * RATE)], "Mai grandmader planted dis per tri", language="es")
    assert [phone.text for phone in result.words[-1].phones] == ["t", "ɾ", "i"]
    for word in result.words:
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
        assert all(left.end == right.start for left, right in pairwise(word.phones))
    assert 'name = "phones"' in render(result, "textgrid")


def test_a_language_that_cannot_be_spelt_gets_letters_or_its_dictionary(talk, align, tmp_path):
    audio, text = talk.join(0)[0][: int(2.9 * RATE)], "mai grandmadə planted dis per tri"
    bare = align(audio, text, language="aak")
    assert not bare.words[-1].phones and [char.text for char in bare.words[-1].chars] == ["t", "r", "i"]
    assert "no_phones" in [notice.reason for notice in bare.notices]
    (tmp_path / "words.dict").write_text("mai m a͡ɪ\ntri tʰ ɹ̥ iː\ndis spn", "utf-8")
    words = align(audio, text, language="aak", dictionary=tmp_path / "words.dict").words
    assert [[phone.text for phone in words[at].phones] for at in (0, 3, 5)] == [
        ["m", "a͡ɪ"],
        ["spn"],
        ["tʰ", "ɹ̥", "iː"],
    ]
    assert words[5].start == pytest.approx(talk.times[5, 0], abs=0.04)


@pytest.mark.parametrize(("first", "second", "expected"), [(1, 1e-3, "IH0"), (1e-3, 1, "AH0")])
def test_probabilities_decide_between_close_readings(first, second, expected, talk, align, tmp_path):
    (tmp_path / "words.dict").write_text(
        f"planted {first} P L AE1 N T IH0 D\nplanted {second} P L AE1 N T AH0 D"
    )
    assert (
        align(talk.samples, talk.text, dictionary=tmp_path / "words.dict").words[2].phones[5].text == expected
    )


def test_a_channel_is_picked(talk, align, stereo):
    result = align(stereo, talk.lines[2], channel=1)
    assert times(result.words) == times(align(stereo[1], talk.lines[2]).words) and result.channel == 1
    with pytest.raises(syncline.InputError, match="no channel 2"):
        align(stereo, talk.lines[2], channel=2)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("marked", [True, False])
def test_each_speaker_is_aligned_on_their_own_channel(marked, order, talk, align, stereo, tmp_path):
    first, second = " ".join(talk.lines[:2]), talk.lines[2]
    text = f"ANA: {first}\nBO: {second}"
    if marked:
        text = grid(tmp_path / "in.TextGrid", ("ANA", [(0, 8, first)]), ("BO", [(1.5, 5, second)]))
    result = align(stereo[::order], text)
    assert [line.channel for line in result.lines] == [0, 1][::order]
    for line, channel, said in zip(result.lines, stereo, (first, second), strict=True):
        assert np.allclose(times(line.words), times(align(channel, said).words), atol=0.011)
    assert [clip.text for clip in segments(result, stereo[::order], sample_rate=RATE)] == [first, second]


def test_channels_that_are_alike_are_mixed(talk, align):
    result = align(
        np.stack((talk.samples, 0.6 * talk.samples)), "ANA: {}\nBO: {}\nANA: {}".format(*talk.lines)
    )
    assert [line.channel for line in result.lines] == [None] * 3


def test_marked_intervals_bound_their_words(talk, align, tmp_path):
    edges = [(0.36, 4.0), (4.4, 7.8), (8.0, 11.3)]
    path = grid(
        tmp_path / "in.TextGrid",
        ("Ana", [(*edge, line) for edge, line in zip(edges, talk.lines, strict=True)]),
    )
    line = align(talk.samples, path).lines[0]
    assert talk.times[0, 0] < 0.36 <= line.start and line.end <= 4.0 < talk.times[7, 1]


def test_intervals_that_are_out_of_step_do_not(talk, align, tmp_path):
    entries = [
        (start + 2.5, end + 2.5, line)
        for (start, end), line in zip(pairwise(talk.cuts), talk.lines, strict=True)
    ]
    assert talk.near(
        align(talk.samples, grid(tmp_path / "in.TextGrid", ("Ana", entries))).words, [talk.times], 0.02
    )


def test_a_textgrid_comes_out_with_all_its_tiers(talk, align, tmp_path):
    entries = [(*edges, line) for edges, line in zip(pairwise(talk.cuts), talk.lines, strict=True)]
    tiers = ("tones", [(1.23456789, 'H* "x"')]), ("Ana", entries), ("Bo", []), ("notes", [(1, 2, "door")])
    align(talk.samples, grid(tmp_path / "in.TextGrid", *tiers)).save(tmp_path / "out.json")
    syncline.load(tmp_path / "out.json").save(tmp_path / "out.TextGrid")
    before, after = (
        textgrid.openTextgrid(str(tmp_path / f"{name}.TextGrid"), True) for name in ("in", "out")
    )
    assert after.tierNames == (*before.tierNames, "words", "phones")
    assert [tier.entries for tier in after.tiers[:4]] == [tier.entries for tier in before.tiers]
    again = align(talk.samples, tmp_path / "out.TextGrid")
    assert [line.text for line in again.lines] == talk.lines
    assert 'name = "words (new)"' in render(again, "textgrid")


def test_a_corpus_names_its_speakers_and_lists_its_guesses(talk, tmp_path):
    for name in ("ana/one", "bo/two"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        (tmp_path / "in" / f"{name}.opus").write_bytes(talk.path.read_bytes())
        (tmp_path / "in" / f"{name}.lab").write_text(talk.text.replace("blossom", "Blossum"))

    def batch(**options):
        assert not any(
            each.failed for each in align_corpus(tmp_path / "in", tmp_path / "out", workers=1, **options)
        )
        return guessed.read_text()

    guessed = tmp_path / "out" / "syncline-guessed.dict"
    assert batch() == batch() == "blossum\tB L AA1 S AH0 M\t# 2\n"
    guessed.write_text("blossum\tB L AA2 S AX M\t# 2\n")
    assert "AA2" in batch() and "AA2" in batch(dictionary=guessed)
    result = syncline.load(tmp_path / "out/bo/two.json")
    assert {line.speaker for line in result.lines} == {"bo"} and result.lines[1].words[-1].phones[
        2
    ].text == "AA2"

    cut(tmp_path / "out", tmp_path / "set", rate=8000)
    row, lhotse = (
        json.loads((tmp_path / "set" / name).read_text().splitlines()[-1])
        for name in ("manifest.jsonl", "cuts.jsonl")
    )
    with wave.open(str(tmp_path / "set" / lhotse["recording"]["sources"][0]["source"])) as clip:
        assert (clip.getframerate(), clip.getnframes()) == (8000, lhotse["recording"]["num_samples"])
    assert row["speaker"] == lhotse["supervisions"][0]["speaker"] == "bo"
    assert row["words"][1]["start"] + row["start_sample"] / 8000 == pytest.approx(
        result.lines[2].words[1].start, abs=1e-3
    )
    assert row["phones"][0]["text"] == "W" and row["phones"][-1]["end"] <= row["duration"]
