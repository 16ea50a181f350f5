import warnings
from fractions import Fraction

import av
import numpy as np
import pytest

import syncline
from syncline import AlignmentError, Span, corpus, formats
from syncline.audio import wav_bytes
from syncline.formats.clock import format_clock
from syncline.locate.activity import activity_of, fit_cues

GERMAN = (
    "Meine Großmutter hat diesen <i>Birnbaum</i> gepflanzt.",
    "Jedes Frühjahr füllt er den Garten mit weißen Blüten.",
    "Möchtest du auf ein Stück warmen Kuchen bleiben?",
)


@pytest.fixture(scope="module")
def film(talk):
    """Samples, and the sentence and span of each cue."""
    chance = np.random.default_rng(0)
    order = chance.integers(3, size=18).tolist()
    samples, times = talk.join(
        *(part for line in order for part in (float(chance.uniform(0.1, 6)), line)), 3.0
    )
    return samples, [
        (line, Span(own[0, 0] - 0.05, own[-1, 1] + 0.2)) for line, own in zip(order, times, strict=True)
    ]


def srt(path, cues, texts=GERMAN, move=lambda number, time: time):
    blocks = (
        f"{n + 1}\n{format_clock(move(n, span.start), ',')} --> {format_clock(move(n, span.end), ',')}\n"
        f"{texts[line]}\n\n"
        for n, (line, span) in enumerate(cues)
    )
    path.write_text("".join(blocks), "utf-8")
    return path


MOVES = {
    "late": lambda number, time: time + 3607.3,
    "rate": lambda number, time: time * 25 / 23.976 + 2,
    "cut": lambda number, time: time + (2 if number < 9 else 31),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_translation_is_put_in_step(film, align, tmp_path, move):
    samples, cues = film
    result = align(samples, srt(tmp_path / "old.srt", cues, move=MOVES[move]))
    assert result.translated and {word.status for word in result.words} == {"estimated"}
    with warnings.catch_warnings(action="ignore"):
        result.save(tmp_path / "new.json")
        syncline.load(tmp_path / "new.json").save(tmp_path / "new.srt")
    assert "<i>Birnbaum</i>" in (tmp_path / "new.srt").read_text("utf-8")
    for line, (_, span) in zip(formats.read_transcript(tmp_path / "new.srt").lines, cues, strict=True):
        assert line.cue.start == pytest.approx(span.start, abs=0.15)
        assert line.cue.end - line.cue.start == pytest.approx(span.end - span.start, abs=0.01)


@pytest.mark.filterwarnings("ignore")
def test_cues_that_were_right_do_not_move(film, align, tmp_path):
    old = srt(tmp_path / "old.srt", film[1])
    assert formats.render(align(film[0], old), "srt") == old.read_text("utf-8")


def test_subtitles_in_the_spoken_language_are_aligned_by_their_words(film, talk, align, tmp_path):
    old = srt(tmp_path / "old.srt", film[1], talk.lines, MOVES["cut"])
    assert {word.status for word in align(film[0], old).words} == {"aligned"}
    assert align(film[0], old, translated=True).translated


@pytest.mark.parametrize("translated", [False, True])
def test_another_films_subtitles_and_too_few_are_refused(film, align, tmp_path, translated):
    samples, cues = film
    backwards = [(line, Span(200 - span.end, 200 - span.start)) for line, span in cues[::-1]]
    for wrong in (backwards, cues[:2]):
        with pytest.raises(AlignmentError, match="follow the speech"):
            align(samples, srt(tmp_path / "old.srt", wrong), translated=translated)


def test_subtitles_stand_in_for_the_audio(film, talk, align, tmp_path):
    right = srt(tmp_path / "right.srt", film[1], talk.lines)
    result = align(right, srt(tmp_path / "old.srt", film[1], move=MOVES["rate"]))
    assert [line.start for line in result.lines] == pytest.approx([s.start for _, s in film[1]], abs=0.06)
    with pytest.raises(syncline.InputError, match="Only subtitles"):
        align(right, talk.text)


@pytest.mark.parametrize("seed", range(8))
def test_scenes_may_be_added_and_lost(seed):
    chance = np.random.default_rng(seed)
    edges = np.cumsum(chance.uniform((0.3, 1), (6, 5), (90, 2))).reshape(-1, 2)
    cues = [Span(*each) for each in edges.tolist()]
    shifts = np.repeat([5, 50, 50 - (edges[66, 0] - edges[60, 0])], [30, 30, 30])
    speech = [Span(*each) for each in np.delete(edges + shifts[:, None], range(60, 66), axis=0).tolist()]
    fit = fit_cues(cues, [True] * 90, activity_of(speech))
    placed = [cue.start for cue in fit.cues[:60] + fit.cues[66:]]
    assert fit.is_sure and np.mean(np.abs(np.subtract(placed, [each.start for each in speech])) < 0.1) > 0.95
    assert fit.is_present.count(False) in (5, 6, 7)


def test_a_film_pairs_with_each_of_its_subtitles(film, talk, tmp_path):
    (tmp_path / "film.wav").write_bytes(wav_bytes(film[0], 16000))
    srt(tmp_path / "film.en.srt", film[1], talk.lines)
    srt(tmp_path / "film.de-AT.forced.srt", film[1])
    outcomes = corpus.align_corpus(tmp_path, workers=1, model="builtin")
    assert {each.name: each.alignment.translated for each in outcomes} == {
        "film.en": False,
        "film.de-AT.forced": True,
    }


def test_a_videos_frame_rate_is_kept_with_its_result(talk, align, tmp_path):
    with av.open(str(tmp_path / "film.mkv"), "w") as film:
        video = film.add_stream("mpeg4", Fraction(24000, 1001), width=16, height=16)
        audio = film.add_stream("flac", 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(talk.samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        for stream, frames in (
            (video, [av.VideoFrame(16, 16, "yuv420p") for _ in range(270)]),
            (audio, [frame]),
        ):
            for number, each in enumerate(frames):
                each.pts = number
                film.mux(stream.encode(each))
            film.mux(stream.encode(None))
    align(tmp_path / "film.mkv", talk.text).save(tmp_path / "film.json")
    assert syncline.load(tmp_path / "film.json").frame_rate == pytest.approx(24000 / 1001)
