"""Signs that a word is not the one that was said, or that the text lacks a short word beside it.

A forced path hides both well. A wrong word has a sound or two that fit badly or are squeezed. A missing one
is too short to be a gap, so the pause or the sounds on either side take it in: they fit badly, last too long,
and hold a vowel where there should be none. Two logistic regressions weigh the square roots of these signs.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.model import Model
from syncline.search.traces import Trace

# The last weight of each is its constant. A word's signs include the greater odds of its two edges.
EDGE_WEIGHTS = np.array([0.47, 0.41, 0.67, 0.78, -6.5])
WORD_WEIGHTS = np.array([3.0, 0.36, 0.91, 0.38, -0.99, 0.25, -7.1])
# In frames: the ends of a pause that count, the rest being breath; and a pause that draws out a sound.
_NEAR, _PAUSE = 40, 15
_LEAST = 0.08

Floats = NDArray[np.float64]


def plausibility(
    model: Model, trace: Trace, labels: NDArray[np.int32], misfit: NDArray[np.float32]
) -> Floats:
    """For each timed word, from 0 to 1. `labels` and `misfit` are the path's, for each frame."""
    at_edges, of_words = signs(model, trace, labels, misfit)
    edges = at_edges @ EDGE_WEIGHTS[:-1] + EDGE_WEIGHTS[-1]
    own = of_words @ WORD_WEIGHTS[:-2] + WORD_WEIGHTS[-1]
    odds = own + WORD_WEIGHTS[-2] * np.maximum(edges[:-1], edges[1:])
    # An edge is laid to the charge of the worse of its two words.
    is_right_worse = np.concatenate(([True], own[1:] > own[:-1], [False]))
    np.maximum.at(odds, np.arange(len(edges)) - ~is_right_worse, edges)
    # Steep, so that ordinary words keep their confidence; a floor keeps the suspects in order.
    return _LEAST + (1 - _LEAST) / (1 + np.exp(np.minimum(3 * (odds - 0.9), 50)))


def signs(
    model: Model, trace: Trace, labels: NDArray[np.int32], misfit: NDArray[np.float32]
) -> tuple[Floats, Floats]:
    """Those of each edge, before a word or after the last, and those of each word."""
    segments, topology, scores = trace.segments, model.topology, trace.scores[: len(labels)]
    assert model.durations is not None
    firsts, stops = segments.units()
    starts, ends = segments.edges[firsts], segments.edges[stops]
    opens = np.flatnonzero(np.diff(segments.word[firsts], prepend=-1, append=-1))

    is_sound, is_vowel = labels < topology.pause, np.zeros(topology.anything + 1, bool)
    is_vowel[np.add.outer(topology.vowels, (-1, 0, 1))] = True
    frames = np.zeros((5, len(labels) + 1))
    plain, excess, vowel, paused, disorder = frames[:, 1:]
    plain[:] = misfit * is_sound
    excess[:] = np.maximum(plain - 2, 0)
    odd = np.flatnonzero((plain > 1) & ~is_vowel[labels])
    vowel[odd] = plain[odd] * is_vowel[scores[odd, : topology.labels].argmax(axis=1)]
    # A filler that is too short to be reported counts as a pause.
    paused[:] = np.where(
        labels == topology.anything, -scores[:, topology.pause], misfit * (labels == topology.pause)
    )
    disorder[:] = (-scores[np.arange(len(labels)), labels] - plain) * is_sound
    plain, excess, vowel, paused, disorder = frames.cumsum(axis=1)

    mean, deviation = model.durations.T
    usual = np.exp(mean + deviation**2 / 2).reshape(-1, topology.states_per_unit).sum(axis=1)
    units, lengths = segments.label[firsts] // topology.states_per_unit, ends - starts
    usual = np.where(units < len(usual), usual[np.minimum(units, len(usual) - 1)], lengths)
    usual *= np.sort(lengths / usual)[len(usual) // 2]
    over = np.maximum(lengths - usual, 0)

    # An edge is the last sound of one word, any pause, and the first sound of the next.
    left, pause = np.append(0, starts)[opens], np.append(0, ends)[opens]
    resume, right = np.append(starts, len(labels))[opens], np.append(ends, len(labels))[opens]
    middle = (pause + resume) // 2
    at_edges = (
        excess[right] - excess[left],
        vowel[right] - vowel[left],
        paused[np.minimum(pause + _NEAR, middle)]
        - paused[pause]
        + paused[resume]
        - paused[np.maximum(resume - _NEAR, middle)],
        np.append(0, over)[opens] * np.where(resume - pause > _PAUSE, 0.3, 1) + np.append(over, 0)[opens],
    )
    of_sounds = (
        (plain[ends] - plain[starts]) / lengths,
        excess[ends] - excess[starts],
        np.minimum(np.log(lengths / usual), 0) ** 2,
        disorder[ends] - disorder[starts],
        np.ones(len(starts)),
    )
    of_words = np.add.reduceat(of_sounds, opens[:-1], axis=1)
    of_words[0] /= of_words[-1]
    return np.sqrt(np.maximum(at_edges, 0)).T, np.sqrt(np.maximum(of_words, 0)).T
