"""Tags such as "[laughter]". They are timed last, by what is heard between their words, so they cost none."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from math import inf

import numpy as np

from syncline.audio import Recording
from syncline.locate.cues import TOLERANCE, Cues
from syncline.pipeline.merging import overlap
from syncline.pipeline.timings import Found, Timing, Timings
from syncline.pipeline.voices import tiers_of
from syncline.refine.envelope import loud_spans
from syncline.result import UNKNOWN_SOUND, Sound, Span
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript

# In seconds: how far a sound may lie from its own line's words, and the longest stretch that is looked at.
_NEAR, _LONGEST = 2.5, 600.0
# The models take a laugh for speech. A gap of more seconds than this is speech.
_SPEECH = 5.0
# That something sounded there is sure, and what it was is not.
_MISFIT = 0.5
SOUNDS = ("sound", "remark")


def with_sounds(
    transcript: Transcript, tokens: Sequence[Token], found: Found, cues: Cues, recording: Recording
) -> Timings:
    timings, words_of = list(found.timings), words_by_line(tokens)
    speech = [gap for gap in found.gaps if gap.end - gap.start > _SPEECH]
    speech += [Span(each.start, each.end) for each in timings if each]
    words = sorted((each.start, each.end) for each in speech)
    reached = list(accumulate((end for _, end in words), max))
    is_subtitled = transcript.source and transcript.source.has_cues
    slack = 0.0 if transcript.is_marked else TOLERANCE
    for lines in tiers_of(transcript):
        order = [word for line in lines for word in words_of.get(line, ())]
        order = [word for word in order if timings[word] or tokens[word].role in ("speech", *SOUNDS)]
        for before, tags, after in list(_runs(order, tokens, timings)):
            left, right = (None if word is None else timings[word] for word in (before, after))
            line, last_line = tokens[tags[0][0]].line, tokens[tags[-1][0]].line
            follows = left if before is not None and tokens[before].line == line else None
            leads = right if after is not None and tokens[after].line == last_line else None
            # Beside text that was left out, it was probably left out too. A subtitle keeps its own length.
            is_placed = (left or before is None) and (right or after is None) and not is_subtitled
            if not (follows or leads or is_placed):
                continue
            earlier = [t.end for word in words_of[line] if word < tags[0][0] and (t := timings[word])]
            later = [t.start for word in words_of[last_line] if word > tags[-1][-1] and (t := timings[word])]
            room = Span(
                max([left.end if left else 0.0, *earlier]), min([right.start if right else inf, *later])
            )
            if not (left or before is None):
                room = Span(max(room.start, room.end - 2 * _NEAR), room.end)
            if not (right or after is None):
                room = Span(room.start, min(room.end, room.start + 2 * _NEAR))
            for limit in (transcript.lines[line].bounds, _around(cues[line], cues[last_line], slack)):
                room = overlap(room, limit) if limit else room
            room = Span(room.start, min(room.end, room.start + _LONGEST, recording.duration))
            taken = words[bisect_left(reached, room.start) : bisect_left(words, (room.end,))]
            spans = loud_spans(recording, room, taken, len(tags))
            if len(tags) == 1 and bool(follows) != bool(leads):
                spans = [s for s in spans if (s.start - room.start if follows else room.end - s.end) < _NEAR]
            longest = sorted(spans, key=lambda span: span.start - span.end)[: len(tags)]
            # With too few sounds for its tags, they go to those nearest the words.
            wanted = tags[len(tags) - len(longest) :] if leads and not follows else tags
            for tag, span in zip(wanted, sorted(longest, key=lambda span: span.start), strict=False):
                edges = np.linspace(span.start, span.end, len(tag) + 1).round(4).tolist()
                for word, start, end in zip(tag, edges, edges[1:], strict=False):
                    timings[word] = Timing(
                        start, end, misfit=_MISFIT, phones=(Sound(UNKNOWN_SOUND, start, end),)
                    )
    return timings


def _around(first: Span | None, last: Span | None, slack: float) -> Span | None:
    return first and last and Span(first.start - slack, last.end + slack)


def _runs(
    order: Sequence[int], tokens: Sequence[Token], timings: Timings
) -> Iterator[tuple[int | None, list[list[int]], int | None]]:
    """Each run of tags, with the word before and the word after it. A tag may be several tokens."""
    for is_sound, group in groupby(
        range(len(order)), lambda at: tokens[order[at]].role in SOUNDS and not timings[order[at]]
    ):
        if is_sound:
            places, tags = list(group), list[list[int]]()
            for word in order[places[0] : places[-1] + 1]:
                tags.append([*tags.pop(), word] if tags and tokens[word].joined else [word])
            before, after = places[0] - 1, places[-1] + 1
            yield order[before] if before >= 0 else None, tags, order[after] if after < len(order) else None
