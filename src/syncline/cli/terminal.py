"""What the user sees: messages and progress on standard error, results on standard output."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

import click

from syncline.errors import InputError
from syncline.result import DOUBTFUL, Alignment, Word

if TYPE_CHECKING:
    from rich.progress import Progress

# Work that ends sooner than this shows no bar, and does not pay for importing one.
PATIENCE_SECONDS = 0.7

# Control characters, bidirectional overrides, and the surrogates of a file name that is not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that cannot move the cursor or send a terminal a command."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(message: str) -> None:
    sys.stderr.write(printable(message) + "\n")


def emit(content: str, *, from_user: bool = False) -> None:
    """Write to standard output: UTF-8 in a pipe, and on a terminal only what it can safely show."""
    data: str | bytes = content.encode("utf-8", "replace")
    if sys.stdout.isatty():
        shown = "\n".join(map(printable, content.split("\n"))) if from_user else content
        data = shown.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    try:
        click.echo(data, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except OSError as error:
        # Python flushes again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(0) from None
        raise InputError(
            "unwritable_output", f"Cannot write the output: {error.strerror}. Free space, or use -o."
        ) from error


def columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def word_table(alignment: Alignment) -> str:
    """The word comes last, so that no script's width or direction can bend the columns."""
    rows = [click.style(f"{'start':>9} {'end':>9}  {'conf.':<5} {'':<9} word", bold=True)]
    gaps = list(reversed(alignment.gaps))

    def add_gaps(until: float) -> None:
        while gaps and gaps[-1].start < until:
            gap = gaps.pop()
            row = f"{gap.start:9.3f} {gap.end:9.3f}  {'':<5} {'gap':<9} (speech that is not in the text)"
            rows.append(click.style(row, fg="yellow"))

    for number, line in enumerate(alignment.lines):
        if number and line.words:
            rows.append("")
        for word in line.words:
            add_gaps(word.start or 0)
            rows.append(_word_row(word))
    add_gaps(float("inf"))
    return "\n".join(rows) + "\n"


def _word_row(word: Word) -> str:
    mark = word.status if word.status != "aligned" else "check" if word.confidence < DOUBTFUL else ""
    times = f"{'-':>9} {'-':>9}" if word.start is None else f"{word.start:9.3f} {word.end:9.3f}"
    row = f"{times}  {word.confidence:<5.2f} {mark:<9} {printable(word.text)}"
    return click.style(row, fg="yellow") if mark else row


class ProgressBar:
    """Called with (stage, done, total) from any thread. Draws only on a terminal, and only for long work."""

    def __init__(self, stage: str, *, counted: bool = False, quiet: bool = False) -> None:
        self._state: tuple[str, float, float | None] = (stage, 0, None)
        self._counted = counted
        self._enabled = not quiet and sys.stderr.isatty()
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._bar: Progress | None = None

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        with self._lock:
            self._state = (stage, done, total)
            if self._bar:
                self._draw(self._bar)

    def __enter__(self) -> Self:
        if self._enabled:
            self._timer = threading.Timer(PATIENCE_SECONDS, self._show)
            self._timer.daemon = True
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._bar:
                self._bar.stop()
            self._timer = self._bar = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Clear the bar while the user is asked something."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if self._timer is not threading.current_thread():
                return
            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn() if self._counted else progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                refresh_per_second=5,
                redirect_stdout=False,
            )
            self._draw(self._bar)
            self._bar.start()

    def _draw(self, bar: Progress) -> None:
        stage, done, total = self._state
        description = printable(stage[:1].upper() + stage[1:])
        if bar.tasks and bar.tasks[0].description == description:
            bar.update(bar.task_ids[0], completed=done, total=total)
            return
        # A new task, so that the time left is not judged by the last stage's pace.
        for task in bar.task_ids:
            bar.remove_task(task)
        bar.add_task(description, completed=int(done), total=total)
