"""The robust model: a small head, which ships in the package, on Whisper's encoder, which is downloaded."""

from __future__ import annotations

import threading
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.builtin import Output, run_builtin
from syncline.acoustic.checkpoint import Checkpoint, unreadable
from syncline.acoustic.graphs.cache import graph_for
from syncline.acoustic.model import Model, Network
from syncline.acoustic.runtime import open_session
from syncline.acoustic.whisper_shapes import HEAD_WEIGHTS
from syncline.result import Notice

# The built-in network's part in the scores. Its edges are sharper, and it makes other mistakes.
BUILTIN_SHARE = 0.4
# Ten seconds in all, as the head was trained.
WINDOW_FRAMES, CONTEXT_FRAMES = 880, 60


class Robust:
    """Its runtime and weights load when it first scores."""

    def __init__(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        self._checkpoint, self._device, self._precision = checkpoint, device, precision
        self._network: Network | None = None
        self._loading = threading.Lock()
        self._notices: list[Notice] = []

    def model(self, output: Output) -> Model:
        return replace(
            output.model("robust", self._run, WINDOW_FRAMES, CONTEXT_FRAMES), notices=self._notices
        )

    def _run(self, power: NDArray[np.float32]) -> NDArray[np.float32]:
        with self._loading:
            if self._network is None:
                self._network = self._on_cpu() if self._device == "cpu" else self._on_device()
        return (1 - BUILTIN_SHARE) * self._network(power) + BUILTIN_SHARE * run_builtin(power)

    def _on_cpu(self) -> Network:
        graph, notices = graph_for(self._checkpoint, self._precision)
        self._notices += notices
        with unreadable(graph.parent):
            session = open_session(graph, optimise=False)
        return lambda power: session.run(None, {"power": power[None]})[0][0]

    def _on_device(self) -> Network:
        from syncline.acoustic.robust_network import on_device

        with unreadable(self._checkpoint.folder):
            return on_device(self._checkpoint.config, self._checkpoint.weights[0], HEAD_WEIGHTS, self._device)
