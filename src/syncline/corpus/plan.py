"""Deciding what each item needs, and writing what comes of it.

A file is replaced only if a batch wrote it for the same recording, and nobody has changed it since.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG
from typing import Any, Literal

from syncline.corpus.discovery import Item, find_items
from syncline.corpus.fingerprints import Settings, content_digest, digest, stamp_of, status_of
from syncline.corpus.job import Done, Outcome, Task
from syncline.corpus.journal import UNKNOWN, Entry, first_fingerprint
from syncline.corpus.ledger import REPORT_NAME, Ledger, folded
from syncline.errors import InputError
from syncline.files import make_folder, write_bytes
from syncline.formats import TRANSCRIPT_EXTENSIONS

# Where `A.json` and `a.json` are usually one file.
IGNORES_CASE = sys.platform in ("darwin", "win32")


class Plan:
    def __init__(
        self,
        ledger: Ledger,
        output: Path | None,
        extensions: Sequence[str],
        settings: Settings,
        overwrite: bool,
    ) -> None:
        self._ledger = ledger
        self._output = output
        self._prefix = f"{output}{os.sep}" if output else None
        self._settings = settings
        self._extensions = {extension: settings.of(extension) for extension in extensions}
        self._overwrite = overwrite

    def find(self, source: Path, other_inputs: Sequence[Path]) -> Iterator[Item]:
        """Note every item and input, so that no output of one item can replace an input of a later one."""
        self._protect(source, *other_inputs)
        for item in find_items(source, self._is_output):
            self._ledger.add_item(item)
            self._protect(item.audio, item.text_path)
            yield item
        if self._output and (report := status_of(self._output / REPORT_NAME)):
            if self._ledger.is_input(report):
                raise InputError(
                    "output_is_input", f"The report would replace the input {REPORT_NAME}. Rename it."
                )
            # It would pass for this run's if this run were stopped.
            (self._output / REPORT_NAME).unlink()

    def decide(self) -> Iterator[Task | Outcome]:
        claimed: tuple[str, str | None] | None = None
        for item in self._ledger.items(ignore_case=IGNORES_CASE):
            name = folded(item.name) if IGNORES_CASE else item.name
            if self._output and claimed and claimed[0] == name and not item.problem:
                message = f"{item.audio} and {claimed[1]} would have the same outputs. Rename or remove one."
                yield Outcome(item.name, item.audio, "output_collision", message)
                continue
            try:
                if item.problem:
                    raise InputError(*item.problem)
                claimed = name, item.audio
                yield self._decide(item)
            except InputError as error:
                yield self._failed(Outcome(item.name, item.audio, error.reason, error.message))

    def finish(self, task: Task, done: Done) -> Outcome:
        """Write a task's files, and note them."""
        item, outcome = task.item, done.outcome
        if outcome.failed:
            return self._failed(outcome)
        if not self._output:
            return outcome
        entry = self._ledger.entry(item.name)
        written, made_from, kept = dict(entry.written), dict(entry.made_from), list(task.kept)
        try:
            for extension, content in done.outputs.items():
                # Someone may have corrected it while the batch ran.
                found = self._digest(item, extension)
                if found and found not in written.get(extension, ()) and not self._overwrite:
                    kept.append(extension)
                    continue
                written[extension] = [digest(content), *filter(None, [found])]
                made_from[extension] = done.inputs + self._extensions[extension]
            outcome = replace(outcome, kept=tuple(kept))
            row = self._ledger.as_row(outcome)
            self._ledger.count_guesses(done.guessed)
            self._ledger.record(
                Entry(
                    item.name,
                    written,
                    made_from,
                    done.inputs,
                    task.stamp,
                    row["audio"],
                    row,
                    guessed=done.guessed,
                )
            )
            make_folder(Path(self._path(item, ".")).parent)
            for extension in done.outputs.keys() - kept:
                write_bytes(self._path(item, extension), done.outputs[extension])
        except InputError as error:
            return self._failed(Outcome(item.name, item.audio, error.reason, error.message))
        return outcome

    def _failed(self, outcome: Outcome) -> Outcome:
        """Files that an earlier run wrote stay, and the journal says that they are stale."""
        entry = self._ledger.entry(outcome.name)
        if entry.written and entry.failure != outcome.reason:
            self._ledger.record(replace(entry, failure=outcome.reason))
        return outcome

    def _decide(self, item: Item) -> Task | Outcome:
        audio = status_of(item.audio)
        if audio is None or not S_ISREG(audio.st_mode):
            raise InputError(
                "missing_file", f"{item.audio} does not exist, or is not a file. Check the path."
            )
        if not self._output:
            return Task(item, (), audio.st_size)
        known, stamp = self._ledger.entry(item.name), stamp_of(item)
        entry = self._refreshed(known, item, stamp)
        is_another = entry.inputs != known.inputs and self._is_another_recording(known, audio)
        states = {
            extension: self._state(item, extension, entry, is_another) for extension in self._extensions
        }
        needed, kept = (tuple(e for e in states if states[e] == state) for state in ("needed", "kept"))
        if needed and not (is_another and kept):
            return Task(item, needed, audio.st_size, stamp, kept)
        if is_another or not entry.written:
            return Outcome(item.name, item.audio, kept=kept, resumed=True)
        if known != (entry := replace(entry, failure=entry.failure if kept else None)):
            self._ledger.record(entry)
        self._ledger.count_guesses(entry.guessed)
        row: Any = {key: tuple(v) if isinstance(v, list) else v for key, v in (entry.outcome or {}).items()}
        return Outcome(**row | {"name": item.name, "audio": item.audio, "kept": kept, "resumed": True})

    def _refreshed(self, entry: Entry, item: Item, stamp: str) -> Entry:
        """The entry with the item's inputs as they are now."""
        if not entry.written:
            return entry
        if entry.stamp != stamp:
            entry = replace(entry, inputs=content_digest(item), stamp=stamp)
        if entry.first_fingerprint and entry.first_fingerprint == first_fingerprint(item, self._settings):
            made_from = {
                extension: entry.inputs + self._settings.of(extension) for extension in entry.made_from
            }
            entry = replace(entry, made_from=made_from, first_fingerprint="")
        return replace(entry, audio=self._ledger.stored_path(item.audio))

    def _is_another_recording(self, entry: Entry, audio: os.stat_result) -> bool:
        """Whether the outputs belong to another corpus's recording of the same name, which is still there."""
        theirs = entry.audio and status_of(f"{self._prefix}{entry.audio}")
        return bool(theirs and not os.path.samestat(theirs, audio))

    def _state(
        self, item: Item, extension: str, entry: Entry, is_another: bool
    ) -> Literal["needed", "kept", "done"]:
        path = self._path(item, extension)
        existing = status_of(path)
        if existing and (
            self._ledger.is_input(existing) or self._is_spare_transcript(item, extension, entry)
        ):
            raise InputError(
                "output_is_input", f"{path} is part of the corpus. Choose another output folder."
            )
        if not (found := existing and self._digest(item, extension)):
            return "needed"
        ours = entry.written.get(extension, [])
        is_current = entry.made_from.get(extension) == entry.inputs + self._extensions[extension]
        if is_current and (ours[0] == found or (ours[0] == UNKNOWN and not self._overwrite)):
            return "done"
        return "needed" if self._overwrite or (found in ours and not is_another) else "kept"

    def _digest(self, item: Item, extension: str) -> str | None:
        """Of an output as it is now. None if there is nothing to lose."""
        try:
            content = Path(self._path(item, extension)).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            message = f"Cannot write {self._path(item, extension)}: {error.strerror}. Move it away."
            raise InputError("unwritable_output", message) from error
        return digest(content) if content else None

    def _is_spare_transcript(self, item: Item, extension: str, entry: Entry) -> bool:
        """Whether the output is a file of the user's beside the recording, such as a TextGrid they made."""
        if extension in entry.written or extension not in TRANSCRIPT_EXTENSIONS:
            return False
        return Path(self._path(item, extension)).parent.samefile(Path(item.audio or "").parent)

    def _protect(self, *paths: str | Path | None) -> None:
        for status in filter(None, map(status_of, paths)):
            self._ledger.add_input(status)

    def _path(self, item: Item, extension: str) -> str:
        return f"{self._prefix}{item.name}{extension}"

    def _is_output(self, path: str) -> bool:
        if not self._prefix or not path.startswith(self._prefix):
            return False
        name, dot, extension = path.removeprefix(self._prefix).replace(os.sep, "/").rpartition(".")
        return dot + extension in self._ledger.entry(name).written
