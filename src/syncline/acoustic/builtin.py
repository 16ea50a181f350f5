"""The small model that ships in the package: three states for each sound, every 10 ms."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.model import Model, Network, Scorer
from syncline.acoustic.runtime import open_session
from syncline.audio.features import BAND_EDGES, HOP, RATE, band_energies, power_spectra
from syncline.search.topology import Topology
from syncline.text import inventory

WEIGHTS = Path(__file__).with_name("builtin.onnx")
DURATIONS = Path(__file__).with_name("durations.tsv")
STATES = 3
# The network's coarsest path takes one step for this many frames.
STRIDE = 4

# From power spectra, [frames, bins], to the logits of both outputs.

_loading = threading.Lock()


@dataclass(frozen=True)
class Output:
    """One of a network's two outputs: English phones, or the broad sounds of every other language."""

    sounds: tuple[str, ...]
    first_column: int

    @cached_property
    def topology(self) -> Topology:
        silence = len(self.sounds) * STATES
        vowels = tuple(
            unit * STATES + 1 for unit, sound in enumerate(self.sounds) if sound in inventory.VOWELS
        )
        kindred = tuple(self.sounds.index(inventory.KINDRED.get(sound, sound)) for sound in self.sounds)
        return Topology(
            labels=silence + 1,
            pause=silence,
            states_per_unit=STATES,
            shortest_pause=4,
            vowels=vowels,
            kindred=kindred if self.sounds is inventory.WORLD else (),
        )

    @property
    def columns(self) -> slice:
        return slice(self.first_column, self.first_column + self.topology.labels)

    @cached_property
    def durations(self) -> NDArray[np.float64]:
        """For each state, the mean and deviation of the logarithm of its frames in speech."""
        rows = [row.split("\t") for row in DURATIONS.read_text("utf-8").splitlines()]
        return np.array([numbers for sound, *numbers in rows if sound in self.sounds], float)

    def model(self, name: str, network: Network, window_frames: int, context_frames: int) -> Model:
        def score(samples: NDArray[np.float32]) -> NDArray[np.float32]:
            power, frames = power_spectra(samples, STRIDE), -(-len(samples) // HOP)
            return np.hstack((network(power)[:frames, self.columns], band_energies(power[:frames])))

        scorer = Scorer(score, RATE, HOP, window_frames, context_frames, bands=len(BAND_EDGES) - 1)
        return Model(name, self.topology, RATE / HOP, self.sounds, scorer, self.durations)


ENGLISH = Output(inventory.ENGLISH, 0)
WORLD = Output(inventory.WORLD, ENGLISH.columns.stop)
HEADS = (ENGLISH, WORLD)


@cache
def builtin_model(output: Output) -> Model:
    return output.model("builtin", run_builtin, window_frames=4000, context_frames=100)


def run_builtin(power: NDArray[np.float32]) -> NDArray[np.float32]:
    with _loading:
        session = _session()
    return session.run(None, {"power": power[None]})[0][0]


@cache
def _session() -> Any:
    return open_session(WEIGHTS)
