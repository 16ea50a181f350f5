"""One run's bookkeeping: its items, tasks, journal entries and report rows.

They are held in a temporary SQLite database, which spills to disk and so keeps memory flat.
"""

from __future__ import annotations

import json
import os
import pickle
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Self

from syncline.corpus.discovery import Item
from syncline.corpus.fingerprints import digest, status_of
from syncline.corpus.job import Outcome, Task
from syncline.corpus.journal import JOURNAL_NAME, Entry, read_journal
from syncline.errors import InputError
from syncline.files import atomic_path, path_from, write_bytes

REPORT_NAME = "syncline-report.jsonl"
GUESSED_NAME = "syncline-guessed.dict"
_LOCK_NAME = ".syncline-lock"

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE journal (name BLOB PRIMARY KEY, line BLOB);
    CREATE TABLE items (name BLOB, audio BLOB, item BLOB);
    CREATE TABLE inputs (identity TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE tasks (task BLOB);
    CREATE TABLE report (quality REAL, name BLOB, line BLOB);
    CREATE TABLE guessed (word BLOB, phones BLOB, count INTEGER, PRIMARY KEY (word, phones));
"""
# Each word with its commonest guess, and how often it came in all.
_GUESSES = "SELECT word, phones, sum(count), max(count) FROM guessed GROUP BY word ORDER BY 3 DESC, word"

_REPORTED = [field.name for field in fields(Outcome) if field.name not in ("resumed", "alignment")]


def folded(name: str) -> str:
    """The same for names that macOS or Windows takes for one file."""
    return unicodedata.normalize("NFC", name).casefold()


def _key(name: str) -> bytes:
    """SQLite's text must be valid UTF-8, and a file's name need not be."""
    return name.encode("utf-8", "surrogatepass")


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


class Ledger:
    """Holds the output folder for one run: two at once would leave a mixture of their files."""

    def __init__(self, source: Path, output: Path | None) -> None:
        self._output = output
        self._corpus = str(source if source.is_dir() else source.parent)
        self._journal: BinaryIO | None = None
        self._lines = 0
        self._relative = lru_cache(maxsize=64)(lambda folder: path_from(output or ".", folder))
        with ExitStack() as stack:
            self._database = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            self._database.executescript(_SCHEMA)
            if output:
                self._open_journal(output, stack)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._resources.close()
        if isinstance(error, sqlite3.OperationalError):
            raise _no_space(error) from error

    def add_item(self, item: Item) -> None:
        row = (_key(item.name), _key(item.audio or ""), pickle.dumps(item))
        self._database.execute("INSERT INTO items VALUES (?, ?, ?)", row)

    def items(self, *, ignore_case: bool) -> Iterator[Item]:
        """By name, so that items with the same outputs come together, and in the same order every time."""
        self._database.create_function("fold", 1, lambda key: _key(folded(key.decode(errors="replace"))))
        order = "fold(name)" if ignore_case else "name"
        return self._unpickled(f"SELECT item FROM items ORDER BY {order}, audio, rowid")

    def add_input(self, status: os.stat_result) -> None:
        self._database.execute("INSERT OR IGNORE INTO inputs VALUES (?)", (_identity(status),))

    def is_input(self, status: os.stat_result) -> bool:
        rows = self._database.execute("SELECT 1 FROM inputs WHERE identity = ?", (_identity(status),))
        return rows.fetchone() is not None

    def add_task(self, task: Task) -> None:
        self._database.execute("INSERT INTO tasks VALUES (?)", (pickle.dumps(task),))

    def tasks(self) -> Iterator[Task]:
        return self._unpickled("SELECT task FROM tasks")

    def entry(self, name: str) -> Entry:
        row = self._database.execute("SELECT line FROM journal WHERE name = ?", (_key(name),)).fetchone()
        return Entry.parse(row[0]) if row else Entry(name)

    def record(self, entry: Entry) -> None:
        if not self._journal:
            return
        line = entry.line()
        try:
            self._journal.write(line)
        except OSError as error:
            raise self._unwritable(error) from error
        self._remember(entry.name, line)

    def stored_path(self, path: str | None) -> str | None:
        folder, name = os.path.split(path or "")
        return path and f"{self._relative(folder)}/{name}".removeprefix("./")

    def as_row(self, outcome: Outcome) -> dict[str, Any]:
        """People share reports, so paths start from the output folder."""
        row = {name: getattr(outcome, name) for name in _REPORTED} | {
            "audio": self.stored_path(outcome.audio)
        }
        if outcome.message:
            folders = {
                self._corpus,
                str(self._output),
                str(Path(outcome.audio).parent) if outcome.audio else self._corpus,
            }
            starts = "|".join(re.escape(each + os.sep) for each in sorted(folders, key=len, reverse=True))
            row["message"] = re.sub(starts, lambda found: f"{self._relative(found[0])}/", outcome.message)
        return row

    def report(self, outcome: Outcome) -> None:
        quality = -1 if outcome.failed else (outcome.confidence or 0) * (1 - (outcome.skipped or 0))
        status = "failed" if outcome.failed else "kept" if outcome.kept else "aligned"
        row = {"status": status, **self.as_row(outcome)}
        # Only an escape can carry the surrogates of a name that is not UTF-8.
        line = json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"
        self._database.execute("INSERT INTO report VALUES (?, ?, ?)", (quality, _key(outcome.name), line))

    def count_guesses(self, guessed: Mapping[str, int]) -> None:
        self._database.executemany(
            "INSERT INTO guessed VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*map(_key, row.split("\t")), count) for row, count in guessed.items()],
        )

    def _write_guesses(self, path: Path) -> None:
        """It is there to be corrected, so one that has been changed is left as it is."""
        rows = self._database.execute(_GUESSES)
        content = b"".join(b"%s\t%s\t# %d\n" % (word, phones, total) for word, phones, total, _ in rows)
        entry, status = self.entry(GUESSED_NAME), status_of(path)
        if not (content or status) or (status and self.is_input(status)):
            return
        if not status or entry.is_unchanged("", old := path.read_bytes()) and old != content:
            before = entry.written.get("", [])[:1]
            self.record(Entry(GUESSED_NAME, {"": [digest(content), *before]}))
            write_bytes(path, content)

    def finish(self) -> None:
        """Write the report, worst first, and shorten the journal if half of it is superseded."""
        if not self._output or not self._journal:
            return
        self._write(self._output / REPORT_NAME, "SELECT line FROM report ORDER BY quality, name")
        self._write_guesses(self._output / GUESSED_NAME)
        self._journal.close()
        if self._lines >= 2 * self._database.execute("SELECT count(*) FROM journal").fetchone()[0]:
            self._write(self._output / JOURNAL_NAME, "SELECT line FROM journal")

    def _open_journal(self, output: Path, stack: ExitStack) -> None:
        from filelock import FileLock, Timeout

        try:
            stack.enter_context(FileLock(output / _LOCK_NAME, timeout=0, thread_local=False))
            self._journal = stack.enter_context((output / JOURNAL_NAME).open("ab", buffering=0))
            size = 0
            for entry, line in read_journal(output / JOURNAL_NAME):
                self._remember(entry.name, line.rstrip() + b"\n")
                size += len(line) * line.endswith(b"\n")
            # A crash may have left half a line.
            if size < self._journal.tell():
                self._journal.write(b"\n")
        except Timeout:
            message = f"Another batch is writing in {output}. Wait for it, or choose another folder."
            raise InputError("output_busy", message) from None
        except OSError as error:
            raise self._unwritable(error) from error
        except sqlite3.OperationalError as error:
            raise _no_space(error) from error

    def _remember(self, name: str, line: bytes) -> None:
        self._lines += 1
        self._database.execute("REPLACE INTO journal VALUES (?, ?)", (_key(name), line))

    def _unpickled(self, query: str) -> Iterator[Any]:
        return (pickle.loads(blob) for (blob,) in self._database.execute(query))

    def _write(self, path: Path, query: str) -> None:
        with atomic_path(path) as partial, partial.open("wb") as file:
            file.writelines(line for (line,) in self._database.execute(query))

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            "unwritable_output",
            f"Cannot write in {self._output}: {error.strerror}. Free space or choose another folder.",
        )


def _no_space(error: Exception) -> InputError:
    return InputError(
        "no_temporary_space", f"Cannot write a temporary file: {error}. Free space or set TMPDIR."
    )
