"""Lyrics, cues as hints, bounds and re-timing."""

from dataclasses import replace

import numpy as np
import pytest

import syncline
from syncline import AlignmentError, InputError, Span, Transcript, TranscriptLine

FILM = (0, 1.0, 1, 2.0, 2, 1.0, 1, 0, 3.0, 2, 0, 1.5, 2, 1, 1.0, 0, 2, 2.0, 1)


def cues_for(talk, parts, times, move=lambda time: time):
    texts = [talk.lines[part] for part in parts if isinstance(part, int)]
    return [
        TranscriptLine(text, Span(move(own[0, 0]), move(own[-1, 1])))
        for text, own in zip(texts, times, strict=True)
    ]


def script(lines, **fields):
    return Transcript(tuple(lines), **fields)


def test_headings_are_not_sung_and_a_chorus_lands_on_each_repeat(talk, align):
    samples, times = talk.join(5.0, 0, 1, 8.0, 2, 1, 5.0)
    samples += talk.music(len(samples) / 16000 + 1)[: len(samples)]
    text = "[Verse 1]\n{0}\n[Chorus]\n{1}\n\nVerse 2:\n{2}\n[Chorus]\n{1}".format(*talk.lines)
    result = align(samples, text, lyrics=True)
    assert [line.status for line in result.lines] == ["unspoken", "aligned"] * 4
    assert talk.near([word for word in result.words if not word.note], times, 0.15)


def test_another_songs_lyrics_are_refused(talk, align):
    samples, _ = talk.join(*[0, 1, 2] * 3)
    samples += 3 * talk.music(40)[: len(samples)]
    assert len(align(samples, talk.text * 3, lyrics=True).words) == 84
    with pytest.raises(AlignmentError) as caught:
        align(samples, "\n".join(talk.absent * 3), lyrics=True)
    assert caught.value.reason == "transcript_mismatch"


@pytest.mark.parametrize("lyrics", [False, True])
@pytest.mark.parametrize("late", [-0.7, 0.7, 1.3])
def test_words_may_start_before_a_late_cue(late, lyrics, talk, align):
    samples, times = talk.join(1.0, 0, 1, 2)
    lines = cues_for(talk, (0, 1, 2), times, lambda time: time + late)
    assert talk.near(align(samples, script(lines), lyrics=lyrics).words, times, 0.06)


@pytest.mark.parametrize("lyrics", [False, True])
@pytest.mark.parametrize("take", [1, 2, 3])
def test_a_cue_chooses_between_repeats(take, lyrics, talk, align):
    samples, times = talk.join(0, 1, 1, 1, 2)
    wanted = [times[0], times[take], times[4]]
    result = align(samples, script(cues_for(talk, (0, 1, 2), wanted)), lyrics=lyrics)
    assert talk.near(result.words, wanted, 0.1)


@pytest.mark.parametrize("take", [0, 1, 2])
def test_a_lone_cue_chooses_between_repeats(take, talk, align):
    samples, times = talk.join(1, 1, 1)
    result = align(samples, script(cues_for(talk, (1,), [times[take]])))
    assert talk.near(result.words, [times[take]])


@pytest.mark.parametrize("refine", ["learned", "spectral", "none"])
@pytest.mark.parametrize("ctc", [False, True])
def test_bounds_are_a_rule(refine, ctc, talk, align, parrot):
    bounds = Span(4.605, 7.703)
    lines = [TranscriptLine(text, bounds=bounds if at == 1 else None) for at, text in enumerate(talk.lines)]
    result = align(talk.samples, script(lines), parrot if ctc else "builtin", refine=refine)
    assert bounds.start <= result.lines[1].start and result.lines[1].end <= bounds.end
    assert {word.status for word in result.words} == {"aligned"}


@pytest.mark.parametrize("hint", [{"bounds": Span(2, 1)}, {"bounds": Span(-1, 1)}, {"cue": Span(np.nan, 1)}])
def test_impossible_times_are_refused(hint, talk, align):
    with pytest.raises(InputError, match="line 1"):
        align(talk.samples, script([TranscriptLine("hello", **hint)]))


@pytest.mark.parametrize("neighbours", ["bounded", "free"])
def test_a_line_with_no_path_is_estimated_and_costs_no_other(neighbours, talk, align):
    lines = [
        TranscriptLine(text, bounds=Span(start, end) if neighbours == "bounded" else None)
        for text, start, end in zip(talk.lines, talk.cuts, talk.cuts[1:], strict=False)
    ]
    lines.insert(1, TranscriptLine(talk.absent[0], bounds=Span(4.2, 4.5)))
    result = align(talk.samples, script(lines), lyrics=True)
    assert [line.status for line in result.lines] == ["aligned", "estimated", "aligned", "aligned"]
    assert talk.near([word for word in result.words if word.status == "aligned"], [talk.times], 0.06)


@pytest.mark.parametrize("lyrics", [False, True])
def test_one_bad_cued_line_costs_no_other(lyrics, talk, align):
    samples, times = talk.join(0, 1, 2)
    lines = cues_for(talk, (0, 1, 2), times)
    lines[1] = replace(lines[1], text=" ".join(talk.absent * 4))
    result = align(samples, script(lines), lyrics=lyrics)
    assert talk.near(result.lines[0].words + result.lines[2].words, times[::2], 0.06)
    assert {word.status for word in result.lines[1].words} == {"estimated"}


