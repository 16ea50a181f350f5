"""Running a checkpoint on ONNX Runtime."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.checkpoint import Checkpoint, unreadable
from syncline.acoustic.graphs.cache import graph_for
from syncline.acoustic.model import Network
from syncline.acoustic.pretrained import PretrainedModel
from syncline.acoustic.runtime import open_session


class OnnxModel(PretrainedModel):
    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        super().__init__(checkpoint)
        self.precision = precision

    def _load(self) -> Network:
        checkpoint = self.checkpoint
        graph, notices = graph_for(checkpoint, self.precision)
        self.notices += notices
        with unreadable(graph.parent):
            session = open_session(graph, optimise=checkpoint.is_ready_graph)
        inputs = {value.name: value.type for value in session.get_inputs()}
        mask_type = inputs.pop("attention_mask", None)
        outputs = [value.name for value in session.get_outputs()]
        output = "logits" if "logits" in outputs else outputs[0]

        def score(samples: NDArray[np.float32]) -> NDArray[np.float32]:
            batch = checkpoint.prepare(samples)[None]
            feed = {next(iter(inputs)): batch}
            if mask_type:
                feed["attention_mask"] = np.ones(batch.shape, mask_type.removeprefix("tensor(").rstrip(")"))
            cure = (
                "Its graph must take samples [1, length] of any length and give logits [1, frames, labels]."
            )
            with unreadable(graph.parent, f"Cannot run {checkpoint.name}", cure):
                return session.run([output], feed)[0][0]

        return score
