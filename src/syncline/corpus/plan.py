"""Deciding what each item needs: nothing, a refusal, or a task. And noting what came of the tasks."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from stat import S_ISREG

from syncline.corpus.discovery import Item, find_items
from syncline.corpus.job import Outcome, Task
from syncline.corpus.ledger import REPORT_NAME, Entry, Ledger, as_row
from syncline.errors import InputError
from syncline.formats import TRANSCRIPT_EXTENSIONS
from syncline.formats.decoding import read_bytes

# Where `A.json` and `a.json` are usually one file.
IGNORES_CASE = sys.platform in ("darwin", "win32")


def _status(path: str | Path | None) -> os.stat_result | None:
    try:
        return os.stat(path) if path else None  # noqa: PTH116
    except (OSError, ValueError):
        return None


def _digest(*parts: bytes) -> str:
    return blake2b(b"".join(parts), digest_size=12).hexdigest()


class Plan:
    def __init__(self, ledger: Ledger, output: Path | None, extensions: Sequence[str], settings: str) -> None:
        self._ledger = ledger
        self._output = output
        self._prefix = f"{output.resolve()}{os.sep}" if output else None
        self._extensions = tuple(extensions)
        self._settings = settings

    def find(self, source: Path, other_inputs: Sequence[Path]) -> Iterator[Item]:
        """Note every item and input, so that no output of one item can replace an input of a later one."""
        self._protect(source, *other_inputs)
        for item in find_items(source, self._is_output):
            self._ledger.add_item(item)
            self._protect(item.audio, item.text_path)
            yield item
        if self._output and (report := _status(self._output / REPORT_NAME)):
            if self._ledger.is_input(report):
                raise InputError(
                    "output_is_input", f"The report would replace the input {REPORT_NAME}. Rename it."
                )
            # It would pass for this run's if this run were stopped.
            (self._output / REPORT_NAME).unlink()

    def decide(self) -> Iterator[Task | Outcome]:
        claimed: tuple[str, str | None] | None = None
        for item in self._ledger.items(ignore_case=IGNORES_CASE):
            name = item.name.casefold() if IGNORES_CASE else item.name
            try:
                if item.problem:
                    raise InputError(*item.problem)
                if self._output and claimed and claimed[0] == name:
                    raise InputError(
                        "output_collision",
                        f"{item.audio} and {claimed[1]} would have the same outputs. Rename or remove one.",
                    )
                claimed = name, item.audio
                yield self._decide(item)
            except InputError as error:
                yield Outcome(item.name, item.audio, error.reason, error.message)

    def begin(self, task: Task) -> None:
        """Until the task is known to be done, its files may be of either the old or the new settings."""
        entry = self._ledger.entry(task.item.name)
        kept = entry.current if entry.fingerprint == task.fingerprint else ()
        current = tuple(extension for extension in kept if extension not in task.extensions)
        self._ledger.record(replace(entry, owned=tuple({*entry.owned, *task.extensions}), current=current))

    def end(self, task: Task, outcome: Outcome) -> None:
        entry = self._ledger.entry(task.item.name)
        if outcome.failed:
            written = tuple(
                extension for extension in entry.owned if _status(self._path(task.item, extension))
            )
            self._ledger.record(replace(entry, owned=written))
        else:
            current = (*entry.current, *task.extensions)
            self._ledger.record(
                Entry(entry.name, entry.owned, current, task.fingerprint, task.stamp, as_row(outcome))
            )

    def _decide(self, item: Item) -> Task | Outcome:
        audio = _status(item.audio)
        if audio is None or not S_ISREG(audio.st_mode):
            raise InputError(
                "missing_file", f"{item.audio} does not exist, or is not a file. Check the path."
            )
        if not self._output:
            return Task(item, (), audio.st_size)
        entry = self._ledger.entry(item.name)
        # The audio is never read, and the text only once its file has been touched, so resuming is quick.
        known = repr((self._settings, item, audio.st_size, audio.st_mtime_ns)).encode()
        text = _status(item.text_path)
        stamp = _digest(known, repr(text and (text.st_size, text.st_mtime_ns, text.st_ctime_ns)).encode())
        fingerprint = entry.fingerprint
        if stamp != entry.stamp:
            fingerprint = _digest(known, read_bytes(item.text_path) if item.text_path else b"")
        current = entry.current if fingerprint == entry.fingerprint else ()
        needed = []
        for extension in self._extensions:
            path = self._path(item, extension)
            if existing := _status(path):
                if self._ledger.is_input(existing) or self._is_spare_transcript(item, extension, entry):
                    raise InputError(
                        "output_is_input", f"{path} is part of the corpus. Choose another output folder."
                    )
                if extension in current and existing.st_size:
                    continue
            needed.append(extension)
        return Task(item, tuple(needed), audio.st_size, fingerprint, stamp) if needed else entry.resumed()

    def _is_spare_transcript(self, item: Item, extension: str, entry: Entry) -> bool:
        """Whether the output is a file of the user's beside the recording, such as a TextGrid they made."""
        if extension in entry.owned or extension not in TRANSCRIPT_EXTENSIONS:
            return False
        return Path(self._path(item, extension)).parent.samefile(Path(item.audio or "").parent)

    def _protect(self, *paths: str | Path | None) -> None:
        for status in filter(None, map(_status, paths)):
            self._ledger.add_input(status)

    def _path(self, item: Item, extension: str) -> str:
        return f"{self._prefix}{item.name}{extension}"

    def _is_output(self, path: str) -> bool:
        if not self._prefix or not path.startswith(self._prefix):
            return False
        name, dot, extension = path.removeprefix(self._prefix).replace(os.sep, "/").rpartition(".")
        return dot + extension in self._ledger.entry(name).owned
