"""Plain text, and the .lab files of speech corpora."""

from __future__ import annotations

import re

from syncline.errors import InputError
from syncline.transcript import Transcript

_TIMED_LABEL = re.compile(r"\s*\d+(?:\.\d+)?\s+\d+(?:\.\d+)?\s+(\S.*)")
_DOCUMENT = re.compile(r"\s*(?:\{\\rtf|<\?xml)", re.IGNORECASE)


def read(content: str, name: object) -> Transcript:
    if _DOCUMENT.match(content):
        raise InputError("not_text", f"{name} is an RTF or XML document. Save it as plain text.")
    return Transcript.from_text(content)


def read_lab(content: str, name: object) -> Transcript:
    """Most .lab files are plain text. HTK's have a start and an end before each label."""
    rows = [row for row in content.splitlines() if row.strip()]
    labels = [found[1] for row in rows if (found := _TIMED_LABEL.match(row))]
    # A single row such as "1 2 3 go" is likelier to be speech.
    return read("\n".join(labels) if 1 < len(labels) == len(rows) else content, name)
