import csv
import io
import random

import pytest

import syncline
from syncline import corpus, formats
from syncline.locate.order import reading_order


def test_a_folder_is_one_recording_in_natural_order(make_folder, align, sentences, tmp_path):
    folder = make_folder(part10=(6.0, 11.32), part2=(0, 6.0))
    (folder / "cover.jpg").write_bytes(b"no sound")
    result = align(folder, "\n".join(sentences))
    assert [(p.name, p.start) for p in result.parts] == [("part2.wav", 0), ("part10.wav", 6.0)]
    assert result.lines[1].start < 6.0 < result.lines[1].end
    result.save(tmp_path / "book.json")
    assert (loaded := syncline.load(tmp_path / "book.json")) == result
    assert [clip.text for clip in corpus.segments(loaded, min_confidence=0)] == sentences


def test_a_folder_without_audio_is_refused(tmp_path, align):
    with pytest.raises(syncline.InputError, match="no audio files"):
        align(tmp_path, "Hello")


@pytest.mark.parametrize("order", [(2, 0, 1), (1, 2, 0), (0, 2, 1)])
def test_lines_are_found_in_any_order(make_folder, align, sentences, order):
    result = align(make_folder(**{f"t{n}": line for n, line in enumerate(order)}), "\n".join(sentences))
    assert all(word.status == "aligned" for word in result.words) and not result.gaps
    for part, line in zip(result.parts, (result.lines[number] for number in order), strict=True):
        assert part.start <= line.start < line.end <= part.start + part.duration + 0.05
    shown = [row for row in formats.render(result, "srt", layout="lines").splitlines() if row[:1].isupper()]
    assert [row.split()[0] for row in shown] == [sentences[number].split()[0] for number in order]


def test_a_text_that_repeats_stays_in_order(make_folder, align, sentences):
    order = [0, 1, 2, 1, 0, 1, 2, 2, 0, 1]
    folder = make_folder(**{f"t{n}": line for n, line in enumerate(order)})
    result = align(folder, "\n".join(sentences[number] for number in order))
    for part, line in zip(result.parts, result.lines, strict=True):
        assert part.start <= line.start < part.start + 1


@pytest.mark.parametrize("seed", range(20))
def test_every_word_is_looked_for_beside_its_section(seed):
    chance = random.Random(seed)
    edges = sorted(chance.sample(range(0, 5000, 10), 12))
    chains = list(map(range, edges[::2], edges[1::2]))
    assert reading_order(chains, 5000) is None
    chains = chains[1:] + chains[:1] if seed % 2 else chains[::-1]
    order = reading_order(chains, 5000)
    assert set(order) == set(range(5000))
    heard = {word for chain in chains for word in chain}
    assert [word for word in order if word in heard] == [word for chain in chains for word in chain]


def test_the_proofing_list_names_each_departure(make_folder, align, sentences):
    skipped = "=Nobody should touch those broken machines before Thursday."
    folder = make_folder(a=0, b=0, c=1, d=2)
    result = align(folder, "\n".join([sentences[0], sentences[1].replace("garden", "kitchen"), skipped]))
    rows = {row["kind"]: row for row in csv.DictReader(io.StringIO(formats.render(result, "proof")))}
    assert rows["repeated"]["file"] in ("a.wav", "b.wav") and rows["repeated"]["start"] < "00:00:01"
    assert (rows["doubtful"]["file"], rows["doubtful"]["text"]) == ("c.wav", "kitchen")
    assert rows["skipped"]["text"] == f"'{skipped}" and rows["added"]["file"] == "d.wav"
    labels = [row.split("\t") for row in formats.render(result, "labels").splitlines()]
    assert len(labels) == 4 and [float(row[0]) for row in labels] == sorted(float(row[0]) for row in labels)


def test_a_faithful_reading_has_an_empty_list(align, example):
    assert formats.render(align(example, example.with_suffix(".txt")), "labels") == ""
