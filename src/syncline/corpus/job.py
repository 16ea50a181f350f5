"""Aligning one item of a corpus. This is all that runs on a worker, whether thread, process or cluster."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syncline import formats
from syncline.corpus.discovery import Item
from syncline.errors import InputError, SynclineError, SynclineWarning
from syncline.options import Options
from syncline.result import Alignment
from syncline.transcript import Transcript

if TYPE_CHECKING:
    from syncline.aligner import Aligner


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one recording."""

    # Its outputs' path inside the output folder, without an extension.
    name: str
    audio: str | None
    # Both are None unless it failed.
    reason: str | None = None
    message: str | None = None
    # The mean over its timed words.
    confidence: float | None = None
    # The shares of its words that are unspoken and estimated.
    skipped: float | None = None
    estimated: float | None = None
    gap_seconds: float | None = None
    duration: float | None = None
    models: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # An earlier run had done it.
    resumed: bool = False
    # Only where there is no output folder; otherwise the files hold it.
    alignment: Alignment | None = None

    @property
    def failed(self) -> bool:
        return self.reason is not None


@dataclass(frozen=True, slots=True)
class Task:
    item: Item
    # The extensions to write.
    extensions: tuple[str, ...]
    audio_bytes: int
    # Changes with the audio, the text and the settings.
    fingerprint: str = ""
    # The same, but from the text file's times in place of its content.
    stamp: str = ""


@dataclass(frozen=True, slots=True)
class Job:
    options: Options
    output: Path | None
    writer: dict[str, Any]
    # Tells this run from others that a long-lived worker has served.
    token: str

    def __call__(self, task: Task) -> Outcome:
        """Raises only if no item could be aligned with these settings."""
        item = task.item
        with _WARNINGS.collected() as messages:
            aligner = _aligner_for(self)
            try:
                text = Path(item.text_path) if item.text_path else Transcript.from_text(item.text or "")
                alignment = aligner.align(Path(item.audio or ""), text, language=item.language)
                if self.output:
                    self._write(alignment, self.output / item.name, task.extensions)
                outcome = _summarise(item, alignment)
                outcome = outcome if self.output else replace(outcome, alignment=alignment)
            except SynclineError as error:
                outcome = Outcome(item.name, item.audio, error.reason, error.message)
            except MemoryError:
                message = "There is not enough memory. Run again with fewer --workers."
                outcome = Outcome(item.name, item.audio, "out_of_memory", message)
            except Exception as error:
                message = f"{error!r}. This is a fault in Syncline; aligning the file alone shows where."
                outcome = Outcome(item.name, item.audio, "internal_error", message)
        return replace(outcome, warnings=tuple(dict.fromkeys(messages)))

    def _write(self, alignment: Alignment, stem: Path, extensions: tuple[str, ...]) -> None:
        make_folder(stem.parent)
        for extension in extensions:
            formats.write(alignment, f"{stem}{extension}", **self.writer)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            "unwritable_output", f"Cannot make the folder {path}: {error.strerror}. Choose another place."
        ) from error


def _summarise(item: Item, alignment: Alignment) -> Outcome:
    words = [word for word in alignment.words if word.start is not None or not word.note]
    timed = [word.confidence for word in words if word.start is not None]

    def mean(total: float, count: int) -> float:
        return round(total / max(count, 1), 4)

    return Outcome(
        item.name,
        item.audio,
        confidence=mean(sum(timed), len(timed)),
        skipped=mean(len(words) - len(timed), len(words)),
        estimated=mean(sum(word.status == "estimated" for word in words), len(words)),
        gap_seconds=round(sum(gap.end - gap.start for gap in alignment.gaps), 3),
        duration=alignment.duration,
        models=alignment.models,
    )


_aligners: dict[str, Aligner] = {}
_aligners_lock = threading.Lock()


def _aligner_for(job: Job) -> Aligner:
    """One for the process, however many threads and tasks ask."""
    from syncline import Aligner

    with _aligners_lock:
        if job.token not in _aligners:
            _aligners.clear()
            options = {field.name: getattr(job.options, field.name) for field in fields(Options)}
            _aligners[job.token] = Aligner(**options)
        return _aligners[job.token]


class _Warnings:
    """Gives each thread the warnings that it caused. `catch_warnings` alone is one for the whole process."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._by_thread: dict[int, list[str]] = {}
        self._hook = ExitStack()
        self._show_others = warnings.showwarning

    @contextmanager
    def collected(self) -> Iterator[list[str]]:
        with self._lock:
            if not self._by_thread:
                self._hook.enter_context(warnings.catch_warnings(action="always", category=SynclineWarning))
                self._show_others, warnings.showwarning = warnings.showwarning, self._show
            messages = self._by_thread[threading.get_ident()] = []
        try:
            yield messages
        finally:
            with self._lock:
                del self._by_thread[threading.get_ident()]
                if not self._by_thread:
                    self._hook.close()

    def _show(self, message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        with self._lock:
            messages = self._by_thread.get(threading.get_ident())
            if len(self._by_thread) == 1:
                # With one item under way, its helper threads' warnings are its own too.
                [messages] = self._by_thread.values()
        if messages is not None and issubclass(category, SynclineWarning):
            messages.append(str(message))
        else:
            self._show_others(message, category, *place, **more)


_WARNINGS = _Warnings()
