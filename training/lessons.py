"""Crops as both models hear them, kept on disk: making one costs more than learning from it."""

from __future__ import annotations

import json
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from syncline.acoustic.graphs import whisper
from syncline.acoustic.graphs.layers import Layers
from syncline.acoustic.graphs.weights import Weights
from syncline.acoustic.graphs.writer import Graph
from syncline.acoustic.runtime import open_session
from syncline.options import usable_cores
from training.crops import Crops
from training.network import BANDS, Network, warped_filters
from training.signals import FRAMES

BATCH = 16
# The encoder's features are stored in a byte each, with this many levels to a standard deviation.
LEVELS = 24

_work: dict = {}


class Lessons(NamedTuple):
    # [crops, FRAMES / 2, features]: standardised by `centre` and `gain`, times LEVELS.
    encoded: np.ndarray
    # [crops, BANDS, 1, FRAMES]: the built-in model's features.
    bands: np.ndarray
    # [crops, 2, FRAMES]
    targets: np.ndarray
    centre: np.ndarray
    gain: np.ndarray

    @classmethod
    def open(cls, folder: Path, mode: str = "r") -> Lessons:
        return cls(*(np.load(folder / f"{name}.npy", mmap_mode=mode) for name in cls._fields))


def batches_of(lessons: Sequence[Lessons], size: int, seed: int) -> Iterator[tuple[Lessons, np.ndarray]]:
    """Rows of one set of lessons at a time, without end. Every crop comes once before any comes again."""
    random = np.random.default_rng(seed)
    while True:
        batches = [
            (each, np.sort(rows))
            for each in lessons
            for rows in np.array_split(
                random.permutation(len(each.targets)), max(1, len(each.targets) // size)
            )
        ]
        yield from (batches[number] for number in random.permutation(len(batches)))


def make_lessons(
    crops: Crops,
    shares: Sequence[float],
    checkpoint: Path,
    hours: float,
    folder: Path,
    seed: int,
    droning: float,
) -> Lessons:
    """`checkpoint` is the folder of a Whisper model."""
    count = max(1, round(hours * 360_000 / FRAMES / BATCH)) * BATCH
    # Each worker is one thread, and PyTorch's own threads do not survive a fork.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    draw, encode = crops.sampler(shares, 0.32 * (1 - droning), droning), _encoder(checkpoint)
    sample = np.concatenate([encode(power) for power in draw(min(count, 3 * BATCH))[0].numpy()])
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "centre.npy", sample.mean(axis=0))
    np.save(folder / "gain.npy", 1 / (sample.std(axis=0) + 1e-4))
    for name, kind, shape in (
        ("encoded", np.int8, (FRAMES // 2, sample.shape[1])),
        ("bands", np.float16, (BANDS, 1, FRAMES)),
        ("targets", np.int8, (2, FRAMES)),
    ):
        np.lib.format.open_memmap(folder / f"{name}.npy", "w+", kind, (count, *shape))
    _work.update(draw=draw, encode=encode, lessons=Lessons.open(folder, "r+"), seed=seed, network=Network())
    with multiprocessing.get_context("fork").Pool(usable_cores()) as pool:
        for _ in pool.imap(_fill, range(0, count, BATCH)):
            pass
    _work.clear()
    torch.set_num_threads(threads)
    return Lessons.open(folder)


def _encoder(checkpoint: Path) -> Callable[[np.ndarray], np.ndarray]:
    """In int8, as users run it, so that the head learns around its rounding."""
    with tempfile.TemporaryDirectory() as scratch, Weights([checkpoint / "model.safetensors"]) as weights:
        graph, config = Graph(Path(scratch)), json.loads((checkpoint / "config.json").read_bytes())
        features = whisper.encode(Layers(graph, weights, True), config, "power")
        Path(scratch, "model.onnx").write_bytes(
            graph.model("power", features, "features").SerializeToString()
        )
        session = open_session(Path(scratch, "model.onnx"), optimise=False)
    return lambda power: session.run(None, {"power": power[None]})[0]


def _fill(first: int) -> None:
    lessons: Lessons = _work["lessons"]
    torch.manual_seed(_work["seed"] << 32 | first + 1)
    power, targets = _work["draw"](BATCH)
    rows = slice(first, first + BATCH)
    lessons.targets[rows] = targets.transpose(0, 1).numpy()
    lessons.bands[rows] = _work["network"].features(power, warped_filters(BATCH)).numpy()
    for row, crop in enumerate(power.numpy(), first):
        # Some crops are heard in pieces, as short clips and doubtful passages are.
        cuts = (torch.randint(25, FRAMES // 2 - 25, (int(torch.randint(5, ())) // 2,)) * 2).unique().tolist()
        encoded = np.concatenate([_work["encode"](piece) for piece in np.split(crop, cuts)])
        lessons.encoded[row] = np.rint((encoded - lessons.centre) * (lessons.gain * LEVELS)).clip(-127, 127)
