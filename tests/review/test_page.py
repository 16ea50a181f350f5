import random
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from syncline.audio import wav_bytes
from syncline.errors import SynclineWarning
from syncline.formats import review
from syncline.result import Part, Source, Span

GAP = "Type what is said"
WAVE_Y, WORD_Y, PHONE_Y = 60, 205, 233


def times(alignment):
    return [(word.start, word.end) for word in alignment.words]


def test_a_clicked_word_plays_its_own_samples_and_no_more(user, alignment):
    page = user.open(alignment)
    page.evaluate("""() => { AudioBufferSourceNode.prototype.start = function (when, offset, length) {
        const wave = this.buffer.getChannelData(0).slice(offset * 16000);
        window.played = [length, wave.findLastIndex((sample) => Math.abs(sample) > 0.3) / 16000] } }""")
    user.click("three.")
    user.until("window.played")
    assert page.evaluate("played") == pytest.approx([0.5, 0.5], abs=0.002)


def test_a_slowed_word_stops_at_its_end(user, alignment):
    user.open(alignment).select_option("#speed", "0.75")
    user.click("five")
    user.until("audio.paused && audio.played.length && audio.currentTime === 6.5")


def test_the_spectrogram_lies_on_the_timeline_far_into_a_recording(user, alignment):
    samples = np.zeros(40 * 16000)
    samples[round(33.5 * 16000) :][:1600] = 0.5 * np.sin(np.arange(1600) * np.pi / 4)
    Path(alignment.audio_path).write_bytes(wav_bytes(samples, 16000))
    page = user.open(replace(alignment, duration=40.0))
    page.evaluate("() => timeline.view(33, 1.2)")
    user.until("timeline.spectrogram.shown?.start === 33")
    alphas = page.evaluate("""() => Array.from(timeline.spectrogram.picture.getContext("2d")
        .getImageData(0, 0, 1200, 128).data.filter((_, n) => n % 4 === 3))""")
    rows, columns = np.nonzero(np.reshape(alphas, (128, 1200)) > 230)
    assert (columns.min(), columns.max()) == pytest.approx((500, 600), abs=3)
    assert 8000 - 62.5 * (np.median(rows) + 1) == pytest.approx(2000, abs=70)


def test_the_text_is_highlighted_as_it_plays(user, alignment):
    user.open(alignment)
    user.press("Space")
    for text in ("One", "two,"):
        user.until(f"document.querySelector('.playing')?.textContent === '{text}'")


def test_keys_step_through_doubts_unspoken_text_and_gaps(user, alignment):
    user.open(alignment)
    assert [user.press(key) for key in "nnnnnpp"] == ["two,", "Never", GAP, "five", "two,", "five", GAP]
    assert [user.press(key) for key in ("ArrowRight", "ArrowRight", "ArrowLeft")] == ["four", "five", "four"]


def test_an_untouched_result_is_saved_as_it_was(user, alignment):
    alignment = replace(alignment, source=Source("srt", "1\n</script>"), audio_track=0, lyrics=True)
    user.open(alignment)
    assert user.save() == alignment


def test_a_shared_boundary_moves_both_words_and_can_be_undone(user, alignment):
    user.open(alignment)
    user.drag(1.0, 1.5)
    moved = user.save()
    assert times(moved)[:2] == [(0.5, 1.5), (1.5, 1.6)]
    user.press("Control+z")
    assert user.save() == alignment
    user.press("Control+Shift+z")
    assert user.save() == moved


def test_shift_parts_two_words(user, alignment):
    user.open(alignment).keyboard.down("Shift")
    user.drag(0.98, 0.78)
    user.page.keyboard.up("Shift")
    assert times(user.save())[:2] == [(0.5, 0.8), (1.0, 1.6)]


def test_a_boundary_stops_at_its_neighbours_and_takes_from_a_gap(user, alignment):
    user.open(alignment)
    user.drag(2.0, 0.2)
    user.drag(2.5, 3.5, WAVE_Y)
    user.drag(6.5, 0.1)
    result = user.save()
    assert (times(result)[2], times(result)[-1]) == ((1.6, 3.5), (5.6, 5.61))
    assert result.gaps == (Span(3.5, 4.5),)


