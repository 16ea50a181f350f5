"""Finding a corpus's recordings and their texts, in a folder tree or a manifest, one at a time."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from syncline.errors import InputError
from syncline.files import MEDIA_EXTENSIONS, SUBTITLE_EXTENSIONS
from syncline.formats import TRANSCRIPT_EXTENSIONS
from syncline.result import Span

# Tried one by one and not looked up in a listing, which for one folder can be 100,000 names.
_SPELLINGS = tuple(
    dict.fromkeys(form for each in TRANSCRIPT_EXTENSIONS for form in (each, each.lower(), each.upper()))
)
# As players have it: a language, and perhaps what kind of subtitles they are.
_TAGGED = re.compile(
    rf"(.+?)(\.(?:[a-zA-Z]{{2,3}}(?:[-_]\w{{2,8}})?|[A-Z][a-z]{{3,11}})(?i:\.(?:forced|sdh|hi|cc|default))*)"
    rf"(?i:{'|'.join(map(re.escape, SUBTITLE_EXTENSIONS))})"
)
_ROW_CURE = 'Each row needs "audio_filepath", and "text" or "text_filepath".'


@dataclass(frozen=True, slots=True)
class Item:
    # The outputs' path inside the output folder, without an extension.
    name: str
    # Paths are absolute, for workers that start elsewhere.
    audio: str | None = None
    text_path: str | None = None
    text: str | None = None
    language: str | None = None
    # Why it cannot be aligned, where that is plain already: a reason and a message.
    problem: tuple[str, str] | None = None
    # The part of the recording that the text belongs to, if not all of it.
    stretch: Span | None = None
    # Who says the lines that name no speaker.
    speaker: str | None = None

    @property
    def recording_name(self) -> str:
        """The same for all stretches of one recording."""
        return self.name.rpartition("@")[0] if self.stretch and self.stretch.start else self.name


def find_items(source: Path, is_output: Callable[[str], bool]) -> Iterator[Item]:
    """`is_output` knows the files that an earlier run wrote, which give way to other transcripts."""
    return _walk(str(source), "", (), is_output) if source.is_dir() else _read_manifest(source)


def _walk(
    folder: str, prefix: str, ancestors: tuple[str, ...], is_output: Callable[[str], bool]
) -> Iterator[Item]:
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    try:
        tagged = _tagged_subtitles(folder)
        with os.scandir(folder) as entries:
            for entry in entries:
                stem, dot, extension = entry.name.rpartition(".")
                if entry.name.startswith("."):
                    continue
                try:
                    is_folder = entry.is_dir()
                    # A link that leads nowhere may have been a recording, or a whole folder of them.
                    if entry.is_symlink() and dot + extension not in _SPELLINGS:
                        entry.stat()
                except OSError as error:
                    message = f"Cannot follow the link {entry.path}: {error.strerror}. Mend or remove it."
                    is_media = dot + extension.lower() in MEDIA_EXTENSIONS
                    reason = "missing_file" if isinstance(error, FileNotFoundError) else "unreadable_file"
                    yield Item(prefix + (stem if is_media else entry.name), problem=(reason, message))
                    continue
                if is_folder:
                    yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real), is_output)
                elif dot + extension.lower() in MEDIA_EXTENSIONS:
                    own = _with_transcript(prefix + stem, entry.path, "", is_output)
                    if not (own.problem and stem in tagged):
                        yield own
                    for tag in sorted(tagged.get(stem, ())):
                        yield _with_transcript(prefix + stem + tag, entry.path, tag, is_output)
    except OSError as error:
        message = f"Cannot list {folder}: {error.strerror}. Check its permissions."
        yield Item(prefix or "./", problem=("unreadable_file", message))


def _tagged_subtitles(folder: str) -> dict[str, set[str]]:
    """The tags of such files as film.fr.srt, by the name before them, unless there is a film.fr.mkv."""
    tagged: dict[str, set[str]] = {}
    with os.scandir(folder) as entries:
        for found in filter(None, (_TAGGED.fullmatch(entry.name) for entry in entries)):
            stem = f"{folder}/{found[1]}{found[2]}"
            if not any(os.path.exists(stem + extension) for extension in MEDIA_EXTENSIONS):  # noqa: PTH110
                tagged.setdefault(found[1], set()).add(found[2])
    return tagged


def _with_transcript(name: str, audio: str, tag: str, is_output: Callable[[str], bool]) -> Item:
    stem = audio.rpartition(".")[0] + tag
    found = None
    for path in filter(
        os.path.isfile, (stem + each for each in _SPELLINGS if not tag or each.lower() in SUBTITLE_EXTENSIONS)
    ):
        found = path
        if not is_output(path):
            break
    if found is None:
        message = f"{audio} has no transcript. Put its text beside it as {Path(stem).name}.txt."
        return Item(name, audio, problem=("no_transcript", message))
    # A film's folder is no speaker's.
    is_subtitled = found.lower().endswith(SUBTITLE_EXTENSIONS)
    return Item(name, audio, found, speaker=name.split("/")[-2] if "/" in name and not is_subtitled else None)


def _read_manifest(path: Path) -> Iterator[Item]:
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if number == 1 and "\0" in line:
                    raise InputError(
                        "bad_manifest",
                        f"{path} is not UTF-8 text. Give a folder or a manifest, or use syncline align.",
                    )
                if line.strip():
                    yield _read_row(line, path, number)
    except OSError as error:
        raise InputError(
            "unreadable_file", f"Cannot read {path}: {error.strerror}. Check the path."
        ) from error


def _read_row(line: str, manifest: Path, number: int) -> Item:
    def bad(problem: str) -> Item:
        message = f"{manifest}, line {number}: {problem}"
        return Item(f"{manifest.name}:{number}", problem=("bad_manifest", message))

    try:
        line.encode()
        row: Any = json.loads(line)
    except UnicodeError:
        return bad("this is not UTF-8. Save the manifest as UTF-8.")
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        return bad(f"this is not a JSON object on one line. {_ROW_CURE}")
    audio, text_path, text, language, nemo_language = values = [
        row.get(key) for key in ("audio_filepath", "text_filepath", "text", "language", "lang")
    ]
    if not all(value is None or isinstance(value, str) and "\0" not in value for value in values):
        return bad("a path, text or language is not a plain string. Put it in quotes.")
    if not audio or not Path(audio).name or (text is None and not text_path):
        return bad(f"something is missing. {_ROW_CURE}")
    if text and text_path:
        return bad('it has both "text" and "text_filepath". Keep one.')
    stretch = None
    if (offset := row.get("offset")) is not None:
        duration = inf if row.get("duration") is None else row["duration"]
        if not ({type(offset), type(duration)} <= {int, float} and 0 <= offset < 1e9 and duration > 0):
            return bad('"offset" and "duration" must be seconds. Write them as numbers, such as 1.5.')
        stretch = Span(float(offset), offset + min(duration, 1e9))
    folder = manifest.parent
    return Item(
        _mirrored(Path(audio), folder) + (f"@{stretch.start:.3f}" if stretch and stretch.start else ""),
        str(folder / audio),
        str(folder / text_path) if text_path else None,
        None if text_path else text,
        language or nemo_language or None,
        stretch=stretch,
        speaker=str(speaker)
        if isinstance(speaker := row.get("speaker"), str | int) and speaker != ""
        else None,
    )


def _mirrored(audio: Path, folder: Path) -> str:
    """The recording's path from the manifest. One that lies elsewhere loses its root or its leading `..`."""
    inside, base = Path(os.path.normpath(folder / audio)), os.path.normpath(folder)
    path = inside.relative_to(base) if inside.is_relative_to(base) else Path(os.path.normpath(audio))
    parts = [part for part in path.parts if part not in ("..", path.anchor)]
    return "/".join([*parts[:-1], Path(parts[-1]).stem]) if parts else "_"
