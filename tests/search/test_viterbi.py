"""The search against brute force: every labelling of a few frames is tried."""

from functools import cache
from itertools import groupby, product
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.search import viterbi
from syncline.search.graph import HURRY, Slot, build_graph, frames_needed
from syncline.search.segments import Segments
from syncline.search.topology import Topology
from syncline.search.viterbi import best_path
from syncline.text.tokens import BREAK

seeded = settings(derandomize=True, deadline=None, max_examples=150)
reading = st.lists(st.sampled_from([1, 2]), min_size=1, max_size=2).map(tuple)
texts = st.lists(st.lists(reading, min_size=1, max_size=2).map(tuple), min_size=1, max_size=3)
END = Slot(())


def random_scores(seed, frames, topology):
    scores = np.random.default_rng(seed).normal(0, 3, (frames, topology.labels)).astype(np.float32)
    return with_fillers(topology, scores, 1.0)


def collapse(labels):
    return tuple(label for label, _ in groupby(labels) if label)


def ctc_totals(scores, labels):
    """The best total of each label sequence, by CTC's own definition."""
    totals = {}
    for path in product(range(labels), repeat=len(scores)):
        total = scores[np.arange(len(path)), path].sum()
        totals[collapse(path)] = max(total, totals.get(collapse(path), -inf))
    return totals


def joined(readings, separator):
    return tuple(unit for units in readings for unit in (separator, *units) if unit)[bool(separator) :]


@seeded
@given(texts, st.sampled_from([None, 3]), st.integers(1, 5), st.integers(0, 999))
def test_ctc_path_is_the_best_labelling_that_spells_the_text(words, separator, frames, seed):
    topology = Topology(4, 0, separator)
    scores = random_scores(seed, frames, topology)
    totals = ctc_totals(scores, 4)
    allowed = {joined(choice, separator) for choice in product(*words)}
    best = max(totals.get(text, -inf) for text in allowed)

    graph = build_graph([Slot(readings) for readings in words], END, topology)
    path = best_path(graph, scores)

    if best == -inf:
        assert path is None
        return
    labels = graph.label[path.states]
    assert collapse(labels) in allowed
    assert path.score == pytest.approx(best, abs=1e-4)
    assert scores[np.arange(frames), labels].sum() == pytest.approx(best, abs=1e-4)


def phone_total(scores, slots, topology):
    """Recursion over every way to give each word, pause and filler its frames."""
    frames = len(scores)

    def runs(labels, start):
        if not labels:
            yield start, 0.0
            return
        for stop in range(start + 1, frames + 1):
            for end, rest in runs(labels[1:], stop):
                yield end, scores[start:stop, labels[0]].sum() + rest

    def between(slot, start):
        yield start, 0.0
        for labels, cost in (
            ([topology.pause], slot.pause),
            ([topology.anything], slot.gap),
            ([topology.anything, topology.pause], slot.gap),
        ):
            yield from ((end, total - cost) for end, total in runs(labels, start))

    @cache
    def best(word, start):
        slot, options = [*slots, END][word], [-inf]
        for begin, before in between(slot, start):
            if word == len(slots):
                options.append(before if begin == frames else -inf)
                continue
            options.append(before - slot.skip + best(word + 1, begin))
            if slot.earliest <= begin <= slot.start_by:
                for (unit,) in slot.readings:
                    for states, cost in (((0, 1, 2), 0), ((0, 2), HURRY)):
                        for end, total in runs([3 * unit + state for state in states], begin):
                            if end <= slot.latest:
                                options.append(before + total - cost + best(word + 1, end))
        return max(options)

    return best(0, 0)


def slot_of(readings, **fields):
    """Given Slot itself, Hypothesis would invent the other fields too."""
    return Slot(readings, **fields)


phones = st.lists(st.sampled_from([(0,), (1,)]), min_size=1, max_size=2).map(tuple)
loose_slots = st.builds(
    slot_of, phones, skip=st.sampled_from([inf, 0.5, 6]), gap=st.sampled_from([inf, 0.5]), pause=st.just(0.25)
)
bounded_slots = st.builds(
    slot_of, phones, earliest=st.integers(0, 3), latest=st.integers(2, 7), start_by=st.integers(0, 7)
)


@seeded
@given(
    st.lists(loose_slots, min_size=1, max_size=2) | st.lists(bounded_slots, min_size=1, max_size=2),
    st.integers(1, 7),
    st.integers(0, 999),
)
def test_phones_skips_fillers_and_bounds_match_brute_force(slots, frames, seed):
    topology = Topology(7, 6, states_per_unit=3)
    scores = random_scores(seed, frames, topology)
    path = best_path(build_graph(slots, END, topology), scores)
    assert (path.score if path else -inf) == pytest.approx(phone_total(scores, slots, topology), abs=1e-4)


@seeded
@given(st.lists(st.sampled_from([1, 2, BREAK]), max_size=5), st.sampled_from([None, 3]))
def test_fewest_frames_is_exactly_what_a_ctc_word_needs(inner, separator):
    units = tuple(
        unit for unit, run in groupby([1, *inner, 2]) for _ in ([0] if unit == BREAK else list(run))
    )
    topology, slot = Topology(4, 0, separator), Slot((units,))
    graph = build_graph([slot], END, topology, continues=True)
    needed = frames_needed([slot], topology)[1]
    assert best_path(graph, random_scores(0, needed, topology))
    assert best_path(graph, random_scores(0, needed - 1, topology)) is None


def test_a_run_of_skipped_words_pays_its_edges_once():
    topology = Topology(4, 0)
    scores = with_fillers(topology, np.where(np.eye(4)[[1, 0, 3]], 0, -50).astype(np.float32), 9)
    slots = [Slot(((unit,),), skip=1, skip_edge=5) for unit in (1, 2, 2, 2, 3)]
    graph = build_graph(slots, END, topology)
    path = best_path(graph, scores)
    assert path.score == -(3 * 1 + 2 * 5)
    assert [word for word in Segments.along(path, graph).word if word >= 0] == [0, 4]


def test_interpreted_and_compiled_kernels_give_the_same_path(monkeypatch):
    topology = Topology(7, 6, states_per_unit=3, shortest_pause=4)
    graph = build_graph([Slot(((0, 1), (1,)), skip=9, gap=3)] * 6, END, topology)
    scores = random_scores(1, 80, topology)
    compiled = best_path(graph, scores)
    for name in ("_forward", "_backtrack"):
        function = getattr(viterbi, name).function
        monkeypatch.setattr(viterbi, name, lambda *arguments, passes, function=function: function(*arguments))
    interpreted = best_path(graph, scores)
    assert interpreted.score == compiled.score
    assert np.array_equal(interpreted.states, compiled.states)


def with_fillers(topology, logits, cost):
    scores = topology.relative(logits, logits.argmax(axis=1))
    topology.set_fillers(scores, cost)
    return scores


def test_a_held_vowel_may_stand_for_another_at_a_cost():
    scores = np.float32([[-9, -9, -9, -9, 0, -9, -9]])
    Topology(7, 6, states_per_unit=3, vowels=(1, 4)).pool_vowels(scores, 2)
    assert scores.tolist() == [[-9, -2, -9, -9, 0, -9, -9]]
