import numpy as np
import pytest

from syncline.audio import wav_bytes
from syncline.corpus import executors


@pytest.fixture
def add_clip():
    """Writes a second of noise bursts, and a transcript beside it."""

    def add(path, text="one two three", extension=".txt"):
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(list(path.name.encode())).normal(0, 0.1, 16000)
        path.write_bytes(wav_bytes(noise * np.sin(np.linspace(0, 3 * np.pi, 16000)) ** 2, 16000))
        if text is not None:
            path.with_suffix(extension).write_text(text, encoding="utf-8")
        return path

    return add


@pytest.fixture
def in_threads(monkeypatch):
    """Spares each run its workers' start-up, where the test is not about them."""
    monkeypatch.setattr(executors, "process_pool", lambda workers, threads: executors.thread_pool(workers))
