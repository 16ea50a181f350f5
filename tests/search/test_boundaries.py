"""Boundaries between frames."""

from itertools import combinations

import numpy as np
import pytest

from syncline.audio.features import band_energies, power_spectra
from syncline.refine.landmarks import band_levels
from syncline.refine.learned import EVIDENCE, expected_edges, on_landmarks
from syncline.search.segments import Segments


@pytest.mark.parametrize("seed", range(10))
def test_expected_edges_are_the_mean_over_every_timing(seed):
    rng = np.random.default_rng(seed)
    scores, labels = rng.normal(0, 2, (11, 4)).astype(np.float32), np.arange(4)
    timings = np.array([(0, *inner, 11) for inner in combinations(range(1, 11), 3)])
    totals = np.array([scores[np.arange(11), np.repeat(labels, np.diff(each))].sum() for each in timings])
    segments = Segments(timings[totals.argmax()], *[labels] * 6)
    expected = np.average(timings, axis=0, weights=np.exp(EVIDENCE * totals))
    assert expected_edges(segments, scores) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("error", [-1.5, 1.5])
def test_a_fricative_meets_its_vowel_where_the_spectrum_changes_and_a_glide_stays(error):
    hiss = np.diff(np.random.default_rng(0).normal(size=3201), 1) / 10
    tone = np.sin(np.arange(3200) * 2 * np.pi * 300 / 16000)
    levels = band_levels(band_energies(power_spectra(np.concatenate((hiss, tone)))))
    starts, ends = np.array([0, 20 + error]), np.array([20 + error, 40])
    assert on_landmarks(starts, ends, ["S", "AA"], levels)[1] == pytest.approx([20, 40], abs=0.7)
    assert on_landmarks(starts, ends, ["W", "AA"], levels)[1] == pytest.approx(ends)


def test_edges_stay_inside_a_path_that_ends_before_its_scores():
    segments = Segments(np.array([0, 2, 4]), *[np.arange(2)] * 6)
    assert expected_edges(segments, np.tile(np.float32([0, -9]), (30, 1))) == pytest.approx(
        [0, 3, 4], abs=0.2
    )


def test_where_the_scores_say_nothing_states_get_their_usual_lengths():
    segments = Segments(np.array([0, 10, 16, 22, 40]), *[np.arange(4)] * 6)
    durations = np.array([(0, np.inf), (np.log(3), 0.1), (np.log(8), 0.1)])
    assert np.diff(expected_edges(segments, np.zeros((40, 4), np.float32), durations))[1:3] == pytest.approx(
        [3, 8], abs=0.2
    )
