import io
import json
import re
import wave
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.audio import wav_bytes
from syncline.corpus import cut, segments
from syncline.corpus.grouping import CutOptions, Piece, group
from syncline.errors import AlignmentError, InputError, SynclineWarning
from syncline.result import Alignment, Line, Span, Word

RATE = 22050


def spoken(*lines):
    """An alignment, and its audio with a tone in each half second.

    `~` marks an unspoken word, `?` an estimated one, and `_` is a tone that the text lacks.
    """
    slot, made, gaps = 0, [], []
    for marked in lines:
        words, text = [], ""
        for token in marked.split():
            times = Span(slot / 2 + 0.1, slot / 2 + 0.4)
            slot += token[0] != "~"
            if token == "_":
                gaps.append(times)
                continue
            status = {"~": "unspoken", "?": "estimated"}.get(token[0], "aligned")
            start, end = (None, None) if status == "unspoken" else (times.start, times.end)
            token, text = token.lstrip("~?"), text + " " * bool(text)
            offsets = (len(text), len(text) + len(token))
            confidence = 0.2 if token == "doubt" else 0.9
            words.append(Word(token, start, end, confidence, status, offsets, note=token.endswith(":")))
            text += token
        timed = [word for word in words if word.start is not None]
        made.append(Line(text, timed[0].start, timed[-1].end, 0.9, "aligned", tuple(words)))
    time = np.arange(slot * RATE // 2) / RATE
    samples = np.round(8000 * np.sin(2000 * time) * (abs(time % 0.5 - 0.25) < 0.15)) / 32768
    return Alignment(tuple(made), len(time) / RATE, language="en", gaps=tuple(gaps)), samples.astype("f4")


def texts(*lines, **options):
    alignment, samples = spoken(*lines)
    return [segment.text for segment in segments(alignment, samples, sample_rate=RATE, **options)]


def saved(folder, *lines, name="talk"):
    alignment, samples = spoken(*lines)
    (folder / f"{name}.wav").write_bytes(wav_bytes(samples, RATE))
    replace(alignment, audio_path=str(folder / f"{name}.wav")).save(folder / f"{name}.json")
    return folder / f"{name}.json"


def test_units():
    lines = "Dr. Lee came. She", "sat down."
    assert texts(*lines) == list(lines)
    assert texts(*lines, by="sentence") == ["Dr. Lee came.", "She sat down."]
    assert texts(*lines, by="word") == ["Dr.", "Lee", "came.", "She", "sat", "down."]
    assert texts(*lines, by="utterance", max_duration=2.2) == ["Dr. Lee came.", "She sat down."]


def test_flawed_clips_are_left_out_unless_asked_for():
    lines = "~ANNA: fine here", "a _ gap", "~not said", "a ?guess", "some doubt"
    assert texts(*lines) == ["fine here", "some doubt"]
    assert texts(*lines, min_confidence=0.5) == ["fine here"]
    assert texts(*lines, keep_flawed=True) == ["fine here", "a gap", "said", "a guess", "some doubt"]
    assert texts(*lines, by="utterance", min_duration=0) == ["fine here a", "gap", "said a", "some doubt"]


def test_clips_are_sample_exact_quiet_at_the_edges_and_clear_of_gaps():
    alignment, samples = spoken("one two _ three")
    clips = list(segments(alignment, samples, sample_rate=RATE, by="word"))
    assert clips[0].end_sample == clips[1].start_sample
    assert clips[1].end <= alignment.gaps[0].start + 1 / RATE and clips[2].start >= alignment.gaps[0].end
    for clip in clips:
        assert clip.samples[0] == clip.samples[-1] == 0
        with wave.open(io.BytesIO(clip.wav_bytes())) as file:
            assert file.getframerate() == RATE
            written = np.frombuffer(file.readframes(RATE), "<i2") / 32768
        assert np.array_equal(written, samples[clip.start_sample : clip.end_sample])


def test_crosstalk_is_a_flaw():
    alignment, samples = spoken("one two", "three four")
    other = Line("hm", 0.2, 0.3, 0.9, "aligned", (Word("hm", 0.2, 0.3, 0.9, "aligned", (0, 2)),), "B")
    alignment = replace(alignment, lines=(*alignment.lines, other))
    assert [clip.text for clip in segments(alignment, samples, sample_rate=RATE)] == ["three four"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=60), st.integers(0, 40), st.integers(1, 40))
