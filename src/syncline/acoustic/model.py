"""A model as the pipeline sees it, whatever runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.protocol import AcousticModel
from syncline.errors import InputError, SynclineError
from syncline.result import Notice
from syncline.search.topology import Topology

Network = Callable[[NDArray[np.float32]], NDArray[np.float32]]
# For a user's model that asks for no others.
_WINDOW_SECONDS, _CONTEXT_SECONDS = 20.0, 1.0


@dataclass(frozen=True, slots=True)
class Scorer:
    """From mono samples to logits, and the windows that it wants them in."""

    score: Callable[[NDArray[np.float32]], NDArray[np.float32]]
    sample_rate: int
    hop: int
    # The frames kept from each window, and the extra frames heard on each side.
    window_frames: int
    context_frames: int
    # A model that batches its callers needs more windows in flight than there are cores.
    concurrent_windows: int = 1
    # Columns of band energies after the logits. They stay with the scores, so refining needs no more spectra.
    bands: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    name: str
    topology: Topology
    frame_rate: float
    # A CTC model's labels, or the sounds that have several states each.
    units: Sequence[str]
    # None where the caller has made the scores.
    scorer: Scorer | None
    # Of each state, as `builtin.Output` gives them. A CTC model has none.
    durations: NDArray[np.float64] | None = None
    # Complete once it has scored.
    notices: Sequence[Notice] = ()

    @classmethod
    def of(cls, ctc: AcousticModel) -> Model:
        """The one place that reads the optional members of a CTC model."""
        rate = ctc.sample_rate / ctc.hop
        scorer = Scorer(
            ctc.scores,
            ctc.sample_rate,
            ctc.hop,
            getattr(ctc, "window_frames", round(_WINDOW_SECONDS * rate)),
            getattr(ctc, "context_frames", round(_CONTEXT_SECONDS * rate)),
            getattr(ctc, "concurrent_windows", 1),
        )
        topology = Topology(len(ctc.vocabulary), ctc.blank, ctc.separator)
        name = getattr(ctc, "name", type(ctc).__name__)
        return cls(name, topology, rate, ctc.vocabulary, scorer, notices=getattr(ctc, "notices", ()))


@contextmanager
def as_bad_model(name: str) -> Iterator[None]:
    """Runtimes and users' models raise errors of every kind."""
    try:
        yield
    except SynclineError as error:
        error.details.setdefault("model", name)
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(". :")
        message = f"The model {name} cannot run ({cause}). Repair it or choose another."
        raise InputError("bad_model", message, model=name) from error
