"""NIST's time-marked conversation format, as Kaldi and sclite read it."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import quote

from syncline.formats.clock import milliseconds
from syncline.formats.table import Output, Target
from syncline.formats.unmarked import unmarked
from syncline.result import Alignment


def write(alignment: Alignment, target: Target) -> Output:
    # Whitespace separates the fields, and semicolons open a comment.
    if target.recording_id:
        # Escaped, so that different ids stay different.
        name = re.sub(r"[\s;%]", lambda found: quote(found[0]), target.recording_id)
    else:
        name = re.sub(r"[\s;]", "_", Path(alignment.audio_path or "").stem) or "audio"
    words = [
        (milliseconds(word.start), milliseconds(word.end), word)
        for word in alignment.words
        if word.start is not None and word.end is not None
    ]
    rows = "".join(
        f"{name} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} {word.text} {word.confidence:.3f}\n"
        for start, end, word in sorted(words, key=lambda timed: timed[0])
    )
    return Output.of_text(rows, *unmarked(alignment))