def test_utterances_stay_in_range_and_in_order(lengths, shortest, spread):
    edges = np.cumsum([0, *lengths]).tolist()
    word = Word("word.", 0, 1, 1, "aligned", (0, 5))
    pieces = [
        Piece(word, 0, 0, True, start, stop, 1.0) for start, stop in zip(edges, edges[1:], strict=False)
    ]
    clips = list(group(pieces, set(), CutOptions("utterance", shortest, shortest + spread), 1))
    assert all(shortest <= clip[-1].stop - clip[0].start <= shortest + spread for clip in clips)
    starts = [piece.start for clip in clips for piece in clip]
    assert starts == sorted(set(starts))
    if all(shortest <= length <= shortest + spread for length in lengths):
        assert len(starts) == len(pieces)


def test_a_data_set_has_both_manifests_and_no_text_in_its_paths(tmp_path):
    summary = cut(saved(tmp_path, "../../up test", "a/b two"), tmp_path / "set")
    assert (summary.clips, summary.words, summary.total_words) == (2, 4, 4)
    assert sorted(path.name for path in (tmp_path / "set").iterdir()) == [
        "clips",
        "cuts.jsonl",
        "manifest.jsonl",
        "metadata.jsonl",
    ]
    for name, key in (("manifest.jsonl", "audio_filepath"), ("metadata.jsonl", "file_name")):
        rows = [json.loads(line) for line in (tmp_path / "set" / name).read_text().splitlines()]
        assert [row["text"] for row in rows] == ["../../up test", "a/b two"]
        for row in rows:
            assert re.fullmatch(r"clips/\d+/\d+\.wav", row[key])
            with wave.open(str(tmp_path / "set" / row[key])) as file:
                assert file.getnframes() / RATE == row["duration"]


def test_only_an_earlier_cut_is_replaced_and_only_when_asked(tmp_path):
    result, folder = saved(tmp_path, "one two three"), tmp_path / "set"
    cut(result, folder, by="word")
    with pytest.raises(InputError, match="--replace"):
        cut(result, folder)
    with pytest.raises(AlignmentError, match="No clip"):
        cut(result, folder, replace=True, min_duration=60)
    assert len(list(folder.rglob("*.wav"))) == 3
    cut(result, folder, replace=True)
    assert len(list(folder.rglob("*.wav"))) == 1
    (folder / "clips/mine.wav").touch()
    with pytest.raises(InputError, match="in the way"):
        cut(result, folder, replace=True)


def test_the_wrong_recording_is_refused_and_stops_no_other(tmp_path):
    saved(tmp_path, "one two", name="a")
    result = saved(tmp_path, "one two three", name="b")
    with pytest.raises(InputError, match="lasts 1.00 s"):
        cut(result, tmp_path / "set", audio=tmp_path / "a.wav")
    (tmp_path / "b.wav").unlink()
    with pytest.warns(SynclineWarning, match="b.wav"):
        assert cut(tmp_path, tmp_path / "set").clips == 1


def test_spoken_forms_keep_their_punctuation():
    alignment, samples = spoken('Dr. Lee paid "$5," (50%) in 1962.')
    readings = {"Dr.": "doctor", '"$5,"': "five dollars", "(50%)": "fifty percent", "1962.": "sixty two"}
    [line] = alignment.lines
    words = tuple(replace(word, spoken=readings.get(word.text)) for word in line.words)
    [clip] = segments(replace(alignment, lines=(replace(line, words=words),)), samples, sample_rate=RATE)
    assert clip.spoken == 'doctor Lee paid "five dollars," (fifty percent) in sixty two.'
