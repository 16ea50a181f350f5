"""Aligning one item of a corpus. This is all that runs on a worker, and it writes no file."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from syncline import formats
from syncline.corpus.discovery import Item
from syncline.corpus.fingerprints import content_digest
from syncline.corpus.stretches import align_stretch
from syncline.errors import SynclineError
from syncline.formats.table import Target
from syncline.options import Options
from syncline.result import UNKNOWN_SOUND, Alignment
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
    # The extensions of outputs that were left as they are, because someone else made or changed them.
    kept: tuple[str, ...] = ()
    # Nothing had to be, or could be, written.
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
    # Changes whenever the audio or the text may have.
    stamp: str = ""
    kept: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Done:
    outcome: Outcome
    # The content of each output, by its extension, and a digest of the audio and text that it came from.
    outputs: dict[str, bytes] = field(default_factory=dict)
    inputs: str = ""
    guessed: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Job:
    options: Options
    output: Path | None
    cues: formats.CueOptions
    # Tells this run from others that a long-lived worker has served.
    token: str

    def __call__(self, task: Task) -> Done:
        """Raises only if no item could be aligned with these settings."""
        item, aligner = task.item, _aligner_for(self)
        try:
            return self._align(aligner, item, task.extensions)
        except SynclineError as error:
            warnings = tuple(notice.message for notice in error.notices)
            return Done(Outcome(item.name, item.audio, error.reason, error.message, warnings=warnings))
        except MemoryError:
            message = "There is not enough memory. Run again with fewer --workers."
            return Done(Outcome(item.name, item.audio, "out_of_memory", message))
        except Exception as error:
            message = f"{error!r}. This is a fault in Syncline; aligning the file alone shows where."
            return Done(Outcome(item.name, item.audio, "internal_error", message))

    def _align(self, aligner: Aligner, item: Item, extensions: tuple[str, ...]) -> Done:
        # Taken first, so that an input which changes meanwhile does not count as done.
        inputs = content_digest(item) if self.output else ""
        text = Path(item.text_path) if item.text_path else Transcript.from_text(item.text or "")
        if item.stretch:
            alignment = align_stretch(aligner, item.audio or "", text, item.language, item.stretch)
        else:
            alignment = aligner.align(Path(item.audio or ""), text, language=item.language, warn=False)
        if item.speaker and not any(line.speaker for line in alignment.lines):
            alignment = replace(
                alignment, lines=tuple(replace(line, speaker=item.speaker) for line in alignment.lines)
            )
        outputs, notices = dict[str, bytes](), list(alignment.notices)
        for extension in extensions:
            path = Path(f"{self.output}/{item.name}{extension}")
            target = Target(formats.format_of(path), path, self.cues, item.recording_name)
            output = formats.encode(alignment, target)
            outputs[extension] = output.data
            notices += output.notices
        outcome = replace(
            _summarise(item, alignment),
            warnings=tuple(dict.fromkeys(notice.message for notice in notices)),
            alignment=None if self.output else alignment,
        )
        return Done(outcome, outputs, inputs, _guessed(alignment))


def _guessed(alignment: Alignment) -> dict[str, int]:
    """As a dictionary's rows. A word whose phones are not known gets the unknown sound."""
    from syncline.text.characters import headword

    rows = (
        (
            headword(word.text, alignment.language or ""),
            [phone.text for phone in word.phones] or [UNKNOWN_SOUND],
        )
        for word in alignment.words
        # A number has many readings, and a fragment is no word.
        if word.guessed and not word.spoken and not word.text.endswith("-")
    )
    return dict(Counter(f"{word}\t{' '.join(phones)}" for word, phones in rows if word))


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
