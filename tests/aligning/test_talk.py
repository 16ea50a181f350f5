"""Conversation: overlap, faint words, tags, labels, and what the user is told."""

import numpy as np
import pytest

import syncline
from syncline.corpus import segments
from syncline.formats import render

RATE = 16000


def spoken(line):
    return [word for word in line.words if not word.note]


def reasons(result):
    return [notice.reason for notice in result.notices]


def samples_of(talk, first, last):
    return slice(round(talk.times[first, 0] * RATE), round(talk.times[last, 1] * RATE))


def labelled(talk, names=("ANA", "BO", "ANA")):
    return "\n".join(f"{name}: {line}" for name, line in zip(names, talk.lines, strict=True))


def test_a_turn_may_begin_before_the_last_has_ended(talk, align):
    (first, [one]), (second, [two]) = talk.join(0, 3.0), talk.join(2.9, 1)
    audio = np.pad(first, (0, max(0, len(second) - len(first))))
    audio[: len(second)] += second
    result = align(audio, f"ANA: {talk.lines[0]}\nBO: {talk.lines[1]}")
    assert result.lines[1].start < result.lines[0].end
    for line, times in zip(result.lines, (one, two), strict=True):
        assert np.abs(talk.spans(spoken(line)) - times).mean() < 0.15


def test_a_word_may_fall_inside_anothers_sentence(talk, align):
    audio, word = talk.samples.copy(), talk.samples[samples_of(talk, 1, 1)]
    audio[6 * RATE :][: len(word)] += word
    text = f"ANA: {talk.lines[0]} {talk.lines[1]}\nBO: Grandmother.\nANA: {talk.lines[2]}"
    result = align(audio, text)
    assert 5.7 < result.lines[1].start < 6.3 and all(w.start for line in result.lines for w in spoken(line))


def test_an_absent_turn_is_unspoken(talk, align):
    rows = labelled(talk).split("\n")
    result = align(talk.samples, "\n".join([rows[0], f"CY: {talk.absent[0]}", *rows[1:]]))
    assert [line.status for line in result.lines] == ["aligned", "unspoken", "aligned", "aligned"]


def test_words_under_a_noise_stay_in_their_line(talk, align):
    audio, where = talk.samples.copy(), samples_of(talk, 2, 4)
    audio[where] = np.resize(talk.samples[samples_of(talk, 19, 23)][::-1], where.stop - where.start)
    words = align(audio, talk.text).words[2:5]
    assert all(where.start / RATE - 0.2 < word.start < word.end < where.stop / RATE + 0.2 for word in words)


def test_words_with_no_sound_to_hide_in_are_unspoken(talk, align):
    audio, _ = talk.join(0, 2.0)
    result = align(audio, talk.lines[0].rstrip(".") + " or possibly earlier")
    assert [word.status for word in result.words[-4:]] == ["aligned", "unspoken", "unspoken", "unspoken"]


@pytest.mark.parametrize("skip", [True, False])
def test_labels_are_never_timed(skip, talk, align):
    result = align(
        talk.samples, labelled(talk, ("Grandmother", "Spring", "Grandmother")) + "\nSpring:", skip=skip
    )
    assert [line.speaker for line in result.lines[:3]] == ["Grandmother", "Spring", "Grandmother"]
    assert [word.start for word in result.words if word.note] == [None] * 4
    assert talk.near([word for word in result.words if not word.note], [talk.times], 0.02)


def test_a_label_that_is_read_out_is_no_speaker(talk, align):
    audio, _ = talk.join(talk.samples[samples_of(talk, 1, 1)], 0.4, 2)
    heard, unheard = (align(each, f"Grandmother: {talk.lines[2]}") for each in (audio, talk.join(2)[0]))
    assert (heard.lines[0].speaker, heard.words[0].status) == (None, "aligned")
    assert (unheard.lines[0].speaker, unheard.words[0].status) == ("Grandmother", "unspoken")


def test_stamps_choose_between_repeats(talk, align):
    audio, times = talk.join(0, 2, 8.0, 2, 1)
    text = f"[00:00] {talk.lines[0]}\n[00:{times[2][0, 0]:02.0f}] {talk.lines[2]}\n{talk.lines[1]}"
    assert align(audio, text).lines[1].start == pytest.approx(times[2][0, 0], abs=0.05)