def test_a_phone_boundary_moves_alone(user, alignment):
    user.open(alignment)
    user.drag(1.2, 1.1, PHONE_Y)
    result = user.save()
    assert [phone.start for phone in result.words[1].phones] == [1.0, 1.1, 1.4]
    assert times(result) == times(alignment)


def test_escape_abandons_a_drag(user, alignment):
    user.open(alignment)
    user.drag(1.0, 1.4, release=False)
    user.press("Escape")
    user.page.mouse.up()
    assert "0:01.400" not in user.page.locator("#facts").text_content()
    assert user.save() == alignment


def test_zooming_makes_a_drag_finer(user, alignment):
    user.open(alignment)
    user.press("+")
    user.drag(2.0, 2.4)
    assert times(user.save())[0] == (0.5, 1.2)


def test_words_can_be_nudged_confirmed_placed_and_struck_out(user, alignment):
    page = user.open(alignment)
    user.press("n", "f", "a", "c", "n", "u", "n", "n", "n", "u")
    result = user.save()
    one, two, _, never, said, _, five = result.words
    assert (one.end, two.start, two.end, two.confidence) == (0.99, 0.99, 1.61, 1)
    assert (never.status, result.lines[1].status, said.status) == ("estimated", "estimated", "unspoken")
    assert (five.status, five.phones) == ("unspoken", ())
    assert page.locator("main .unspoken, main .struck").all_text_contents() == ["said", "five"]
    assert [word.text for word in result.words if word.locked] == ["One", "two,", "five"]


def test_no_run_of_edits_breaks_the_result(user, alignment):
    user.open(alignment)
    chance = random.Random(0)
    for _ in range(2):
        for _ in range(10):
            user.press(
                *chance.choices(
                    ["ArrowRight", "n", "u", "u", "c", "a", "Shift+s", "d", "f", "Control+Enter"], k=3
                )
            )
        for start, end in chance.sample(times(user.save()), 3):
            user.drag(chance.choice([start, end]) or 0.01, chance.uniform(0, 8))
        timed = [span for span in times(user.save()) if span[0] is not None]
        assert all(a[1] <= b[0] for a, b in pairwise(timed))
    while user.page.locator("#undo").is_enabled():
        user.press(*["Control+z"] * 10)
    assert user.save() == alignment


def test_speakers_who_overlap_do_not_hinder_each_other(user, alignment, line):
    lines = (line("hello", (1.0, 2.0), speaker="Ann"), line("yes", (1.5, 2.5), speaker="Bo"))
    user.open(replace(alignment, lines=lines))
    user.drag(2.0, 2.8, WORD_Y + 18)
    assert times(user.save()) == [(1.0, 2.8), (1.5, 2.5)]


def test_hostile_text_stays_text(user, alignment, line):
    text = "😀</script><script>window.hit=1</script> <img/src=x/onerror=hit=1> <!--<script> $data&amp;\ud800"
    hostile = line(text, (1, 2), (2, 3), (3, 4), None, speaker="<b>Ann</b>")
    path = user.folder / "<img src=x onerror=hit=1>.wav"
    path.write_bytes((user.folder / "my talk #1.wav").read_bytes())
    alignment = replace(alignment, lines=(hostile,), gaps=(), audio_path=str(path), language='"><i>')
    page = user.open(alignment)
    assert page.locator("main .word").all_text_contents()[:3] == text.split()[:3]
    assert page.locator("h1").text_content() == path.name
    assert page.locator("img, b, i").count() == 0
    assert page.evaluate("window.hit") is None
    assert user.save() == alignment


def test_right_to_left_lines_run_from_the_right(user, alignment, line):
    page = user.open(replace(alignment, lines=(line("BBC שלום עולם", (1, 2), (2, 3), (3, 4)),)))
    lefts = [word.bounding_box()["x"] for word in page.locator("main .word").all()]
    assert lefts == sorted(lefts, reverse=True)
    assert user.press("ArrowLeft", "ArrowLeft") == "שלום"


