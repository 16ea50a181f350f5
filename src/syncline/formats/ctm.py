"""NIST's time-marked conversation format, as Kaldi and sclite read it."""

from __future__ import annotations

import re
from pathlib import Path

from syncline.formats.clock import milliseconds
from syncline.formats.unmarked import warn_unmarked
from syncline.result import Alignment


def render(alignment: Alignment) -> str:
    warn_unmarked(alignment)
    # Whitespace separates the fields, and semicolons open a comment.
    name = re.sub(r"[\s;]", "_", Path(alignment.audio_path or "").stem) or "audio"
    words = [
        (milliseconds(word.start), milliseconds(word.end), word)
        for word in alignment.words
        if word.start is not None and word.end is not None
    ]
    return "".join(
        f"{name} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} {word.text} {word.confidence:.3f}\n"
        for start, end, word in sorted(words, key=lambda timed: timed[0])
    )
