import random
from dataclasses import replace

import pytest

from syncline.result import Source, Span


def texts(result):
    return [line.text for line in result.lines]


def test_words_are_retyped_split_joined_and_deleted(user, alignment):
    user.open(alignment)
    user.click("One")
    user.type("Won")
    user.click("two,")
    user.type("to you,")
    user.click("four")
    user.press("Control+j")
    user.click("Never")
    user.press("Delete")
    result = user.save()
    assert texts(result) == ["Won to you, three.", "said", "fourfive"]
    won, to, you, *_, joined = result.words
    assert (won.start, won.end, won.phones, won.locked) == (0.5, 1.0, (), False)
    assert (to.start, to.end, you.end, you.status) == (1.0, you.start, 1.6, "estimated")
    assert (joined.start, joined.end) == (5.0, 6.5)
    user.press(*["Control+z"] * 4)
    assert user.save() == alignment


def test_typing_over_a_word_runs_no_shortcut(user, alignment):
    page = user.open(alignment)
    user.click("three.")
    page.keyboard.type("used\n")
    word = user.save().words[2]
    assert (word.text, word.start, word.end, word.status) == ("used", 2.0, 2.5, "aligned")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (None, ["One two, three.", "and a half", "Never said", "four  five"]),
        (Source("srt", ""), ["One two, three. and a half", "Never said", "four  five"]),
    ],
)
def test_the_words_of_a_gap_can_be_typed(user, alignment, source, expected):
    user.open(replace(alignment, source=source))
    user.click("1.5 s not in the text")
    user.type("and a half")
    result = user.save()
    assert texts(result) == expected and not result.gaps
    assert (result.words[3].start, result.words[5].end) == (3.0, 4.5)


def test_a_line_gets_a_speaker(user, alignment):
    page = user.open(alignment)
    user.click("five")
    page.locator("#speaker").fill("<b>Sue")
    assert [line.speaker for line in user.save().lines] == [None, None, "<b>Sue"]


def test_a_gap_comes_back_when_a_word_leaves_it(user, alignment):
    user.open(alignment)
    user.drag(2.5, 4.8)
    assert not user.save().gaps
    user.drag(4.8, 2.5)
    assert user.save().gaps == alignment.gaps


def test_a_selection_out_of_sight_is_not_changed(user, alignment):
    page = user.open(alignment)
    user.click("One")
    page.evaluate("() => timeline.view(6, 2)")
    user.press("u")
    assert user.save() == alignment
    user.press("u")
    assert user.save().words[0].status == "unspoken"


def test_unspoken_words_go_into_the_gap_at_their_place_or_where_the_user_points(user, alignment):
    page = user.open(alignment)
    user.click("Never")
    user.press("Control+Enter")
    never, said = user.save().lines[1].words
    assert (never.start, never.end, said.end) == (3.0, said.start, 4.5)
    user.press("Control+z")
    page.mouse.click(*user.point(7.0, 60))
    user.press("Control+Enter")
    result = user.save()
    assert result.lines[1].start == pytest.approx(7.0, abs=0.01) and result.gaps == alignment.gaps
    assert result.lines[2] == alignment.lines[2]


def test_placing_a_word_crushes_no_neighbour(user, alignment, line):
    lines = line("a big cat", (1.0, 1.04), None, (1.04, 1.6)), line("I am it", (2.0, 2.05), None, (2.05, 2.1))
    page = user.open(replace(alignment, lines=lines))
    for text in ("big", "am"):
        user.click(text)
        user.press("u")
    assert "no room" in page.locator("#notice").text_content()
    first, second = user.save().lines
    assert [(word.start, word.end) for word in first.words] == [(1.0, 1.04), (1.04, 1.1), (1.1, 1.6)]
    assert second == lines[1]


def test_every_place_can_be_marked_as_checked(user, alignment):
    page = user.open(alignment)
    user.press(*"nc" * 4)
    assert page.locator("#next").text_content() == "Nothing to check"
    result = user.save()
    assert result.checked == (Span(3.0, 4.5),) and result.lines[1].status == "unspoken"
    assert user.open(result).locator("#next").text_content() == "Nothing to check"


def test_a_draft_survives_a_reload_even_after_a_download(user, alignment):
    page = user.open(alignment)
    user.drag(1.0, 1.2)
    user.click("Never")
    user.press("Delete", "Delete")
    corrected = user.save()
    user.reload()
    assert user.save() == corrected and len(corrected.lines) == 2
    [stored] = page.evaluate("() => Object.values(localStorage).map(atob)")
    assert "three" not in stored
    with page.expect_navigation():
        page.locator("#discard").click()
    assert user.save() == alignment


def test_a_saved_file_can_be_opened(user, alignment):
    page, path = user.open(alignment), user.folder / "saved.json"
    shorter = replace(alignment, lines=alignment.lines[:1])
    for content, message in (("[1, 2", "not a result"), ('{"audio": {"duration": 3}}', "another recording")):
        path.write_text(content)
        page.locator("#saved").set_input_files(path)
        page.locator("#notice", has_text=message).wait_for()
    shorter.save(path)
    page.locator("#saved").set_input_files(path)
    user.until("corrections.items.length === 3")
    user.reload()
    assert user.save() == shorter


def test_no_run_of_edits_to_the_text_breaks_the_result(user, alignment):
    page, chance = user.open(alignment), random.Random(1)
    for _ in range(25):
        targets = page.locator("main .word, main .gap")
        targets.nth(chance.randrange(targets.count())).click()
        if chance.random() < 0.6:
            page.locator("#text").fill(chance.choice(["😀é", "a b c", "x  y", "«no»"]))
            user.press("Enter")
        else:
            user.press(chance.choice(["Delete", "Control+j", "u", "Control+Enter"]))
    result = user.save()
    assert [word.text for word in result.words] == page.locator("main .word").all_text_contents()
    assert " ".join(texts(result)).split() == [word.text for word in result.words]
    while page.locator("#undo").is_enabled():
        user.press(*["Control+z"] * 10)
    assert user.save() == alignment
