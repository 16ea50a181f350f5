"""JSON as the text to align: Whisper's segments, or an earlier result."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

from syncline.errors import InputError
from syncline.formats import json_format
from syncline.formats.decoding import excerpt
from syncline.result import Alignment, Span
from syncline.transcript import Transcript, TranscriptLine


def read(content: str, name: object) -> Transcript:
    match json_format.parse(content):
        case {"version": _, "lines": lines} as result:
            # Only the lines count, so their text may have been corrected without touching the words.
            for line in lines if isinstance(lines, list) else ():
                if isinstance(line, dict):
                    line["words"] = []
            return _from_result(json_format.from_dict(result, name))
        # Whisper, faster-whisper and whisperX; the transformers pipeline; whisper.cpp; a bare list.
        case (
            {"segments": [_, *_] as segments}
            | {"chunks": [_, *_] as segments}
            | {"transcription": [*segments]}
            | [*segments]
        ):
            said = (_from_segment(segment, number, name) for number, segment in enumerate(segments, 1))
            return Transcript(tuple(line for line in said if line.text))
        case {"text": str(text)}:
            return Transcript.from_text(text.strip())
        case {"segments": []}:
            return Transcript(())
    raise InputError(
        "unknown_json", f'{name} has no "segments" or "text". Give Whisper\'s JSON, a result or plain text.'
    )


def _from_segment(segment: Any, number: int, name: object) -> TranscriptLine:
    match segment:
        case {"text": str(text), "timestamp": [start, end]} | {"text": str(text), "start": start, "end": end}:
            per_second = 1
        case {"text": str(text), "offsets": {"from": start, "to": end}}:
            per_second = 1000
        case {"text": str(text)}:
            start, end, per_second = None, None, 1
        case _:
            raise InputError("malformed_file", f'{name}, segment {number}: it has no "text". Add it.')
    # Tools that go through pandas write NaN for a time they lack.
    start, end = (None if isinstance(time, float) and math.isnan(time) else time for time in (start, end))
    for time in (start, end):
        if time is not None and not (type(time) in (int, float) and abs(time) < 1e12):
            raise InputError(
                "malformed_file", f"{name}, segment {number}: {excerpt(time)} is not a time. Give seconds."
            )
    # The transformers pipeline leaves the last end null when the audio stops mid-word.
    cue = None if start is None else Span(max(start, 0) / per_second, max(start, end or 0, 0) / per_second)
    speaker = segment.get("speaker")
    return TranscriptLine(text.strip(), cue, speaker=str(speaker) if type(speaker) in (str, int) else None)


def _from_result(result: Alignment) -> Transcript:
    lines = tuple(
        TranscriptLine(
            line.text,
            None if line.start is None or line.end is None else Span(line.start, line.end),
            speaker=line.speaker,
        )
        for line in result.lines
    )
    heard = [
        (old.speaker, new.cue)
        for old, new in zip(result.lines, lines, strict=True)
        if new.cue and old.status == "aligned"
    ]
    overlap = any(a != b and later.start < cue.end for (a, cue), (b, later) in pairwise(heard))
    return Transcript(lines, result.source, lyrics=result.lyrics, tiers=overlap)
