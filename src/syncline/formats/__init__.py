"""Reading texts and writing results, through the table of formats."""

from __future__ import annotations

import io
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from syncline.errors import InputError
from syncline.files import atomic_path
from syncline.formats.cue_options import CueOptions
from syncline.formats.decoding import Malformed, decode, decode_json, parse_json, read_bytes, reading
from syncline.formats.table import (
    BY_EXTENSION,
    EXTENSIONS,
    FORMATS,
    JSON,
    PLAIN,
    TRANSCRIPT_EXTENSIONS,
    Format,
    Output,
    Target,
)
from syncline.notices import warn_of
from syncline.result import Alignment, Notice
from syncline.transcript import Transcript

__all__ = [
    "EXTENSIONS", "TRANSCRIPT_EXTENSIONS", "CueOptions", "encode", "format_of", "load", "read_transcript",
    "render", "write",
]  # fmt: skip


def read_transcript(
    path: str | os.PathLike[str], *, encoding: str | None = None, language: str | None = None
) -> Transcript:
    """Read the text to align. A file of no known format is plain text.

    `language`, an ISO 639-1 code, narrows down the encoding where that has to be guessed.
    """
    suffix = Path(path).suffix.lower()
    named = BY_EXTENSION.get(suffix, PLAIN)
    if not named.open and (data := read_bytes(path)).startswith(b"%PDF-"):
        named = BY_EXTENSION[".pdf"]
    if named.open:
        with reading(path):
            return named.open(Path(path))
    notices: tuple[Notice, ...] = ()
    if not encoding and _by_opening(data[:1024].decode("utf-8-sig", "replace"), named) is JSON:
        content = decode_json(data)
    else:
        content, notices = decode(data, path, encoding, language)
    format = _by_opening(content, named)
    if format.read is None:
        raise InputError(
            "unknown_format",
            f"{path}: Syncline writes {suffix} files but does not read them. "
            f"Give {', '.join(TRANSCRIPT_EXTENSIONS)}.",
        )
    try:
        transcript = format.read(content, Path(path).name) if content.strip() else Transcript(())
    except Malformed as error:
        raise error.in_file(path) from None
    return replace(transcript, notices=(*notices, *transcript.notices))


def _by_opening(content: str, otherwise: Format) -> Format:
    opened = (each for each in FORMATS if each.opening and re.match(rf"\s*+{each.opening}", content))
    return next(opened, otherwise)


def load(path: str | os.PathLike[str]) -> Alignment:
    """Load a result that was saved as JSON. Its `audio_path` is where the recording is now."""
    from syncline.formats.json_reader import from_dict
    from syncline.formats.recordings import with_recording_found

    try:
        return with_recording_found(from_dict(parse_json(read_bytes(path)), path), Path(path))
    except Malformed as error:
        if Path(path).suffix.lower() == ".json":
            raise error.in_file(path) from None
        raise InputError(
            "bad_result", f"{path} is not a Syncline result. Give the .json file that syncline align wrote."
        ) from None


def format_of(path: str | os.PathLike[str]) -> str:
    """The output format that a path's extension names."""
    # "proof.csv" is as good as "book.proof.csv".
    ending = "." + ".".join(Path(path).name.lower().split(".")[-2:])
    format = BY_EXTENSION.get(ending) or BY_EXTENSION.get(Path(path).suffix.lower())
    if not (format and format.write):
        raise InputError(
            "unknown_format",
            f"Cannot tell the format of {path}: end its name in {', '.join(EXTENSIONS.values())}.",
        )
    return format.name


def format_named(name: str) -> Format:
    """The output format with this name or extension."""
    format = BY_EXTENSION.get(EXTENSIONS.get(name.lower(), f".{name.removeprefix('.')}").lower())
    if not (format and format.write):
        raise InputError("unknown_format", f"Unknown format {name!r}: use {', '.join(EXTENSIONS)}.")
    return format


def _output(alignment: Alignment, target: Target) -> Output:
    writer = format_named(target.format).write
    assert writer
    return writer(alignment, target)


def encode(alignment: Alignment, target: Target) -> Output:
    """A file's bytes, and what the format could not hold."""
    output = _output(alignment, target)
    if output.stream:
        output.stream(buffer := io.BytesIO())
        return Output(buffer.getvalue(), output.notices)
    return output


def render(alignment: Alignment, format: str, *, destination: Path | None = None, **options: Any) -> str:
    """The alignment as the text of a file. `options` are the fields of CueOptions, for formats with cues."""
    if format_named(format).open:
        raise InputError(
            "bad_option", "A book is no text, and cannot be printed. Name a file for it with -o."
        )
    output = encode(alignment, Target(format_named(format).name, destination, CueOptions.of(options)))
    warn_of(output.notices)
    return output.data.decode()


def write(alignment: Alignment, path: str | os.PathLike[str], **options: Any) -> None:
    """Write the format that the extension names, atomically."""
    target = Target(format_of(path), Path(path), CueOptions.of(options))
    for kind, own in (
        ("recording", alignment.audio_path),
        ("book", alignment.source and alignment.source.path),
    ):
        if own and Path(path).resolve() == Path(own).resolve():
            raise InputError("output_is_input", f"{path} is the {kind} itself. Choose another name.")
    output = _output(alignment, target)
    warn_of(output.notices)
    with atomic_path(path) as partial, partial.open("wb") as file:
        output.stream(file) if output.stream else file.write(output.data)
