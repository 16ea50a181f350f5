"""The evaluation sets, and the harder inputs made from them.

Each set is a folder with a `manifest.jsonl` (`audio_filepath`, `text_filepath`). Beside each recording are
references, such as `NAME.words.tsv` and `NAME.lines.tsv`: a header, then tab-separated start, end and text.
"""

from __future__ import annotations

import json
import wave
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from syncline.corpus.intervals import Interval, read_intervals

RATE = 16000
Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Item:
    name: str
    audio: Path
    text: Path
    # The references are this path plus `.words.tsv` and the like.
    stem: Path

    def beside(self, ending: str) -> Path:
        return self.stem.with_name(f"{self.stem.name}.{ending}")

    def reference(self, kind: str) -> list[Interval]:
        return read_intervals(self.beside(f"{kind}.tsv"))


def read_set(data: Path, name: str) -> list[Item]:
    """The items of a set. `data` is the folder of sets, or the one that holds it as `eval`."""
    folder = (data / "eval" if (data / "eval").is_dir() else data) / name
    items = []
    for row in map(json.loads, (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()):
        audio = (folder / row["audio_filepath"]).resolve()
        items.append(Item(audio.stem, audio, audio.parent / row["text_filepath"], audio.with_suffix("")))
    return items


def read_samples(path: Path) -> Samples:
    from syncline.audio import open_recording

    with open_recording(path, rate=RATE) as recording:
        return recording.read(0, recording.length)


def write_wav(path: Path, blocks: Iterable[Samples]) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for block in blocks:
            file.writeframes((np.clip(block, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def pink_noise(length: int, random: np.random.Generator) -> Samples:
    spectrum = np.fft.rfft(random.standard_normal(length))
    frequencies = np.fft.rfftfreq(length, 1 / RATE)
    # Flat below 100 Hz, or most of the power would be rumble that masks no speech.
    return np.fft.irfft(spectrum / np.sqrt(np.maximum(frequencies, 100)), length).astype(np.float32)


def mix_equally(speech: Samples, other: Samples) -> Samples:
    """The two at the same power (0 dB), scaled not to clip."""
    mixed = speech / speech.std() + other / other.std()
    return 0.9 * mixed / np.abs(mixed).max()