@pytest.mark.parametrize(
    "move",
    [
        lambda time: time + 200,
        lambda time: time * 25 / 23.976 + 41,
        lambda time: time * 23.976 / 25,
        lambda time: time + 30 * (time > 26.2),
    ],
    ids=["late", "slow", "fast", "cut"],
)
def test_cues_for_another_release_find_their_speech(move, talk, align):
    samples, times = talk.join(*FILM)
    lines = cues_for(talk, FILM, times, move)
    lines.insert(5, TranscriptLine("[music]", Span(move(23.6), move(25.6))))
    result = align(samples, script(lines))
    assert talk.near([word for word in result.words if not word.note], times, 0.04)
    assert result.lines[5].status == "estimated"
    assert (result.lines[5].start, result.lines[5].end) == pytest.approx((23.6, 25.6), abs=0.3)


@pytest.mark.parametrize("after", [1, 2, 3])
def test_a_scene_added_near_the_end(after, talk, align):
    parts = [0, 1, 2] * 11
    samples, times = talk.join(*parts[:-after], 20.0, *parts[-after:])
    result = align(samples, script(cues_for(talk, parts, talk.join(*parts)[1])))
    assert talk.near(result.words, times, 0.04)


@pytest.mark.parametrize("pause", [0.0, 3.0])
def test_cues_of_a_cut_scene_survive_and_push_nothing_away(pause, talk, align):
    samples, times = talk.join(0, 1, pause, 2, 0)
    lines = cues_for(talk, (0, 1, 2, 0), times, lambda time: time + 12 * (time > 8))
    lines[2:2] = [TranscriptLine(text, Span(8 + 4 * at, 11 + 4 * at)) for at, text in enumerate(talk.absent)]
    result = align(samples, script(lines))
    assert [line.status for line in result.lines] == ["aligned"] * 2 + ["estimated"] * 3 + ["aligned"] * 2
    assert talk.near([word for word in result.words if word.status == "aligned"], times, 0.04)


def test_a_paraphrase_moves_with_its_neighbours(talk, align):
    samples, times = talk.join(*FILM)
    lines = cues_for(talk, FILM, times, lambda time: time + 60)
    lines[3] = replace(lines[3], text="Each year the flowers come out.")
    line = align(samples, script(lines)).lines[3]
    assert (line.start, line.end) == pytest.approx((times[3][0, 0], times[3][-1, 1]), abs=0.5)


def test_cues_can_be_kept_or_ignored(talk, align):
    samples, times = talk.join(0, 1, 2, 20.0)
    text = script(cues_for(talk, (0, 1, 2), times, lambda time: time + 15))
    kept = align(samples, text, cues="keep")
    assert all(line.status == "estimated" and line.start > 15 for line in kept.lines)
    assert talk.near(align(samples, text, cues="ignore").words, times, 0.03)


def test_subtitles_in_another_language_are_refused(talk, align):
    texts = (
        "Meine Großmutter hat diesen Birnbaum 1962 gepflanzt.",
        "Jedes Frühjahr füllt er den Garten mit weißen Blüten.",
        "Möchtest du auf ein Stück warmen Kuchen bleiben?",
    )
    lines = cues_for(talk, (0, 1, 2), talk.join(0, 1, 2)[1])
    with pytest.raises(AlignmentError, match="language: de.*follow the speech"):
        align(talk.samples, script(replace(line, text=text) for line, text in zip(lines, texts, strict=True)))


def test_a_subtitle_file_may_be_out_of_order_and_keeps_its_styling(talk, align, tmp_path):
    (tmp_path / "old.srt").write_text(
        f"1\n00:01:04,500 --> 00:01:07,700\n<i>{talk.lines[1]}</i>\n\n"
        f"2\n00:01:00,300 --> 00:01:04,100\n{talk.lines[0]}\n\n"
        f"3\n00:01:08,200 --> 00:01:10,800\n{talk.lines[2]}\n"
    )
    result = align(talk.path, tmp_path / "old.srt")
    assert talk.near(sorted(result.words, key=lambda word: word.start), [talk.times], 0.02)
    result.save(tmp_path / "new.srt")
    assert f"<i>{talk.lines[1]}</i>" in (tmp_path / "new.srt").read_text()


def test_speakers_on_tiers_may_overlap(talk, align):
    samples, times = talk.join(0, 1.0, 1, 3.0)
    other, (reply,) = talk.join(7.6, 2, 3.0)
    samples += other[: len(samples)]
    lines = [replace(line, speaker="Anna") for line in cues_for(talk, (0, 1), times)]
    lines.append(replace(cues_for(talk, (2,), [reply])[0], speaker="Bob"))
    # Nobody says this here, though Anna does elsewhere.
    lines.insert(1, TranscriptLine("white blossom", Span(1.0, 2.0), speaker="Carl"))
    first, aside, second, third = align(samples, script(lines, tiers=True)).lines
    assert third.start < second.end and talk.near(first.words, times[:1], 0.03)
    assert (third.start, third.end) == pytest.approx((reply[0, 0], reply[-1, 1]), abs=0.5)
    assert aside.end <= 3 and all(word.start is not None for word in aside.words + third.words)


def test_cues_beyond_the_audio_are_reported(talk):
    lines = cues_for(talk, (0, 1, 2), talk.join(0, 1, 2)[1])
    lines += [TranscriptLine(talk.absent[0], Span(start, start + 3)) for start in range(60, 560, 5)]
    with pytest.warns(syncline.SynclineWarning, match="700 of 728 words"):
        result = syncline.align(talk.path, script(lines), model="builtin")
    assert talk.near(result.words[:28], [talk.times], 0.02) and result.lines[3].status == "estimated"
