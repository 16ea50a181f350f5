import json
from dataclasses import replace

import pytest

import syncline


@pytest.fixture
def again(talk, align, tmp_path):
    """Aligns the example's result after these changes to its words, by their numbers, and to its JSON."""

    def run(changes, edit=lambda data: None, samples=talk.samples):
        words = iter([replace(word, **changes.get(n, {})) for n, word in enumerate(talk.result.words)])
        lines = tuple(
            replace(line, words=tuple(next(words) for _ in line.words)) for line in talk.result.lines
        )
        replace(talk.result, lines=lines).save(path := tmp_path / "corrected.json")
        edit(data := json.loads(path.read_text()))
        path.write_text(json.dumps(data))
        return align(samples, path)

    return run


def test_locked_words_stay_and_get_phones_and_the_rest_are_timed(talk, again):
    pear, tree = talk.result.words[4:6]
    middle = round(pear.end + 0.05, 3)
    moved = {"locked": True, "phones": (), "confidence": 1.0}
    result = again(
        {4: moved | {"end": middle}, 5: {"start": middle, "phones": ()}, 9: {"end": 5.0, "phones": ()}}
    )
    new = result.words[4]
    assert (new.start, new.end, new.locked, new.confidence) == (pear.start, middle, True, 1.0)
    assert [phone.text for phone in new.phones] == ["P", "EH1", "R"] and new.phones[-1].end == middle
    assert (result.words[5].start, result.words[5].end) == pytest.approx((middle, tree.end), abs=0.02)
    assert talk.near(result.words[6:], [talk.times[6:]], 0.02) and sum(w.locked for w in result.words) == 1


def test_a_lock_far_from_where_the_word_is_heard_pushes_its_neighbours(talk, again):
    start = talk.result.words[15].start
    squeezed = {
        n: {"start": start - 0.02 * (13 - n), "end": start - 0.02 * (12 - n), "phones": ()}
        for n in range(9, 13)
    }
    untimed = {n: {"start": None, "end": None, "status": "unspoken", "phones": ()} for n in range(13, 17)}
    result = again(squeezed | untimed | {12: squeezed[12] | {"locked": True}})
    assert result.words[12].end == start and all(word.start >= start for word in result.words[13:])


def test_a_word_that_was_struck_out_stays_out(again):
    word = again({3: {"start": None, "end": None, "status": "unspoken", "phones": (), "locked": True}}).words[
        3
    ]
    assert (word.text, word.status, word.locked, word.note) == ("this", "unspoken", True, False)


def test_locks_follow_their_words_through_an_edit_of_the_text(talk, again):
    def edit(data):
        data["lines"][0]["text"] = data["lines"][0]["text"].replace("My ", "").replace("tree", "Tree")

    result = again({5: {"locked": True, "end": talk.result.words[5].end - 0.03, "phones": ()}}, edit)
    [word] = [word for word in result.words if word.locked]
    assert (word.text, word.end) == ("Tree", talk.result.words[5].end - 0.03)


def test_locks_belong_to_their_recording(talk, again):
    with pytest.raises(syncline.InputError, match="locked in a recording of 11.32 s"):
        again({0: {"locked": True}}, samples=talk.join(2.0, 0, 1, 2)[0])
