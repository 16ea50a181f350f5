"""What batches have written into an output folder, and from what.

The file is only ever appended to, so `kill -9` or a full disk costs at most its last line.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from syncline.acoustic import store
from syncline.corpus.discovery import Item
from syncline.corpus.fingerprints import Settings, digest, status_of
from syncline.formats.decoding import read_bytes

JOURNAL_NAME = ".syncline-journal"
# In place of the digest of a file that release 0.1.0 wrote: it took none.
UNKNOWN = "?"


@dataclass(frozen=True)
class Entry:
    """The last word on one recording. Its outputs are listed by extension."""

    name: str
    # The digest of what a batch wrote. It is noted before the file is replaced, so the one before stays too.
    written: dict[str, list[str]] = field(default_factory=dict)
    # The inputs and settings that each was made from.
    made_from: dict[str, str] = field(default_factory=dict)
    # The digest of the audio and text, and their files' stamp when it was taken.
    inputs: str = ""
    stamp: str = ""
    # From the output folder.
    audio: str | None = None
    # The report's row of the last success, and the reason if a later attempt failed.
    outcome: dict[str, Any] | None = None
    failure: str | None = None
    # How often each word was guessed, by the word and its phones with a tab between.
    guessed: dict[str, int] = field(default_factory=dict)
    # Release 0.1.0's one digest of paths, times, text and settings, until it has been verified.
    first_fingerprint: str = ""

    def line(self) -> bytes:
        return json.dumps({key: value for key, value in vars(self).items() if value}).encode() + b"\n"

    @classmethod
    def parse(cls, line: bytes) -> Entry:
        row = json.loads(line)
        if "owned" not in row:
            return cls(**row)
        return cls(
            row["name"],
            {extension: [UNKNOWN] for extension in row["owned"]},
            dict.fromkeys(row["current"], UNKNOWN),
            outcome=row["outcome"],
            failure=None if row["current"] else "unfinished",
            first_fingerprint=row["fingerprint"],
        )

    def is_unchanged(self, extension: str, content: bytes) -> bool:
        """Whether a file is as a batch left it, as far as can be known."""
        return bool({digest(content), UNKNOWN} & set(self.written.get(extension, ())))


def read_journal(path: Path) -> Iterator[tuple[Entry, bytes]]:
    with path.open("rb") as file:
        for line in file:
            try:
                yield Entry.parse(line), line
            except (ValueError, TypeError, KeyError):
                # Cut short by a crash.
                continue


def first_fingerprint(item: Item, settings: Settings) -> str:
    """As release 0.1.0 worked it out, from the `repr` of its own classes."""

    def shown(kind: str, value: object, names: str) -> str:
        return f"{kind}({', '.join(f'{name}={getattr(value, name)!r}' for name in names.split())})"

    options = shown(
        "Options",
        settings.options,
        "model language refine lyrics cues skip strict chars dictionary encoding track device precision "
        "download threads spectral",
    )
    cues = shown(
        "CueOptions", settings.cues, "layout max_chars max_lines min_duration max_duration word_times"
    )
    # With `auto`, it listed every model that was present.
    model = (
        [each.name for each in store.list_models() if each.present] if settings.is_auto else settings.model
    )
    added = settings.options.phones, settings.options.channel, settings.options.translated
    if added != ("auto", None, False) or astuple(settings.cues)[6:] != astuple(type(settings.cues)())[6:]:
        return "options that it lacked"
    described = f"('0.1.0', {model!r}, {options}, {cues})"
    audio = status_of(item.audio)
    times = audio and f"{audio.st_size}, {audio.st_mtime_ns}"
    known = f"({described!r}, {shown('Item', item, 'name audio text_path text language problem')}, {times})"
    return digest(known.encode() + (read_bytes(item.text_path) if item.text_path else b""))
