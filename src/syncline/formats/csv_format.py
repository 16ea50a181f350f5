"""A table with a row for each word."""

from __future__ import annotations

import csv
import io

from syncline.formats.table import Output, Target
from syncline.result import Alignment


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula; an apostrophe tells it not to."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _decimal(number: float | None) -> str:
    return "" if number is None else f"{number:.3f}"


def write(alignment: Alignment, target: Target) -> Output:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(("line", "text", "start", "end", "confidence", "status", "speaker", "spoken"))
    for number, line in enumerate(alignment.lines, 1):
        speaker = as_text(" ".join((line.speaker or "").split()))
        for word in line.words:
            numbers = map(_decimal, (word.start, word.end, word.confidence))
            writer.writerow(
                (number, as_text(word.text), *numbers, word.status, speaker, as_text(word.spoken or ""))
            )
    return Output.of_text(table.getvalue())
