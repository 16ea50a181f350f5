"""A table with a row for each word."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable

from syncline.formats.table import Output, Target
from syncline.result import Alignment


def table_of(rows: Iterable[Iterable[object]]) -> str:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(rows)
    return table.getvalue()


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula; an apostrophe tells it not to."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _decimal(number: float | None) -> str:
    return "" if number is None else f"{number:.3f}"


def write(alignment: Alignment, target: Target) -> Output:
    rows: list[tuple[object, ...]] = [
        ("line", "text", "start", "end", "confidence", "status", "speaker", "spoken")
    ]
    for number, line in enumerate(alignment.lines, 1):
        speaker = as_text(" ".join((line.speaker or "").split()))
        for word in line.words:
            numbers = map(_decimal, (word.start, word.end, word.confidence))
            rows.append(
                (number, as_text(word.text), *numbers, word.status, speaker, as_text(word.spoken or ""))
            )
    return Output.of_text(table_of(rows))
