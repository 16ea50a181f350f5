"""The small model that ships in the package: three states for each sound, every 10 ms."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.runtime import open_session
from syncline.audio.features import HOP, RATE, power_spectra
from syncline.search.topology import Topology
from syncline.text import inventory

WEIGHTS = Path(__file__).with_name("builtin.onnx")
STATES = 3
# The network's coarsest path takes one step for this many frames.
STRIDE = 4

_loading = threading.Lock()


@dataclass(frozen=True)
class BuiltinModel:
    """One of the network's two outputs: English phones, or the broad sounds of every other language."""

    sounds: tuple[str, ...]
    first_column: int

    name = "builtin"
    separator = None
    sample_rate = RATE
    hop = HOP
    window_frames = 4000
    context_frames = 200

    @cached_property
    def topology(self) -> Topology:
        silence = len(self.sounds) * STATES
        return Topology(labels=silence + 1, pause=silence, states_per_unit=STATES, shortest_pause=4)

    @property
    def blank(self) -> int:
        return self.topology.pause

    @property
    def vocabulary(self) -> list[str]:
        return [f"{sound}{state}" for sound in self.sounds for state in range(STATES)] + ["silence"]

    @property
    def columns(self) -> slice:
        return slice(self.first_column, self.first_column + self.topology.labels)

    def scores(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        power = power_spectra(np.pad(samples, (0, -len(samples) % (STRIDE * HOP))))
        with _loading:
            session = _session()
        return session.run(None, {"power": power[None]})[0][0, : -(-len(samples) // HOP), self.columns]


ENGLISH = BuiltinModel(inventory.ENGLISH, 0)
WORLD = BuiltinModel(inventory.WORLD, ENGLISH.columns.stop)
HEADS = (ENGLISH, WORLD)


@cache
def _session() -> Any:
    return open_session(WEIGHTS)
