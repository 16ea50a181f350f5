"""The result as JSON: the one format that holds everything and loads back."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar, get_args

from syncline.errors import InputError
from syncline.formats.decoding import Malformed, excerpt
from syncline.result import Alignment, Line, Sound, Source, Span, Status, Word

VERSION = 1
# Other programs round what they save, so times may disagree by this many seconds.
TOLERANCE = 0.001

_STATUSES = get_args(Status)
_KINDS = {str: "text", bool: "true or false", int: "a whole number", list: "a list", dict: "an object"}
_REQUIRED: Any = object()
_T = TypeVar("_T")


def to_dict(alignment: Alignment) -> dict[str, Any]:
    return _document(alignment, [_line(line, list(map(_word, line.words))) for line in alignment.lines])


def render(alignment: Alignment) -> str:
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
        for key, value in _document(alignment, []).items()
    ]
    # A file name that is not UTF-8 holds lone surrogates, which only an escape can carry.
    return ("{\n" + ",\n".join(fields) + "\n}\n").encode("utf-8", "backslashreplace").decode()


def _document(alignment: Alignment, lines: list[Any]) -> dict[str, Any]:
    data: dict[str, Any] = {
        "version": VERSION,
        "audio": {"path": alignment.audio_path, "duration": alignment.duration},
        "language": alignment.language,
        "models": list(alignment.models),
        "lines": lines,
        "gaps": [{"start": gap.start, "end": gap.end} for gap in alignment.gaps],
    }
    if alignment.audio_track is not None:
        data["audio"]["track"] = alignment.audio_track
    if alignment.lyrics:
        data["lyrics"] = True
    if alignment.source:
        data["source"] = {"format": alignment.source.format, "content": alignment.source.content}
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
    speaker = {} if line.speaker is None else {"speaker": line.speaker}
    return {**_timed(line), **speaker, "words": words}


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
    for key, sounds in (("phones", word.phones), ("chars", word.chars)):
        if sounds:
            data[key] = [{"text": sound.text, "start": sound.start, "end": sound.end} for sound in sounds]
    return data


def parse(content: str | bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"not valid JSON ({error.msg}). Mend it or save it again.") from None
    except (ValueError, RecursionError):
        raise Malformed(1, "not JSON text. Give a file that Syncline or Whisper saved as .json.") from None


class _Fault(Exception):
    """A wrong value. Its place is filled in on the way out, which costs valid files nothing."""

    def __init__(self, place: str, problem: str) -> None:
        self.place = place
        self.problem = problem


def from_dict(data: Any, name: object = "The result") -> Alignment:
    """Check and load a result. Unknown fields are ignored."""
    if not (isinstance(data, dict) and "lines" in data and "version" in data):
        raise InputError(
            "bad_result",
            f'{name} is not a Syncline result: it has no "version" and "lines". Run syncline align.',
        )
    if str(data["version"]).removesuffix(".0") != str(VERSION):
        raise InputError(
            "bad_result", f"{name} has version {excerpt(data['version'])}, not {VERSION}. Upgrade Syncline."
        )
    try:
        return _load_alignment(data)
    except _Fault as fault:
        raise InputError(
            "bad_result", f"{name}: {fault.place} {fault.problem}. Mend it or align again.", field=fault.place
        ) from None


def _field(data: dict[str, Any], key: str, kind: type, default: Any = _REQUIRED) -> Any:
    value = data.get(key)
    if type(value) is kind:
        return value
    if kind is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None and default is not _REQUIRED:
        return default
    raise _Fault(key, f"must be {_KINDS[kind]}, not {excerpt(value)}" if key in data else "is missing")


def _number(data: dict[str, Any], key: str, most: float = 1e9) -> float:
    value = data.get(key)
    if isinstance(value, (float, int)) and not isinstance(value, bool) and 0 <= value <= most + TOLERANCE:
        return float(value)
    problem = f"must be a number from 0 to {most:.10g}, not {excerpt(value)}"
    raise _Fault(key, problem if key in data else "is missing")


def _within(key: str, data: Any, load: Callable[[dict[str, Any]], _T], index: int | None = None) -> _T:
    try:
        if not isinstance(data, dict):
            raise _Fault("", f"must be an object, not {excerpt(data)}")
        return load(data)
    except _Fault as fault:
        place = key if index is None else f"{key}[{index}]"
        raise _Fault(f"{place}.{fault.place}".rstrip("."), fault.problem) from None


def _each(data: dict[str, Any], key: str, load: Callable[[dict[str, Any]], _T]) -> tuple[_T, ...]:
    items = _field(data, key, list, ())
    return tuple([_within(key, item, load, index) for index, item in enumerate(items)]) if items else ()


def _optional(data: dict[str, Any], key: str, load: Callable[[dict[str, Any]], _T]) -> _T | None:
    return None if data.get(key) is None else _within(key, data[key], load)


def _times(data: dict[str, Any], most: float = 1e9) -> tuple[float, float]:
    start, end = _number(data, "start", most), _number(data, "end", most)
    if end < start:
        raise _Fault("end", f"({end}) is before the start ({start})")
    return start, end


def _load_span(data: dict[str, Any]) -> Span:
    return Span(*_times(data))


def _load_sound(data: dict[str, Any]) -> Sound:
    return Sound(_field(data, "text", str), *_times(data))


def _load_timing(data: dict[str, Any], most: float = 1e9) -> tuple[float | None, float | None, float, Status]:
    status = _field(data, "status", str)
    if status not in _STATUSES:
        raise _Fault("status", f"must be one of {', '.join(_STATUSES)}, not {excerpt(status)}")
    confidence = _number(data, "confidence", 1)
    if status != "unspoken":
        return (*_times(data, most), confidence, status)
    if data.get("start") is not None or data.get("end") is not None:
        raise _Fault("status", "is unspoken, so start and end must be null")
    return None, None, confidence, status


def _load_alignment(data: dict[str, Any]) -> Alignment:
    duration, path, track = _within(
        "audio",
        data.get("audio"),
        lambda audio: (
            _number(audio, "duration"),
            _field(audio, "path", str, None),
            _field(audio, "track", int, None),
        ),
    )
    models = _field(data, "models", list, ())
    if not all(isinstance(model, str) for model in models):
        raise _Fault("models", "must be a list of names")
    _field(data, "lines", list)
    return Alignment(
        lines=_each(data, "lines", _LineLoader(duration).line),
        duration=duration,
        audio_path=path,
        language=_field(data, "language", str, None),
        models=tuple(models),
        gaps=_each(data, "gaps", _load_span),
        lyrics=_field(data, "lyrics", bool, False),
        audio_track=track,
        source=_optional(
            data, "source", lambda s: Source(_field(s, "format", str), _field(s, "content", str))
        ),
    )


class _LineLoader:
    """Loads lines in order, checking each word against its line's text and the word before it."""

    def __init__(self, duration: float) -> None:
        self.duration = duration
        self.count = 0
        self.text = ""
        self.offset = 0
        self.time = 0.0

    def line(self, data: dict[str, Any]) -> Line:
        self.text, self.offset, self.time = _field(data, "text", str), 0, 0.0
        _field(data, "words", list)
        speaker = _field(data, "speaker", str, None)
        return Line(self.text, *_load_timing(data), _each(data, "words", self.word), speaker)

    def word(self, data: dict[str, Any]) -> Word:
        text = _field(data, "text", str)
        if text.split() != [text]:
            raise _Fault("text", f"must be one word without whitespace, not {excerpt(text)}")
        start, end, confidence, status = _load_timing(data, self.duration)
        if start is not None and end is not None:
            if start == end:
                raise _Fault("end", f"must be after the start ({start})")
            if start < self.time - TOLERANCE:
                raise _Fault("start", f"({start}) is before the end of the word before it ({self.time})")
            self.time = end
        offsets = self._locate(text, data.get("offsets"))
        self.offset = offsets[1]
        self.count += 1
        return Word(
            text,
            start,
            end,
            confidence,
            status,
            offsets,
            index=_field(data, "index", int, self.count - 1),
            spoken=_field(data, "spoken", str, None),
            score=None if data.get("score") is None else _number(data, "score", 1),
            raw=_optional(data, "raw", _load_span),
            refined=_field(data, "refined", bool, False),
            guessed=_field(data, "guessed", bool, False),
            note=_field(data, "note", bool, False),
            phones=_each(data, "phones", _load_sound),
            chars=_each(data, "chars", _load_sound),
        )

    def _locate(self, text: str, offsets: Any) -> tuple[int, int]:
        """The given offsets if they hold the word. After an edit they may not, and it is sought."""
        match offsets:
            case [int(first), int(last)] if self.offset <= first < last <= len(self.text):
                if "".join(self.text[first:last].split()) == text:
                    return first, last
        found = re.compile(r"\s*".join(map(re.escape, text))).search(self.text, self.offset)
        if not found:
            raise _Fault("text", f"({excerpt(text)}) is not in its line's text, after the word before it")
        return found.span()