def test_a_book_builds_only_the_words_in_sight(user, alignment, line):
    spans = [(n / 2000, (n + 1) / 2000) for n in range(12000)]
    book = line("word " * 11999 + "last", *spans[:-1], (*spans[-1], 0.1))
    page = user.open(replace(alignment, lines=(book,), gaps=()))
    assert user.press("n") == "last"
    user.until("document.querySelector('.selected').getBoundingClientRect().bottom < innerHeight")
    assert page.locator("main").text_content() == book.text
    assert page.locator("main .word").count() < 4000


def test_long_audio_is_linked(user, alignment, monkeypatch):
    monkeypatch.setattr(review, "EMBED_SECONDS", 5)
    with pytest.warns(SynclineWarning, match="links to"):
        page = user.open(alignment)
    user.until("audio.duration === 8")
    assert page.locator("audio").get_attribute("src") == "my%20talk%20%231.wav"


def test_missing_audio_can_be_chosen(user, alignment):
    with pytest.warns(SynclineWarning):
        page = user.open(replace(alignment, audio_path=None))
    assert user.press("n", "Space") == "two,"
    assert page.locator("#no-sound").is_visible()
    page.locator("#choose").set_input_files(alignment.audio_path)
    user.until("audio.duration === 8")


def test_a_result_with_no_lines(user, alignment):
    empty = replace(alignment, lines=())
    user.open(empty)
    assert user.press("ArrowRight", "u", "n") == GAP
    assert user.save() == empty


def test_the_notebook_player_plays(user, alignment):
    user.page.set_content(review.notebook_html(alignment))
    frame = user.page.frame_locator("iframe")
    frame.get_by_text("five", exact=True).click()
    frame.locator("#clock", has_text="0:06.50").wait_for()
    assert frame.locator("#save").is_hidden()


def test_a_long_folder_is_played_from_its_files(user, alignment, monkeypatch):
    monkeypatch.setattr(review, "EMBED_SECONDS", 5)
    (folder := user.folder / "parts").mkdir()
    for name, seconds in (("1.wav", 5.2), ("2.wav", 2.8)):
        (folder / name).write_bytes(wav_bytes(np.zeros(round(seconds * 16000)), 16000))
    parts = Part("1.wav", 0, 5.2), Part("2.wav", 5.2, 2.8)
    with pytest.warns(SynclineWarning, match="links to"):
        user.open(replace(alignment, audio_path=str(folder), parts=parts))
    user.click("four")
    user.until("audio.src.endsWith('2.wav') && audio.paused && Math.abs(audio.currentTime - 0.4) < 1e-3")


def test_the_timeline_follows_again_after_the_end(user, alignment):
    page = user.open(alignment)
    page.evaluate("() => { timeline.view(7.5, 0.5); player.seek(7.8) }")
    user.press("Space")
    user.until("audio.ended")
    user.press("Space")
    user.until("timeline.start > 0.2 && timeline.start < 4")


@pytest.mark.parametrize("size", [(380, 700), (900, 380)])
def test_a_small_window_keeps_the_times_and_the_text(user, alignment, size):
    user.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    page = user.open(alignment)
    user.press("n")
    facts, word = (page.locator(each).bounding_box() for each in ("#facts", "main .selected"))
    assert facts["width"] > 200 and facts["x"] + facts["width"] <= size[0]
    assert word["y"] + word["height"] <= size[1]


def test_a_phrase_is_found_across_lines_and_stays_marked(user, alignment):
    page = user.open(alignment)
    assert user.press("Control+f", *"three never", "Enter", "Escape", "Space") == "three."
    user.until("audio.currentTime > 2.05")
    assert page.locator("main .found").all_text_contents() == ["three.", "Never"]


def test_departures_are_listed_most_certain_first(user, alignment):
    page = user.open(alignment)
    labels = page.locator("#departures option").all_text_contents()[1:]
    assert labels == ["0:03 skipped Never said", "0:03 added", "0:01 doubtful two,"]
    page.select_option("#departures", index=3)
    assert user.press() == "two,"
