"""Every format, with its reader and writer. A format's module is imported when it is first used."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from syncline.formats.cue_options import CueOptions
from syncline.result import Alignment, Notice
from syncline.transcript import Transcript


@dataclass(frozen=True, slots=True)
class Target:
    """What a writer knows beside the alignment."""

    format: str
    # None where the output is printed or returned.
    path: Path | None = None
    cues: CueOptions = field(default_factory=CueOptions)
    # What a corpus calls the recording, since file names repeat across its folders.
    recording_id: str | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()


class Output(NamedTuple):
    data: bytes
    notices: tuple[Notice, ...] = ()
    # In place of `data`, for what is too large to hold: it writes into an open file.
    stream: Callable[[IO[bytes]], None] | None = None

    @classmethod
    def of_text(cls, text: str, *notices: Notice) -> Output:
        return cls(text.encode("utf-8", "replace"), notices)


# From a file's text and its name.
Reader = Callable[[str, str], Transcript]
Writer = Callable[[Alignment, Target], Output]


def _lazy(module: str, function: str) -> Callable[..., Any]:
    return lambda *arguments: getattr(import_module(f"syncline.formats.{module}"), function)(*arguments)


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    # The first is the one that is written.
    extensions: tuple[str, ...]
    read: Reader | None
    write: Writer | None
    # How its text begins. Subtitles are often saved as .txt, or under one another's extension.
    opening: str | None = None
    # In place of `read`, for a file that is no text.
    open: Callable[[Path], Transcript] | None = None

    @property
    def has_cues(self) -> bool:
        return self.write is _CUES or self.name == "epub"


_CUES = _lazy("subtitles.cue_files", "write")
PLAIN = Format("txt", (".txt",), _lazy("plain", "read"), None)
JSON = Format(
    "json",
    (".json",),
    _lazy("transcribers", "read"),
    _lazy("json_writer", "write"),
    r'(?:\[\s*)?\{\s*"\w+"\s*:',
)
# In order of preference for a recording that has several transcripts. The first three are in the order of
# Montreal Forced Aligner, whose corpora keep the cleaned text in the .lab file.
FORMATS = (
    Format("lab", (".lab",), _lazy("plain", "read_lab"), None),
    PLAIN,
    Format(
        "textgrid", (".TextGrid",), _lazy("textgrid", "read"), _lazy("textgrid", "write"),
        r'File type = "ooTextFile',
    ),
    Format("srt", (".srt",), _lazy("subtitles.srt", "read"), _CUES, r"(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *-->"),
    Format("vtt", (".vtt",), _lazy("subtitles.vtt", "read"), _CUES, r"WEBVTT\b"),
    Format("ass", (".ass", ".ssa"), _lazy("subtitles.ass", "read"), _CUES, r"(?i:\[Script Info\])"),
    Format(
        "lrc", (".lrc", ".elrc"), _lazy("subtitles.lrc", "read"), _CUES,
        r"\[(?:\d+:\d\d\.\d+|(?:ti|ar|al|by|offset):[^\]\n]*)\]",
    ),
    JSON,
    Format("md", (".md", ".markdown"), _lazy("documents.pages", "read_markdown"), None),
    Format("docx", (".docx",), None, None, open=_lazy("documents.docx", "read")),
    Format(
        "epub", (".epub",), None, _lazy("documents.read_along", "write"), open=_lazy("documents.epub", "read")
    ),
    Format("pdf", (".pdf",), None, None, open=_lazy("documents.pdf", "read")),
    Format(
        "ttml", (".ttml", ".dfxp"), _lazy("subtitles.ttml", "read"), _CUES,
        r"(?:<\?[^<>]*+>\s*+|<!--[^<>]*+>\s*+)*+<(?:\w+:)?tt[\s>]",
    ),
    Format("cues", (".cues.csv",), None, _CUES),
    Format("ctm", (".ctm",), None, _lazy("ctm", "write")),
    Format("csv", (".csv",), None, _lazy("csv_format", "write")),
    Format("proof", (".proof.csv",), None, _lazy("proof", "write_table")),
    Format("labels", (".labels.txt",), None, _lazy("proof", "write_labels")),
    Format(
        "html", (".html", ".xhtml", ".htm"), _lazy("documents.pages", "read_html"), _lazy("review", "write"),
        r"(?i:<\?xml[^>]*>\s*)?(?i:<!doctype html|<html)",
    ),
)  # fmt: skip
BY_EXTENSION = {extension.lower(): format for format in FORMATS for extension in format.extensions}
EXTENSIONS = {format.name: format.extensions[0] for format in FORMATS if format.write}
TRANSCRIPT_EXTENSIONS = tuple(
    extension for each in FORMATS if each.read or each.open for extension in each.extensions
)
