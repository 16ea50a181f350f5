"""Parts of Syncline timed from inside a fresh process. Each prints its seconds.

python -m benchmarks.probes NAME ARGUMENT...
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

VOCABULARY = ["<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'", "<s>", "</s>", "<unk>"]
HOP = 0.02
# Any faster, and 20 minutes overflow the 32-bit index of torchaudio's search.
WORDS_PER_SECOND = 2.55


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def plant(seconds: float, words: list[str]) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Log-probabilities with words planted in noise at a reader's pace, the words, and their labels."""
    random = np.random.default_rng(0)
    chosen = [words[index] for index in random.integers(len(words), size=round(seconds * WORDS_PER_SECOND))]
    labels = np.array([VOCABULARY.index(char) for char in "|".join(chosen)], np.int32)
    frames = round(seconds / HOP)
    # Two frames apart at least, which leaves room for the blank of a doubled letter.
    spikes = np.sort(random.integers(frames - 2 * len(labels), size=len(labels))) + 2 * np.arange(len(labels))
    path = np.zeros(frames, np.int32)
    path[spikes] = labels
    scores = random.standard_normal((frames, len(VOCABULARY)), np.float32)
    scores[np.arange(frames), path] += 8
    for block in np.array_split(scores, frames // 10_000 + 1):
        block -= np.log(np.exp(block).sum(axis=1, keepdims=True))
    return scores, chosen, labels


def search(emissions: str, text: str) -> float:
    """`align_emissions`, from words to result."""
    from syncline import align_emissions

    def align(scores: np.ndarray, words: list[str]) -> None:
        align_emissions(scores, words, VOCABULARY, blank=0, separator=1, hop=HOP)

    # Loads the compiled kernels, as the peer's import is not timed either.
    align(*plant(5, ["WARM"])[:2])
    scores, words = np.load(emissions), Path(text).read_text().split()
    return seconds_of(lambda: align(scores, words))


def prepare(text: str) -> float:
    """From lines to spellings for the built-in model, with the language detected and all loading included."""

    def work() -> None:
        from syncline.text.english import EnglishSpeller
        from syncline.text.language import likely_languages
        from syncline.text.split import split_tokens
        from syncline.text.world import WorldSpeller

        language = likely_languages(None, lines)[0]
        (EnglishSpeller() if language == "en" else WorldSpeller(language)).spell(
            split_tokens(lines, language)
        )

    lines = Path(text).read_text(encoding="utf-8").splitlines()
    return seconds_of(work)


def decode(path: str) -> float:
    from syncline.audio import open_recording

    def work() -> int:
        with open_recording(path) as recording:
            return recording.length

    return seconds_of(work)


if __name__ == "__main__":
    probes: dict[str, Callable[..., float]] = {"search": search, "prepare": prepare, "decode": decode}
    print(probes[sys.argv[1]](*sys.argv[2:]))
