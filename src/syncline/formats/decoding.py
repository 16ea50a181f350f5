"""A file's bytes as text, and the error that names a line of it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from syncline.errors import InputError

# Two million words as a TextGrid or karaoke file stay under this; a film given by mistake is not read.
MAX_TEXT_BYTES = 256 << 20
# A result with phones takes about 500 bytes a word.
MAX_JSON_BYTES = 2 << 30

_SWAPPED = "If it is the recording, the arguments may be swapped: the audio comes first, then the text."
_LINE_END = re.compile(r"\r\r\n|\r\n?")


class Malformed(Exception):
    """What a parser raises; the caller knows the file's name and turns it into an InputError."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line = line
        self.problem = problem

    def in_file(self, name: object) -> InputError:
        return InputError("malformed_file", f"{name}, line {self.line}: {self.problem}", line=self.line)


def excerpt(value: object) -> str:
    """Enough of a faulty value to find it, on one line."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:59] + "…"


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    file = Path(path)
    limit = MAX_JSON_BYTES if file.suffix.lower() == ".json" else MAX_TEXT_BYTES
    try:
        if file.stat().st_size > limit:
            raise InputError("not_text", f"{path} is over {limit >> 20} MB, too large for a text. {_SWAPPED}")
        return file.read_bytes()
    except FileNotFoundError:
        raise InputError("missing_file", f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(
            "unreadable_file", f"Cannot read {path}: {error.strerror}. Give a file that you may read."
        ) from None


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The file's text with "\\n" line ends. Without `encoding`, it is detected."""
    data = read_bytes(path)
    codec = encoding or _detect(data, path)
    try:
        text = data.decode(codec)
    except LookupError:
        raise InputError(
            "bad_option", f"Unknown encoding {codec!r}: use a name such as utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            "bad_encoding",
            f"{path}, line {line}: this is not {codec} text. Name its encoding with --encoding.",
        ) from None
    if encoding and "\0" in text:
        raise InputError("not_text", f"{path} is not {encoding} text: check --encoding. {_SWAPPED}")
    # Files that were joined hold a byte-order mark at each seam.
    return _LINE_END.sub("\n", text).replace("\ufeff", "").replace("\0", "")


def _detect(data: bytes, path: object) -> str:
    import chardet

    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True
    )
    if found["encoding"] is None:
        raise InputError(
            "not_text",
            f"{path} is not text ({found['mime_type']}). {_SWAPPED} Save a document as plain text.",
        )
    return found["encoding"]
