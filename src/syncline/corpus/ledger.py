"""What a batch has to do and has done.

Between runs that is a journal in the output folder, only ever appended to, so that `kill -9` or a full disk
costs at most its last line. During a run it is a temporary SQLite database, which spills to disk and so keeps
memory flat.
"""

from __future__ import annotations

import json
import os
import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, BinaryIO, Self

from syncline.corpus.discovery import Item
from syncline.corpus.job import Outcome, Task
from syncline.errors import InputError
from syncline.files import atomic_path

REPORT_NAME = "syncline-report.jsonl"
JOURNAL_NAME = ".syncline-journal"

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE journal (name BLOB PRIMARY KEY, line BLOB);
    CREATE TABLE items (name BLOB, audio BLOB, item BLOB);
    CREATE TABLE inputs (identity TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE tasks (task BLOB);
    CREATE TABLE report (quality REAL, name BLOB, line BLOB);
"""
_REPORTED = [field.name for field in fields(Outcome) if field.name not in ("resumed", "alignment")]


@dataclass(frozen=True)
class Entry:
    """The journal's last word on one recording."""

    name: str
    # The extensions that a batch wrote or began to write: those files are nobody else's.
    owned: tuple[str, ...] = ()
    # The extensions that were written under this fingerprint.
    current: tuple[str, ...] = ()
    fingerprint: str = ""
    stamp: str = ""
    outcome: dict[str, Any] | None = None

    def resumed(self) -> Outcome:
        values: Any = {key: tuple(v) if isinstance(v, list) else v for key, v in (self.outcome or {}).items()}
        return Outcome(**values, resumed=True)


def as_row(outcome: Outcome) -> dict[str, Any]:
    return {name: getattr(outcome, name) for name in _REPORTED}


def _key(name: str) -> bytes:
    """SQLite's text must be valid UTF-8, and a file's name need not be."""
    return name.encode("utf-8", "surrogatepass")


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


class Ledger:
    def __init__(self, output: Path | None) -> None:
        self._output = output
        self._journal: BinaryIO | None = None
        self._lines = 0
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        if output:
            try:
                self._open_journal(output / JOURNAL_NAME)
            except OSError as error:
                raise self._unwritable(error) from error
            except sqlite3.OperationalError as error:
                raise _no_space(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._journal:
            self._journal.close()
        self._database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise _no_space(error) from error

    def add_item(self, item: Item) -> None:
        row = (_key(item.name), _key(item.audio or ""), pickle.dumps(item))
        self._database.execute("INSERT INTO items VALUES (?, ?, ?)", row)

    def items(self, *, ignore_case: bool) -> Iterator[Item]:
        """By name, so that items with the same outputs come together, and in the same order every time."""
        self._database.create_function("fold", 1, lambda key: _key(key.decode(errors="replace").casefold()))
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
        return _parse(row[0]) if row else Entry(name)

    def record(self, entry: Entry) -> None:
        if not self._journal:
            return
        line = json.dumps(vars(entry)).encode() + b"\n"
        try:
            self._journal.write(line)
        except OSError as error:
            raise self._unwritable(error) from error
        self._remember(entry.name, line)

    def report(self, outcome: Outcome) -> None:
        quality = -1 if outcome.failed else (outcome.confidence or 0) * (1 - (outcome.skipped or 0))
        row = {"status": "failed" if outcome.failed else "aligned", **as_row(outcome)}
        # Only an escape can carry the surrogates of a name that is not UTF-8.
        line = json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"
        self._database.execute("INSERT INTO report VALUES (?, ?, ?)", (quality, _key(outcome.name), line))

    def finish(self) -> None:
        """Write the report, worst first, and shorten the journal if half of it is superseded."""
        if not self._output or not self._journal:
            return
        self._write(self._output / REPORT_NAME, "SELECT line FROM report ORDER BY quality, name")
        self._journal.close()
        if self._lines >= 2 * self._database.execute("SELECT count(*) FROM journal").fetchone()[0]:
            self._write(self._output / JOURNAL_NAME, "SELECT line FROM journal")

    def _open_journal(self, path: Path) -> None:
        line = b"\n"
        path.touch()
        with path.open("rb") as file:
            for line in file:
                try:
                    self._remember(_parse(line).name, line.rstrip() + b"\n")
                except (ValueError, TypeError):
                    # Cut short by a crash: that recording is done again.
                    continue
        self._journal = path.open("ab", buffering=0)
        if not line.endswith(b"\n"):
            self._journal.write(b"\n")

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


def _parse(line: bytes) -> Entry:
    return Entry(**json.loads(line))
