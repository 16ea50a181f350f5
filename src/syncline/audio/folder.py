"""A folder of audio files as one source of sound."""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from syncline.audio.media import MediaSource
from syncline.audio.source import Block
from syncline.errors import InputError
from syncline.files import media_in
from syncline.result import Notice, Part


class FolderSource:
    def __init__(self, folder: str | os.PathLike[str], track: int | None = None) -> None:
        self.name = os.fspath(folder)
        self.path: str | None = self.name
        self.notices: tuple[Notice, ...] = ()
        self.frame_rate: float | None = None
        self.parts: tuple[Part, ...] = ()
        self._names, self._track = media_in(folder), track
        if not self._names:
            raise InputError(
                "audio_missing", f"The folder {folder} holds no audio files. Give one that does."
            )
        # Each is opened now, so that a bad one is named before any slow work.
        rates, durations = [], []
        for name in self._names:
            with closing(MediaSource(Path(folder, name), track)) as source:
                rates.append(source.rate)
                durations.append(source.expected_duration or 0)
        self.rate = max(rates)
        self.expected_duration: float | None = sum(durations)

    def blocks(self) -> Generator[Block]:
        parts, notices, start = [], list[Notice](), 0.0
        for name in self._names:
            source, duration = MediaSource(Path(self.name, name), self._track), 0.0
            with closing(source.blocks()) as blocks:
                for block in blocks:
                    duration += block.samples.shape[1] / block.rate
                    yield block
            parts.append(Part(name, round(start, 6), round(duration, 6)))
            notices += source.notices
            start += duration
        self.parts, self.notices = tuple(parts), tuple(notices)
