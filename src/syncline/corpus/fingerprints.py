"""Telling whether an item's inputs, or the settings, are those that an output was made from.

No path counts, so a corpus may be moved or copied.
"""

from __future__ import annotations

import hashlib
import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from syncline.acoustic import store
from syncline.acoustic.catalogue import ROBUST
from syncline.corpus.discovery import Item
from syncline.errors import InputError
from syncline.formats import CueOptions, format_named
from syncline.formats.decoding import read_bytes
from syncline.options import Options


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def status_of(path: str | Path | None) -> os.stat_result | None:
    try:
        return os.stat(path) if path else None  # noqa: PTH116
    except (OSError, ValueError):
        return None


def _given(item: Item) -> tuple[object, ...]:
    extension = item.text_path and os.path.splitext(item.text_path)[1]  # noqa: PTH122
    return item.text, item.language, item.stretch, extension, item.speaker


def _times(path: str | None) -> tuple[int, ...] | None:
    return (status := status_of(path)) and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def stamp_of(item: Item) -> str:
    """Reads no file, which keeps resuming quick. While it stays the same, so does the content."""
    return digest(ascii((_given(item), _times(item.audio), _times(item.text_path))).encode())


def content_digest(item: Item) -> str:
    text = read_bytes(item.text_path) if item.text_path else b""
    return digest(ascii((_given(item), _audio_digest(item.audio or "", _times(item.audio)))).encode() + text)


@lru_cache(maxsize=1)
def _audio_digest(path: str, times: object) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}. Check its path and permissions."
        raise InputError("unreadable_audio", message) from error


class Settings:
    """Everything beside an item itself that decides its outputs."""

    def __init__(self, options: Options, cues: CueOptions) -> None:
        from importlib.metadata import version

        self.version, self.cues = version("syncline"), cues
        dictionary = options.dictionary and hashlib.blake2b(read_bytes(options.dictionary)).hexdigest()
        self.options = replace(options, model="", dictionary=dictionary, threads=None, download=False)
        self.is_auto = options.model == "auto" and not options.download
        self.model: object = options.model
        if not isinstance(options.model, str):
            self.model = getattr(options.model, "name", type(options.model).__qualname__)
        elif folder := store.folder_of(options.model):
            self.model = [(str(f), f.stat().st_mtime_ns) for f in sorted(folder.iterdir()) if f.is_file()]
        elif self.is_auto:
            self.model = [ROBUST.name] * store.is_present(ROBUST.name)

    def of(self, extension: str) -> str:
        cues = self.cues if format_named(extension).has_cues else None
        return digest(ascii((self.version, self.model, self.options, cues)).encode())
