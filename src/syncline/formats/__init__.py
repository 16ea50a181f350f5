"""Reading texts and writing results. A format's module is imported when it is first used."""

from __future__ import annotations

import os
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from syncline.errors import InputError
from syncline.files import atomic_path
from syncline.formats import json_format
from syncline.formats.cue_options import CueOptions
from syncline.formats.decoding import Malformed, read_bytes, read_text
from syncline.result import Alignment
from syncline.transcript import Transcript

__all__ = [
    "EXTENSIONS",
    "TRANSCRIPT_EXTENSIONS",
    "CueOptions",
    "format_of",
    "json_format",
    "load",
    "read_transcript",
    "render",
    "write",
]

EXTENSIONS = {
    "json": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "ass": ".ass",
    "lrc": ".lrc",
    "ttml": ".ttml",
    "textgrid": ".TextGrid",
    "ctm": ".ctm",
    "csv": ".csv",
    "html": ".html",
}
# In the order of preference for a recording that has several.
TRANSCRIPT_EXTENSIONS = (
    ".txt",
    ".lab",
    ".TextGrid",
    ".srt",
    ".vtt",
    ".ass",
    ".ssa",
    ".lrc",
    ".elrc",
    ".json",
)

_FORMATS = {extension.lower(): name for name, extension in EXTENSIONS.items()} | {
    ".ssa": "ass",
    ".elrc": "lrc",
}
_MODULES = {"csv": "csv_format", "html": "review"}
# Subtitles are often saved as .txt, or under one another's extension, so how a file opens counts first.
_OPENINGS = {
    "vtt": r"WEBVTT\b",
    "srt": r"(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *-->",
    "ass": r"(?i:\[Script Info\])",
    "textgrid": r'File type = "ooTextFile',
    "lrc": r"\[(?:\d+:\d\d\.\d+|(?:ti|ar|al|by|offset):[^\]\n]*)\]",
    "json": r'(?:\[\s*)?\{\s*"\w+"\s*:',
}


def read_transcript(path: str | os.PathLike[str], *, encoding: str | None = None) -> Transcript:
    """Read the text to align. A file of no known format is plain text."""
    content = read_text(path, encoding)
    suffix = Path(path).suffix.lower()
    opened = (name for name, opening in _OPENINGS.items() if re.match(rf"\s*+{opening}", content))
    format = next(opened, _FORMATS.get(suffix))
    if format in ("ttml", "ctm", "csv", "html"):
        raise InputError(
            "unknown_format",
            f"{path}: Syncline writes {suffix} files but does not read them. "
            f"Give {', '.join(TRANSCRIPT_EXTENSIONS)}.",
        )
    if format is None or not content.strip():
        plain = _module("plain")
        reader = plain.read_lab if suffix == ".lab" else plain.read
    else:
        reader = _module("json_text" if format == "json" else format).read
    try:
        return reader(content, path)
    except Malformed as error:
        raise error.in_file(path) from None


def load(path: str | os.PathLike[str]) -> Alignment:
    """Load a result that was saved as JSON."""
    try:
        return json_format.from_dict(json_format.parse(read_bytes(path)), path)
    except Malformed as error:
        if Path(path).suffix.lower() == ".json":
            raise error.in_file(path) from None
        raise InputError(
            "bad_result", f"{path} is not a Syncline result. Give the .json file that syncline align wrote."
        ) from None


def format_of(path: str | os.PathLike[str]) -> str:
    """The output format that a path's extension names."""
    format = _FORMATS.get(Path(path).suffix.lower())
    if format is None:
        raise InputError(
            "unknown_format",
            f"Cannot tell the format of {path}: end its name in {', '.join(EXTENSIONS.values())}.",
        )
    return format


def render(alignment: Alignment, format: str, *, destination: Path | None = None, **options: Any) -> str:
    """The alignment as the text of a file. `options` are the fields of CueOptions, for formats with cues."""
    cue_options = CueOptions.of(options)
    name = _FORMATS.get("." + format.lower().removeprefix("."))
    if name is None:
        raise InputError("unknown_format", f"Unknown format {format!r}: use {', '.join(EXTENSIONS)}.")
    if name == "json":
        return json_format.render(alignment)
    if name == "html":
        return _module(name).render(alignment, destination=destination)
    if name in ("textgrid", "ctm", "csv"):
        return _module(name).render(alignment)
    return _module("subtitles").render(alignment, name, cue_options)


def write(alignment: Alignment, path: str | os.PathLike[str], **options: Any) -> None:
    """Write the format that the extension names, atomically, in UTF-8."""
    target = Path(path)
    format = format_of(target)
    if alignment.audio_path and target.resolve() == Path(alignment.audio_path).resolve():
        raise InputError("output_is_input", f"{path} is the recording itself. Choose another name.")
    content = render(alignment, format, destination=target, **options)
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode("utf-8", "replace"))


def _module(name: str) -> ModuleType:
    return import_module(f"syncline.formats.{_MODULES.get(name, name)}")
