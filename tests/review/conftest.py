import shutil
from dataclasses import replace

import numpy as np
import pytest

from syncline.audio import wav_bytes
from syncline.result import Alignment, Line, Sound, Span, Word


def make_line(text, *times, speaker=None):
    """A time is (start, end), with an optional confidence, or None for an unspoken word."""
    words, offset = [], 0
    for token, time in zip(text.split(), times, strict=True):
        offset = text.index(token, offset) + len(token)
        word = Word(token, None, None, 0.0, "unspoken", (offset - len(token), offset))
        if time:
            start, end, confidence = (*time, 0.9)[:3]
            cuts = np.linspace(start, end, 4).round(3).tolist()
            phones = tuple(Sound(*each) for each in zip(["K", "AE", "T"], cuts, cuts[1:], strict=False))
            word = replace(word, start=start, end=end, confidence=confidence, status="aligned", phones=phones)
        words.append(word)
    timed = [word for word in words if word.start is not None]
    if not timed:
        return Line(text, None, None, 0.0, "unspoken", tuple(words), speaker)
    return Line(text, timed[0].start, timed[-1].end, 0.9, "aligned", tuple(words), speaker)


@pytest.fixture
def line():
    return make_line


@pytest.fixture
def alignment(tmp_path):
    samples = np.zeros(8 * 16000)
    samples[8000:40000] = 0.3 * np.sin(np.arange(32000) / 5)
    path = tmp_path / "my talk #1.wav"
    path.write_bytes(wav_bytes(samples, 16000))
    lines = (
        make_line("One two, three.", (0.5, 1.0), (1.0, 1.6, 0.2), (2.0, 2.5)),
        make_line("Never said", None, None),
        make_line("four  five", (5.0, 5.6), (5.6, 6.5, 0.3)),
    )
    return Alignment(lines, 8.0, str(path), "en", ("builtin",), (Span(3.0, 4.5),))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable)
        yield browser
        browser.close()
