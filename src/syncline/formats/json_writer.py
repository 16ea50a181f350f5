"""The result as JSON: the one format that holds everything and loads back."""

from __future__ import annotations

import json
import posixpath
from dataclasses import asdict
from pathlib import Path
from typing import Any

from syncline.files import path_from
from syncline.formats.table import Output, Target
from syncline.result import Alignment, Line, Word

VERSION = 1


def to_dict(alignment: Alignment, folder: Path = Path()) -> dict[str, Any]:
    """`folder` is where it will be stored."""
    lines = [_line(line, list(map(_word, line.words))) for line in alignment.lines]
    return _document(alignment, lines, folder)


def write(alignment: Alignment, target: Target) -> Output:
    """One word to a row, so that the file can be read, searched and compared."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def rows(items: list[str], indent: str) -> str:
        return "[" + ",".join(f"\n{indent}  {item}" for item in items) + f"\n{indent}]" if items else "[]"

    lines = [
        encode(_line(line, [])).removesuffix("[]}")
        + rows([encode(_word(w)) for w in line.words], "    ")
        + "}"
        for line in alignment.lines
    ]
    fields = [
        f'  "{key}": {rows(lines, "  ") if key == "lines" else encode(value)}'
        for key, value in _document(alignment, [], target.folder).items()
    ]
    # A file name that is not UTF-8 holds lone surrogates, which only an escape can carry.
    return Output(("{\n" + ",\n".join(fields) + "\n}\n").encode("utf-8", "backslashreplace"))


def _document(alignment: Alignment, lines: list[Any], folder: Path) -> dict[str, Any]:
    path = alignment.audio_path and path_from(folder, alignment.audio_path)
    flags = {"repeat": set(alignment.repeats), "checked": set(alignment.checked)}
    data: dict[str, Any] = {
        "version": VERSION,
        "audio": {"path": path, "duration": alignment.duration},
        "language": alignment.language,
        "models": list(alignment.models),
        "lines": lines,
        "gaps": [
            {"start": gap.start, "end": gap.end} | {key: True for key, own in flags.items() if gap in own}
            for gap in alignment.gaps
        ],
        "notices": [
            {key: value for key, value in asdict(notice).items() if value is not None}
            for notice in alignment.notices
        ],
    }
    if alignment.audio_digest:
        data["audio"]["digest"] = alignment.audio_digest
    if alignment.audio_track is not None:
        data["audio"]["track"] = alignment.audio_track
    if alignment.parts:
        data["audio"]["parts"] = [
            {
                "path": posixpath.normpath(f"{path}/{part.name}"),
                "start": part.start,
                "duration": part.duration,
            }
            for part in alignment.parts
        ]
    if alignment.frame_rate:
        data["audio"]["frame_rate"] = alignment.frame_rate
    if alignment.translated:
        data["translated"] = True
    if alignment.lyrics:
        data["lyrics"] = True
    if alignment.source:
        data["source"] = {"format": alignment.source.format, "content": alignment.source.content}
        if alignment.source.path:
            data["source"]["path"] = path_from(folder, alignment.source.path)
    return data


def _timed(item: Line | Word) -> dict[str, Any]:
    return {
        "text": item.text,
        "start": item.start,
        "end": item.end,
        "confidence": item.confidence,
        "status": item.status,
    }


def _line(line: Line, words: list[Any]) -> dict[str, Any]:
    optional = {
        "speaker": line.speaker,
        "channel": line.channel,
        "chapter": line.chapter,
        "repeat": line.repeat or None,
    }
    return {
        **_timed(line),
        **{key: value for key, value in optional.items() if value is not None},
        "words": words,
    }


def _word(word: Word) -> dict[str, Any]:
    data = _timed(word)
    data["offsets"] = list(word.offsets)
    data["index"] = word.index
    if word.spoken is not None:
        data["spoken"] = word.spoken
    if word.score is not None:
        data["score"] = word.score
    if word.raw:
        data["raw"] = {"start": word.raw.start, "end": word.raw.end}
    if word.raw or word.refined:
        data["refined"] = word.refined
    if word.guessed:
        data["guessed"] = True
    if word.note:
        data["note"] = True
    if word.locked:
        data["locked"] = True
    for key, sounds in (("phones", word.phones), ("chars", word.chars)):
        if sounds:
            data[key] = [{"text": sound.text, "start": sound.start, "end": sound.end} for sound in sounds]
    return data
