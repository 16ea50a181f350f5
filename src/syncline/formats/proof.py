"""Proof-listening: where the reading departs from the text, most certain first."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Literal, NamedTuple

from syncline.formats.clock import format_clock
from syncline.formats.csv_format import as_text, table_of
from syncline.formats.table import Output, Target
from syncline.result import Alignment, Span, Word

# A word is listed below this confidence. Between this and DOUBTFUL, most are right.
LISTED = 0.25
# Words on either side, and the most of the place itself that is quoted.
_CONTEXT, _QUOTED = 6, 24
# A longer run of words is a section that nobody read, and no slip.
_SECTION = 100
# The seconds of a word or two.
_SLIP = 1.0

Kind = Literal["skipped", "added", "repeated", "doubtful", "unread"]


class Departure(NamedTuple):
    kind: Kind
    # From 0 to 1. It orders the list, and is no probability.
    certainty: float
    start: float
    end: float
    # Positions among the result's words, notes included. Speech that is added has an empty range.
    words: range


def departures(alignment: Alignment) -> list[Departure]:
    """Sections that nobody read come last."""
    words = alignment.words
    found = [*_of_words(alignment, words), *_of_gaps(alignment, words)]
    # A word that is left out or added also spoils its neighbour's fit, which is no second place.
    edges = {
        edge
        for each in found
        if each.kind != "doubtful" and each.end - each.start < _SLIP
        for edge in (each.words.start, each.words.stop)
    }
    spoilt = [each for each in found if each.kind == "doubtful" and len(each.words) == 1]
    found = list(set(found) - {each for each in spoilt if {each.words.start, each.words.stop} & edges})
    return sorted(
        found,
        key=lambda each: (each.kind == "unread", -round(each.certainty, 2), each.words.start, each.start),
    )


def _of_words(alignment: Alignment, words: Sequence[Word]) -> Iterator[Departure]:
    def fault(at: int) -> str | None:
        if words[at].locked and words[at].start is not None:
            return None
        return "skipped" if words[at].start is None else "doubtful" if words[at].confidence < LISTED else None

    chapters = list(
        accumulate(bool(line.chapter) and not at for line in alignment.lines for at in range(len(line.words)))
    )
    end = 0.0
    for kind, group in groupby([at for at, word in enumerate(words) if not word.note], fault):
        run = list(group)
        if kind == "doubtful":
            certainty = 0.9 - 0.7 * min(words[at].confidence for at in run) / LISTED
            start = min(words[at].start or 0.0 for at in run)
            yield Departure(
                "doubtful",
                certainty,
                start,
                max(words[at].end or 0.0 for at in run),
                range(run[0], run[-1] + 1),
            )
        elif kind and len(run) > _SECTION:
            for _, part in groupby(run, chapters.__getitem__):
                own = list(part)
                yield Departure("unread", 1.0, end, end, range(own[0], own[-1] + 1))
        elif kind:
            yield Departure("skipped", 1 - 0.1 / len(run), end, end, range(run[0], run[-1] + 1))
        end = words[run[-1]].end or end


def _of_gaps(alignment: Alignment, words: Sequence[Word]) -> Iterator[Departure]:
    """Gaps with no word between them are one place."""
    timed = sorted((word.start, at) for at, word in enumerate(words) if word.start is not None)
    repeats = set(alignment.repeats)
    for (before, is_repeat), group in groupby(
        alignment.gaps, lambda gap: (bisect_left(timed, (gap.start,)), gap in repeats)
    ):
        gaps = list(group)
        place = timed[before - 1][1] + 1 if before else timed[0][1] if timed else 0
        certainty = 1 - 0.15 / max(0.2, sum(gap.end - gap.start for gap in gaps))
        yield Departure(
            "repeated" if is_repeat else "added", certainty, gaps[0].start, gaps[-1].end, range(place, place)
        )


class _Row(NamedTuple):
    departure: Departure
    file: str
    # In that file.
    span: Span
    chapter: str
    before: str
    text: str
    after: str


def _rows(alignment: Alignment) -> Iterator[_Row]:
    words, starts = alignment.words, [part.start for part in alignment.parts]
    chapters, title = [], ""
    for line in alignment.lines:
        title = line.chapter or title
        chapters += [title] * len(line.words)

    def quoted(first: int, stop: int) -> str:
        if stop - first > _QUOTED:
            return f"{quoted(first, first + _QUOTED // 2)} … {quoted(stop - _QUOTED // 2, stop)}"
        return " ".join(word.text for word in words[max(0, first) : stop])

    for each in departures(alignment):
        part = alignment.parts[max(0, bisect_right(starts, each.start) - 1)] if starts else None
        file, offset = (part.name, part.start) if part else (Path(alignment.audio_path or "").name, 0.0)
        first, stop = each.words.start, each.words.stop
        texts = quoted(first - _CONTEXT, first), quoted(first, stop), quoted(stop, stop + _CONTEXT)
        yield _Row(
            each,
            file,
            Span(each.start - offset, each.end - offset),
            chapters[first] if first < len(words) else title,
            *texts,
        )


def write_table(alignment: Alignment, target: Target) -> Output:
    rows: list[tuple[object, ...]] = [
        ("kind", "certainty", "file", "start", "end", "chapter", "before", "text", "after")
    ]
    for row in _rows(alignment):
        kind = row.departure.kind
        place = (
            ("", "", "")
            if kind == "unread"
            else (as_text(row.file), *map(format_clock, (row.span.start, row.span.end)))
        )
        rows.append((kind, f"{row.departure.certainty:.2f}", *place, *map(as_text, row[3:])))
    return Output.of_text(table_of(rows))


def write_labels(alignment: Alignment, target: Target) -> Output:
    """Audacity's label track, in time order. A folder's files lie end to end."""
    rows = sorted(
        (row for row in _rows(alignment) if row.departure.kind != "unread"),
        key=lambda row: row.departure.start,
    )
    labels = (
        f"{row.departure.start:.6f}\t{row.departure.end:.6f}\t{row.departure.kind}: "
        + " ".join(f"{row.before} [{row.text}] {row.after}".split())
        + (f" ({row.file} {format_clock(row.span.start)})\n" if alignment.parts else "\n")
        for row in rows
    )
    return Output.of_text("".join(labels))
