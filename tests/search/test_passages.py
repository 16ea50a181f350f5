"""Long input, cut into passages or searched through a sliding window, against one exact search."""

import numpy as np
import pytest

from syncline.acoustic.emitted import EmittedScores
from syncline.acoustic.model import Model
from syncline.locate.anchors import anchors_of, find_chains
from syncline.locate.passages import Passage, split_at_bounds
from syncline.options import Options
from syncline.pipeline.attempts import Attempt
from syncline.pipeline.profiles import PLAIN_CTC, SPEECH
from syncline.pipeline.stages import Located, Stages
from syncline.pipeline.voices import Spelt
from syncline.search import traces
from syncline.search.graph import Slot
from syncline.search.topology import Topology
from syncline.text.tokens import Spelling, Token

TOPOLOGY = Topology(24, 0, 1)
RATE = 50


def random_words(rng, count):
    return [tuple(rng.integers(2, 24, rng.integers(1, 8)).tolist()) for _ in range(count)]


def plant(rng, words, silence_before=None, misheard=0.05):
    """Noisy scores that spell the words, and the frame at which each starts."""
    path, starts = [], []
    for number, word in enumerate(words):
        path += [0] * (3 * 60 * RATE if number == silence_before else rng.choice([1, 2, 15]))
        starts.append(len(path))
        for unit in word:
            path += [rng.integers(2, 24) if rng.random() < misheard else unit] + [0] * rng.integers(1, 3)
        path += [1] * (number + 1 < len(words))
    scores = rng.normal(size=(len(path), 24)).astype(np.float32)
    scores[np.arange(len(path)), path] += 9
    return scores, np.array(starts)


class Searcher:
    def __init__(self, words, scores, costs=PLAIN_CTC):
        tokens = [Token("w", number // 10, (0, 1), number) for number in range(len(words))]
        spellings = [(Spelling(word, ("x",) * len(word)),) for word in words]
        model = Model("planted", TOPOLOGY, RATE, "x" * 24, None)
        self.spelt = Spelt.of(Attempt(model, None, costs), tokens, spellings)
        self.stages = Stages(None, SPEECH, Options(threads=2))
        self.stages.scores[model] = EmittedScores(scores, TOPOLOGY)
        self.whole = Passage(0, len(words), 0, len(scores) / RATE)

    def uncut(self):
        return self.stages.search(self.spelt, [[Located(self.whole, self.spelt.slots)]])[0]

    def in_passages(self):
        located = self.stages.locate(self.spelt, [self.whole], None)
        return located[0], self.stages.search(self.spelt, located)[0]


def spans(found):
    return [(timing.start, timing.end) for timing in found.timings]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("repeats", [1, 40])
def test_passages_give_the_exact_path_across_minutes_of_silence(seed, repeats):
    rng = np.random.default_rng(seed)
    words = random_words(rng, 480 // repeats) * repeats
    searcher = Searcher(words, plant(rng, words, silence_before=200)[0])
    passages, found = searcher.in_passages()
    assert len(passages) > 5
    assert spans(found) == spans(searcher.uncut())


@pytest.mark.parametrize("seed", range(3))
def test_the_sliding_window_gives_the_exact_path(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    words = random_words(rng, 700)
    searcher = Searcher(words, plant(rng, words, silence_before=300)[0])
    exact = searcher.uncut()
    monkeypatch.setattr(traces, "MOST_CELLS", 0)
    assert spans(searcher.uncut()) == spans(exact)


def test_the_sliding_window_forces_every_word_even_through_noise(monkeypatch):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(12_000, 24))
    scores[:, 0] += 9
    searcher = Searcher(random_words(rng, 1800), scores)
    monkeypatch.setattr(traces, "MOST_CELLS", 0)
    times = np.ravel(spans(searcher.uncut()))
    assert len(times) == 3600
    assert (np.diff(times) >= 0).all()


@pytest.mark.parametrize("first", [0, 9000, 19_800])
def test_a_chapter_is_found_in_a_whole_book(first):
    rng = np.random.default_rng(first)
    book = random_words(rng, 20_000)
    scores, starts = plant(rng, book[first : first + 200], misheard=0)
    _, found = Searcher(book, scores, SPEECH.ctc).in_passages()
    timed = [number for number, timing in enumerate(found.timings) if timing]
    assert timed == list(range(first, first + 200))
    assert [found.timings[word].start for word in timed] == pytest.approx(starts / RATE, abs=0.021)


def test_a_paragraph_is_found_in_an_hour_of_other_speech():
    rng = np.random.default_rng(0)
    said = random_words(rng, 10_000)
    scores, starts = plant(rng, said, misheard=0)
    _, found = Searcher(said[7000:7060], scores, SPEECH.ctc).in_passages()
    assert [timing.start for timing in found.timings] == pytest.approx(starts[7000:7060] / RATE, abs=0.021)
    assert sum(gap.end - gap.start for gap in found.gaps) > 0.95 * len(scores) / RATE


def test_another_text_has_no_anchors():
    rng = np.random.default_rng(0)
    scores, _ = plant(rng, random_words(rng, 3000))
    slots = [Slot((word,)) for word in random_words(rng, 3000)]
    assert (
        anchors_of(find_chains(slots, EmittedScores(scores, TOPOLOGY), TOPOLOGY, 0, len(scores)), TOPOLOGY)
        == []
    )


def test_bounded_words_are_cut_where_their_bounds_leave_room():
    floors = [100 * word + 300 * (word // 25) for word in range(500)]
    slots = [Slot(((2,),), earliest=floor, latest=floor + 150) for floor in floors]
    passages = split_at_bounds(Passage(0, 500, 0, 1200), slots, RATE)
    assert len(passages) > 5
    assert [word for passage in passages for word in range(passage.first, passage.last)] == list(range(500))
    for first, last, start, stop in passages:
        assert round(start * RATE) <= slots[first].earliest
        assert slots[last - 1].latest <= round(stop * RATE)
