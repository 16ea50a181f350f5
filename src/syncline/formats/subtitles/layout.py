"""Cutting text into cues, and cues into rows.

Both are shortest paths over the possible breaks, as in paragraph setting: each cue or row costs something
for its shape, and each break for where it falls in the sentence and the speech.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import inf

from syncline.formats.subtitles.cue import Cue, CueWord
from syncline.formats.subtitles.delivery import Rules
from syncline.formats.subtitles.pieces import (
    SENTENCE,
    Piece,
    flowing_pieces,
    name_speakers,
    pieces_of,
    rate_breaks,
)
from syncline.result import Alignment

# Seconds of silence that no cue spans, and that are no more than the gap between two words.
LONG_PAUSE = 1.5
NO_PAUSE = 0.15

_CUE_COST = 1.0
_INNER_SENTENCE_COST = 3.0
# For a cue that ends one sentence and only begins the next.
_STRADDLE_COST = 4.0
_INNER_PAUSE_COST = 8.0
# A break between rows matters this much beside one between cues.
_ROW_BREAK_WEIGHT = 0.6
_TOO_BRIEF_COST = 6.0
# For a cue that is too fast to read, and again for each second that it lacks.
_TOO_FAST_COST = 3.0
_FILL_COST = 4.0
# A fuller cue leaves no choice of where its rows break.
_BEST_FILL = 0.6
_ROW_COST = 1000.0
_SLACK_COST = 40.0
# Bounds the search when the options bound nothing.
_MOST_PIECES = 100


def lay_out(alignment: Alignment, layout: str, rules: Rules, speaker_names: bool) -> list[list[Piece]]:
    """The pieces of each cue, with "\\n" as the space before each further row.

    `layout` is "flow", "lines" (wrapped), "verses" (lines left as they are) or "words".
    """
    by_line = [pieces_of(line, whole=layout != "flow") for line in alignment.lines]
    if speaker_names:
        name_speakers(by_line)
    if layout == "words":
        return [[piece] for pieces in by_line for piece in pieces if piece.word.start is not None]
    if layout == "flow":
        groups = list(_cut(flowing_pieces(alignment.lines, by_line, alignment.language), rules))
    else:
        groups = list(filter(None, by_line))
        if layout == "verses":
            return groups
        for group in groups:
            rate_breaks(group, alignment.language)
    for group in groups:
        _wrap(group, rules.width)
    return groups


def cue_of(pieces: Sequence[Piece]) -> Cue:
    parts: list[str] = []
    words, length = [], 0
    for piece in pieces:
        space = piece.space if length else ""
        parts += (space, piece.text)
        first = length + len(space)
        length = first + len(piece.text)
        if piece.word.start is not None:
            words.append(
                CueWord(first, length, piece.start, piece.end, piece.word.phones or piece.word.chars)
            )
    heard = any(piece.word.status == "aligned" for piece in pieces)
    return Cue("".join(parts), pieces[0].start, pieces[-1].end, tuple(words), heard, pieces[0].speaker)


def _cut(pieces: Sequence[Piece], rules: Rules) -> Iterator[list[Piece]]:
    first = 0
    for index in range(1, len(pieces) + 1):
        if (
            index == len(pieces)
            or pieces[index].apart
            or pieces[index].start - pieces[index - 1].end >= LONG_PAUSE
        ):
            passage = list(pieces[first:index])
            following = pieces[index].start if index < len(pieces) else inf
            yield from (passage[start:stop] for start, stop in _best_cues(passage, following, rules))
            first = index


def _best_cues(pieces: Sequence[Piece], following: float, rules: Rules) -> list[tuple[int, int]]:
    count = len(pieces)
    starts = [piece.start for piece in pieces] + [following]
    sizes = [len(piece.text) for piece in pieces]
    spaced = [len(piece.space) + len(piece.text) for piece in pieces]
    pauses = [
        min(max(start - piece.end - NO_PAUSE, 0.0), 1.0)
        for piece, start in zip(pieces, starts[1:], strict=True)
    ]
    # A pause makes a break cheaper, and costs a cue that holds it.
    after = [piece.cost * (1 - min(2 * pause, 0.7)) for piece, pause in zip(pieces, pauses, strict=True)]
    final = [piece.cost == SENTENCE for piece in pieces]
    inner = [
        _INNER_PAUSE_COST * pause + _INNER_SENTENCE_COST * ends
        for pause, ends in zip(pauses, final, strict=True)
    ]
    row_breaks = [_ROW_BREAK_WEIGHT * piece.cost for piece in pieces]
    offsets = list(accumulate(spaced))
    width, room, shortest = rules.width, rules.width * rules.rows, rules.shortest
    best, origin = [0.0] + [inf] * count, [0] * (count + 1)
    for first in range(count):
        start, deadline = starts[first], starts[first] + rules.longest
        base, rows, row, size = best[first] + _CUE_COST, 1, sizes[first], sizes[first]
        row_start, straddle = first, 0.0
        for last in range(first, min(first + _MOST_PIECES, count)):
            if last > first:
                # Filling each row in turn takes the fewest rows, so it tells whether the cue fits.
                row += spaced[last]
                if row > width:
                    rows, row, row_start = rows + 1, sizes[last], last
                if rows > rules.rows or pieces[last].end > deadline:
                    break
                size += spaced[last]
                base += inner[last - 1]
                if final[last - 1]:
                    straddle = _STRADDLE_COST
            cost = base + after[last] + _FILL_COST * (size / room - _BEST_FILL) ** 2
            if straddle and not final[last]:
                cost += straddle
            if rows > 1:
                # The last row may start earlier than it has to, as far back as it still fits.
                earliest = bisect_left(offsets, offsets[last] - width - 1, first, row_start - 1)
                cost += min(row_breaks[earliest:row_start])
            on_screen = starts[last + 1] - start - rules.gap
            if (lacking := size / rules.speed - on_screen) > 0:
                cost += _TOO_FAST_COST * (1 + lacking)
            if on_screen < shortest:
                cost += _TOO_BRIEF_COST * (2 - max(on_screen, 0) / shortest) if shortest else 0
            if cost < best[last + 1]:
                best[last + 1], origin[last + 1] = cost, first
    return _path(origin)


def _wrap(pieces: Sequence[Piece], width: int) -> None:
    """Break into the fewest rows, of about one length."""
    spaced = [len(piece.space) + len(piece.text) for piece in pieces]
    if sum(spaced) - len(pieces[0].space) <= width:
        return
    count = len(pieces)
    best, origin = [0.0] + [inf] * count, [0] * (count + 1)
    for first in range(count):
        size = -len(pieces[first].space)
        for last in range(first, min(first + _MOST_PIECES, count)):
            size += spaced[last]
            if size > width and last > first:
                break
            cost = best[first] + _ROW_COST + _SLACK_COST * (1 - size / width) ** 2 + pieces[last].cost
            if cost < best[last + 1]:
                best[last + 1], origin[last + 1] = cost, first
    for first, _ in _path(origin)[1:]:
        pieces[first].space = "\n"


def _path(origin: Sequence[int]) -> list[tuple[int, int]]:
    steps, stop = [], len(origin) - 1
    while stop:
        steps.append((origin[stop], stop))
        stop = origin[stop]
    return steps[::-1]
