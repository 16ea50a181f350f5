import re
import warnings
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from syncline import formats
from syncline.errors import InputError, SynclineWarning
from syncline.formats.praat import read_tiers
from syncline.formats.textgrid import read_reference
from syncline.result import Sound
from syncline.transcript import Transcript, TranscriptLine

SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

-0 9 <exists> 3 ! three tiers, says "this" comment
"IntervalTier" "Anna" 0 9 2
0 1 ""
1 4e0 "She said ""item [1]""
twice"
"TextTier" "pitch" 0 9 1
2 "120"
"IntervalTier" "Bob" 0 9 1
0.5 2 "Did she?"
"""


def grid(path, tiers, format="long_textgrid"):
    made = textgrid.Textgrid()
    for name, entries in tiers.items():
        made.addTier(textgrid.IntervalTier(name, entries, 0, 9))
    made.save(str(path), format, includeBlankSpaces=True)
    return path


def summary(transcript):
    return [(line.speaker, line.text, line.cue.start, line.cue.end) for line in transcript.lines]


def saved(alignment, path):
    alignment.save(path)
    opened = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="error")
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in opened.tiers}


def test_each_utterance_tier_is_a_speaker(read):
    transcript = read(SHORT, ".TextGrid")
    assert summary(transcript) == [("Bob", "Did she?", 0.5, 2), ("Anna", 'She said "item [1]"\ntwice', 1, 4)]
    assert transcript.tiers


def test_tiers_of_one_name_stay_apart(read):
    assert {line.speaker for line in read(SHORT.replace("Bob", "Anna"), ".TextGrid").lines} == {
        "Anna",
        "Anna (2)",
    }


@pytest.mark.parametrize("format", ["long_textgrid", "short_textgrid"])
def test_a_word_tier_is_joined_into_utterances(tmp_path, format):
    words = [(0, 1, "one"), (1, 2, "two"), (2, 3, "sil"), (3, 4, "three")]
    path = grid(tmp_path / "a.TextGrid", {"Anna - words": words, "Anna - phones": [(0, 1, "W")]}, format)
    assert summary(formats.read_transcript(path)) == [("Anna", "one two", 0, 2), ("Anna", "three", 3, 4)]
    assert [sound.text for _, sound in read_reference(path, "words")] == ["one", "two", "three"]
    assert read_reference(path, "phones") == [("Anna", Sound("W", 0, 1))]
    assert [tier.name for tier in read_tiers(path)] == ["Anna - words", "Anna - phones"]


def test_a_tier_that_is_passed_over_is_reported(tmp_path):
    path = grid(
        tmp_path / "a.TextGrid", {"word": [(0, 1, "hi")], "phrase": [(0, 1, "Hi!")], "tones": [(0, 1, "H*")]}
    )
    assert summary(formats.read_transcript(path)) == [(None, "Hi!", 0, 1)]
    assert "'tones'" in formats.read_transcript(path).notices[0].message
    with pytest.raises(InputError, match="no tier called 'phones'"):
        read_reference(path, "phones")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("0.5 2", "0,5 2", 12),
        ("0.5 2", "5 2", 12),
        ('"Bob" 0 9 1', '"Bob" 0 9 2', 12),
        ("<exists> 3", "<exists> 2", 11),
        ('"TextGrid"', '"Pitch"', 1),
    ],
)
def test_a_malformed_grid_names_its_line(read, old, new, line):
    with pytest.raises(InputError, match=f"line {line}:"):
        read(SHORT.replace(old, new), ".TextGrid")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, len(SHORT)), st.integers(0, 9), st.text('"![]=<> \n-.19e', max_size=3)),
        max_size=3,
    )
)
def test_a_damaged_grid_names_a_line_or_has_valid_cues(read, edits):
    content = SHORT
    for place, length, fragment in edits:
        content = content[:place] + fragment + content[place + length :]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SynclineWarning)
            lines = read(content, ".TextGrid", encoding="utf-8").lines
    except InputError as error:
        assert re.search(r"line \d+:", str(error))
    else:
        assert all(line.text and 0 <= line.cue.start <= line.cue.end for line in lines)


def test_words_and_phones_cover_the_audio_without_holes(speak, tmp_path):
    (line,) = (result := speak('"Hi" €€', pace=0.5, pauses={0: 0.5}, duration=3)).lines
    first = replace(line.words[0], phones=(Sound("HH", 1, 1.1 + 0.1), Sound("AY1", 1.2, 1.5)))
    result = replace(result, lines=(replace(line, words=(first, line.words[1]), speaker="Anna"),))
    assert saved(result, tmp_path / "a.TextGrid") == {
        "words": [(0, 1, ""), (1, 1.5, '"Hi"'), (1.5, 2, ""), (2, 2.5, "€€"), (2.5, 3, "")],
        "phones": [
            (0, 1, ""),
            (1, 1.2, "HH"),
            (1.2, 1.5, "AY1"),
            (1.5, 2, ""),
            (2, 2.5, "spn"),
            (2.5, 3, ""),
        ],
    }


@pytest.mark.parametrize(
    ("speakers", "names"),
    [(("Anna", "Bob"), ["Anna - words", "Bob - words"]), ((None, None), ["words", "speaker (2) - words"])],
)
def test_overlapping_speech_gets_tiers_of_its_own(speak, tmp_path, speakers, names):
    transcript = Transcript(tuple(TranscriptLine("one two", speaker=speaker) for speaker in speakers))
    tiers = saved(speak(transcript, starts=[1, 1.2]), tmp_path / "a.TextGrid")
    assert list(tiers) == names
    assert [[label for _, _, label in tier if label] for tier in tiers.values()] == [["one", "two"]] * 2
