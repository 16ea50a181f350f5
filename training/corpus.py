"""Training clips: their samples end to end, and what is said in each."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from syncline.acoustic.builtin import STRIDE
from syncline.audio import open_recording
from syncline.audio.features import HOP, RATE


@dataclass(frozen=True)
class Clip:
    path: Path
    english: bool
    # Each word's readings, in the units of the clip's head.
    words: tuple[tuple[tuple[int, ...], ...], ...] = ()
    # For synthetic speech: each phone's name and the second at which it ends.
    phones: tuple[tuple[str, float], ...] = ()


def read_manifest(manifest: Path) -> list[Clip]:
    """Clips with a word that has no known reading are left out."""
    from syncline.text.language import likely_languages
    from syncline.text.split import split_tokens

    clips = []
    for row in map(json.loads, manifest.read_text(encoding="utf-8").splitlines()):
        path = manifest.parent / row["audio_filepath"]
        if "phones" in row:
            clips.append(Clip(path, True, phones=tuple(map(tuple, row["phones"]))))
            continue
        language = likely_languages(row.get("language"), [row["text"]])[0]
        spelt = _speller(language).spell(split_tokens([row["text"]], language))
        if spelt and all(spelt):
            words = tuple(tuple(spelling.units for spelling in spellings) for spellings in spelt)
            clips.append(Clip(path, language == "en", words))
    return clips


@cache
def _speller(language: str):
    from syncline.text.english import EnglishSpeller
    from syncline.text.world import WorldSpeller

    return EnglishSpeller() if language == "en" else WorldSpeller(language)


def read_samples(paths: Iterable[Path]) -> list[np.ndarray]:
    """Each file at one loudness, as a whole number of the network's coarse frames."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(_read, paths))


def _read(path: Path) -> np.ndarray:
    with open_recording(path, rate=RATE) as recording:
        samples = recording.read(0, recording.length - recording.length % (STRIDE * HOP))
    return (samples / (samples.std() + 1e-6)).astype(np.float16)


def starts_of(samples: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0] + [len(clip) for clip in samples])
