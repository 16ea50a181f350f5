"""Timed labels from a TextGrid, a tab-separated table or a result, as evaluation compares them."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from syncline.errors import InputError
from syncline.result import Alignment, Line, Sound, Word

Tier = Literal["words", "phones", "lines"]

# In order of preference, where a folder has several for one recording.
SUFFIXES = (".json", ".textgrid", ".tsv")


@dataclass(frozen=True, slots=True)
class Interval:
    start: float | None
    end: float | None
    text: str
    speaker: str | None = None


def intervals_of(alignment: Alignment, tier: Tier = "words") -> list[Interval]:
    def parts(line: Line) -> tuple[Line | Word | Sound, ...]:
        if tier == "phones":
            return tuple(phone for word in line.words for phone in word.phones)
        return line.words if tier == "words" else (line,)

    return [
        Interval(part.start, part.end, part.text, line.speaker)
        for line in alignment.lines
        for part in parts(line)
    ]


def read_intervals(path: str | os.PathLike[str], tier: Tier = "words") -> list[Interval]:
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError("unknown_format", f"Cannot score {path}: give a .json, .TextGrid or .tsv file.")
    if suffix == ".json":
        from syncline.formats import load

        return intervals_of(load(path), tier)
    return _read_table(path) if suffix == ".tsv" else _read_textgrid(path, tier)


def _read_table(path: Path) -> list[Interval]:
    """Rows of start, end and text. A header may name the columns in another order."""
    from syncline.formats.decoding import read_text

    rows = [
        (number, [_unquoted(cell.strip()) for cell in row.split("\t")])
        for number, row in enumerate(read_text(path).split("\n"), 1)
        if row.strip()
    ]
    columns = [0, 1, 2]
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if "start" in header and "end" in header:
        others = [column for column, name in enumerate(header) if name not in ("start", "end")]
        if not others:
            raise InputError("bad_reference", f"{path} has no column of text. Add one.")
        text = header.index("text") if "text" in header else others[-1]
        columns, rows = [header.index("start"), header.index("end"), text], rows[1:]
    intervals = []
    for number, cells in rows:
        try:
            start, end, label = (cells[column] for column in columns)
            intervals.append(Interval(_seconds(start), _seconds(end), label))
        except (IndexError, ValueError):
            raise InputError(
                "bad_reference",
                f"{path}, line {number}: expected a start and end such as 1.25, and text, with tabs between.",
            ) from None
    return intervals


def _unquoted(cell: str) -> str:
    """Spreadsheets quote whole cells. The csv module would let a word's own opening quote swallow rows."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _seconds(cell: str) -> float | None:
    if cell and not math.isfinite(float(cell)):
        raise ValueError(cell)
    return float(cell) if cell else None


def _read_textgrid(path: Path, tier: Tier) -> list[Interval]:
    from syncline.formats.textgrid import read_reference

    labels = read_reference(path, "utterances" if tier == "lines" else tier)
    return [Interval(sound.start, sound.end, sound.text, speaker) for speaker, sound in labels]
