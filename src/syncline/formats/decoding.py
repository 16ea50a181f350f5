"""A file's bytes as text, and the error that names a line of it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from syncline.errors import InputError
from syncline.result import Notice

# Two million words as a TextGrid or karaoke file stay under this; a film given by mistake is not read.
MAX_TEXT_BYTES = 256 << 20
# A result with phones takes about 500 bytes a word.
MAX_JSON_BYTES = 2 << 30

_SWAPPED = "If it is the recording, the arguments may be swapped: the audio comes first, then the text."
_DOCUMENTS = {
    ".doc": "an old Word document", ".odt": "an OpenDocument text", ".pages": "a Pages document",
    ".mobi": "a Kindle book", ".azw3": "a Kindle book",
}  # fmt: skip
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
    with reading(path):
        if file.stat().st_size > limit:
            raise InputError("not_text", f"{path} is over {limit >> 20} MB, too large for a text. {_SWAPPED}")
        return file.read_bytes()


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("missing_file", f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(
            "unreadable_file", f"Cannot read {path}: {error.strerror}. Give a file that you may read."
        ) from None


def read_text(path: str | os.PathLike[str]) -> str:
    return decode(read_bytes(path), path)[0]


def decode(
    data: bytes, path: str | os.PathLike[str], encoding: str | None = None, language: str | None = None
) -> tuple[str, tuple[Notice, ...]]:
    """A file's text with "\\n" line ends, and a notice if its encoding is a guess."""
    if kind := _DOCUMENTS.get(Path(path).suffix.lower()):
        raise InputError(
            "not_text",
            f"{path} is {kind}, which Syncline does not read. Save it as DOCX, EPUB or plain text.",
        )
    codec = encoding or _detect(data, path, language)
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
    text = _LINE_END.sub("\n", text).replace("\ufeff", "").replace("\0", "")
    if encoding or text.isascii() or codec.lower().startswith("utf"):
        return text, ()
    sample = next(word for word in text.split() if not word.isascii())
    message = (
        f"{Path(path).name} is not UTF-8, and was read as {codec}, which gives {excerpt(sample)}. "
        "If that is wrong, use --language or --encoding."
    )
    return text, (Notice("guessed_encoding", message),)


def _detect(data: bytes, path: object, language: str | None) -> str:
    import chardet
    from chardet.registry import REGISTRY

    # Unicode's encodings list no language, and serve all.
    suited = [each for each in REGISTRY.values() if not each.languages or language in each.languages]
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=[each.name for each in suited] if any(each.languages for each in suited) else None,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    if found["encoding"] is None:
        is_media = (found["mime_type"] or "").startswith(("audio/", "video/", "application/octet-stream"))
        cure = _SWAPPED if is_media else "Save its words as plain text."
        raise InputError("not_text", f"{path} is not text ({found['mime_type']}). {cure}")
    return found["encoding"]


def decode_json(data: bytes) -> str:
    """JSON is always Unicode. Stray bytes become surrogates, so that they spoil only their own string."""
    codec = json.detect_encoding(data)
    return data.decode(codec, "surrogateescape" if codec.startswith("utf-8") else "replace")


def parse_json(content: str | bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"not valid JSON ({error.msg}). Mend it or save it again.") from None
    except (ValueError, RecursionError):
        raise Malformed(1, "not JSON text. Give a file that Syncline or Whisper saved as .json.") from None
