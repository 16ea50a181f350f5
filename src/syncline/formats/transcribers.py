"""JSON as the text to align: the segments of Whisper and its relatives, or an earlier result."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from typing import Any

from syncline.errors import InputError
from syncline.formats.decoding import excerpt, parse_json
from syncline.result import Alignment, Notice, Span
from syncline.transcript import Transcript, TranscriptLine

# Whisper hears this many seconds at a time, so no segment is longer.
_LONGEST_SEGMENT = 30.0
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


def read(content: str, name: str) -> Transcript:
    return from_data(parse_json(content), name)


def from_data(data: Any, name: str) -> Transcript:
    notices: tuple[Notice, ...] = ()
    match data:
        case {"version": _, "lines": [*lines]}:
            from syncline.formats.json_reader import from_dict

            stored = from_dict({**data, "lines": list(map(_as_its_words, lines))}, name)
            transcript = _from_result(stored, [line["text"] for line in lines])
        # Whisper, faster-whisper and whisperX; the transformers pipeline; a bare list.
        case {"segments": [_, *_] as segments} | {"chunks": [_, *_] as segments} | [*segments]:
            transcript = Transcript(_lines(segments, name))
        case {"transcription": [*segments]}:
            whole, notices = _with_whole_letters(_lines(segments, name), name)
            transcript = Transcript(whole)
        case {"text": str(text)}:
            transcript = Transcript.from_text(text.strip())
        case {"segments": []}:
            transcript = Transcript(())
        case _:
            raise InputError(
                "unknown_json",
                f'{name} has no "segments" or "text". Give Whisper\'s JSON, a result or plain text.',
            )
    if any(_STRAY_BYTES.search(line.text) for line in transcript.lines):
        message = (
            f"{name} is not UTF-8, as JSON must be. Save it as UTF-8, or name its encoding with --encoding."
        )
        raise InputError("bad_encoding", message)
    match data:
        case {"language": str(language)} | {"result": {"language": str(language)}}:
            transcript = replace(transcript, language=language)
    return replace(transcript, notices=notices)


def _lines(segments: Sequence[Any], name: str) -> tuple[TranscriptLine, ...]:
    """A segment that lacks a time takes it from its neighbour, as Whisper's follow on from each other."""
    rows = [_segment(segment, f"{name}, segment {number}") for number, segment in enumerate(segments, 1)]
    lines, previous_end = [], None
    for (text, start, end, speaker), following in zip(rows, [*rows[1:], None], strict=False):
        if start is None and end is not None:
            start = max(min(previous_end or 0.0, end), end - _LONGEST_SEGMENT)
        if start is not None and end is None:
            next_start = following[1] if following and following[1] else 0.0
            end = min(next_start if next_start > start else math.inf, start + _LONGEST_SEGMENT)
        cue = None if start is None or end is None else Span(start, max(start, end))
        previous_end = end
        if text:
            lines.append(TranscriptLine(text, cue, speaker=speaker))
    return tuple(lines)


def _segment(segment: Any, place: str) -> tuple[str, float | None, float | None, str | None]:
    if not isinstance(segment, Mapping):
        # faster-whisper's segments are objects.
        segment = {key: getattr(segment, key, None) for key in ("text", "start", "end", "speaker")}
    match segment:
        case {"text": str(text), "timestamp": [start, end]}:
            per_second = 1
        case {"text": str(text), "offsets": {**offsets}}:
            start, end, per_second = offsets.get("from"), offsets.get("to"), 1000
        case {"text": str(text)}:
            start, end, per_second = segment.get("start"), segment.get("end"), 1
        case _:
            raise InputError("malformed_file", f'{place}: it has no "text". Add it.')

    def seconds(time: Any) -> float | None:
        if time is None:
            return None
        if isinstance(time, bool) or not issubclass(type(time), Real):
            raise InputError("malformed_file", f"{place}: {excerpt(time)} is not a time. Give seconds.")
        # Tools that go through pandas write NaN for a time they lack.
        return max(float(time), 0.0) / per_second if abs(time) < 1e9 else None

    speaker = segment.get("speaker")
    return text.strip(), seconds(start), seconds(end), str(speaker) if type(speaker) in (str, int) else None


def _with_whole_letters(
    lines: Sequence[TranscriptLine], name: str
) -> tuple[tuple[TranscriptLine, ...], tuple[Notice, ...]]:
    """whisper.cpp's tokens are bytes, so a segment may end in the middle of a letter."""
    texts = [line.text for line in lines]
    for number in range(len(texts) - 1, 0, -1):
        if rest := re.match("[\udc80-\udcbf]+", texts[number]):
            texts[number - 1] += rest[0]
            texts[number] = texts[number][rest.end() :].lstrip()
    texts = [
        _STRAY_BYTES.sub(lambda run: run[0].encode(errors="surrogateescape").decode(errors="replace"), text)
        for text in texts
    ]
    whole = tuple(replace(line, text=text) for line, text in zip(lines, texts, strict=True) if text)
    broken = [number for number, line in enumerate(whole) if "\ufffd" in line.text]
    message = f"{name} has broken letters, shown as \ufffd, in {len(broken)} of its segments."
    return whole, (Notice("broken_letters", message, line=broken[0]),) if broken else ()


def _as_its_words(line: Any) -> Any:
    """A line's text may have been corrected without touching its words, which count only if one is locked."""
    match line:
        case {"text": str(), "words": [*words]} if any(
            isinstance(w, dict) and w.get("locked") for w in words
        ):
            return line | {
                "text": " ".join(str(word.get("text")) for word in words if isinstance(word, dict))
            }
        case dict():
            return line | {"words": []}
    return line


def _from_result(result: Alignment, texts: Sequence[str]) -> Transcript:
    lines = tuple(
        TranscriptLine(
            text,
            None if line.start is None or line.end is None else Span(line.start, line.end),
            speaker=line.speaker,
            chapter=line.chapter,
            repeat=line.repeat,
            earlier=line.words,
        )
        for line, text in zip(result.lines, texts, strict=True)
    )
    heard = [
        (old.speaker, new.cue)
        for old, new in zip(result.lines, lines, strict=True)
        if new.cue and old.status == "aligned"
    ]
    overlap = any(a != b and later.start < cue.end for (a, cue), (b, later) in pairwise(heard))
    duration = result.duration if any(line.words for line in result.lines) else None
    return Transcript(lines, result.source, lyrics=result.lyrics, tiers=overlap, duration=duration)
