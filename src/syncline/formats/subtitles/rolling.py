"""YouTube's automatic captions, which scroll: each cue repeats the row before it above its own."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from syncline.formats.subtitles.cue import FileCue
from syncline.result import Notice
from syncline.transcript import Transcript, TranscriptLine

# Between two rows, a cue of 10 ms holds the finished one alone.
_LONGEST_HOLD = 0.015


def unrolled(cues: Sequence[FileCue], name: object) -> Transcript | None:
    """Each row once, or None if the cues do not scroll. Such cues are not worth keeping as a source."""
    holds = {
        number
        for number, (before, cue) in enumerate(pairwise(cues), 1)
        if cue.span.end - cue.span.start < _LONGEST_HOLD and cue.text == before.text.rpartition("\n")[2]
    }
    if not any(cues[number].text for number in holds) or len(holds) < len(cues) / 4:
        return None
    lines: list[TranscriptLine] = []
    for number, cue in enumerate(cues):
        above, _, below = cue.text.partition("\n")
        if cue.text and number not in holds:
            repeats = below and lines and above == lines[-1].text
            lines.append(TranscriptLine(below if repeats else cue.text, cue.span, speaker=cue.speaker))
    message = f"{name} has scrolling captions. Each row is aligned once, and subtitles get new cues."
    return Transcript(tuple(lines), notices=(Notice("scrolling_captions", message),))
