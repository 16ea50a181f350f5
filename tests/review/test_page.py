import random
from dataclasses import replace
from itertools import pairwise

import pytest

from syncline import formats
from syncline.errors import SynclineWarning
from syncline.formats import review
from syncline.result import Source, Span

WIDTH = 1200
WAVE_Y, WORD_Y, PHONE_Y = 80, 165, 193


class Reviewer:
    """Uses the page with mouse and keys alone. The whole of an 8-second recording is in sight."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, alignment):
        alignment.save(self.folder / "review.html")
        self.page.goto((self.folder / "review.html").as_uri())
        return self.page

    def until(self, condition):
        # The page's policy forbids the eval that wait_for_function needs.
        for _ in range(1000):
            if self.page.evaluate(
                f"() => {{ const audio = document.querySelector('audio'); return {condition} }}"
            ):
                return
            self.page.wait_for_timeout(10)
        pytest.fail(f"Never true: {condition}")

    def point(self, time, y):
        return time / 8 * WIDTH, self.page.locator("#timeline").bounding_box()["y"] + y

    def drag(self, start, end, y=WORD_Y, release=True):
        self.page.mouse.move(*self.point(start, y))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end, y), steps=2)
        if release:
            self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.page.locator("#selected-text").text_content()

    def save(self):
        with self.page.expect_download() as download:
            self.press("Control+s")
        assert download.value.suggested_filename == "review.corrected.json"
        result = formats.load(download.value.path())
        for line in result.lines:
            timed = [word for word in line.words if word.start is not None]
            assert not timed or (line.start, line.end) == (timed[0].start, timed[-1].end)
            for word in (word for word in timed if word.phones):
                assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
                assert all(phone.start < phone.end for phone in word.phones)
                assert all(a.end <= b.start for a, b in pairwise(word.phones))
        return result


@pytest.fixture
def user(browser, tmp_path):
    page = browser.new_page(viewport={"width": WIDTH, "height": 700})
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
    yield Reviewer(page, tmp_path)
    page.close()
    assert not problems


def times(alignment):
    return [(word.start, word.end) for word in alignment.words]


def test_a_clicked_word_plays_and_stops_at_its_end(user, alignment):
    page = user.open(alignment)
    page.get_by_text("five", exact=True).click()
    user.until("audio.paused && audio.played.length && audio.currentTime === 6.5")
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(5.6)


def test_the_text_is_highlighted_as_it_plays(user, alignment):
    user.open(alignment)
    user.press("Space")
    for text in ("One", "two,"):
        user.until(f"document.querySelector('.playing')?.textContent === '{text}'")


def test_keys_step_through_doubts_unspoken_text_and_gaps(user, alignment):
    user.open(alignment)
    assert [user.press(key) for key in "nnnnnpp"] == ["two,", "Never", "Gap", "five", "two,", "five", "Gap"]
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
    assert page.locator("main .unspoken").all_text_contents() == ["said", "five"]


def test_no_run_of_edits_breaks_the_result(user, alignment):
    user.open(alignment)
    chance = random.Random(0)
    for _ in range(2):
        for _ in range(10):
            user.press(*chance.choices(["ArrowRight", "n", "u", "u", "c", "a", "Shift+s", "d", "f"], k=3))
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
    assert user.press("ArrowRight", "u", "n") == "Gap"
    assert user.save() == empty


def test_the_notebook_player_plays(user, alignment):
    user.page.set_content(review.notebook_html(alignment))
    frame = user.page.frame_locator("iframe")
    frame.get_by_text("five", exact=True).click()
    frame.locator("#clock", has_text="0:06.50").wait_for()
    assert frame.locator("#save").is_hidden()
