"""Which state of each head is sounding, four times a frame."""

from __future__ import annotations

import numpy as np

from syncline.acoustic.builtin import ENGLISH, STATES, WORLD, Output
from syncline.audio.features import HOP, RATE
from syncline.refine.landmarks import STEP, snapped
from syncline.refine.learned import expected_edges, on_landmarks
from syncline.search.graph import Slot, build_graph
from syncline.search.segments import Segments
from syncline.search.viterbi import best_path
from syncline.text.inventory import BROAD
from training.conventions import by_convention, sharp_levels
from training.corpus import Clip

STEPS_PER_SECOND = RATE // STEP
IGNORED = -100
# A sound's first and last states describe its edges, so a held note does not lengthen them.
LONGEST_EDGE = 0.04 * STEPS_PER_SECOND
# A word that fits this badly (nats a frame below free decoding) is probably not what was said.
MISFIT = 3.5

_BROAD_UNITS = [[WORLD.sounds.index(sound) for sound in BROAD[phone]] for phone in ENGLISH.sounds]
_STOPS = {ENGLISH.sounds.index(phone) for phone in ("P", "T", "K", "B", "D", "G", "CH", "JH")}

# A unit, or IGNORED, and the steps at which it starts and ends.
Sounds = list[tuple[int, float, float]]


def known_sounds(clip: Clip, samples: np.ndarray) -> Sounds:
    """The phones that a synthesiser reported."""
    sounds: Sounds = []
    start, previous = 0.0, "pau"
    for name, seconds in clip.phones:
        end = seconds * STEPS_PER_SECOND
        if (previous, name) == ("er", "r"):
            # One voice spells the vowel of "bird" as two phones.
            sounds[-1] = (*sounds[-1][:2], end)
        elif name != "pau":
            unit = ENGLISH.sounds.index(name.upper())
            if previous == "pau" and unit in _STOPS:
                start = _release(samples, start, end)
            sounds += [(unit, start, end)] * (start < end)
        start, previous = end, name
    return sounds


def _release(samples: np.ndarray, start: float, end: float) -> float:
    """After a pause a stop's closure is just more silence: it is heard from its burst."""
    first, last = int(start), int(end)
    steps = np.diff(samples[first * STEP : (last + 2) * STEP + 1].astype(np.float32))
    energy = (steps[: len(steps) // STEP * STEP].reshape(-1, STEP) ** 2).mean(axis=1)
    return min(first + int(np.argmax(energy > 0.02 * energy.max())), end - 8)


def aligned_sounds(clip: Clip, scores: np.ndarray) -> Sounds | None:
    """The sounds of real speech, as the network so far places them."""
    model = ENGLISH if clip.english else WORLD
    topology = model.topology
    scores = topology.relative(scores[:, model.columns], scores[:, model.columns].argmax(axis=1))
    topology.set_fillers(scores, 0.0)
    graph = build_graph([Slot(readings, pause=2.0) for readings in clip.words], Slot(()), topology)
    path = best_path(graph, scores)
    if path is None:
        return None
    segments = Segments.along(path, graph)
    edges = expected_edges(segments, scores) * (HOP / STEP)
    word = graph.word[path.states] + 1
    misfit = -scores[np.arange(len(scores)), graph.label[path.states]]
    doubtful = np.bincount(word, misfit) > MISFIT * np.bincount(word)
    return [
        (
            IGNORED if doubtful[segments.word[first] + 1] else segments.label[first] // STATES,
            edges[first],
            edges[stop],
        )
        for first, stop in zip(*segments.units(), strict=True)
    ]


def _moved(edges: np.ndarray, names: list[str], levels: np.ndarray) -> np.ndarray:
    return by_convention(snapped(edges, names, levels), names, levels)


def corrected(sounds: Sounds, english: bool, samples: np.ndarray) -> Sounds:
    inventory = (ENGLISH if english else WORLD).sounds
    units, starts, ends = map(np.array, zip(*sounds, strict=True))
    names = ["?" if unit == IGNORED else inventory[unit] for unit in units]
    frames = on_landmarks(
        starts * (STEP / HOP), ends * (STEP / HOP), names, sharp_levels(samples.astype(np.float32)), _moved
    )
    return list(zip(units, *(np.array(frames) * (HOP / STEP)), strict=True))


def state_labels(sounds: Sounds | None, english: bool, steps: int) -> np.ndarray:
    """[2, steps]. English teaches both heads; other languages teach the broad one."""
    labels = np.full((2, steps), IGNORED, np.int8)
    if sounds is None:
        return labels
    if english:
        _paint(labels[0], sounds, ENGLISH)
        sounds = [part for sound in sounds for part in _broaden(*sound)]
    _paint(labels[1], sounds, WORLD)
    return labels


def _broaden(unit: int, start: float, end: float) -> Sounds:
    units = [IGNORED] if unit == IGNORED else _BROAD_UNITS[unit]
    edges = [start, end] if len(units) == 1 else [start, 0.4 * start + 0.6 * end, end]
    return list(zip(units, edges, edges[1:], strict=False))


def _paint(labels: np.ndarray, sounds: Sounds, model: Output) -> None:
    labels[:] = model.topology.pause
    for unit, start, end in sounds:
        edge = min((end - start) / 3, LONGEST_EDGE)
        for state, begin in enumerate((start, start + edge, end - edge)):
            labels[round(begin) : round(end)] = IGNORED if unit == IGNORED else unit * STATES + state