def test_a_tag_covers_its_sound_and_an_unheard_one_nothing(talk, align):
    noise = np.random.default_rng(0).normal(0, talk.samples.std(), RATE)
    audio, times = talk.join(0, noise, 1, 0.5, 2)
    result = align(audio, f"{talk.lines[0]} [cough]\n{talk.lines[1]}\n[laughter]\n{talk.lines[2]}")
    cough, laughter = (word for word in result.words if word.note)
    assert (cough.start, cough.end) == pytest.approx((4.32, 5.32), abs=0.05)
    assert [phone.text for phone in cough.phones] == ["spn"] and laughter.status == "unspoken"
    assert talk.near([word for word in result.words if not word.note], times, 0.03)
    subtitles = render(result, "srt")
    assert "[cough]" in subtitles and "laughter" not in subtitles
    assert [clip.text for clip in segments(result, audio, sample_rate=RATE)] == talk.lines[1:]


@pytest.mark.parametrize("first", range(0, 6))
def test_brackets_are_spoken_or_not_as_a_whole(first, talk, align):
    words = talk.lines[2].split()
    audio, _ = talk.join(2)
    text = " ".join([*words[:first], "(" + " ".join(words[first : first + 3]) + ")", *words[first + 3 :]])
    assert all(word.status == "aligned" for word in align(audio, text).words)
    text = " ".join([*words[:first], f"({words[first]} nobody knows)", *words[first:]])
    assert [word.start is None for word in align(audio, text).words].count(True) == 3


def test_subtitles_show_speech_and_names_on_request(talk, align):
    rows = [
        f"[00:0{at}] **{name}:** {line}"
        for at, name, line in zip("048", ("Ana", "Bo", "Bo"), talk.lines, strict=True)
    ]
    result = align(talk.samples, "\n\n".join(rows).replace("pear", "*pear*"))
    plain, named = render(result, "srt"), render(result, "srt", speaker_names=True)
    assert not any(mark in plain for mark in ("*", "[", "Ana", "Bo:"))
    assert (named.count("Ana: My"), named.count("Bo: ")) == (1, 1)
    assert render(result, "vtt").count("<v Bo>") == 2


def test_the_audio_chooses_a_short_texts_language(talk, align, monkeypatch):
    monkeypatch.setattr("syncline.inputs.likely_languages", lambda *_: ("pt", "es", "en"))
    assert align(talk.join(2)[0], talk.lines[2]).language == "en"


def test_right_words_raise_no_notice(talk):
    assert not talk.result.notices


def test_a_notice_quotes_what_was_left_out(talk, align):
    result = align(talk.samples, "\n".join([talk.lines[0], talk.absent[1], *talk.lines[1:]]))
    [notice] = (each for each in result.notices if each.reason == "unspoken_text")
    assert talk.absent[1] in notice.message and "0:04" in notice.message
    assert (notice.line, notice.start, notice.end) == (1, result.lines[0].end, result.lines[2].start)


def test_a_notice_says_which_lines_of_a_book_matched(talk, align):
    result = align(talk.samples, "\n".join([*talk.absent * 10, *talk.lines, *talk.absent * 5]))
    assert (
        reasons(result) == ["partly_aligned", "matched_lines"]
        and "lines 31 to 33" in result.notices[1].message
    )


def test_a_forced_wrong_text_has_a_notice(talk, align):
    assert reasons(align(talk.samples, "\n".join(talk.absent), skip=False)) == ["low_confidence"]


@pytest.mark.parametrize(
    ("old", "new"), [("garden", "kitchen"), ("fills the", "fills"), ("spring, it", "spring,")]
)
def test_cut_leaves_out_a_misread_line(old, new, talk, align):
    result = align(talk.samples, talk.text.replace(old, new))
    kept, everything = (
        list(segments(result, talk.samples, sample_rate=RATE, keep_flawed=keep)) for keep in (False, True)
    )
    assert [clip.text for clip in kept] == talk.lines[::2] and len(everything) == 3


def test_a_held_filler_lasts_as_long_as_it_is_held(talk, align):
    time = np.arange(RATE) / RATE
    harmonics = np.arange(1, 45)[:, None] * 92.0
    gains = np.prod(
        [1 / abs(1 - (harmonics / f) ** 2 + 0.1j * harmonics / f) for f in (630, 1200, 2500, 3500)], 0
    )
    vowel = (gains / harmonics**0.7 * np.sin(2 * np.pi * harmonics * (time - 0.02 * time**2))).sum(axis=0)
    audio, _ = talk.join(0, vowel / vowel.std() * talk.samples.std(), 1)
    filler = align(audio, f"{talk.lines[0]} Uh, {talk.lines[1]}").words[8]
    assert (filler.start, filler.end) == pytest.approx((4.32, 5.32), abs=0.1)
    [gap] = align(audio, "\n".join(talk.lines[:2])).gaps
    assert 4.2 < gap.start < gap.end < 5.4


def test_a_text_of_labels_alone_is_refused(talk):
    with pytest.raises(syncline.InputError, match="no word"):
        syncline.align(talk.path, "SPEAKER 1:\nSPEAKER 2:")
